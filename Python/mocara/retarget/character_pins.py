"""Pins in a character's own world, which finishing meets whatever its proportions."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.arrays import Bools, Floats
from mocara.motion.body import Body
from mocara.motion.cleanup.floors import level_floor_m
from mocara.motion.cleanup.goals import JointGoal
from mocara.motion.clip import Clip
from mocara.motion.pins import PART_JOINTS, Pin, PosePin
from mocara.motion.quality.figures import PinError
from mocara.motion.quality.metrics import worst_miss
from mocara.retarget.character import Humanoid
from mocara.retarget.recognition import recognise
from mocara.retarget.transfer import size_ratio, transfer

_SAME_FRAME = 4  # decimals: times that agree this far are one
_BONE_ROOM_RAD = np.radians(3)  # between two keys, a pose's bones give a little for its hands and feet to be exact


@dataclass(frozen=True, eq=False)
class CharacterPin:
    """Where a wrist, an ankle or the hips of the character are to be, at times that need not fall on keys."""

    index: int  # reported with its error; the parts of one pose share it
    part: str  # a key of `PART_JOINTS`
    times_s: Floats  # [K]
    positions_m: Floats  # [K, 3]
    rotations: Floats  # [K, 3, 3], of the character's own bone, in the world
    bones: Mapping[str, Floats] = field(default_factory=dict)  # [K, 3, 3] by name: other bones, in their parents' axes
    grip: bool = False  # a left hand that is tied to the right hand of the next pin, also between their times

    def at_rows(self, rows: Bools) -> "CharacterPin":
        """At some of its times."""
        tracks = {name: getattr(self, name)[rows] for name in ("times_s", "positions_m", "rotations")}
        return replace(self, **tracks, bones={name: turns[rows] for name, turns in self.bones.items()})


def shape_key(character: Humanoid) -> str:
    """Alike for characters on which the same exact pins can be met: their limbs have the same bones, size and axes."""
    joints, (turns, places_m) = character.body.main_joints, character.skeleton.rest_pose
    names = [character.skeleton.joint_names[joint].lower() for joint in joints]
    rest = [np.rint(100 * values[joints]).astype(int).tolist() for values in (turns, places_m)]
    return hashlib.sha256(ascii(sorted(zip(names, *rest, strict=True))).encode()).hexdigest()[:16]


def on_character(pins: Sequence[Pin], target: Humanoid) -> list[CharacterPin]:
    """SOMA's pins, where the character has those parts when it takes their poses. Paths scale with the transfer."""
    source, placed = recognise(soma.SOMA77), []
    for index, pin in enumerate(pins):
        if isinstance(pin, PosePin):
            posed = soma.to_soma77(pin.poses)
            poses = transfer(posed, source, target)
            for part in pin.parts or PART_JOINTS:
                joint = part_joint(target.body, part)
                # Longer arms or shorter legs must not put under the floor a hand that the pin has above it.
                allowed_m = size_ratio(source, target) * _depths_m(posed, source.body, part)
                lifts_m = np.maximum(_depths_m(poses, target.body, part) - allowed_m, 0)
                places_m = poses.positions_m[:, joint] + lifts_m[:, None] * (0, 1, 0)
                placed.append(
                    CharacterPin(index, part, pin.frames / soma.FPS, places_m, poses.global_rotations[:, joint])
                )
    return placed


def _depths_m(poses: Clip, body: Body, part: str) -> Floats:
    """`[K]`: how far the part, or a finger or toe of it, is under the floor."""
    joint = part_joint(body, part)
    joints = [joint] if joint == body.hips else np.flatnonzero(body.skeleton.lineage[:, joint])
    return (level_floor_m(body) - poses.positions_m[..., 1])[:, joints].max(axis=1, initial=0)


def part_joint(body: Body, part: str) -> int:
    ends = (limb.end for limb in body.arms + body.legs)
    return dict(zip(PART_JOINTS, (*ends, body.hips), strict=True))[part]


def joint_goals(pins: Sequence[CharacterPin], clip: Clip, body: Body) -> list[JointGoal]:
    """One goal for each part. Of two pins at one time, the later wins."""
    goals = []
    for part in dict.fromkeys(pin.part for pin in pins):
        own = [pin for pin in reversed(pins) if pin.part == part]
        frames, rows = np.unique(np.concatenate([pinned_frames(pin, clip) for pin in own]), return_index=True)
        positions_m, turns = (
            np.concatenate([pin.positions_m for pin in own]),
            np.concatenate([pin.rotations for pin in own]),
        )
        goals.append(JointGoal(part_joint(body, part), frames, positions_m[rows], turns[rows]))
    return goals


def pin_errors(pins: Sequence[CharacterPin], clip: Clip, body: Body) -> tuple[PinError, ...]:
    misses: dict[int, list[tuple[Floats, Floats, Floats]]] = {}
    for pin in pins:
        frames = pinned_frames(pin, clip)
        poses = clip.of_joints([part_joint(body, pin.part)])[0].poses_at(frames)
        misses_m = np.linalg.norm(poses.positions_m[:, -1] - pin.positions_m, axis=-1)
        misses_rad = rotations.angle_rad(poses.global_rotations[:, -1], pin.rotations)
        if bones := bone_joints(pin, clip):
            played = clip.poses_at(frames).local_rotations[:, list(bones)].swapaxes(0, 1)
            off_rad = rotations.angle_rad(played, np.array([*bones.values()])).max(axis=0)
            misses_rad = np.maximum(misses_rad, off_rad * (off_rad > _BONE_ROOM_RAD))
        misses.setdefault(pin.index, []).append((frames, misses_m, misses_rad))
    errors = []
    for index, parts in misses.items():
        frames, misses_m, misses_rad = map(np.concatenate, zip(*parts, strict=True))
        errors.append(worst_miss(index, frames, misses_m, misses_rad))
    return tuple(errors)


def bone_joints(pin: CharacterPin, clip: Clip) -> dict[int, Floats]:
    """Its bones by joint. Another character of the same shape may lack a twist bone, or spell one in another case."""
    joints = {name.lower(): joint for joint, name in enumerate(clip.skeleton.joint_names)} if pin.bones else {}
    return {joints[name.lower()]: turns for name, turns in pin.bones.items() if name.lower() in joints}


def pinned_frames(pin: CharacterPin, clip: Clip) -> Floats:
    """A player holds the first and last pose, so that is where a time outside the keys is met."""
    return np.clip(np.round(pin.times_s * clip.fps, _SAME_FRAME), 0, len(clip) - 1)
