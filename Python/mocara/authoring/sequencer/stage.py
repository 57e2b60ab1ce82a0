"""Between a shot and a take's world, in which the character starts at the origin, faces +Z and stands on y = 0.

Sizes are the mesh's own, so a scaled actor needs no care, and the floor tilts and rises with the actor.
"""

from dataclasses import dataclass

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.rigid import transformed, twist_rad
from mocara.motion.skeleton import Skeleton
from mocara.retarget.character import Humanoid
from mocara.runtime.errors import InputError

_ONE_JOINT = Skeleton.from_offsets(["component"], [-1], np.zeros((1, 3)))
_RIGID = 2e-3
_LEVEL_LEGS = 0.04  # soles that differ by less are on one floor
_STILL_M, _STILL_RAD = 0.05, np.radians(5)


@dataclass(frozen=True, eq=False)
class Placement:
    """Where the mesh's component is in the level, on each display frame of the take."""

    axes: Floats  # [N, 3, 3], with its scale
    origins_m: Floats  # [N, 3]

    def relative(self) -> tuple[Floats, Floats]:
        """Its turns and shifts, in its own space of the first frame."""
        if abs(np.linalg.det(self.axes[0])) < 1e-12:
            raise InputError(
                "The character's scale is zero on the first frame. Start the sections where it has a size."
            )
        turns = np.linalg.solve(self.axes[0], self.axes)
        if np.abs(turns @ rotations.inverse(turns) - np.eye(3)).max() > _RIGID:
            raise InputError(
                "The character changes size during the sections, or turns while it is scaled unevenly, so its feet "
                "could not stay planted. Give it one even scale over these frames."
            )
        return turns, self.local_m(self.origins_m)

    def local_m(self, world_m: Floats) -> Floats:
        return np.linalg.solve(self.axes[0], (world_m - self.origins_m[0]).T).T

    def motion(self) -> tuple[bool, bool]:
        """Whether it travels across its floor, and whether it turns."""
        turns, shifts_m = self.relative()
        return bool(np.abs(shifts_m[:, ::2]).max() > _STILL_M), bool(np.abs(twist_rad(turns)).max() > _STILL_RAD)


@dataclass(frozen=True, eq=False)
class Stage:
    rate: float  # display frames a second
    turns: Floats  # [N, 3, 3], from the component on each display frame to the take
    shifts_m: Floats  # [N, 3]

    @classmethod
    def of(cls, placement: Placement, rate: float, start_m: Floats, heading_rad: float) -> "Stage":
        """The take starts at `start_m`, a point of the floor in the component's space of the first frame."""
        turns, shifts_m = placement.relative()
        back = rotations.about_up(np.array(-heading_rad))
        return cls(rate, back @ turns, (shifts_m * (1, 0, 1) - start_m) @ back.T)

    def poses_to_take(self, poses: Clip, rows: Ints) -> Clip:
        """`rows` count display frames from the take's first."""
        return transformed(poses, self.turns[rows], self.shifts_m[rows])

    def points_to_take_m(self, first_frame_m: Floats) -> Floats:
        return first_frame_m @ self.turns[0].T + self.shifts_m[0]

    def from_take(self, clip: Clip, exact_rows: Ints) -> Clip:
        """The clip in the component's space. Its root undoes the actor's own keys, so the feet stay planted."""
        back = rotations.inverse(self.turns)
        track = Clip.rigid(_ONE_JOINT, self.rate, back[:, None], -rotations.rotate(back, self.shifts_m))
        placed = transformed(clip, *_roots(track.poses_at(np.arange(len(clip)) * self.rate / clip.fps)))
        if not len(exact_rows):
            return placed
        # The actor's path can have a corner between two of the clip's keys, and that is where pins tend to be.
        frames = np.minimum(exact_rows * clip.fps / self.rate, len(clip) - 1)
        wanted, wanted_m = _roots(
            transformed(clip.of_joints([0])[0].poses_at(frames), *_roots(track.poses_at(exact_rows)))
        )
        got, got_m = _roots(placed.of_joints([0])[0].poses_at(frames))
        fixes = wanted @ rotations.inverse(got)
        fixes_m = wanted_m - rotations.rotate(fixes, got_m)
        order = np.argsort(np.linalg.norm(wanted_m - got_m, axis=1) + rotations.angle_rad(wanted, got))
        keys, rows = np.stack([np.floor(frames), np.ceil(frames)], 1).astype(int)[order], order[:, None]
        turns, shifts_m = np.tile(np.eye(3), (len(clip), 1, 1)), np.zeros((len(clip), 3))
        turns[keys], shifts_m[keys] = fixes[rows], fixes_m[rows]  # the largest is assigned last, and stays
        return transformed(placed, turns, shifts_m)


def hips_of(poses: Clip, character: Humanoid) -> tuple[Floats, Floats]:
    """Their places `[K, 3]` and headings `[K]`."""
    hips = character.roles.hips
    chain, _ = poses.of_joints([hips])
    return chain.positions_m[:, -1], twist_rad(chain.global_rotations[:, -1] @ character.aligned.rotations[hips].T)


def floor_height_m(poses: Clip, character: Humanoid, feet_are_free: Bools | bool = False) -> float:
    """The lowest level that the character stands on in any of these poses, which may be above its actor.

    A rough crouch pushes the feet through the floor, so free feet take it below the actor no further than all poses do.
    """
    body, level_m = character.body, _LEVEL_LEGS * character.leg_length_m
    modelled_m = -character.hips_offset_m[1]  # a few rigs are not modelled standing on their origin
    base_m = modelled_m if abs(modelled_m) > level_m else 0.0
    if (root := character.root) is not None:
        base_m += poses.positions_of_m([root])[0, 0, 1] - poses.skeleton.rest_pose[1][root, 1]
    soles_m = poses.positions_of_m(body.contact_joints)[..., 1] - body.standing_heights_m
    lowest_m, flat = soles_m.min(axis=1), np.ptp(soles_m, axis=1) < level_m
    on_base = np.abs(lowest_m - base_m) < level_m
    levels_m, stands = np.where(on_base, base_m, lowest_m), flat | on_base
    limit_m = min(base_m, max(levels_m[stands], default=base_m))
    return float(min(np.where(feet_are_free, np.maximum(levels_m, limit_m), levels_m)[stands], default=base_m))


def _roots(clip: Clip) -> tuple[Floats, Floats]:
    return clip.local_rotations[:, 0], clip.root_positions_m
