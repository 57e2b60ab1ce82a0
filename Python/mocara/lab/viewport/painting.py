"""Paints a scene, from the back to the front."""

import numpy as np
from PySide6.QtCore import QRect
from PySide6.QtGui import QColor, QPainter

from mocara.lab import theme
from mocara.lab.viewport import floor, marks
from mocara.lab.viewport.bones import paint_dots
from mocara.lab.viewport.camera import Lens
from mocara.lab.viewport.scene import Scene
from mocara.lab.viewport.skin import COARSE, COLOURS_RGB, FINE, SMOOTH, Skin
from mocara.lab.viewport.take import Posed
from mocara.motion.pictures.mannequin import VISOR

_SELECTED_RGB = np.array([255, 200, 36])
_DIMMED_RGB = np.array([70, 74, 84])
_GHOST = theme.faded("#bfe3ff", 0.2)
_CHIP = theme.faded(theme.INPUT, 0.8)
_GHOST_FROM = 0.003  # in statures: a capsule that has moved less leaves no ghost


def paint(scene: Scene, painter: QPainter) -> None:
    painter.setRenderHints(SMOOTH)
    if len(scene.takes) == 3:  # two rows leave a corner free
        painter.fillRect(scene.rect, QColor(theme.BACKGROUND))
    for index in range(max(len(scene.takes), 1)):
        lens = scene.lens(index)
        painter.setClipRect(lens.rect)
        floor.paint_backdrop(painter, lens)
        floor.paint_grid(painter, lens, scene.stature_m, sparse=len(scene.takes) > 2)
        if scene.takes:
            _paint_take(scene, painter, index, lens)
            _paint_label(scene, painter, index, lens.rect)
        else:
            _paint_empty(scene, painter, lens)
        if index == 0:
            marks.paint_compass(painter, lens)


def _paint_take(scene: Scene, painter: QPainter, index: int, lens: Lens) -> None:
    take, chosen = scene.takes[index], index == scene.chosen
    frame, mannequin = take.held(scene.frame), take.shape.mannequin
    posed = scene.posed() if chosen else scene.posers[index].at(frame)
    floor.paint_shadow(painter, lens, posed.ends_m, mannequin.radii_m, take.stature_m)
    marks.paint_trail(painter, lens, take, frame)
    marks.paint_contacts(painter, lens, take, frame, posed)
    if scene.waypoints_xz_m is not None:
        marks.paint_route(painter, lens, take.hips_m[0], scene.waypoints_xz_m)
    if chosen and scene.pose:
        before_m = scene.posers[index].at(frame).ends_m
        moved = np.abs(before_m - posed.ends_m).max(axis=(1, 2)) > _GHOST_FROM * take.stature_m
        Skin(take.shape, before_m, lens, COARSE).paint_flat(painter, _GHOST, moved)
    colours_rgb = COLOURS_RGB[mannequin.colours]
    if chosen and scene.bones:
        owners = np.where(mannequin.colours == VISOR, -1, scene.bones.owners[take.shape.bones])
        for joint, share in ((scene.hover.bone, 0.45), (scene.selected, 0.9)):
            colours_rgb += share * (owners == joint)[:, None] * (_SELECTED_RGB - colours_rgb)
        if scene.shows_bones:
            colours_rgb *= 0.7
    Skin(take.shape, posed.ends_m, lens, FINE if len(scene.takes) == 1 else COARSE).paint(painter, colours_rgb)
    if chosen:
        _paint_tools(scene, painter, lens, posed)


def _paint_tools(scene: Scene, painter: QPainter, lens: Lens, posed: Posed) -> None:
    hover, grip, selected = scene.hover, scene.grip, scene.shown_selection()
    if scene.shows_bones and scene.bones:
        scene.bones.paint(painter, lens, posed)
    if scene.waypoints_xz_m is not None:
        marks.paint_waypoints(painter, lens, scene.waypoints_xz_m, hover.waypoint)
    marked = [joint for joint in (selected, hover.bone) if joint is not None]
    paint_dots(painter, lens, posed, marked, theme.SELECTION, 3.8)
    if gizmo := grip.gizmo if grip and not grip.drag.is_move else scene.gizmo(posed, lens):
        gizmo.paint(painter, grip.handle if grip else hover.handle, alone=grip is not None)
    if caption := grip.amount if grip else None if hover.bone is None else scene.pickable.labels[hover.bone]:
        marks.paint_caption(painter, lens.rect, scene.cursor_px + 16 + 14j, caption, _CHIP)


def _paint_label(scene: Scene, painter: QPainter, index: int, rect: QRect) -> None:
    marked = len(scene.takes) > 1 and index == scene.chosen
    if len(scene.takes) > 1:
        colour, width = QColor(theme.ACCENT_HOVER if marked else theme.INPUT), 2 if marked else 1
        for x in (rect.left(), rect.right() + 1 - width):
            painter.fillRect(x, rect.top(), width, rect.height(), colour)
        for y in (rect.top(), rect.bottom() + 1 - width):
            painter.fillRect(rect.left(), y, rect.width(), width, colour)
    if label := scene.captions[index]:
        fill = QColor(theme.ACCENT) if marked else _CHIP
        marks.paint_caption(painter, rect, complex(rect.x() + 8, rect.y() + 8), label, fill)


def _paint_empty(scene: Scene, painter: QPainter, lens: Lens) -> None:
    if take := scene.stand_in:
        ends_m, mannequin = scene.posed().ends_m, take.shape.mannequin
        floor.paint_shadow(painter, lens, ends_m, mannequin.radii_m, take.stature_m)
        Skin(take.shape, ends_m, lens).paint(painter, _DIMMED_RGB + 0.2 * COLOURS_RGB[mannequin.colours])
    if scene.empty_text:
        marks.paint_notice(painter, lens.rect, scene.empty_text, _CHIP)
