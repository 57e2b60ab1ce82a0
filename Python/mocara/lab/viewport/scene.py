"""All that the viewport shows, and what lies under a pixel. Each take has a pane, and all panes share one camera."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from PySide6.QtCore import QRect

from mocara.lab.viewport import marks
from mocara.lab.viewport.bones import Bones, Pickable
from mocara.lab.viewport.camera import NEAR_M, Camera, Lens
from mocara.lab.viewport.gizmo import MOVE, ROTATE, Gizmo, Grip
from mocara.lab.viewport.skin import Skin
from mocara.lab.viewport.take import LocalPose, Posed, Poser, Take
from mocara.motion.arrays import Floats
from mocara.motion.pictures.mannequin import PERSON_M

MAX_TAKES = 4

_FRAMED = 1.15  # the picture's height, in diagonals of the box around what is focused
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
        self.posers: list[Poser] = []
        self.bones: Bones | None = None
        self.reset_view()

    @property
    def take(self) -> Take | None:
        return self.takes[self.chosen] if self.takes else self.stand_in

    @property
    def stature_m(self) -> float:
        return self.take.stature_m if self.take else PERSON_M

    def prepare(self) -> None:
        """Follows a change of the takes, of which is chosen, or of what can be picked."""
        self.bones = Bones(self.takes[self.chosen].clip.skeleton, self.pickable) if self.takes else None
        also = self.bones.joints.tolist() if self.bones else []
        shown = self.takes or ([self.stand_in] if self.stand_in else [])
        self.posers = [Poser(take, also if index == self.chosen else ()) for index, take in enumerate(shown)]
        self.hover = Hover()

    def posed(self) -> Posed:
        """The chosen take as it is shown."""
        return self.posers[self.chosen].at(self.frame, self.pose)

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
            self._frame(
                (low_m + high_m) / 2, _FRAMED * max(float(np.linalg.norm(high_m - low_m)), 0.6 * self.stature_m)
            )

    def frame_bone(self) -> None:
        if (joint := self.shown_selection()) is not None:
            self._frame(self.posed().positions_m[joint], 0.45 * self.stature_m)

    def set_follow(self, on: bool) -> None:
        if on != self.follows:
            self.camera, self.follows = self.camera.moved(self._followed_m(self.chosen)), on
            if on:
                self.camera = replace(self.camera, target_m=self._middle_m())

    def gizmo(self, posed: Posed, lens: Lens) -> Gizmo | None:
        joint = self.shown_selection()
        if joint is None or self.mode is None or (self.mode == MOVE and joint not in self.pickable.movable):
            return None
        if lens.project(posed.positions_m[joint])[1] <= NEAR_M:
            return None
        return Gizmo(self.mode, lens, posed.positions_m[joint], posed.rotations[joint] if self.is_local else np.eye(3))

    def under(self, at_px: complex) -> Hover:
        lens = self.lens()
        if self.bones is None or not lens.rect.contains(round(at_px.real), round(at_px.imag)):
            return Hover()
        posed, shape = self.posed(), self.takes[self.chosen].shape
        if (gizmo := self.gizmo(posed, lens)) and (handle := gizmo.handle_at(at_px)):
            return Hover(handle=handle)
        if self.waypoints_xz_m is not None:
            waypoints_px, depths_m = lens.project(marks.on_floor_m(self.waypoints_xz_m))
            if len(near := np.flatnonzero((abs(waypoints_px - at_px) < marks.WAYPOINT_PX + 2) & (depths_m > NEAR_M))):
                return Hover(waypoint=int(near[-1]))
        if self.shows_bones and (joint := self.bones.joint_at(at_px, lens, posed)) is not None:
            return Hover(bone=joint)
        capsule = Skin(shape, posed.ends_m, lens).capsule_at(at_px)
        owner = -1 if capsule is None else int(self.bones.owners[shape.bones[capsule]])
        return Hover(bone=owner) if owner >= 0 else Hover()

    def floor_xz_m(self, at_px: complex) -> Floats | None:
        """None towards the horizon, where no grid shows and a pixel is many metres."""
        lens = self.lens()
        hit_m = lens.hit_m(at_px, np.zeros(3), np.array([0.0, 1.0, 0.0]))
        if hit_m is None or lens.project(hit_m)[1] > 3 * max(self.camera.distance_m, self.stature_m):
            return None
        return hit_m[::2]

    def shown_selection(self) -> int | None:
        """None if the chosen take lacks the selected bone."""
        return self.selected if self.bones and self.selected in self.bones.joints else None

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
