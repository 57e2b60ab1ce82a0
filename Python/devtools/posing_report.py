"""How exactly regenerated takes meet their keys and hold their grip.

python -m devtools.posing_report RIG ...
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from mocara.authoring.character_files import open_character
from mocara.authoring.character_poses import Json
from mocara.authoring.posing import refining
from mocara.authoring.posing.autopose import autopose
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.keys import PoseKey
from mocara.authoring.posing.take import PoseTake
from mocara.authoring.record import read_record
from mocara.authoring.records.source_motion import read_source_motion
from mocara.motion import rotations
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.in_place import with_travel
from mocara.retarget.character import Humanoid
from mocara.retarget.source import SOMA
from mocara.runtime.launcher import Worker, WorkerOptions, open_worker
from mocara.runtime.take_folder import record_name, scratch_dir

PROMPTS = ("A person walks forward.", "A person stands still.", "A person runs forward.", "A person waves a hand.")
_UNTURNED, _TURNED = (0.0, 0.0, 0.0, 1.0), (0.28, 0.0, 0.0, 0.96)  # by 33 degrees
OFFSETS = {
    "Left Hand": (_TURNED, (0.05, 0.3, 0.25)),
    "Right Foot": (_UNTURNED, (-0.08, 0.2, 0.1)),
    "Hips": (_UNTURNED, (0.0, -0.2, 0.0)),
    "Chest": (_TURNED, (0.0, 0.0, 0.0)),
    "Left Forearm": (_TURNED, (0.0, 0.0, 0.0)),
}


def generate(worker: Worker, folder: Path, character: Humanoid, body: Json) -> PoseTake:
    job_id = worker.run("/generate", body)["job_id"]
    folder = folder if body.get("keep", True) else scratch_dir(folder)
    record = read_record(folder / record_name(job_id))
    motion = read_source_motion(folder / record.candidates[0].files["npz"])
    return PoseTake(motion.on(character).clip, character, motion.clip, folder, record)


def _npz(take: PoseTake) -> str:
    assert take.record
    return take.record.candidates[0].files["npz"]


def key_miss(take: PoseTake, edits: Edits, again: PoseTake) -> tuple[float, float]:
    """The worst over the held frames, in centimetres and degrees."""
    shown, made = with_travel(autopose(take, edits)), with_travel(again.clip)
    frames = [frame for key in edits.keys for frame in key.held]
    joints = [take.bones[key.bone].joint for key in edits.keys for _ in key.held]
    off_m = np.linalg.norm(shown.positions_m[frames, joints] - made.positions_m[frames, joints], axis=-1)
    off_rad = rotations.angle_rad(shown.global_rotations[frames, joints], made.global_rotations[frames, joints])
    return 100 * float(off_m.max()), float(np.degrees(off_rad.max()))


def spacing_miss_cm(before: Clip, after: Clip, body: Body) -> float:
    """The worst over every frame, against the spacing that the clip had on its first."""
    hands = [arm.end for arm in body.arms]
    had_m, has_m = (np.linalg.norm(np.diff(clip.positions_of_m(hands), axis=1), axis=-1) for clip in (before, after))
    return 100 * float(np.abs(has_m - had_m[0]).max())


def sharpest_m_s2(clip: Clip, body: Body) -> float:
    """The greatest acceleration of a main joint, which a pop would set."""
    joints_m = with_travel(clip).positions_of_m(body.main_joints)
    return float(np.linalg.norm(np.diff(joints_m, 2, axis=0), axis=-1).max()) * clip.fps**2


def report(worker: Worker, folder: Path, rig: Path) -> None:
    character = open_character(rig).humanoid
    for seed, prompt in enumerate(PROMPTS):
        body = {"prompt": prompt, "duration": 4, "seed": seed, "in_place": seed == 2}
        take = generate(worker, folder, character, body)
        print(f"{rig.stem}: {prompt} Sharpest {sharpest_m_s2(take.clip, character.body):.0f} m/s2")
        for bone in (bone for bone in take.bones.values() if bone.label in OFFSETS):
            key = PoseKey(bone.name, 40, *OFFSETS[bone.label], hold=4)
            edits = Edits(keys=(key, replace(key, frame=90, hold=1)))
            again = generate(worker, folder, character, body | refining.regeneration(take, edits, 120).fields)
            off_cm, off_deg = key_miss(take, edits, again)
            sharpest = sharpest_m_s2(again.clip, character.body)
            print(f"  {bone.label:10} misses by {off_cm:.3f} cm, {off_deg:.2f} degrees; sharpest {sharpest:.0f}")
        again = generate(worker, folder, character, body | refining.grip(take, Edits(), 120).fields)
        hips_m = [with_travel(each.clip).positions_of_m([character.roles.hips]) for each in (take, again)]
        motion = read_source_motion(folder / _npz(again))
        at_rates = (motion.at_rate(fps).on(character).clip for fps in (24, 30, 60))
        print(
            f"  Grip       off by {max(spacing_miss_cm(take.clip, clip, character.body) for clip in at_rates):.3f} cm "
            f"({spacing_miss_cm(take.soma_clip, again.soma_clip, SOMA.body):.3f} on SOMA); "
            f"hips within {100 * np.linalg.norm(hips_m[0] - hips_m[1], axis=-1).max():.1f} cm of the original's; "
            f"sharpest {sharpest_m_s2(again.clip, character.body):.0f}"
        )


def main() -> None:
    with tempfile.TemporaryDirectory() as name, open_worker(WorkerOptions(Path(name), "draft", port=0)) as worker:
        for rig in sys.argv[1:]:
            report(worker, Path(name), Path(rig))


if __name__ == "__main__":
    main()
