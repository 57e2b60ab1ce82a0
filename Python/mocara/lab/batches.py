"""Jobs of many takes, which end as files. In the editor, its own commands run in their place, and make assets."""

from dataclasses import replace
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mocara.authoring.forms.game_forms import LOCOMOTION, locomotion_arguments
from mocara.authoring.job import Job
from mocara.authoring.locomotion import Member, locomotion_set
from mocara.authoring.locomotion_files import SetFiles, write_set
from mocara.authoring.records.generation import Generation
from mocara.authoring.request import Request
from mocara.authoring.shots.report import tally
from mocara.authoring.shots.run import Summary, shots_folder
from mocara.authoring.shots.table import ShotList, read_shot_list
from mocara.lab.context import Context
from mocara.lab.dialogs.game_form import GameForm
from mocara.lab.jobs import Jobs
from mocara.lab.save_dialogs import SHOT_LISTS, ask_existing_file
from mocara.lab.widgets import confirm, show_in_desktop
from mocara.runtime.errors import InputError

_FAULTS_SHOWN = 10


class Batches(QObject):
    def __init__(self, context: Context, jobs: Jobs, window: QWidget) -> None:
        super().__init__(context)
        self._context, self._jobs, self._window = context, jobs, window

    def shot_list(self) -> None:
        def check(path: Path) -> None:
            self._context.background.run(lambda: read_shot_list(path), lambda shots: self._offer(path, shots), refuse)

        def refuse(why: str) -> None:
            confirm(self._window, "Import Shot List", why, "Choose Again", self.shot_list)

        if self._context.in_editor:
            self._context.host.run_menu_entry("ShotList")
        else:
            ask_existing_file(self._window, "Import Shot List", Path.cwd(), SHOT_LISTS, check)

    def locomotion(self) -> None:
        def submitted() -> None:
            arguments, character = locomotion_arguments(form.values), self._context.character
            if character is None:
                raise InputError("The character is still loading. Try again in a moment.")
            members = locomotion_set(character=character.humanoid, **arguments)
            folder = self._context.host.output_dir / "locomotion" / arguments["name"]
            (files := SetFiles(folder, character=character.humanoid, character_name=character.name)).require_free(
                members
            )
            form.accept()
            line = f"Saved {len(members)} clips in {files.folder}. They are also in the History."
            self._jobs.start(lambda job: _make_set(job, members, files), lambda _: self._context.say(line))

        if self._context.in_editor:
            self._context.host.run_menu_entry("Locomotion")
        else:
            as_files = LOCOMOTION._replace(about="An idle, and a loop for each speed and direction, as BVH files.")
            (form := GameForm(as_files, LOCOMOTION.defaults, self._window)).ask(submitted)

    def _offer(self, path: Path, listed: ShotList) -> None:
        def start() -> None:
            self._jobs.start(lambda job: job.make_shots(listed.shots, folder), self._report)

        folder = shots_folder(self._context.host.output_dir, path)
        question = f"Make {len(listed.shots)} shots in {folder}? Those that are already there are kept."
        text = "\n\n".join([question, _first(listed.warnings)]).strip()
        confirm(self._window, "Import Shot List", text, "Generate", start)

    def _report(self, summary: Summary) -> None:
        line = f"{tally(summary.outcomes)} The shots are in {summary.report.parent}."
        (self._context.warn if summary.failures else self._context.say)(line)
        text = "\n\n".join([line, _first(summary.failures)]).strip()
        confirm(self._window, "Shot List", text, "Open Report", lambda: show_in_desktop(summary.report))


def _make_set(job: Job, members: list[Member], files: SetFiles) -> list[Path]:
    numbered = enumerate(members, 1)

    def generate(request: Request) -> Generation:
        number, member = next(numbered)
        lead = f"{member.name}, {number} of {len(members)}"
        return replace(job, on_progress=lambda stage, done: job.on_progress(f"{lead}: {stage}", done)).generate(request)

    return list(write_set(members, generate, replace(files, foot_planting=job.settings.foot_planting_strength)))


def _first(lines: list[str]) -> str:
    more = [f"And {len(lines) - _FAULTS_SHOWN} more."] * (len(lines) > _FAULTS_SHOWN)
    return "\n".join([*lines[:_FAULTS_SHOWN], *more])
