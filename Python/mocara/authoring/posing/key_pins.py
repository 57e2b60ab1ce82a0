"""The poses that keys ask the model for."""

from dataclasses import replace

import numpy as np

from mocara.authoring.character_poses import PinnedPoses
from mocara.authoring.posing.blending import influence
from mocara.authoring.posing.earlier_pins import EarlierPins
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.keys import Keys, PoseKey
from mocara.authoring.posing.take import PoseTake
from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.in_place import with_travel
from mocara.motion.pins import POSITION_TOLERANCE_M, ROTATION_TOLERANCE_DEG
from mocara.motion.two_bone import reach
from mocara.retarget.character_pins import part_joint

FEET = ("LeftFoot", "RightFoot")


def held_poses(take: PoseTake, edits: Edits, keys: Keys, frame_count: int) -> list[PinnedPoses]:
    """Each key pins its part, and the full body, on the frames that it holds.

    Shown only a hand or a foot, the model leans and twists the rest of the body far from the pose that was keyed.
    Hips are pinned alone, so that the legs bend under them.
    """
    parts = {key: take.bones[key.bone].part for key in keys}
    by_part: dict[str | None, list[PoseKey]] = {None: [key for key in keys if parts[key] != "Hips"]}
    by_part |= {part: [key for key in keys if parts[key] == part] for part in parts.values() if part}
    last = min(frame_count, len(take.clip)) - 1
    return [pinned for part, own in by_part.items() if (pinned := _pinned(take, edits, _held_frames(own, last), part))]


def _held_frames(keys: list[PoseKey], last: int) -> Ints:
    """A key of which only the Ease In is left in the clip holds the last frame."""
    return np.unique(np.array([min(frame, last) for key in keys for frame in key.held], dtype=int))


def overruled_poses(take: PoseTake, edits: Edits, keys: Keys, earlier: EarlierPins) -> list[PinnedPoses]:
    """Earlier pins that the keys move, where they now are. Left alone, they would tear the motion beside a key."""
    if not keys:
        return []
    whole = [frame for each in earlier.constraints if each.type == "fullbody" for frame in each.frame_indices]
    frames = np.unique(np.array(whole, dtype=int))
    found = [_pinned(take, edits, frames[influence(keys, frames).any(axis=0)], None)]
    for pin in earlier.exact:
        rows = np.flatnonzero(influence(keys, pin.times_s * soma.FPS).any(axis=0))
        if shown := _pinned(take, edits, pin.times_s[rows] * soma.FPS, pin.part):
            chain, _ = shown.poses.of_joints([part_joint(take.humanoid.body, pin.part)])
            off_m = np.linalg.norm(chain.positions_m[:, -1] - pin.positions_m[rows], axis=-1)
            off_deg = np.degrees(rotations.angle_rad(chain.global_rotations[:, -1], pin.rotations[rows]))
            if (off_m > POSITION_TOLERANCE_M).any() or (off_deg > ROTATION_TOLERANCE_DEG).any():
                found.append(shown)
    return [each for each in found if each]


def _pinned(take: PoseTake, edits: Edits, frames: Floats | Ints, part: str | None) -> PinnedPoses | None:
    if not len(frames):
        return None
    # The model knows only joint rotations, so a move that stretches a wrist would be lost on it.
    bent = replace(edits, keys=tuple(replace(key, two_bone_ik=True) for key in edits.keys))
    poses = take.posed(bent, frames)
    if part is None or (part in FEET and not _is_held(take, edits, part, frames)):
        poses = _standing(take, poses, frames)
    poses = _travelling(take, take.twisted(poses, frames), frames)
    return PinnedPoses(frames / soma.FPS, poses, (part,) if part else None, bones=() if part else _body_joints(take))


def _body_joints(take: PoseTake) -> list[int]:
    """The hips have a pin of their own, and fingers keep the pose that their beat names."""
    character = take.humanoid
    ends = [arm.end for arm in character.body.arms]
    fingers = np.asarray(character.skeleton.lineage[:, ends].any(axis=1))
    return [j for j in character.moving_joints if j != character.roles.hips and (j in ends or not fingers[j])]


def _is_held(take: PoseTake, edits: Edits, part: str, frames: Floats | Ints) -> bool:
    """Whether the part's own keys hold it on all these frames, so that it is where the animator put it."""
    own = [key for key in edits.keys if key.bone in take.bones and take.bones[key.bone].part == part]
    return bool(own) and bool((influence(own, frames).max(axis=0) == 1).all())


def _standing(take: PoseTake, poses: Clip, frames: Floats | Ints) -> Clip:
    """Lowered hips take the feet down with them, and no pin must hold those under the floor."""
    body, own = take.humanoid.body, take.clip.poses_at(frames)
    for leg in body.legs:
        ankles_m, own_m = (each.positions_of_m([leg.end])[:, 0] for each in (poses, own))
        lifts_m = np.maximum(np.minimum(own_m[:, 1], body.standing_heights_m[0]) - ankles_m[:, 1], 0)
        if lifts_m.any():
            poses = reach(poses, body, leg, ankles_m + lifts_m[:, None] * (0, 1, 0))
    return poses


def _travelling(take: PoseTake, poses: Clip, frames: Floats | Ints) -> Clip:
    """Pins are in the world in which an in-place take still travels."""
    if (removed_m := take.clip.removed_travel_m) is None:
        return poses
    at_frames_m = np.stack([np.interp(frames, np.arange(len(removed_m)), axis) for axis in removed_m.T], axis=-1)
    return with_travel(replace(poses, removed_travel_m=at_frames_m))
