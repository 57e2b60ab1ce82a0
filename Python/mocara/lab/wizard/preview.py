"""The character in the wizard: at rest with its bones marked, or doing the test motion."""

import time

from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent

from mocara.lab.viewport.take import Take
from mocara.lab.viewport.widget import Viewport
from mocara.lab.wizard.role_tree import role_colour, role_label
from mocara.motion.clip import Clip
from mocara.retarget import trial_motion
from mocara.retarget.character import Humanoid
from mocara.retarget.mapping_draft import MappingDraft
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import transfer


class Preview(Viewport):
    def __init__(self) -> None:
        super().__init__()
        self._timer, self._start_s = QTimer(self, interval=1000 // trial_motion.FPS), 0.0
        self._timer.timeout.connect(self._advance)
        self.set_gizmo(None)

    def show_draft(self, draft: MappingDraft, humanoid: Humanoid | None, *, moving: bool) -> None:
        """Without a humanoid the figure is a guess from the bones alone, and cannot move."""
        skeleton, labels, colours = draft.skeleton, dict(enumerate(draft.skeleton.joint_names)), {}
        for role, joints in draft.joints.items():
            for joint in joints:
                labels[joint], colours[joint] = f"{labels[joint]} · {role_label(role)}", role_colour(role)
        if humanoid and moving:
            clip = transfer(trial_motion.trial_motion(), SOMA, humanoid)
            if not self._timer.isActive():
                self._start_s = time.monotonic()
                self._timer.start()
        else:
            clip = Clip(skeleton, trial_motion.FPS, skeleton.rest_rotations[None], skeleton.rest_offsets_m[None])
            self._timer.stop()
        self.set_bones(labels, colours=colours)
        self.set_takes([Take(clip, humanoid)])
        self.set_show_bones(not self._timer.isActive())
        self._advance()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # closed, and not just minimised
            self._timer.stop()

    def _advance(self) -> None:
        frame = int((time.monotonic() - self._start_s) * trial_motion.FPS) % len(self.scene.takes[0].clip)
        self.scene.captions = [trial_motion.caption(frame) if self._timer.isActive() else "Reference pose"]
        self.set_frame(frame)
