"""Joint positions as a table for spreadsheets."""

import csv
import io
from collections.abc import Mapping

import numpy as np

from mocara.motion.clip import Clip
from mocara.motion.unreal_space import positions_to_unreal_cm


def pose_csv(clips: Mapping[str, Clip]) -> bytes:
    """A row for each frame of clips that are equally long, in Unreal's component space.

    Bone names stand only inside headings such as `target.pelvis.x_cm`, so none is taken for a number or a formula.
    """
    first, text = next(iter(clips.values())), io.StringIO()
    bones = [f"{label}.{name}" for label, clip in clips.items() for name in clip.skeleton.joint_names]
    csv.writer(text).writerow(["frame", "time_s", *(f"{bone}.{axis}_cm" for bone in bones for axis in "xyz")])
    frames = np.arange(len(first))
    positions_cm = [positions_to_unreal_cm(clip.positions_m).reshape(len(first), -1) for clip in clips.values()]
    rows = np.column_stack([frames, frames / first.fps, *positions_cm])
    np.savetxt(text, rows, ["%d", "%.4f", *["%.3f"] * (3 * len(bones))], ",", "\r\n")
    return text.getvalue().encode("utf-8-sig")
