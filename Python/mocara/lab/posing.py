"""Editing keys and waypoints in the Lab, by number or by dragging. Each edit is saved, and is a step of undo."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import Signal

from mocara.authoring.posing import waypoints as paths
from mocara.authoring.posing.handle import Handle
from mocara.authoring.posing.keys import Keys, PoseKey, nearest_key, with_key
from mocara.authoring.posing.refining import Refinement
from mocara.authoring.posing.session import Change
from mocara.authoring.posing.take import PoseTake
from mocara.authoring.request import FRAMES_PER_SECOND
from mocara.lab.key_commands import KeyCommands
from mocara.lab.pose_panel import PosePanel
from mocara.lab.pose_selection import PoseSelection
from mocara.lab.timeline.widget import Timeline
from mocara.lab.undo import UndoStack
from mocara.lab.viewport.gizmo import Drag
from mocara.lab.viewport.widget import Viewport
from mocara.motion.arrays import Floats
from mocara.runtime.errors import InputError

_State = tuple[Keys, paths.Waypoints]


class Posing(PoseSelection):
    edited = Signal()
    message = Signal(str)
    autopose_clicked = Signal()
    regenerate_clicked = Signal()
    grip_clicked = Signal()

    def __init__(self, viewport: Viewport) -> None:
        super().__init__(viewport)
        self.undo = UndoStack(self)
        self._before_drag: _State | None = None
        self._dragged: Handle | None = None  # as it was when the gizmo was pressed
        self.commands = KeyCommands(self, viewport)
        self._connect_viewport(viewport)
        self._connect_timeline(self.timeline)
        self._connect_panel(self.panel)

    @property
    def has_unapplied_keys(self) -> bool:
        """Whether the take differs from what is shown. A regenerated one already has the poses of its keys."""
        return not set(self.edits.keys) <= set(self.edits.met_keys)

    @property
    def dragging(self) -> bool:
        return self._before_drag is not None

    def show_take(self, take: PoseTake | None, made_by: Refinement | None = None) -> None:
        before, change = self._before_drag or self._state, self._session.show(take, made_by)
        if change is not Change.KEPT:
            self._before_drag = self._dragged = None
        if change is Change.CLEARED:
            self.undo.push("Clear keys", before, self._state, self._restore)
        elif change is Change.REPLACED and before != self._state:
            self.undo.forget(self._restore)
        self._set_bones(take.bones if take else self._bones)
        self._show_edits()
        if made_by:
            self._save()
        if self._session.problem:
            self.message.emit(self._session.problem)

    def key_pose(self) -> None:
        self._edit_handle("Key pose", lambda handle: handle.key)

    def change_keys(self, label: str, keys: Keys, selected: PoseKey | None) -> None:
        """One step of undo."""
        if selected:
            self._select(selected.frame, selected.bone)
        before = self._state
        self._put(keys, self.edits.waypoints)
        self._commit(label, before)

    def _connect_viewport(self, viewport: Viewport) -> None:
        viewport.drag_began.connect(self._begin_gizmo_drag)
        viewport.drag_moved.connect(self._drag_gizmo)
        viewport.drag_ended.connect(self._end_gizmo_drag)
        viewport.drag_cancelled.connect(self._cancel_drag)
        viewport.waypoints_changed.connect(self._place_waypoints)

    def _connect_timeline(self, timeline: Timeline) -> None:
        timeline.key_dragged.connect(self._drag_key)
        timeline.waypoint_dragged.connect(self._drag_waypoint)
        timeline.waypoint_removed.connect(self._remove_waypoint)
        timeline.drag_ended.connect(lambda: self._end_drag("Change timing"))
        timeline.drag_cancelled.connect(self._cancel_drag)

    def _connect_panel(self, panel: PosePanel) -> None:
        panel.angles_edited.connect(
            lambda angles_deg: self._edit_handle("Rotate", lambda it: it.with_pitch_yaw_roll(angles_deg, self._local))
        )
        panel.move_edited.connect(
            lambda move_cm: self._edit_handle("Move", lambda it: it.with_move_cm(move_cm, self._local))
        )
        panel.length_edited.connect(lambda field, frames: self._edit_key("Change timing", **{field: frames}))
        panel.ik_toggled.connect(lambda on: self._edit_key("Two-bone IK", two_bone_ik=on))
        panel.autopose.clicked.connect(self.autopose_clicked)
        panel.regenerate.clicked.connect(self.regenerate_clicked)
        panel.grip.clicked.connect(self.grip_clicked)

    @property
    def _state(self) -> _State:
        return self.edits.keys, self.edits.waypoints

    def _put(self, keys: Keys, waypoints: paths.Waypoints) -> None:
        self._session.edit(keys, waypoints)
        self._show_edits()

    def _commit(self, label: str, before: _State) -> None:
        if before != self._state:
            self.undo.push(label, before, self._state, self._restore)
            self._save()
            self.edited.emit()

    def _restore(self, state: _State) -> None:
        self._before_drag = self._dragged = None
        if state[0] != self.edits.keys and self.bone and (key := nearest_key(state[0], self.bone.name, self.frame)):
            self._select(key.frame, None)
        self._put(*state)
        self._save()
        self.edited.emit()

    def _save(self) -> None:
        try:
            self._session.save()
        except InputError as error:
            self.message.emit(f"The keys are not saved. {error}")

    def _edit_handle(self, label: str, edit: Callable[[Handle], PoseKey]) -> None:
        if self._handle and not self.dragging:
            key = edit(self._handle)
            self.change_keys(label, with_key(self.edits.keys, key), key)

    def _edit_key(self, label: str, **changes: Any) -> None:
        self._edit_handle(label, lambda handle: replace(handle.key, **changes))

    def _place_waypoints(self, xz_m: Floats) -> None:
        before, content = self._state, self.timeline.content
        playhead = round(self.frame / content.take_fps * FRAMES_PER_SECOND)
        try:
            self._session.edit(before[0], paths.placed(before[1], xz_m.tolist(), playhead, content.path_frames))
        except InputError as error:
            self.message.emit(str(error))
        self._on_floor = None  # the viewport has changed its own copy
        self._show_edits()
        self._commit("Change path", before)

    def _remove_waypoint(self, index: int) -> None:
        keys, waypoints = before = self._state
        self._put(keys, waypoints[:index] + waypoints[index + 1 :])
        self._commit("Remove waypoint", before)

    # Dragging: each move starts again from the state before the drag, so passing over a key does not erase it.

    def _begin_gizmo_drag(self) -> None:
        self._select(self.frame, None)
        self._before_drag, self._dragged = self._state, self._handle

    def _drag_gizmo(self, drag: Drag) -> None:
        if self._before_drag and (handle := self._dragged):
            keys, waypoints = self._before_drag
            if drag.translation_m.any() if drag.is_move else not np.allclose(drag.rotation, np.eye(3), atol=1e-7):
                keys = with_key(
                    keys, handle.moved(drag.translation_m) if drag.is_move else handle.turned(drag.rotation)
                )
            self._put(keys, waypoints)

    def _end_gizmo_drag(self, drag: Drag) -> None:
        self._drag_gizmo(drag)
        self._end_drag("Move" if drag.is_move else "Rotate")

    def _drag_key(self, pressed: PoseKey, dragged: PoseKey) -> None:
        keys, waypoints = self._before_drag or self._state
        if pressed in keys:  # an undo or another take may have come between
            self._before_drag = keys, waypoints
            self._select(dragged.frame, dragged.bone)
            self._put(with_key(keys, dragged, instead_of=pressed), waypoints)

    def _drag_waypoint(self, index: int, frame: int) -> None:
        keys, waypoints = self._before_drag = self._before_drag or self._state
        if index < len(waypoints):
            self._put(keys, paths.retimed(waypoints, index, frame, self.timeline.content.path_frames))

    def _end_drag(self, label: str) -> None:
        before, self._before_drag, self._dragged = self._before_drag, None, None
        if before:
            self._commit(label, before)

    def _cancel_drag(self) -> None:
        before, self._before_drag, self._dragged = self._before_drag, None, None
        if before:
            self._put(*before)
