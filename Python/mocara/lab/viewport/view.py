"""What the viewport shows, and the buttons that change it. It has no clock, and its setters emit nothing."""

from collections.abc import Collection, Mapping, Sequence

import numpy as np
from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QImage, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QWidget

from mocara.lab.viewport import painting
from mocara.lab.viewport.bones import Pickable
from mocara.lab.viewport.gizmo import MOVE, ROTATE
from mocara.lab.viewport.scene import MAX_TAKES, Scene
from mocara.lab.viewport.take import LocalPose, Take
from mocara.lab.viewport.toolbar import Toolbar
from mocara.motion.arrays import Floats
from mocara.retarget.character import Humanoid


class View(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.scene, self.toolbar = Scene(), Toolbar(self)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(320, 220)

        bar, scene = self.toolbar, self.scene
        for view, button in bar.views.items():
            button.clicked.connect(lambda _=False, view=view: self.set_view(view))
        bar.reset_view.clicked.connect(self.reset_view)
        bar.focus.clicked.connect(self.focus)
        bar.frame_bone.clicked.connect(self.frame_bone)
        bar.follow.clicked.connect(self.set_follow)
        bar.bones.clicked.connect(lambda: self.set_show_bones(not scene.shows_bones))
        self._changed()

    @property
    def chosen(self) -> int:
        return self.scene.chosen

    @property
    def selected_bone(self) -> int | None:
        return self.scene.selected

    def set_takes(self, takes: Sequence[Take], chosen: int = 0) -> None:
        """The camera stays, unless the figure is of another size."""
        if len(takes) > MAX_TAKES:
            raise ValueError(f"the viewport shows up to {MAX_TAKES} takes")
        scene, before_m = self.scene, self.scene.stature_m
        scene.takes, scene.pose, scene.chosen = tuple(takes), None, chosen if takes else 0
        scene.captions = [take.label for take in takes]
        self._prepare(before_m)

    def set_chosen(self, index: int) -> None:
        if index != self.chosen:
            self.set_takes(self.scene.takes, index)

    def set_character(self, humanoid: Humanoid | None) -> None:
        """It stands dimmed while there is no take."""
        before_m = self.scene.stature_m
        self.scene.stand_in = Take.standing(humanoid) if humanoid else None
        self._prepare(before_m)

    def set_empty_text(self, text: str) -> None:
        self.scene.empty_text = text
        self._changed()

    def set_frame(self, frame: int, pose: LocalPose | None = None) -> None:
        """`pose` is the chosen take's, as edited. The clip's own is then its ghost."""
        self.scene.frame, self.scene.pose = frame, pose if self.scene.takes else None
        self.update(self.scene.rect)

    def set_bones(
        self, labels: Mapping[int, str], movable: Collection[int] = (), colours: Mapping[int, str] | None = None
    ) -> None:
        """The joints that can be picked, with their names."""
        self.scene.pickable = Pickable(dict(labels), movable, colours)
        self._prepare(self.scene.stature_m)

    def select_bone(self, joint: int | None) -> None:
        self.scene.selected = joint
        self._changed()

    def set_gizmo(self, mode: str | None, local: bool = False) -> None:
        self.scene.mode, self.scene.is_local = mode, local
        self._changed()

    def set_waypoints(self, xz_m: Floats | Sequence[Sequence[float]] | None) -> None:
        self.scene.waypoints_xz_m = None if xz_m is None else np.array(xz_m, dtype=float).reshape(-1, 2)
        self._changed()

    def set_view(self, view: str) -> None:
        self.scene.set_view(view)
        self._changed()

    def reset_view(self) -> None:
        self.scene.reset_view()
        self._changed()

    def focus(self) -> None:
        self.scene.focus()
        self._changed()

    def frame_bone(self) -> None:
        self.scene.frame_bone()
        self._changed()

    def set_follow(self, on: bool) -> None:
        self.scene.set_follow(on)
        self._changed()

    def set_show_bones(self, on: bool) -> None:
        self.scene.shows_bones = on
        self._changed()

    def picture(self) -> QImage:
        return self.grab(self.scene.rect).toImage()

    def sizeHint(self) -> QSize:
        return QSize(800, 480)

    def resizeEvent(self, _event: QResizeEvent) -> None:
        self._lay_out()

    def paintEvent(self, _event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painting.paint(self.scene, painter)

    def _prepare(self, stature_before_m: float) -> None:
        self.scene.prepare()
        if abs(self.scene.stature_m / stature_before_m - 1) > 0.08:
            self.scene.reset_view()
        self._changed()

    def _lay_out(self) -> None:
        self.toolbar.fit(self.width())
        self.scene.rect = self.rect().adjusted(0, self.toolbar.height(), 0, 0)

    def _changed(self) -> None:
        bar, scene = self.toolbar, self.scene
        bar.follow.setChecked(scene.follows)
        bar.bones.setText("Hide Bones" if scene.shows_bones else "Show Bones")
        bar.frame_bone.setEnabled(bool(scene.takes) and scene.selected is not None)
        bar.path.setVisible(scene.waypoints_xz_m is not None)
        bar.rotate.setChecked(scene.mode == ROTATE)
        bar.move_ik.setChecked(scene.mode == MOVE)
        bar.space.setText("Local" if scene.is_local else "World")
        for button in (bar.rotate, bar.move_ik, bar.space):
            button.setVisible(scene.mode is not None)
        self._lay_out()
        self.update(scene.rect)
