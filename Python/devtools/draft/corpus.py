"""The CMU corpus, read and carried over to SOMA30."""

import csv
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy.ndimage import gaussian_filter1d

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.skeleton import Skeleton
from mocara.motion.soma import FPS, SOMA30

# Whole performers are held out, because one performer's trials are often near repeats.
HELD_OUT_SUBJECTS = frozenset({"8", "26", "56", "70", "86", "114", "128"})

# These rest on water or on apparatus that the capture does not show.
_UNUSABLE = re.compile(r"swim|playground|skateboard|ropes|moonwalk|ball mount|ball walk")
_LEG_SCALE = 1.04  # SOMA's leg over the corpus skeleton's
_ARM_DROOP_RAD = np.radians(3.5)
_LIMB_JOINTS = {"Arm": "UpperArm", "ForeArm": "ForeArm", "Hand": "Hand", "Leg": "Thigh", "Shin": "Shin", "Foot": "Foot"}
_SOURCE_JOINTS = {"Hips": "Hips", "Spine2": "Spine", "Chest": "Chest", "Neck1": "Neck", "Head": "Head"} | {
    side + ours: side + theirs for side in ("Left", "Right") for ours, theirs in _LIMB_JOINTS.items()
}
_HALFWAY_JOINTS = {"Spine1": ("Hips", "Spine"), "Neck2": ("Neck", "Head")}


@dataclass(frozen=True, eq=False)
class Capture:
    name: str
    text: str
    category: str
    held_out: bool
    skeleton: Skeleton
    rotation_vectors_rad: Floats  # [T, 19, 3], local
    hips_m: Floats  # [T, 3]


def read_corpus(folder: Path) -> Iterator[Capture]:
    joints = json.loads((folder / "skeleton.json").read_bytes())["joints"]
    skeleton = Skeleton.from_offsets(
        (joint["name"] for joint in joints),
        (joint["parent"] for joint in joints),
        np.array([joint["offset"] for joint in joints]),
    )
    with (folder / "index.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if not _UNUSABLE.search(row["text"])]
    for shard in sorted({row["shard"] for row in rows}):
        with np.load(folder / shard) as arrays:
            hips_mm, turns = (arrays[key].cumsum(1, dtype="i4").cumsum(1, dtype="i4").T for key in ("root", "rot"))
        for row in rows:
            if row["shard"] == shard:
                span = slice(int(row["offset"]), int(row["offset"]) + int(row["frames"]))
                vectors_rad = turns[span].reshape(-1, len(skeleton), 3).astype(np.float32) / 256
                held_out = row["subject"] in HELD_OUT_SUBJECTS
                yield Capture(
                    row["id"], row["text"], row["category"], held_out, skeleton, vectors_rad, hips_mm[span] / 1000
                )


def to_soma30(capture: Capture) -> Clip:
    """Global rotations are copied, and the point between the hip joints follows the source's, scaled."""
    source = capture.skeleton
    columns = rotations.to_6d(rotations.from_rotation_vectors(capture.rotation_vectors_rad))
    wrists = source.indices(("LeftHand", "RightHand"))  # noisy, so they are calmed and drawn towards straight
    columns[:, wrists] = smoothed(columns[:, wrists], 1.5) + 0.4 * rotations.to_6d(np.eye(3))
    posed = Clip.rigid(source, FPS, rotations.from_6d(smoothed(columns, 0.6)), smoothed(capture.hips_m, 0.6))
    theirs = dict(zip(source.joint_names, posed.global_rotations.swapaxes(0, 1), strict=True))

    ours = np.empty((len(posed), len(SOMA30), 3, 3))
    for joint, name in enumerate(SOMA30.joint_names):
        if name in _HALFWAY_JOINTS:
            below, above = _HALFWAY_JOINTS[name]
            ours[:, joint] = rotations.from_6d(rotations.to_6d(theirs[below] + theirs[above]))
        elif name not in _SOURCE_JOINTS:
            ours[:, joint] = ours[:, SOMA30.parents[joint]]
        elif name.endswith(("Arm", "Hand")):
            droop_rad = -_ARM_DROOP_RAD if name.startswith("Left") else _ARM_DROOP_RAD
            ours[:, joint] = theirs[_SOURCE_JOINTS[name]] @ rotations.from_rotation_vectors(np.array([0, 0, droop_rad]))
        else:
            ours[:, joint] = theirs[_SOURCE_JOINTS[name]]
    pelvis_m = _LEG_SCALE * posed.positions_m[:, source.indices(("LeftThigh", "RightThigh"))].mean(axis=1)
    below_hips_m = SOMA30.rest_offsets_m[SOMA30.indices(("LeftLeg", "RightLeg"))].mean(axis=0)
    return Clip.rigid(SOMA30, FPS, SOMA30.to_local_rotations(ours), pelvis_m - ours[:, 0] @ below_hips_m)


def smoothed(track: Floats, sigma_frames: float) -> Floats:
    """A Gaussian blur along time that keeps the speed at both ends."""
    margin = int(4 * sigma_frames) + 1
    padded = np.pad(track, [(margin, margin)] + [(0, 0)] * (track.ndim - 1), mode="reflect", reflect_type="odd")
    return gaussian_filter1d(padded, sigma_frames, axis=0)[margin:-margin]
