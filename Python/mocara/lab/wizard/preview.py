"""The character in the wizard: at rest with its bones marked, or doing the test motion."""

from PySide6.QtGui import QHideEvent

from mocara.lab.playback import Playback
from mocara.lab.viewport.take import Take
from mocara.lab.viewport.widget import Viewport
from mocara.lab.wizard.role_tree import role_colour, role_label
from mocara.motion.clip import Clip
from mocara.motion.frames import moved
from mocara.motion.soma import FPS
from mocara.retarget import trial_motion
from mocara.retarget.character import Humanoid
from mocara.retarget.mapping_draft import MappingDraft
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import transfer


class Preview(Viewport):
    def __init__(self) -> None:
        super().__init__()
        self.playback = Playback(self)
        self.playback.moved.connect(self._show_frame)
        self.set_gizmo(None)

    def show_draft(self, draft: MappingDraft, humanoid: Humanoid | None, *, moving: bool) -> None:
        """Without a humanoid the figure is a guess from the bones alone, and cannot move."""
        skeleton, labels, colours = draft.skeleton, dict(enumerate(draft.skeleton.joint_names)), {}
        for role, joints in draft.joints.items():
            for joint in joints:
                labels[joint], colours[joint] = f"{labels[joint]} · {role_label(role)}", role_colour(role)
        clip = Clip(skeleton, FPS, skeleton.rest_rotations[None], skeleton.rest_offsets_m[None])
        if humanoid and moving:
            clip = transfer(trial_motion.trial_motion(), SOMA, humanoid)
        elif humanoid:  # some skeletons rest with their hips at the origin
            clip = moved(clip, humanoid.hips_offset_m * (0, 1, 0))
        self.set_bones(labels, colours=colours)
        self.set_takes([Take(clip, humanoid)])
        self.set_show_bones(len(clip) == 1)
        self.playback.set_length(len(clip))
        (self.playback.pause if len(clip) == 1 else self.playback.play)()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():  # closed, and not just minimised
            self.playback.pause()

    def _show_frame(self, frame: int) -> None:
        self.scene.captions = [trial_motion.caption(frame) if self.playback.frame_count > 1 else "Reference pose"]
        self.set_frame(frame)
