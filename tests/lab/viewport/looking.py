"""The eyes and hands of a user at the viewport."""

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QImage
from PySide6.QtTest import QTest

from mocara.retarget.source import SOMA

LEFT, MIDDLE, RIGHT = Qt.MouseButton.LeftButton, Qt.MouseButton.MiddleButton, Qt.MouseButton.RightButton
ALT, PLAIN = Qt.KeyboardModifier.AltModifier, Qt.KeyboardModifier.NoModifier
JOINTS = {
    name: joint for name, joint in SOMA.roles.joints.items() if joint in {*SOMA.body.main_joints, SOMA.roles.head}
}
HAND = JOINTS["LeftHand"]


def point(at_px):
    return QPoint(round(at_px.real), round(at_px.imag))


def px_of(viewport, point_m, pane=None):
    return complex(viewport.scene.lens(pane).project(np.array(point_m, dtype=float))[0])


def click(viewport, at_px, button=LEFT):
    QTest.mouseClick(viewport, button, pos=point(at_px))


def drag(viewport, *path_px, button=LEFT, modifier=PLAIN, release=True):
    QTest.mousePress(viewport, button, modifier, point(path_px[0]))
    for at_px in path_px[1:]:
        QTest.mouseMove(viewport, point(at_px))
    if release:
        QTest.mouseRelease(viewport, button, modifier, point(path_px[-1]))


def heard(signal):
    values = []
    signal.connect(lambda *each: values.append(each[0] if len(each) == 1 else each))
    return values


def rgb_of(image):
    """`[height, width, 3]`."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4)[..., :3].astype(int)


def seen(viewport):
    return rgb_of(viewport.grab().toImage())


def colour_at(viewport, point_m, pane=None):
    at = point(px_of(viewport, point_m, pane))
    return seen(viewport)[at.y(), at.x()]


def middle_m(clip, frame, start, end):
    return clip.positions_m[frame, [JOINTS[start], JOINTS[end]]].mean(axis=0)
