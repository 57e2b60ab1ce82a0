"""All that the viewport shows, and painting it. Each take has a pane, and all panes share one camera."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPen

from mocara.lab import theme
from mocara.lab.viewport import floor, marks, paths
from mocara.lab.viewport.bones import Bones, Pickable, paint_dots
from mocara.lab.viewport.camera import NEAR_M, Camera, Lens
from mocara.lab.viewport.gizmo import MOVE, ROTATE, Gizmo, Grip
from mocara.lab.viewport.skin import COLOURS_RGB, SMOOTH, Skin
from mocara.lab.viewport.take import LocalPose, Posed, Poser, Take
from mocara.motion.arrays import Floats
from mocara.motion.mannequin import PERSON_M, VISOR

MAX_TAKES = 4

_SELECTED_RGB = np.array([255, 200, 36])
_DIMMED_RGB = np.array([70, 74, 84])
_GHOST = paths.faded("#bfe3ff", 0.2)
_CHIP = paths.faded(theme.INPUT, 0.8)
_GHOST_FROM = 0.003  # in statures: a capsule that has moved less leaves no ghost
_FRAMED = 1.3  # heights of the figure in a picture's
_ROOM, _ROOM_MIDDLE = 1.45, 0.56  # in statures: the picture at first, which has room for raised arms


class Hover(NamedTuple):
    """What is under the cursor. At most one is set."""

    handle: str | None = None
    waypoint: int | None = None
    bone: int | None = None


class Scene:
    def __init__(self) -> None:
        self.rect, self.chosen, self.frame = QRect(), 0, 0
        self.takes: Sequence[Take] = ()
        self.captions: list[str] = []  # one for each take
        self.stand_in: Take | None = None  # shown dimmed while there is no take
        self.empty_text = ""
        self.pose: LocalPose | None = None
        self.camera, self.follows = Camera(), True  # When it follows, its target is counted from the followed point.
        self.selected: int | None = None
        self.shows_bones, self.is_local = False, False
        self.mode: str | None = ROTATE
        self.waypoints_xz_m: Floats | None = None
        self.hover, self.cursor_px = Hover(), 0j
        self.grip: Grip | None = None
        self.pickable = Pickable()
        self._posers: list[Poser] = []
        self._bones: Bones | None = None
        self.reset_view()

    @property
    def take(self) -> Take | None:
        return self.takes[self.chosen] if self.takes else self.stand_in

    @property
    def stature_m(self) -> float:
        return self.take.stature_m if self.take else PERSON_M

    def prepare(self) -> None:
        """Follows a change of the takes, of which is chosen, or of what can be picked."""
        self._bones = Bones(self.takes[self.chosen].clip.skeleton, self.pickable) if self.takes else None
        also = self._bones.joints.tolist() if self._bones else []
        shown = self.takes or ([self.stand_in] if self.stand_in else [])
        self._posers = [Poser(take, also if index == self.chosen else ()) for index, take in enumerate(shown)]
        self.hover = Hover()

    def posed(self) -> Posed:
        """The chosen take as it is shown."""
        return self._posers[self.chosen].at(self.frame, self.pose)

    def panes(self) -> list[QRect]:
        """In a row, or in two rows if that makes the figures larger."""
        rect, count = self.rect, max(len(self.takes), 1)
        columns = 2 if count > 2 and 2 * rect.width() / count < rect.height() * 0.6 else count
        rows = -(-count // columns)
        xs = [rect.x() + rect.width() * column // columns for column in range(columns + 1)]
        ys = [rect.y() + rect.height() * row // rows for row in range(rows + 1)]
        cells = (divmod(index, columns) for index in range(count))
        return [QRect(xs[x], ys[y], xs[x + 1] - xs[x], ys[y + 1] - ys[y]) for y, x in cells]

    def lens(self, index: int | None = None) -> Lens:
        index = self.chosen if index is None else index
        return Lens(self.camera.moved(self._followed_m(index)), self.panes()[index])

    def set_view(self, view: str) -> None:
        self.camera = self.camera.viewing(view, self.take.heading_rad(self.posed()) if self.take else 0)

    def reset_view(self) -> None:
        self.set_view("persp")
        self.camera = self.camera.framing(self._middle_m(), _ROOM * self.stature_m)

    def focus(self) -> None:
        if self.take:
            ends_m = self.posed().ends_m
            low_m, high_m = ends_m.min(axis=(0, 1)), ends_m.max(axis=(0, 1))
            self._frame((low_m + high_m) / 2, _FRAMED * max((high_m - low_m).max(), 0.6 * self.stature_m))

    def frame_bone(self) -> None:
        if (joint := self._selected()) is not None:
            self._frame(self.posed().positions_m[joint], 0.45 * self.stature_m)

    def set_follow(self, on: bool) -> None:
        if on != self.follows:
            self.camera, self.follows = self.camera.moved(self._followed_m(self.chosen)), on
            if on:
                self.camera = replace(self.camera, target_m=self._middle_m())

    def gizmo(self, posed: Posed, lens: Lens) -> Gizmo | None:
        joint = self._selected()
        if joint is None or self.mode is None or (self.mode == MOVE and joint not in self.pickable.movable):
            return None
        if lens.project(posed.positions_m[joint])[1] <= NEAR_M:
            return None
        return Gizmo(self.mode, lens, posed.positions_m[joint], posed.rotations[joint] if self.is_local else np.eye(3))

    def under(self, at_px: complex) -> Hover:
        lens = self.lens()
        if self._bones is None or not lens.rect.contains(round(at_px.real), round(at_px.imag)):
            return Hover()
        posed, shape = self.posed(), self.takes[self.chosen].shape
        if (gizmo := self.gizmo(posed, lens)) and (handle := gizmo.handle_at(at_px)):
            return Hover(handle=handle)
        if self.waypoints_xz_m is not None:
            waypoints_px, depths_m = lens.project(marks.on_floor_m(self.waypoints_xz_m))
            if len(near := np.flatnonzero((abs(waypoints_px - at_px) < marks.WAYPOINT_PX + 2) & (depths_m > NEAR_M))):
                return Hover(waypoint=int(near[-1]))
        if self.shows_bones and (joint := self._bones.joint_at(at_px, lens, posed)) is not None:
            return Hover(bone=joint)
        capsule = Skin(shape, posed.ends_m, lens).capsule_at(at_px)
        owner = -1 if capsule is None else int(self._bones.owners[shape.bones[capsule]])
        return Hover(bone=owner) if owner >= 0 else Hover()

    def floor_xz_m(self, at_px: complex) -> Floats | None:
        """None towards the horizon, where no grid shows and a pixel is many metres."""
        lens = self.lens()
        hit_m = lens.hit_m(at_px, np.zeros(3), np.array([0, 1, 0]))
        if hit_m is None or lens.project(hit_m)[1] > 3 * max(self.camera.distance_m, self.stature_m):
            return None
        return hit_m[::2]

    def paint(self, painter: QPainter) -> None:
        painter.setRenderHints(SMOOTH)
        if len(self.takes) == 3:  # two rows leave a corner free
            painter.fillRect(self.rect, QColor(theme.BACKGROUND))
        for index in range(max(len(self.takes), 1)):
            lens = self.lens(index)
            painter.setClipRect(lens.rect)
            floor.paint_backdrop(painter, lens)
            floor.paint_grid(painter, lens, self.stature_m)
            if self.takes:
                self._paint_take(painter, index, lens)
                self._paint_label(painter, index, lens.rect)
            else:
                self._paint_empty(painter, lens)
            if index == 0:
                marks.paint_compass(painter, lens)

    def _paint_take(self, painter: QPainter, index: int, lens: Lens) -> None:
        take, chosen = self.takes[index], index == self.chosen
        frame, mannequin = take.held(self.frame), take.shape.mannequin
        posed = self.posed() if chosen else self._posers[index].at(frame)
        floor.paint_shadow(painter, lens, posed.ends_m, mannequin.radii_m, take.stature_m)
        marks.paint_trail(painter, lens, take, frame)
        marks.paint_contacts(painter, lens, take, frame, posed)
        if self.waypoints_xz_m is not None:
            marks.paint_route(painter, lens, take.hips_m[0], self.waypoints_xz_m)
        if chosen and self.pose:
            before_m = self._posers[index].at(frame).ends_m
            moved = np.abs(before_m - posed.ends_m).max(axis=(1, 2)) > _GHOST_FROM * take.stature_m
            Skin(take.shape, before_m, lens).paint_flat(painter, _GHOST, moved)
        colours_rgb = COLOURS_RGB[mannequin.colours]
        if chosen and self._bones:
            owners = np.where(mannequin.colours == VISOR, -1, self._bones.owners[take.shape.bones])
            for joint, share in ((self.hover.bone, 0.45), (self.selected, 0.9)):
                colours_rgb += share * (owners == joint)[:, None] * (_SELECTED_RGB - colours_rgb)
            if self.shows_bones:
                colours_rgb *= 0.7
        Skin(take.shape, posed.ends_m, lens).paint(painter, colours_rgb, fingers=len(self.takes) == 1)
        if chosen:
            self._paint_tools(painter, lens, posed)

    def _paint_tools(self, painter: QPainter, lens: Lens, posed: Posed) -> None:
        hover, grip, selected = self.hover, self.grip, self._selected()
        if self.shows_bones and self._bones:
            self._bones.paint(painter, lens, posed)
        if self.waypoints_xz_m is not None:
            marks.paint_waypoints(painter, lens, self.waypoints_xz_m, hover.waypoint)
        marked = [joint for joint in (selected, hover.bone) if joint is not None]
        paint_dots(painter, lens, posed, marked, theme.SELECTION, 3.8)
        if gizmo := grip.gizmo if grip and not grip.drag.is_move else self.gizmo(posed, lens):
            gizmo.paint(painter, grip.handle if grip else hover.handle, alone=grip is not None)
        if caption := grip.amount if grip else None if hover.bone is None else self.pickable.labels[hover.bone]:
            marks.paint_caption(painter, lens.rect, self.cursor_px + 16 + 14j, caption, _CHIP)

    def _paint_label(self, painter: QPainter, index: int, rect: QRect) -> None:
        marked = len(self.takes) > 1 and index == self.chosen
        if len(self.takes) > 1:
            pen = QPen(QColor(theme.ACCENT_HOVER if marked else theme.INPUT), 2)
            pen.setJoinStyle(Qt.PenJoinStyle.MiterJoin)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
            painter.setPen(pen)
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRect(QRectF(rect).adjusted(marked, marked, -marked, -marked))
            painter.setRenderHints(SMOOTH)
        if label := self.captions[index]:
            fill = QColor(theme.ACCENT) if marked else _CHIP
            marks.paint_caption(painter, rect, complex(rect.x() + 8, rect.y() + 8), label, fill)

    def _paint_empty(self, painter: QPainter, lens: Lens) -> None:
        if take := self.stand_in:
            ends_m, mannequin = self.posed().ends_m, take.shape.mannequin
            floor.paint_shadow(painter, lens, ends_m, mannequin.radii_m, take.stature_m)
            Skin(take.shape, ends_m, lens).paint(painter, _DIMMED_RGB + 0.2 * COLOURS_RGB[mannequin.colours])
        if self.empty_text:
            marks.paint_notice(painter, lens.rect, self.empty_text, _CHIP)

    def _selected(self) -> int | None:
        return self.selected if self._bones and self.selected in self._bones.joints else None

    def _followed_m(self, index: int) -> Floats:
        if not (self.follows and self.takes):
            return np.zeros(3)
        return self.takes[index].followed_m[self.takes[index].held(self.frame)]

    def _middle_m(self) -> Floats:
        """Of a figure that stands where the chosen one is, as the camera counts it."""
        middle_m, take = np.array([0, _ROOM_MIDDLE * self.stature_m, 0]), self.take
        return middle_m + take.followed_m[take.held(self.frame)] if take and not self.follows else middle_m

    def _frame(self, centre_m: Floats, size_m: float) -> None:
        self.camera = self.camera.framing(centre_m - self._followed_m(self.chosen), size_m)
