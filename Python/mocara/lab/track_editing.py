"""A Sequencer track on the Lab's timeline. The sequence holds the truth, so every edit goes there and is read back."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from PySide6.QtCore import QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from mocara.authoring.sequencer.sections import Section, new_section
from mocara.lab.briefing import Briefing
from mocara.lab.context import Context
from mocara.lab.dialogs.popup import popup_menu
from mocara.lab.dialogs.prompt import PromptDialog
from mocara.lab.host import MenuEntry, Track
from mocara.lab.posing import Posing
from mocara.lab.widgets import open_once

_REFRESH_MS = 1000
_CHANGED = "The track has changed in Sequencer since, so this edit was left out."


class TrackEditing(QObject):
    def __init__(self, context: Context, briefing: Briefing, posing: Posing, window: QWidget) -> None:
        super().__init__(context)
        self._context, self._briefing, self._posing, self._window = context, briefing, posing, window
        self._asked = object()  # the question whose answer is still wanted
        self._waiting = False
        self._edits: list[Callable[[], None]] = []  # the first is on its way
        self._timer = QTimer(self, interval=_REFRESH_MS)
        self._timer.timeout.connect(self._refresh)
        posing.timeline.section_changed.connect(self._move)
        posing.timeline.block_activated.connect(self._ask_prompt)
        posing.timeline.block_menu_requested.connect(lambda index, _: self._show_menu(index))

    def show_selected(self) -> None:
        def found(track: Track | None) -> None:
            if track is None:
                self._context.warn("In Sequencer, select a character that has a Mocara track. Then try again.")
            else:
                self._asked = object()
                self._show(track)
                self._timer.start()

        self._context.background.watch(self._context.host.selected_track(), found)

    def leave(self) -> None:
        self._timer.stop()
        self._briefing.show_track(None)

    def _show(self, track: Track) -> None:
        self._posing.timeline.set_sections(track.sections, float(track.rate), *track.playback)
        self._briefing.show_track(track)

    def _refresh(self) -> None:
        def read(track: Track | None, problem: str = "The track is no longer in an open sequence.") -> None:
            self._waiting = False
            if asked is not self._asked or self._briefing.track is None:
                return
            if track is None:
                self.leave()
                self._context.warn(problem)
            elif track != self._briefing.track:
                self._show(track)

        if (shown := self._briefing.track) and not (self._waiting or self._edits):
            self._waiting, asked = True, self._asked
            self._context.background.watch(self._context.host.read_track(shown.key), read, lambda why: read(None, why))

    def _edit(self, label: str, before: Track, sections: Sequence[Section]) -> None:
        after = replace(before, sections=tuple(sorted(sections)))

        def written() -> None:
            self._posing.undo.push(label, (after, before), (before, after), lambda step: self._write(*step))

        if after != before:
            self._write(before, after, written)

    def _write(self, expected: Track, wanted: Track, then: Callable[[], None] = lambda: None) -> None:
        """Only over the sections that the user saw, so that no edit made in Sequencer is lost."""
        host, watch = self._context.host, self._context.background.watch

        def check(found: Track | None) -> None:
            if found and found.sections == expected.sections:
                watch(host.write_track(wanted), done, failed)
            else:
                failed(_CHANGED)

        def done(track: Track) -> None:
            then()
            if self._briefing.track and self._briefing.track.key == track.key:
                self._show(track)
                self._briefing.motion_changed.emit()
            go_on()

        def failed(why: str) -> None:
            self._context.fail(why)
            go_on()

        def go_on() -> None:
            del self._edits[0]
            if self._edits:
                self._edits[0]()

        self._asked = object()
        self._edits.append(lambda: watch(host.read_track(expected.key), check, failed))
        if len(self._edits) == 1:
            self._edits[0]()

    def _replace(self, label: str, track: Track, index: int, *sections: Section) -> None:
        self._edit(label, track, [*track.sections[:index], *sections, *track.sections[index + 1 :]])

    def _move(self, index: int, start: int, end: int) -> None:
        if track := self._briefing.track:
            self._replace("Move Section", track, index, track.sections[index]._replace(start=start, end=end))

    def _ask_prompt(self, index: int) -> None:
        if track := self._briefing.track:
            section = track.sections[index]
            dialog = PromptDialog(text=section.prompt, parent=self._window)
            dialog.accepted.connect(
                lambda: self._replace("Edit Prompt", track, index, section._replace(prompt=dialog.text))
            )
            open_once(dialog)

    def _show_menu(self, index: int) -> None:
        if (track := self._briefing.track) is None:
            return
        after = track.sections[index].end if track.sections else track.playback[0]
        added = [*track.sections, new_section(track.sections, after, track.rate)]
        own: dict[str, Callable[[], None]] = {"Append Section": lambda: self._edit("Add Section", track, added)}
        if index >= 0:
            own = {
                "Edit This Prompt…": lambda: self._ask_prompt(index),
                "Add Section After": own["Append Section"],
                "Remove This Section": lambda: self._replace("Remove Section", track, index),
            }

        def chosen(entry: MenuEntry) -> None:
            if entry.name:
                self._context.host.run_menu_entry(entry.name)
            else:
                own[entry.label]()

        def offer(entries: Sequence[MenuEntry]) -> None:
            ours = [MenuEntry("", label, group="Section") for label in own]
            popup_menu([*ours, *entries], chosen, self._window).setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)

        self._context.background.watch(self._context.host.menu(), offer)
