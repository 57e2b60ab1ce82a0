"""Posing a 60 s clip that has 100 keys, with real mouse events: python -m devtools.benchmark_posing RIG

Each figure includes repainting the viewport, the timeline and the pose panel, and is this thread's CPU time.
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QWidget

from mocara.authoring.character_files import open_character
from mocara.authoring.posing.autopose import save_autopose
from mocara.authoring.posing.keys import Keys, PoseKey, with_key
from mocara.authoring.posing.take import PoseTake
from mocara.lab import theme, widgets
from mocara.lab.posing import Posing
from mocara.lab.viewport.take import Take
from mocara.lab.viewport.widget import Viewport
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import transfer

FRAMES, KEYS, MIDDLE = 1800, 100, 900
_LEFT, _NONE = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier


def swaying_take(rig: Path, folder: Path) -> PoseTake:
    character, seconds = open_character(rig).humanoid, np.arange(FRAMES) / soma.FPS
    turns_rad = np.sin(3 * seconds)[:, None, None] * np.random.default_rng(0).normal(0, 0.15, (len(soma.SOMA30), 3))
    path_m = np.stack([0 * seconds, 1 + 0 * seconds, seconds], axis=-1)
    source = soma.to_soma77(Clip.rigid(soma.SOMA30, soma.FPS, rotations.from_rotation_vectors(turns_rad), path_m))
    return PoseTake(transfer(source, SOMA, character), character, source, folder)


def many_keys(take: PoseTake, frames: range, ease: int) -> Keys:
    bones, random = [bone for bone in take.bones.values() if bone.modelled], np.random.default_rng(0)
    keys: Keys = ()
    for index, frame in enumerate(frames):
        bone, turn = bones[index % len(bones)], rotations.from_rotation_vectors(random.normal(0, 0.1, 3))
        x, y, z = random.normal(0, 0.05 if bone.part else 0, 3).tolist()
        key = PoseKey(bone.name, frame, tuple(rotations.to_xyzw(turn).tolist()), (x, y, z), ease, 1, ease)
        keys = with_key(keys, key)
    return keys


def report(name: str, step: Callable[[int], object], count: int = 100) -> None:
    times_ms = []
    for index in range(count):
        started_s = time.thread_time()
        step(index)
        QApplication.processEvents()
        times_ms.append(1000 * (time.thread_time() - started_s))
    print(f"  {name:16} median {np.median(times_ms):6.1f} ms, 95th percentile {np.percentile(times_ms, 95):6.1f} ms")


def time_drag(name: str, widget: QWidget, start: QPoint) -> None:
    QTest.mousePress(widget, _LEFT, _NONE, start)
    QApplication.processEvents()
    report(name, lambda index: QTest.mouseMove(widget, start + QPoint(5 + index % 50, -(index % 50))))
    QTest.keyClick(widget, Qt.Key.Key_Escape)
    QTest.mouseRelease(widget, _LEFT, _NONE, start)


def gizmo_handle(viewport: Viewport) -> QPoint:
    """A point that the viewport takes for one of the gizmo's handles."""
    scene = viewport.scene
    [centre_px], _ = scene.lens().project(scene.posed().positions_m[[scene.selected or 0]])
    around = (centre_px + radius * 1j ** (turn / 6) for radius in range(50, 100, 4) for turn in range(24))
    points = (QPoint(round(at_px.real), round(at_px.imag)) for at_px in around)
    return next(point for point in points if scene.under(complex(point.x(), point.y())).handle)


def time_posing(posing: Posing, viewport: Viewport, take: PoseTake, keys: Keys) -> None:
    hand = next(bone.name for bone in take.bones.values() if bone.part == "LeftHand")
    posing.change_keys("Key", with_key(keys, key := PoseKey(hand, MIDDLE)), key)
    for name, button in (("rotate drag", posing.panel.rotate), ("move drag", posing.panel.move_ik)):
        button.click()
        QApplication.processEvents()
        time_drag(name, viewport, gizmo_handle(viewport))
    layout = posing.timeline.shown()
    on_key = QPoint(round(layout.frame_px(MIDDLE)), layout.lane_top_px(layout.lane_of(hand) or 0) + 9)
    time_drag("key drag", posing.timeline.viewport(), on_key)
    report("playing a frame", lambda index: posing.set_frame(MIDDLE - 50 + index))
    report("viewport alone", lambda _: viewport.update())
    report("AutoPose, saved", lambda _: save_autopose(take, posing.edits, take.folder), count=1)


def main() -> None:
    application = QApplication([])
    with tempfile.TemporaryDirectory() as folder:
        take, window, viewport = swaying_take(Path(sys.argv[1]), Path(folder)), QWidget(), Viewport()
        posing = Posing(viewport)
        posing.timeline.setFixedHeight(240)
        posing.panel.setFixedWidth(260)
        window.setLayout(widgets.column(widgets.row(viewport, posing.panel), posing.timeline))
        theme.apply(window)
        window.resize(1620, 1000)  # the Lab at 1920 x 1080, without its left column and its bars
        window.show()
        viewport.set_takes([Take(take.clip, take.humanoid)])
        posing.show_take(take)
        application.processEvents()
        print(f"{len(take.clip.skeleton)} bones. Keys along the whole clip:")
        time_posing(posing, viewport, take, many_keys(take, range(0, FRAMES, FRAMES // KEYS), ease=8))
        print("Every key easing across the frame:")
        time_posing(posing, viewport, take, many_keys(take, range(MIDDLE - KEYS + 1, MIDDLE + KEYS, 2), ease=300))


if __name__ == "__main__":
    main()
