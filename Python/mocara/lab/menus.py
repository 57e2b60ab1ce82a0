"""The Lab's commands: its menu bar, their shortcuts, and the bar above the timeline."""

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence
from PySide6.QtWidgets import QMenu, QSizePolicy, QToolBar, QToolButton, QWidget

from mocara.authoring.forms.edit_requests import EDITS
from mocara.lab import theme
from mocara.lab.widgets import button, check_box, show_in_desktop

if TYPE_CHECKING:
    from mocara.lab.window import LabWindow

_LIVE_TIP = "After each drag or change of prompt, make a quick, rough take. It is not kept."


class Menus(QObject):
    def __init__(self, window: "LabWindow") -> None:
        super().__init__(window)
        self._window = window
        bar, saving, undo, in_editor = window.menuBar(), window.saving, window.posing.undo, window.context.in_editor
        file = bar.addMenu("&File")
        _add(file, "Open Clip…", saving.open_clip, "Ctrl+O")
        _add(file, "Save As…", saving.save_as, "Ctrl+S", "Ctrl+Shift+S")
        if in_editor:
            _add(file, "Export FBX…", saving.export_fbx)
        _add(file, "Show Takes Folder", self._show_folder)
        file.addSeparator()
        _add(file, "Close", window.close, "Ctrl+W")

        edit = bar.addMenu("&Edit")
        self.undo = _add(edit, "Undo", undo.undo, "Ctrl+Z", icon="undo")
        self.redo = _add(edit, "Redo", undo.redo, "Ctrl+Y", "Ctrl+Shift+Z", icon="redo")
        edit.addSeparator()
        edit.addActions(window.posing.commands.menu.actions())
        edit.addSeparator()
        _add(edit, "Settings…", window.show_settings, "Ctrl+,")

        take = bar.addMenu("&Take")
        self.generate = _add(take, "Generate", window.generate, "Ctrl+Return", "Ctrl+Enter")
        self.cancel = _add(take, "Cancel Job", window.jobs.cancel)
        take.addSeparator()
        self.play = _add(take, "Play", window.playback.toggle, "Space", icon="play")
        self.stop = _add(take, "Stop", window.playback.stop, "Shift+Space", icon="stop")
        take.addSeparator()
        self.star = _add(take, "Star", window.takes_panel.toggle_star, "Ctrl+B")
        self.delete = _add(take, "Delete…", window.takes_panel.ask_to_delete)
        _add(take, "Search History", self._search, "Ctrl+F")
        _add(take, "Refresh History", self._refresh_history, "F5")

        clip, tools = bar.addMenu("&Clip"), window.clip_tools
        self.tools = [
            *(_add(clip, f"{form.title}…", partial(tools.edit, form)) for form in EDITS),
            clip.addSeparator(),
            _add(clip, "Start on a Pose…", tools.start_on_pose),
            _add(clip, "End on a Pose…", tools.end_on_pose),
            clip.addSeparator(),
            _add(clip, "Locomotion Set…", lambda: window.batches.locomotion()),
            _add(clip, "Import Shot List…", lambda: window.batches.shot_list()),
        ]

        if in_editor:
            sequencer = bar.addMenu("&Sequencer")
            _add(sequencer, "Show Selected Track", window.show_selected_track, "Ctrl+T")
            _add(sequencer, "Back to Beats", window.track_editing.leave)

        help_menu = bar.addMenu("&Help")
        _add(help_menu, "How to Write a Prompt", window.prompt_panel.show_help, "F1")
        _add(help_menu, "Get Kimodo…", window.banner.offer_kimodo)
        _add(help_menu, "Check This Computer", window.banner.check)

        self.live = check_box("Live preview", _LIVE_TIP)
        self.live.toggled.connect(window.generating.set_live)
        self.export_fbx = button("Export FBX", "Write the chosen take as an FBX file.", saving.export_fbx)
        self.save_as = button("Save As…", "Keep the chosen take under your own name (Ctrl+S).", saving.save_as)
        self.transport = self._transport(in_editor)

        for changed in (undo.changed, window.takes.changed, window.jobs.changed, window.playback.playing_changed):
            changed.connect(self._show_state)
        self._show_state()

    def _transport(self, in_editor: bool) -> QToolBar:
        bar = QToolBar(iconSize=QSize(16, 16))
        bar.addActions([self.play, self.stop])
        bar.addSeparator()
        bar.addActions([self.undo, self.redo])
        bar.addSeparator()
        bar.addWidget(self.live)
        bar.addWidget(gap := QWidget())
        gap.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)
        if in_editor:
            tip = "Edit the Mocara track of the character that is selected in Sequencer (Ctrl+T)."
            bar.addWidget(button("Show Selected Track", tip, self._window.show_selected_track))
            bar.addWidget(self.export_fbx)
        bar.addWidget(self.save_as)
        for action in (self.play, self.stop):
            if isinstance(tool := bar.widgetForAction(action), QToolButton):
                tool.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
                tool.setFixedWidth(70)
        return bar

    def _show_state(self) -> None:
        window = self._window
        undo, chosen, playing = window.posing.undo, window.takes.chosen, window.playback.playing
        for action, verb, label in ((self.undo, "Undo", undo.undo_label), (self.redo, "Redo", undo.redo_label)):
            _name(action, f"{verb} {label or ''}".strip())
            action.setEnabled(label is not None)
        _name(self.play, "Pause" if playing else "Play")
        self.play.setIcon(theme.icon("pause" if playing else "play"))
        for starter in (self.generate, *self.tools):
            starter.setEnabled(not window.jobs.busy)
        self.cancel.setEnabled(window.jobs.current is not None)
        kept = chosen is not None and not chosen.ref.is_preview
        for part in (self.play, self.stop):
            part.setEnabled(chosen is not None)
        for each in (self.save_as, self.export_fbx):
            each.setEnabled(kept)
        for action in (self.star, self.delete):
            action.setEnabled(chosen is not None and chosen.ref.is_in_history)
        theme.set_role(self.save_as, "primary" if kept else "")

    def _show_folder(self) -> None:
        if (folder := self._window.context.host.output_dir).is_dir():
            show_in_desktop(folder)
        else:
            self._window.context.say(f"The first take makes the folder {folder}.")

    def _search(self) -> None:
        self._window.tabs.setCurrentWidget(history := self._window.history_panel)
        history.search.setFocus()
        history.search.selectAll()

    def _refresh_history(self) -> None:
        self._window.tabs.setCurrentWidget(self._window.history_panel)
        self._window.history_panel.refresh()


def _add(menu: QMenu, text: str, run: Callable[[], object], *keys: str, icon: str = "") -> QAction:
    action = menu.addAction(text)
    action.setShortcuts([QKeySequence(key) for key in keys])
    action.triggered.connect(lambda: run())
    if icon:
        action.setIcon(theme.icon(icon))
        action.setIconVisibleInMenu(False)
    _name(action, text)
    return action


def _name(action: QAction, text: str) -> None:
    action.setText(text)
    action.setToolTip(f"{text} ({action.shortcut().toString(QKeySequence.SequenceFormat.NativeText)})")
