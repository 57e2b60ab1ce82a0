"""The selected bone and frame, shown alike in the viewport, the timeline and the pose panel.

The selected key is the one that the selected bone has at the playhead.
"""

import numpy as np
from PySide6.QtCore import QObject, Signal

from mocara.authoring.posing import waypoints as paths
from mocara.authoring.posing.bones import Bone, posable_bones
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.handle import Handle, handle_of
from mocara.authoring.posing.keys import PoseKey, clamp, key_at
from mocara.authoring.posing.session import Session
from mocara.authoring.posing.take import PoseTake
from mocara.authoring.request import FRAMES_PER_SECOND
from mocara.lab.bone_buttons import side_colour
from mocara.lab.pose_panel import PosePanel
from mocara.lab.timeline.widget import Timeline
from mocara.lab.viewport.widget import Viewport
from mocara.retarget.character import Humanoid

_OUT_OF_REACH_M = 0.005


class PoseSelection(QObject):
    frame_changed = Signal(int)

    def __init__(self, viewport: Viewport) -> None:
        super().__init__(viewport)
        self.timeline, self.panel = Timeline(), PosePanel()
        self.frame = 0
        self.bone: Bone | None = None
        self._viewport, self._session = viewport, Session()
        self._bones: dict[str, Bone] = {}
        self._handle: Handle | None = None
        self._on_floor: paths.Waypoints | None = None  # as the viewport has them
        self._local = self._busy = False
        self._leading = False  # the clock is being told of a frame, and answers with it
        viewport.bone_picked.connect(self._pick_joint)
        viewport.gizmo_changed.connect(self._set_gizmo)
        self.timeline.scrubbed.connect(self._scrub)
        self.timeline.bone_picked.connect(self._pick)
        self.timeline.key_pressed.connect(lambda key: self.go_to(key.frame, key.bone))
        self.panel.bones.picked.connect(self._pick)
        self.panel.gizmo_changed.connect(self._set_gizmo)
        self._show_edits()

    @property
    def take(self) -> PoseTake | None:
        return self._session.take

    @property
    def edits(self) -> Edits:
        return self._session.edits

    @property
    def selected_key(self) -> PoseKey | None:
        return key_at(self.edits.keys, self.bone.name, self.frame) if self.bone else None

    def set_character(self, humanoid: Humanoid) -> None:
        self._set_bones(self.take.bones if self.take else posable_bones(humanoid))
        self._show_edits()

    def set_frame(self, frame: int) -> None:
        if not self._leading:
            self.frame = frame
            self._show_frame()

    def set_busy(self, busy: bool) -> None:
        self._busy = busy
        self._enable_refining()

    def go_to(self, frame: int, bone_name: str | None = None) -> None:
        """As the animator moves the playhead or picks a bone, which stops playback."""
        self._select(frame, bone_name)
        self._show_edits()

    def _set_bones(self, bones: dict[str, Bone]) -> None:
        if bones != self._bones:
            self._bones = bones
            self.bone = next(bone for bone in bones.values() if bone.part == "Hips")
            self.panel.bones.set_bones(bones)
            labels = {bone.joint: bone.label for bone in bones.values()}
            colours = {bone.joint: side_colour(bone.label) for bone in bones.values() if bone.modelled}
            self._viewport.set_bones(labels, [bone.joint for bone in bones.values() if bone.part], colours)
        clip = self.take.clip if self.take else None
        self.timeline.set_take(bones, len(clip) if clip else 0, clip.fps if clip else FRAMES_PER_SECOND)

    def _select(self, frame: int, bone_name: str | None) -> None:
        self.bone = self._bones.get(bone_name or "", self.bone)
        self.frame = clamp(frame, 0, self.timeline.content.playable_frames - 1)
        self._leading = True
        self.frame_changed.emit(self.frame)
        self._leading = False

    def _scrub(self, frame: int) -> None:
        self._select(frame, None)
        self._show_frame()

    def _pick(self, bone_name: str) -> None:
        self.bone = self._bones[bone_name]
        self._show_edits()

    def _pick_joint(self, joint: int) -> None:
        self._pick(next(name for name, bone in self._bones.items() if bone.joint == joint))

    def _set_gizmo(self, mode: str, local: bool) -> None:
        self._local = local
        self._viewport.set_gizmo(mode, local)
        self.panel.set_gizmo(mode, local)
        self._show_frame()

    def _show_edits(self) -> None:
        keys, waypoints = self.edits.keys, self.edits.waypoints
        name, joint = (self.bone.name, self.bone.joint) if self.bone else (None, None)
        if waypoints != self._on_floor:
            self._on_floor = waypoints
            self._viewport.set_waypoints([waypoint.xz_m for waypoint in waypoints])
        if joint != self._viewport.selected_bone:
            self._viewport.select_bone(joint)
        self.timeline.set_edits(keys, waypoints, name)
        self.panel.bones.show_state(name, {key.bone for key in keys})
        self._enable_refining()
        self._show_frame()

    def _show_frame(self) -> None:
        pose, self._handle = None, None
        if (take := self.take) and self.bone:
            frame = min(self.frame, len(take.clip) - 1)  # another take beside it may be longer
            self._handle = handle_of(take, self.edits, self.bone.name, frame)
            own = take.clip.local_rotations[frame], take.clip.local_translations_m[frame]
            pose = self._handle.pose.local_rotations[0], self._handle.pose.local_translations_m[0]
            if max(np.abs(new - old).max() for new, old in zip(pose, own, strict=True)) < 1e-5:
                pose = None  # so it has no ghost
        self._viewport.set_frame(self.frame, pose)
        self.timeline.set_frame(self.frame)
        self.panel.show_handle(self.bone, self._handle)
        self.panel.summary.setText(self._summary())

    def _enable_refining(self) -> None:
        take, free = self.take, not self._busy
        self.panel.autopose.setEnabled(free and bool(take and self.edits.keys))
        self.panel.regenerate.setEnabled(
            free and bool(take and take.generated and (self.edits.keys or self.edits.waypoints))
        )
        self.panel.grip.setEnabled(free and bool(take and take.generated))

    def _summary(self) -> str:
        key, count = self.selected_key, len(self.edits.keys)
        if not (self.bone and self._handle):
            return "Generate or load a take,\nthen pick a bone to pose it."
        lengths = f"Ease In {key.ease_in}, Hold {key.hold}, Ease Out {key.ease_out}" if key else "No key here"
        short_m = float(np.linalg.norm(self._handle.short_m))
        reach = f"\nOut of reach by {100 * short_m:.0f} cm" if key and short_m > _OUT_OF_REACH_M else ""
        return f"Frame {self.frame} · {self.bone.label} · {count} {'key' if count == 1 else 'keys'}\n{lengths}{reach}"
