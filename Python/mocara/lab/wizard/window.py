"""The wizard's window: roles on the left, the character in the middle, its bones on the right."""

from collections.abc import Callable

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QDialog, QSplitter, QVBoxLayout, QWidget

from mocara.lab import theme
from mocara.lab.widgets import button, column, row
from mocara.lab.wizard.bone_list import BoneList
from mocara.lab.wizard.preview import Preview
from mocara.lab.wizard.role_tree import RoleTree, role_label
from mocara.retarget.character import Humanoid
from mocara.retarget.mapping import LIST_ROLES
from mocara.retarget.mapping_draft import MappingDraft
from mocara.runtime.errors import InputError, MocaraError

_UNSAVED = "Your corrections are not saved. Close the window again to discard them."


class WizardWindow(QDialog):
    """It is accepted once `save` has returned. If that raises, the window stays open with the reason."""

    def __init__(self, name: str, draft: MappingDraft, origin: str, save: Callable[[Humanoid], None]) -> None:
        super().__init__()
        self.humanoid: Humanoid | None = None  # None while the mapping has a mistake
        self._drafts, self._save = [draft], save
        self.setWindowTitle(f"Retarget Wizard: {name}")
        theme.apply(self)
        self.roles, self.preview, self.bones = RoleTree(), Preview(), BoneList(draft.skeleton)
        self.status = theme.label(wrap=True)
        self.assign_button = button("Assign", "Give the selected bone to the selected role", self._assign)
        self.clear_button = button("Clear Role", "Leave the selected role without a bone", self._clear)
        self.swap_button = button("Swap Sides", "Exchange left and right", lambda: self._edit(self.draft.swapped()))
        self.detect_button = button("Detect Again", "Start again from what Mocara detects", self._detect)
        self.undo_button = button("Undo", "Take back the last change (Ctrl+Z)", self._undo)
        self.play_button = button("Test Motion", "Move each part of the body in turn", self._play)
        self.play_button.setCheckable(True)
        self.play_button.setIcon(theme.icon("play"))
        self.save_button = button("Save", "Save the mapping, and build both retargeters", self._finish)
        self.cancel_button = button("Cancel", "Close without saving", lambda: self.done(self.DialogCode.Rejected))
        theme.set_role(self.save_button, "primary")
        self._lay_out(origin)

        self.roles.role_changed.connect(self._show_role)
        self.bones.joint_changed.connect(self._show_choice)
        self.bones.activated.connect(self._assign)
        self.preview.bone_picked.connect(self.bones.select)
        QShortcut(QKeySequence.StandardKey.Undo, self, self._undo)
        self._refresh()
        self.roles.select(next(iter(draft.missing), "Hips"))
        self.preview.reset_view()
        self.preview.set_view("front")

    @property
    def draft(self) -> MappingDraft:
        return self._drafts[-1]

    def reject(self) -> None:
        """Esc and the title bar's button are easy to hit, so with corrections they only warn, once."""
        if len(self._drafts) > 1 and self.status.text() != _UNSAVED:
            self._say(_UNSAVED, "warning")
        else:
            super().reject()

    def _lay_out(self, origin: str) -> None:
        panes = QSplitter(Qt.Orientation.Horizontal, childrenCollapsible=False)
        left, right = QWidget(), QWidget()
        left.setLayout(column(self.roles, row(self.clear_button, self.swap_button, self.detect_button)))
        right.setLayout(column(self.bones, self.assign_button))
        for pane in (left, self.preview, right):
            panes.addWidget(pane)
        panes.setStretchFactor(1, 1)
        panes.setSizes([340, 560, 240])
        footer = row(self.status, self.undo_button, self.play_button, self.save_button, self.cancel_button)
        footer.setStretch(0, 1)
        layout = QVBoxLayout(self)
        layout.addWidget(theme.label(origin, wrap=True))
        layout.addWidget(panes, 1)
        layout.addLayout(footer)
        self.resize(1160, 680)

    def _assign(self) -> None:
        if (role := self.roles.role) and (joint := self.bones.joint) is not None:
            was_missing = role in self.draft.missing
            self._edit(self.draft.assigned(role, joint))
            self.bones.search.selectAll()
            if was_missing and self.draft.missing:
                self.roles.select(self.draft.missing[0])

    def _clear(self) -> None:
        if role := self.roles.role:
            self._edit(self.draft.cleared(role))

    def _detect(self) -> None:
        if (draft := MappingDraft.detected(self.draft.skeleton)).joints:
            self._edit(draft)
        else:
            self._say("No humanoid was detected in this mesh, so the roles are left as they are.", "warning")

    def _edit(self, draft: MappingDraft) -> None:
        if draft != self.draft:
            self._drafts.append(draft)
            self._refresh()

    def _undo(self) -> None:
        if len(self._drafts) > 1:
            self._drafts.pop()
            self._refresh()

    def _play(self) -> None:
        self.preview.show_draft(self.draft, self.humanoid, moving=self.play_button.isChecked())
        self.preview.reset_view()
        self._show_choice()

    def _finish(self) -> None:
        assert self.humanoid
        try:
            self._save(self.humanoid)
        except MocaraError as error:
            self._say(str(error), "error")
        else:
            self.accept()

    def _refresh(self) -> None:
        try:
            self.humanoid = self.draft.humanoid()
            self._say("The mapping is complete. To change a role: select it, pick a bone, and press Assign.", "dim")
        except InputError as error:
            self.humanoid = None
            self.play_button.setChecked(False)
            self._say(str(error), "warning")
        for needs_humanoid in (self.save_button, self.play_button):
            needs_humanoid.setEnabled(self.humanoid is not None)
        self.undo_button.setEnabled(len(self._drafts) > 1)
        self.roles.show_draft(self.draft)
        self.bones.show_draft(self.draft)
        self.preview.show_draft(self.draft, self.humanoid, moving=self.play_button.isChecked())
        self._show_choice()

    def _show_role(self) -> None:
        self.bones.select(next(iter(self.draft.joints.get(self.roles.role or "", ())), None))
        self._show_choice()

    def _show_choice(self) -> None:
        role, joint = self.roles.role, self.bones.joint
        held = self.draft.joints.get(role or "", ())
        verb = "Assign to" if role not in LIST_ROLES else "Remove from" if joint in held else "Add to"
        self.assign_button.setText(f"{verb} {role_label(role)}" if role else "Assign")
        self.assign_button.setEnabled(bool(role) and joint is not None)
        self.clear_button.setEnabled(bool(held))
        self.preview.select_bone(None if self.play_button.isChecked() else joint)

    def _say(self, text: str, role: str) -> None:
        self.status.setText(text)
        theme.set_role(self.status, role)
