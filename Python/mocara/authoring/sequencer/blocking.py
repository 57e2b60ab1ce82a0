"""The animator's blocking as pins in a take's world, and the way from the finished take back into the shot."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mocara.authoring.character_poses import PinnedPoses, path_constraint, pin_fields
from mocara.authoring.sequencer.marks import FULL_BODY, POSE_ONLY, ROOT, ShotPin
from mocara.authoring.sequencer.pacing import SPRINT_LEGS_S, paced_xz_m
from mocara.authoring.sequencer.shot import Shot
from mocara.authoring.sequencer.stage import Placement, Stage, floor_height_m, hips_of
from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.figures import PinError
from mocara.motion.rigid import transformed
from mocara.motion.two_bone import reach
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import part_joint
from mocara.retarget.root_motion import heading_rad
from mocara.runtime.client import Json

_WAYPOINT_S = 0.4  # between the points that follow a keyed actor
_PATH_YIELDS_S = 0.5  # either side of a pose, which says exactly where the body is
_ONE_PLACE_M, _OFF_PATH_M, _UNEVEN_M = 0.15, 0.5, 0.25


@dataclass(frozen=True, eq=False)
class Samples:
    """What the editor shows. Rows count display frames from the shot's first."""

    placement: Placement
    rows: Ints  # sorted, from `rows_to_sample`
    poses: Clip  # one for each, in the component's space
    spline_m: Floats | None = None  # [P, 3], in the level


def rows_to_sample(shot: Shot, placement: Placement) -> Ints:
    return np.unique([0, *shot.pinned_rows, *_waypoint_rows(shot, placement)]).astype(int)


def _waypoint_rows(shot: Shot, placement: Placement) -> list[int]:
    """An actor that is keyed to move or turn has drawn the character's path."""
    if not (shot.follows_blocking and any(placement.motion())):
        return []
    last = shot.last - shot.first
    return [*range(0, last, max(round(_WAYPOINT_S * shot.rate), 1)), last]


class Blocking:
    def __init__(self, shot: Shot, character: Humanoid, samples: Samples) -> None:
        self._shot, self._character, self._samples, self._rate = shot, character, samples, float(shot.rate)
        self.notes: list[str] = []  # of what will not be as asked
        self.hints: list[str] = []
        self.pins = [pin for pin in shot.pins if pin.part != ROOT]  # in the order of `pinned`
        self.stage = self._stage()
        self._poses = self._with_holds(self.stage.poses_to_take(samples.poses, samples.rows))
        self._paths = self._path_constraints()

    @property
    def needs_scouting(self) -> bool:
        """A pose that leaves the travel to the prompt is put where a first, rough take has got to by then."""
        return any(pin.part == POSE_ONLY for pin in self.pins)

    def scouting_request(self) -> Json:
        placed = [self._pinned(pin) for pin in self.pins if pin.part != POSE_ONLY]
        return self.request(placed) | {"quality": "preview", "keep": False}

    def pinned(self, scouted: Clip | None = None) -> list[PinnedPoses]:
        """`scouted` is the rough take, on the character."""
        return [self._pinned(pin, scouted if pin.part == POSE_ONLY else None) for pin in self.pins]

    def request(self, pinned: list[PinnedPoses]) -> Json:
        fields = pin_fields(pinned, self._character, self._shot.frame_count)
        return self._shot.request | fields | {"constraints": [*self._paths, *fields["constraints"]]}

    def in_shot(self, clip: Clip) -> Clip:
        return self.stage.from_take(clip, np.array(self._shot.pinned_rows, dtype=int))

    def describe(self, error: PinError) -> str:
        miss = f"{error.position_cm:.1f} cm and {error.rotation_deg:.0f} degrees"
        return f"The {self.pins[error.index]} is missed by {miss}."

    def missed_paths(self, on_soma: list[Json]) -> list[str]:
        """From the pin errors in a take's record, which lists the paths first."""
        return [
            f"The root is {error['position_cm']:.0f} cm and {error['rotation_deg']:.0f} degrees from its pin or path "
            f"at frame {self._shot.first + round(error['frame'] * self._rate / soma.FPS)}."
            for error in on_soma[: len(self._paths)]
            if not error["met"]
        ]

    @cached_property
    def _placed_rows(self) -> list[int]:
        """Those on which a pin says where the character is."""
        pins = [pin for pin in self._shot.pins if pin.part != POSE_ONLY]
        return sorted({frame - self._shot.first for pin in pins for frame in pin.frames})

    def _stage(self) -> Stage:
        samples = self._samples
        (start_m, *_), (heading, *_) = hips_of(samples.poses, self._character)
        if samples.spline_m is not None and 0 not in self._placed_rows:
            points_m = samples.placement.local_m(samples.spline_m)
            start_m, ahead_m = points_m[0], points_m[1] - points_m[0]
            heading = np.arctan2(ahead_m[0], ahead_m[2])
        floor_m = floor_height_m(samples.poses, self._character)
        return Stage.of(samples.placement, self._rate, np.array([start_m[0], floor_m, start_m[2]]), float(heading))

    def _places(self, pin: ShotPin) -> Ints:
        """Where its frames are among the sampled poses."""
        return np.searchsorted(self._samples.rows, np.array(pin.frames) - self._shot.first)

    def _with_holds(self, poses: Clip) -> Clip:
        """A held limb bends to stay put, also in the whole poses that are keyed meanwhile."""
        body = self._character.body
        limbs = {limb.end: limb for limb in body.arms + body.legs}
        local_rotations = poses.local_rotations.copy()
        poses = replace(poses, local_rotations=local_rotations)
        for pin in self.pins:
            if pin.last > pin.first and pin.part not in (FULL_BODY, POSE_ONLY):
                during, end = poses.poses_at(places := self._places(pin)), part_joint(body, pin.part)
                chain, _ = during.of_joints([end])
                held = np.zeros(len(places), dtype=int)
                bent = reach(during, body, limbs[end], chain.positions_m[held, -1], chain.global_rotations[held, -1])
                local_rotations[places] = bent.local_rotations
        return poses

    def _pinned(self, pin: ShotPin, scouted: Clip | None = None) -> PinnedPoses:
        places, times_s = self._places(pin), (np.array(pin.frames) - self._shot.first) / self._rate
        if pin.part in (FULL_BODY, POSE_ONLY):
            pose = self._poses.poses_at(places[:1])
            pose = pose if scouted is None else self._carried(pose, pin, scouted)
            return PinnedPoses(times_s, pose.poses_at(np.zeros(len(places))))
        # Where the blocking takes a held part out of reach, the body gives way.
        poses = self._poses.poses_at(places)
        ends_m = poses.positions_of_m([part_joint(self._character.body, pin.part)])[:, 0]
        return PinnedPoses(times_s, transformed(poses, np.eye(3), ends_m[0] - ends_m), (pin.part,))

    def _carried(self, pose: Clip, pin: ShotPin, scouted: Clip) -> Clip:
        """The pose keeps its turn from the last one that was placed, as the animator saw it."""
        hips, row = self._character.roles.hips, pin.first - self._shot.first
        chain, frame = scouted.of_joints([hips])[0], min(round(row * scouted.fps / self._rate), len(scouted) - 1)
        facing_rad = heading_rad(chain.global_rotations[:, -1] @ self._character.aligned.rotations[hips].T, scouted.fps)
        before = max((placed for placed in self._placed_rows if placed < row), default=0)
        _, (before_rad,) = hips_of(self._poses.poses_at(np.searchsorted(self._samples.rows, [before])), self._character)
        turn = rotations.about_up(facing_rad[frame] - before_rad)
        shift_m = (chain.positions_m[frame, -1] - turn @ hips_of(pose, self._character)[0][0]) * (1, 0, 1)
        return transformed(pose, turn, shift_m)

    def _path_constraints(self) -> list[Json]:
        shot, rows, character = self._shot, self._samples.rows, self._character
        hips_m, headings_rad = hips_of(self._poses, character)
        paths = []
        if self._samples.spline_m is not None:
            paths.append(self._away_from_poses(*self._along_spline(self._samples.spline_m, hips_m)))
        elif waypoints := _waypoint_rows(shot, self._samples.placement):
            places, turns = np.searchsorted(rows, waypoints), self._samples.placement.motion()[1]
            facing_rad = headings_rad[places] if turns else None
            paths.append(self._away_from_poses(rows[places] / self._rate, hips_m[places, ::2], facing_rad))
        else:
            self._note_poses_in_one_place(hips_m)
        roots = {
            place: each[0] for pin in shot.pins if pin.part == ROOT for each in [self._places(pin)] for place in each
        }
        if shot.pins and not paths and 0 not in self._placed_rows:
            roots[0] = 0  # or the model would start wherever suits its pins
        if roots:
            at, held = list(roots), list(roots.values())
            paths.append(path_constraint(rows[at] / self._rate, hips_m[held, ::2], character, headings_rad[held]))
        return [path for path in paths if path]

    def _along_spline(self, spline_m: Floats, hips_m: Floats) -> tuple[Floats, Floats]:
        points_m = self.stage.points_to_take_m(self._samples.placement.local_m(spline_m))
        if np.ptp(points_m[:, 1]) > _UNEVEN_M:
            self.notes.append("The root path rises or falls. It is followed on the floor where the character stands.")
        times_s = np.arange(self._shot.frame_count) / soma.FPS
        places = np.searchsorted(self._samples.rows, [row for row in self._placed_rows if row])
        stops = [(self._samples.rows[place] / self._rate, hips_m[place, ::2]) for place in places]
        from_start_m = np.concatenate([np.zeros((1, 2)), points_m[:, ::2]])
        xz_m = paced_xz_m(from_start_m, times_s, self._character.leg_length_m, stops)
        for time_s, place_m in stops:
            if (off_m := np.linalg.norm(xz_m[round(time_s * soma.FPS)] - place_m)) > _OFF_PATH_M:
                self.notes.append(
                    f"The pin at frame {self._shot.first + round(time_s * self._rate)} is {off_m:.1f} m off the root "
                    "path, so the character leaves the path for it. Pin it as Pose Only to carry it along."
                )
                break
        return times_s, xz_m

    def _away_from_poses(self, times_s: Floats, xz_m: Floats, headings_rad: Floats | None = None) -> Json:
        speed_m_s = (np.linalg.norm(np.diff(xz_m, axis=0), axis=1) / np.diff(times_s)).max()
        if speed_m_s > SPRINT_LEGS_S * self._character.leg_length_m:
            self.notes.append(f"The path needs {speed_m_s:.0f} m/s, which is beyond a sprint. Give it more time.")
        posed_s = np.array([-np.inf, *self._placed_rows, np.inf]) / self._rate
        after = np.searchsorted(posed_s, times_s)
        free = np.minimum(posed_s[after] - times_s, times_s - posed_s[after - 1]) > _PATH_YIELDS_S
        if not free.any():
            return {}
        facing_rad = None if headings_rad is None else headings_rad[free]
        return path_constraint(times_s[free], xz_m[free], self._character, facing_rad)

    def _note_poses_in_one_place(self, hips_m: Floats) -> None:
        places = [self._places(pin)[0] for pin in self.pins if pin.part == FULL_BODY]
        if len(places) > 1 and np.ptp(hips_m[places, ::2], axis=0).max() < _ONE_PLACE_M:
            self.hints.append(
                f"All {len(places)} poses are in one place, so the character comes back to it for each. "
                "To let the prompt travel, pin the later ones as Pose Only."
            )
