"""How long the Lab's viewport takes to pose and paint a frame at 1920x1080, in CPU time over all threads.

python -m devtools.benchmark_viewport DATA

DATA is the folder of third-party test data. Each case plays a 60 s clip with Follow on, in a widget that is shown.
"""

import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtWidgets import QApplication

from mocara.lab import theme
from mocara.lab.viewport.take import Take
from mocara.lab.viewport.thumbnail import thumbnail
from mocara.lab.viewport.widget import Viewport
from mocara.motion import rotations
from mocara.motion.formats import read_clip
from mocara.motion.rig_files import read_rig
from mocara.retarget.character import Humanoid
from mocara.retarget.recognition import recognise
from mocara.retarget.source import SOMA, on_soma
from mocara.retarget.transfer import transfer

_FRAMES = 1800
_EXAMPLES = "05_root_path", "01_single_text_prompt", "02_multi_text_prompt", "07_mixed_constraints"


def main(data: Path) -> None:
    application = QApplication([])
    characters = {"SOMA": SOMA, "MetaHuman": recognise(read_rig(data / "rigs" / "metahuman_m_med_nrw.json"))}
    columns = [_measure(application, data, humanoid) for humanoid in characters.values()]
    print("| Median (95th percentile), ms |", " | ".join(characters), "|\n|---|---|---|")
    for case in columns[0]:
        print(f"| {case} |", " | ".join(column[case] for column in columns), "|")


def _measure(application: QApplication, data: Path, humanoid: Humanoid) -> dict[str, str]:
    takes = []
    for name in _EXAMPLES:
        clip = transfer(on_soma(read_clip(data / "kimodo-examples" / name / "motion.npz")), SOMA, humanoid)
        there_and_back = np.abs(np.arange(_FRAMES) % (2 * len(clip) - 2) - (len(clip) - 1))
        takes.append(Take(clip.poses_at(there_and_back), humanoid, name))
    viewport, clip, hips = Viewport(), takes[0].clip, humanoid.roles.hips
    theme.apply(viewport)
    viewport.resize(1920, 1080)
    viewport.set_bones({joint: str(joint) for joint in humanoid.body.main_joints})
    viewport.show()

    def timed(step: Callable[[int], object], count: int = 120) -> str:
        times_ms = []
        for frame in np.linspace(0, _FRAMES - 1, count + 1).astype(int).tolist():
            start_s = time.process_time()
            step(frame)
            application.processEvents()
            times_ms.append(1000 * (time.process_time() - start_s))
        return f"{np.median(times_ms[1:]):.1f} ({np.percentile(times_ms[1:], 95):.1f})"

    def orbit(frame: int) -> None:
        viewport.scene.camera = viewport.scene.camera.orbited(9 + 0.2j)
        viewport.set_frame(frame)

    def edit(frame: int) -> None:
        """Turning the hips leaves a ghost of the whole figure."""
        turns = clip.local_rotations[frame].copy()
        turns[hips] = turns[hips] @ rotations.about_up(np.array(0.5))
        viewport.set_frame(frame, (turns, clip.local_translations_m[frame]))

    viewport.set_takes(takes[:1])
    figures = {"One take": timed(viewport.set_frame), "One take, orbiting": timed(orbit)}
    viewport.reset_view()
    viewport.select_bone(hips)
    figures["One take with gizmo and ghost"] = timed(edit)
    viewport.set_show_bones(True)
    figures["The same with bones shown"] = timed(edit)
    viewport.set_show_bones(False)
    viewport.set_takes(takes)
    figures["Four takes with gizmo"] = timed(viewport.set_frame)
    figures["First frame of a new take"] = timed(lambda _: viewport.set_takes([Take(clip, humanoid)]), 10)
    figures["Thumbnail, 128x128"] = timed(lambda _: thumbnail(clip, (128, 128), humanoid), 10)
    viewport.close()
    return figures


if __name__ == "__main__":
    main(Path(sys.argv[1]))
