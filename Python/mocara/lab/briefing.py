"""The brief, kept the same in the prompt panel and on the timeline, with undo."""

from collections.abc import Callable, Hashable
from dataclasses import replace

from PySide6.QtCore import QObject, QPoint, Signal
from PySide6.QtWidgets import QWidget

from mocara.authoring.forms.brief import Brief
from mocara.authoring.prompts import clean_prompt
from mocara.authoring.sequencer.sections import to_segments
from mocara.lab.context import Context
from mocara.lab.dialogs.prompt import PromptDialog
from mocara.lab.host import Track
from mocara.lab.posing import Posing
from mocara.lab.widgets import open_once, popup
from mocara.motion import soma
from mocara.runtime.client import Json
from mocara.runtime.errors import InputError

_KEPT = "(kept as it is)"


class Briefing(QObject):
    changed = Signal()
    motion_changed = Signal()  # by an edit that would give another motion
    beat_selected = Signal(int)

    def __init__(self, context: Context, posing: Posing, window: QWidget) -> None:
        super().__init__(context)
        self._context, self._timeline, self._undo, self._window = context, posing.timeline, posing.undo, window
        self.brief = Brief()
        self.track: Track | None = None  # while it is shown, its sections stand in for the beats
        self._timeline.beat_resized.connect(self._resize)
        self._timeline.beat_moved.connect(self._move)
        self._timeline.block_selected.connect(self._select)
        self._timeline.block_activated.connect(self._ask_prompt)
        self._timeline.block_menu_requested.connect(self._show_menu)
        self._show()

    @property
    def has_prompt(self) -> bool:
        return any(clean_prompt(each.prompt) for each in (self.track.sections if self.track else self.brief.beats))

    def source(self) -> Callable[[], Json]:
        """What makes the fields of a request as they are now, on any thread."""
        brief, track = self.brief, self.track

        def with_sections() -> Json:
            assert track
            if not track.sections:
                raise InputError("The track has no sections. Right-click the timeline to add one.")
            return replace(brief, edit=None, travel=None).body() | {
                "segments": to_segments(track.sections, track.rate)[0]
            }

        return with_sections if track else brief.body

    def edit(self, label: str, change: Callable[[Brief], Brief], merge: Hashable | None = None) -> None:
        """Edits in a row with the same `merge` are one step of undo."""
        try:
            before, after = self.brief, change(self.brief)
        except InputError as error:
            self._context.warn(str(error))
            self._show()  # puts a refused number back
            return
        self._undo.push(label, before, after, self._apply, merge)
        self._apply(after)

    def add_beat(self, index: int) -> None:
        self.edit("Add Beat", lambda brief: brief.with_new_beat(index))
        self.beat_selected.emit(min(index, len(self.brief.beats) - 1))

    def remove_beat(self, index: int) -> None:
        self.edit("Remove Beat", lambda brief: brief.without_beat(index))

    def restore(self, label: str, brief: Brief) -> None:
        """That of a take that is on screen or about to be made, so it needs no preview."""
        self._undo.push(label, self.brief, brief, self._apply)
        self.brief = brief
        self.show_track(None)

    def show_track(self, track: Track | None) -> None:
        self.track = track
        self._show()

    def _apply(self, brief: Brief) -> None:
        before, self.brief = self.brief, brief
        self._show()
        if replace(before, candidate_count=brief.candidate_count) != brief:
            self.motion_changed.emit()

    def _show(self) -> None:
        if self.track is None:
            before, after = ([(_KEPT, frames)] * bool(frames) for frames in self.brief.kept_frames)
            self._timeline.set_beats([*before, *((beat.prompt, beat.frame_count) for beat in self.brief.beats), *after])
        self.changed.emit()

    def _beat_of(self, block: int) -> int | None:
        index = block - bool(self.brief.kept_frames[0])
        return index if self.track is None and 0 <= index < len(self.brief.beats) else None

    def _select(self, block: int) -> None:
        if (index := self._beat_of(block)) is not None:
            self.beat_selected.emit(index)

    def _move(self, block: int, new_block: int) -> None:
        if (index := self._beat_of(block)) is not None and (new_index := self._beat_of(new_block)) is not None:
            self.edit("Move Beat", lambda brief: brief.with_beat_moved(index, new_index))

    def _resize(self, block: int, frame_count: int) -> None:
        index, seconds = self._beat_of(block) or 0, round(frame_count / soma.FPS, 2)
        self.edit("Resize Beat", lambda brief: brief.with_beat(index, seconds=seconds))

    def _ask_prompt(self, block: int) -> None:
        if (index := self._beat_of(block)) is not None:
            dialog = PromptDialog(text=self.brief.beats[index].prompt, parent=self._window)
            dialog.accepted.connect(lambda: self.edit("Edit Prompt", lambda b: b.with_beat(index, prompt=dialog.text)))
            open_once(dialog)

    def _show_menu(self, block: int, at: QPoint) -> None:
        if (index := self._beat_of(block)) is not None:
            entries = {
                "Edit Prompt…": lambda: self._ask_prompt(block),
                "Add Beat Before": lambda: self.add_beat(index),
                "Add Beat After": lambda: self.add_beat(index + 1),
                "Remove Beat": lambda: self.remove_beat(index),
            }
            popup(self._window, at, entries)
        elif self.track is None:
            popup(self._window, at, {"Add Beat": lambda: self.add_beat(len(self.brief.beats))})
