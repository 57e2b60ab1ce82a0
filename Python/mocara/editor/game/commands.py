"""Running a command for game-ready clips, from the console or from its form.

A command first checks its values and reads what it needs, which changes nothing. It returns the work that is left.
"""

from collections.abc import Callable
from functools import partial

import unreal

from mocara.authoring.forms import game_forms
from mocara.authoring.forms.edit_requests import EDITS
from mocara.authoring.forms.game_forms import Form, Values
from mocara.authoring.forms.job_row import JobRow
from mocara.editor import dialogs, job_list, qt_host
from mocara.editor.dispatcher import Steps
from mocara.editor.game import edits, locomotion, new_clips, shot_list
from mocara.editor.generate import Work
from mocara.editor.project import Project
from mocara.runtime.errors import InputError

_COMMANDS: dict[Form, Callable[[Project, Values], Steps[Work]]] = {
    game_forms.GENERATE: new_clips.generate,
    game_forms.FROM_POSE: new_clips.from_pose,
    game_forms.LOCOMOTION: locomotion.locomotion,
    game_forms.SHOT_LIST: shot_list.shot_list,
    **{form: partial(edits.edit, form) for form in EDITS},
}


def run(project: Project, form: Form, values: Values, row: JobRow) -> Steps[None]:
    work = yield from _COMMANDS[form](project, values)
    yield from work(row)


def ask_and_run(project: Project, form: Form, values: Values) -> Steps[None]:
    """A refusal opens the form again as it was filled in, with the reason."""
    if unreal.SystemLibrary.is_unattended():
        raise InputError(f"Nobody can fill in {form.title} in an unattended editor. Give the command its arguments.")
    yield from qt_host.require("lab.dialogs.game_form")
    from mocara.lab.dialogs.game_form import GameForm

    names = {each: values[each].rpartition(".")[2] for each in ("clip", "second", "mesh") if values.get(each)}
    clips = ", then ".join(name for each, name in names.items() if each != "mesh")
    subject = " ".join(filter(None, [clips, f"{'on' if clips else 'On'} {names['mesh']}" if "mesh" in names else ""]))
    work, problem = None, ""
    while work is None:
        dialog = GameForm(form, values, subject=subject)
        dialog.refuse(problem)
        qt_host.show(dialog)
        yield from qt_host.until_closed(dialog)
        if dialog.result() != dialog.DialogCode.Accepted:
            return
        values = dialog.values
        try:
            work = yield from _COMMANDS[form](project, values)
        except InputError as error:
            problem = str(error)
    with job_list.listed(JobRow("", values.get("prompt") or form.title)) as row:
        yield from dialogs.show_monitor()
        yield from work(row)
