"""How well and how fast motion transfers to every rig, and from every BVH file, in a data folder.

python -m devtools.retarget_report DATA, where DATA holds `rigs/`, `bvh/` and `kimodo-examples/`.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocara.motion import soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip
from mocara.motion.rig_files import RIG_SUFFIXES, read_rig
from mocara.motion.rotations import length
from mocara.retarget.character import Humanoid
from mocara.retarget.clip_recognition import recognise_clip
from mocara.retarget.figure import angle_deg
from mocara.retarget.recognition import recognise
from mocara.retarget.transfer import transfer


def limb_errors_deg(first: Clip, first_humanoid: Humanoid, second: Clip, second_humanoid: Humanoid) -> Floats:
    """`[T, 8]`: between the directions of the upper arms, forearms, thighs and shins."""
    first_m, second_m = (
        np.diff(clip.positions_m[:, np.array(humanoid.body.arms + humanoid.body.legs)], axis=2)
        for clip, humanoid in ((first, first_humanoid), (second, second_humanoid))
    )
    return angle_deg(first_m, second_m).reshape(len(first), -1)


def sole_heights_m(clip: Clip, humanoid: Humanoid) -> Floats:
    """`[T, 4]`: how far each ankle and toe is above where it would be, standing flat."""
    body = humanoid.body
    return clip.positions_m[:, body.contact_joints, 1] - np.tile((body.ankle_height_m, body.toe_height_m), 2)


def _best_ms(job: Callable[[], object], repeats: int = 5) -> float:
    times_s = []
    for _ in range(repeats):
        start_s = time.process_time()
        job()
        times_s.append(time.process_time() - start_s)
    return 1000 * min(times_s)


def _repeated(clip: Clip, seconds: float) -> Clip:
    frames = np.arange(round(seconds * clip.fps)) % len(clip)
    return Clip(clip.skeleton, clip.fps, clip.local_rotations[frames], clip.local_translations_m[frames])


def _rig_row(path: Path, clips: list[Clip], source: Humanoid) -> str:
    skeleton = read_rig(path)
    target = recognise(skeleton)
    errors_deg, trips_cm, floors_cm = [], [], []
    for clip in clips:
        result = transfer(clip, source, target)
        errors_deg.append(limb_errors_deg(clip, source, result, target))
        back = transfer(result, target, source)
        trips_cm.append(100 * length(back.positions_m - clip.positions_m))
        soles_m = sole_heights_m(result, target) - sole_heights_m(clip, source)
        floors_cm.append(100 * np.abs(soles_m[clip.foot_contacts]))
    trip_cm = np.concatenate(trips_cm).mean(axis=0)
    short, long = _repeated(clips[0], 5), _repeated(clips[0], 300)
    figures = (
        f"{len(skeleton)} | {len(target.moving_joints)} | {np.concatenate(errors_deg).mean(axis=0).max():.2f}",
        f"{trip_cm[soma.SOMA30_IN_SOMA77].mean():.2f} | {trip_cm.mean():.2f} | {trip_cm.max():.2f}",
        f"{np.concatenate(floors_cm).mean():.2f}",
        f"{_best_ms(lambda: recognise(replace(skeleton))):.0f}",
        f"{_best_ms(lambda: transfer(short, source, target)):.0f}",
        f"{_best_ms(lambda: transfer(long, source, target), 1):.0f}",
    )
    return f"| {path.name} | {' | '.join(figures)} |"


def _bvh_row(path: Path, targets: list[Humanoid]) -> str:
    clip = read_clip(path)
    source = recognise_clip(clip)
    figures = [f"{len(clip.skeleton)} | {100 * source.floor_m:.1f} | {_best_ms(lambda: recognise_clip(clip)):.0f}"]
    for target in targets:
        result = transfer(clip, source, target)
        lowest_cm = 100 * np.percentile(sole_heights_m(result, target).min(axis=1), 25)
        figures.append(f"{limb_errors_deg(clip, source, result, target).mean(axis=0).max():.2f} | {lowest_cm:.1f}")
    return f"| {path.name} | {' | '.join(figures)} |"


def _heading(*columns: str) -> str:
    return f"| {' | '.join(columns)} |\n|{'---|' * len(columns)}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    clips = [soma.to_soma77(read_clip(path)) for path in sorted(data.glob("kimodo-examples/*/motion.npz"))]
    source = recognise(soma.SOMA77)
    quality = ("Worst limb, °", "Return, 30 joints, cm", "77 joints", "Worst joint", "Planted feet, cm")
    print(_heading("Rig", "Bones", "Moved", *quality, "Recognise, ms", "5 s, ms", "5 min, ms"))
    for path in sorted(path for path in (data / "rigs").iterdir() if path.suffix in RIG_SUFFIXES):
        print(_rig_row(path, clips, source))

    targets = [source, recognise(read_rig(data / "rigs" / "ue5_manny.json"))]
    columns = [f"{name}: {figure}" for name in ("SOMA", "Manny") for figure in ("worst limb, °", "sole, cm")]
    print("\n" + _heading("File", "Joints", "Floor, cm", "Recognise, ms", *columns))
    for path in sorted(data.glob("bvh/*.bvh")):
        print(_bvh_row(path, targets))


if __name__ == "__main__":
    main()
