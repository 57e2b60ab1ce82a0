"""The clip of an AutoPose take on its own character, which no retarget may replace."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from mocara.motion.clip import Clip
from mocara.motion.files.npz import npz_bytes
from mocara.motion.formats import read_clip
from mocara.motion.in_place import with_travel
from mocara.motion.quality.metrics import measure
from mocara.motion.resample import resample
from mocara.retarget.character import Humanoid
from mocara.retarget.character_pins import shape_key
from mocara.retarget.finishing import Finished
from mocara.retarget.keys import changed_joints


def baked_path(source_file: Path, character: Humanoid) -> Path:
    """Beside the take's `.npz` or `.bvh` on SOMA."""
    return source_file.with_name(f"{source_file.stem}.{shape_key(character)}.npz")


def baked_bytes(clip: Clip, character: Humanoid) -> bytes:
    """Without the bones at rest, which are most of a MetaHuman."""
    part, _ = clip.of_joints([character.roles.hips, *changed_joints(clip)])
    return npz_bytes(replace(part, foot_contacts=clip.foot_contacts, removed_travel_m=clip.removed_travel_m))


def read_baked(source_file: Path, character: Humanoid, fps: float) -> Finished | None:
    """None unless the take was made by AutoPose on this character."""
    if not (path := baked_path(source_file, character)).is_file():
        return None
    stored, skeleton = read_clip(path), character.skeleton
    joints = {name.lower(): joint for joint, name in enumerate(skeleton.joint_names)}
    names = [name.lower() for name in stored.skeleton.joint_names]
    columns = [column for column, name in enumerate(names) if name in joints]
    own = [joints[names[column]] for column in columns]
    local_rotations = np.tile(skeleton.rest_rotations, (len(stored), 1, 1, 1))
    translations_m = np.tile(skeleton.rest_offsets_m, (len(stored), 1, 1))
    local_rotations[:, own] = stored.local_rotations[:, columns]
    translations_m[:, own] = stored.local_translations_m[:, columns]
    clip = replace(stored, skeleton=skeleton, local_rotations=local_rotations, local_translations_m=translations_m)
    clip = resample(clip, fps)
    moving, kept = with_travel(clip).of_joints(character.moving_joints)
    body = character.of_joints(moving.skeleton, kept).body
    return Finished(clip, measure(replace(moving, foot_contacts=clip.foot_contacts), body))
