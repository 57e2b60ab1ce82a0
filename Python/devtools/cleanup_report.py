"""Clean-up on Kimodo's example clips, as stored and with sliding added.

python -m devtools.cleanup_report KIMODO_EXAMPLES_FOLDER
"""

import sys
import timeit
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from mocara.authoring.pins.pinning import read_pins
from mocara.motion import rotations, soma
from mocara.motion.body import Body, soma_body
from mocara.motion.cleanup.clean import clean
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.pins import Pin, PosePin
from mocara.motion.quality.metrics import measure


@dataclass(frozen=True)
class Change:
    """What clean-up did to the motion, over all joints."""

    acceleration_ratio: float
    moved_cm: float
    knee_jolt_deg: float  # the largest second difference, from frame to frame, of the change in a knee's bend


def load_example(folder: Path, drift_m: float = 0.0) -> tuple[Clip, list[Pin]]:
    clip = read_clip(folder / "motion.npz")
    pins = read_pins(folder / "constraints.json", clip).on_soma if (folder / "constraints.json").exists() else []
    phases = 2 * np.pi * np.arange(len(clip)) / clip.fps
    translations_m = clip.local_translations_m.copy()
    translations_m[:, 0, ::2] += drift_m * np.sin(phases[:, None] / (1.5, 2.3))
    return replace(clip, local_translations_m=translations_m), pins


def compare(before: Clip, after: Clip, body: Body) -> Change:
    def acceleration(clip: Clip) -> float:
        return float(np.linalg.norm(np.diff(clip.positions_m, 2, axis=0), axis=-1).mean())

    knees = [leg.middle for leg in body.legs]
    bends = rotations.to_rotation_vectors(
        after.local_rotations[:, knees] @ rotations.inverse(before.local_rotations[:, knees])
    )
    return Change(
        acceleration(after) / acceleration(before),
        100 * float(np.linalg.norm(after.positions_m - before.positions_m, axis=-1).mean()),
        float(np.degrees(np.linalg.norm(np.diff(bends, 2, axis=0), axis=-1).max())),
    )


def milliseconds(clip: Clip, pins: list[Pin], repeat: int = 9) -> float:
    body = soma_body(clip.skeleton)
    return 1000 * min(timeit.repeat(lambda: clean(replace(clip), body, pins), number=1, repeat=repeat))


def tiled(clip: Clip, times: int) -> Clip:
    """The clip forwards and backwards, so that it grows without a jump."""
    frames = np.pad(np.arange(len(clip)), (0, len(clip) * (times - 1)), mode="reflect")
    assert clip.foot_contacts is not None
    both = clip.foot_contacts[frames] & clip.foot_contacts[np.append(frames[1:], frames[-1])]
    return replace(clip.poses_at(frames), foot_contacts=both)


def main(examples: Path) -> None:
    print("| Clip | Drift | Skate, cm/s | Accel. | Moved, cm | Knee jolt | Sunk, cm | Poses, cm | Path, cm | ms |")
    print("|---" * 10 + "|")
    for folder in sorted(path.parent for path in examples.glob("*/motion.npz")):
        for drift_m in (0.0, 0.03):
            clip, pins = load_example(folder, drift_m)
            body = soma_body(clip.skeleton)
            cleaned = clean(clip, body, pins)
            before, after, change = measure(clip, body), measure(cleaned, body, pins), compare(clip, cleaned, body)
            worst = [
                max(
                    (
                        f"{error.position_cm:.3f}"
                        for pin, error in zip(pins, after.pins, strict=True)
                        if isinstance(pin, PosePin) == posed
                    ),
                    default="",
                )
                for posed in (True, False)
            ]
            print(
                f"| {folder.name} | {100 * drift_m:.0f} cm | {before.skate_cm_s:.1f} to {after.skate_cm_s:.2f} "
                f"| {change.acceleration_ratio:.3f}x | {change.moved_cm:.2f} | {change.knee_jolt_deg:.1f} "
                f"| {after.penetration_cm:.2f} | {' | '.join(worst)} | {milliseconds(clip, pins):.0f} |"
            )
    walk = soma.to_soma77(load_example(examples / "02_multi_text_prompt", 0.03)[0])
    for times in (1, 8, 40):
        clip = tiled(walk, times)
        seconds = len(clip) / clip.fps
        print(f"{seconds:.0f} s on SOMA77: {milliseconds(clip, [], repeat=3) * 5 / seconds:.1f} ms for each 5 s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
