"""Questions for the user: in Qt, or else in the editor's own modal dialogs. Call them once the project is open."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import unreal

from mocara.authoring.sequencer.settings import TrackSettings
from mocara.editor import job_list, qt_host
from mocara.editor.dispatcher import Steps, start
from mocara.editor.lab.actions import command

if TYPE_CHECKING:
    from mocara.authoring.forms.job_row import JobRow
    from mocara.lab.dialogs.frame import Dialog
    from mocara.lab.dialogs.monitor import Monitor

_monitor: "Monitor | None" = None


def ask_prompt(title: str, text: str = "") -> Steps[str | None]:
    """None is Cancel."""
    if not (yield from _in_qt("prompt")):
        from mocara.editor import native_dialogs

        return native_dialogs.ask_prompt(title, text)
    from mocara.lab.dialogs.prompt import PromptDialog

    dialog = PromptDialog(title, text)
    return dialog.text if (yield from _accepted(dialog)) else None


def confirm(title: str, question: str) -> Steps[bool]:
    if not (yield from _in_qt("frame")):
        return confirm_natively(title, question)
    from mocara.lab.dialogs.frame import ConfirmDialog

    return (yield from _accepted(ConfirmDialog(title, question)))


def confirm_natively(title: str, question: str) -> bool:
    """This needs no package."""
    answer = unreal.EditorDialog.show_message(unreal.Text(title), unreal.Text(question), unreal.AppMsgType.YES_NO)
    return answer == unreal.AppReturnType.YES


def edit_track_settings(
    title: str, settings: TrackSettings, retargeters: Sequence[str], splines: Mapping[str, str]
) -> Steps[TrackSettings | None]:
    """`retargeters` are package paths, and `splines` has each actor's label by its path. None is Cancel."""
    if not (yield from _in_qt("track_settings")):
        from mocara.editor import native_dialogs

        return native_dialogs.edit_track_settings(title, settings, splines)
    from mocara.lab.dialogs.track_settings import TrackSettingsDialog

    dialog = TrackSettingsDialog(title, settings, retargeters, splines)
    return dialog.settings if (yield from _accepted(dialog)) else None


def show_monitor() -> Steps[None]:
    """For a job that starts, so it leaves the keyboard with Sequencer, and without Qt the log has to do."""
    if (yield from _in_qt("monitor")) and not qt_host.is_open(_monitor):
        _raise_monitor(take_focus=False)


def open_monitor(_project: object) -> Steps[None]:
    yield from qt_host.require("lab.dialogs.monitor")
    _raise_monitor(take_focus=True)


def _raise_monitor(*, take_focus: bool) -> None:
    global _monitor
    from mocara.lab.dialogs.monitor import Monitor

    if _monitor is None or not qt_host.is_open(_monitor):
        _monitor = Monitor(job_list.rows, _open_in_lab)
    qt_host.show(_monitor, take_focus=take_focus)


def _open_in_lab(job: "JobRow") -> None:
    start(command("open_take", job.record, job.mesh_path))


def _in_qt(module: str) -> Steps[bool]:
    """Nobody would answer a window in an unattended editor, whose own dialogs cancel themselves."""
    if unreal.SystemLibrary.is_unattended() or not (yield from qt_host.load()):
        return False
    yield from qt_host.require(f"lab.dialogs.{module}")
    return True


def _accepted(dialog: "Dialog") -> Steps[bool]:
    qt_host.show(dialog)
    yield from qt_host.until_closed(dialog)
    return dialog.result() == dialog.DialogCode.Accepted
