"""A small picture of a clip, for lists of takes."""

import numpy as np
from PySide6.QtGui import QImage, QPainter

from mocara.lab.viewport import floor, marks
from mocara.lab.viewport.camera import Camera, Lens
from mocara.lab.viewport.skin import COLOURS_RGB, SMOOTH, Skin
from mocara.lab.viewport.take import Poser, Take
from mocara.motion.anatomy import sampled_frames
from mocara.motion.clip import Clip
from mocara.retarget.character import Humanoid
from mocara.retarget.recognition import is_soma, recognise
from mocara.retarget.source import SOMA


def thumbnail(clip: Clip, size_px: tuple[int, int], humanoid: Humanoid | None = None) -> QImage:
    """It touches no widget, so any thread may call it."""
    if humanoid is None and is_soma(clip.skeleton):
        humanoid = SOMA if clip.skeleton is SOMA.skeleton else recognise(clip.skeleton)
    take = Take(clip, humanoid)
    frame, mannequin = _telling_frame(take), take.shape.mannequin
    posed = Poser(take).at(frame)
    low_m, high_m = posed.ends_m.min(axis=(0, 1)), posed.ends_m.max(axis=(0, 1))
    camera = Camera().viewing("persp", take.heading_rad(posed))
    camera = camera.framing((low_m + high_m) / 2, 1.3 * max(float((high_m - low_m).max()), 0.8 * take.stature_m))

    image = QImage(*size_px, QImage.Format.Format_RGB32)
    lens = Lens(camera, image.rect())
    with QPainter(image) as painter:
        painter.setRenderHints(SMOOTH)
        floor.paint_backdrop(painter, lens)
        floor.paint_shadow(painter, lens, posed.ends_m, mannequin.radii_m, take.stature_m)
        marks.paint_trail(painter, lens, take, frame)
        Skin(take.shape, posed.ends_m, lens).paint(painter, COLOURS_RGB[mannequin.colours])
    return image


def _telling_frame(take: Take) -> int:
    """The one whose body is bent most unlike the first frame's, which in most takes is a plain stand."""
    joints, frames = take.humanoid.body.main_joints if take.humanoid else slice(None), sampled_frames(take.clip)
    turns = take.clip.local_rotations[frames][:, joints][:, 1:]
    return int(np.argmax(((turns - turns[0]) ** 2).sum(axis=(1, 2, 3)))) * frames.step
