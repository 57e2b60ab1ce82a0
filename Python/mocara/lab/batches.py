"""Jobs of many takes, which end as files. In the editor, its own commands run in their place, and make assets."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mocara.authoring.forms.game_forms import LOCOMOTION, locomotion_arguments
from mocara.authoring.game.locomotion import Member, locomotion_set
from mocara.authoring.game.locomotion_files import SetFiles, write_set
from mocara.authoring.shots.report import tally
from mocara.authoring.shots.run import Progress, Summary, run_shot_list, shots_folder
from mocara.authoring.shots.table import ShotList, read_shot_list
from mocara.lab.context import Context
from mocara.lab.game.form import GameForm
from mocara.lab.jobs import Job, Jobs
from mocara.lab.save_dialogs import ask_existing_file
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
            ask_existing_file(self._window, "Import Shot List", Path.cwd(), "Shot lists (*.csv *.tsv *.txt)", check)

    def locomotion(self) -> None:
        def submitted() -> None:
            arguments, character = locomotion_arguments(form.values), self._context.character
            name, humanoid = arguments["name"], character.humanoid if character else None
            members = locomotion_set(character=humanoid, **arguments)
            if ((folder := self._context.host.output_dir / "locomotion" / name) / f"{name}.json").exists():
                raise InputError(f"There is already a set called {name}, in {folder}. Choose another name.")
            form.accept()
            files = SetFiles(folder, character=humanoid)
            line = f"Saved {len(members)} clips in {files.folder}. They are also in the History."
            self._jobs.start(lambda job: _make_set(job, members, files), lambda _: self._context.say(line))

        if self._context.in_editor:
            self._context.host.run_menu_entry("Locomotion")
        else:
            as_files = LOCOMOTION._replace(about="An idle, and a loop for each speed and direction, as BVH files.")
            (form := GameForm(as_files, LOCOMOTION.defaults, parent=self._window)).ask(submitted)

    def _offer(self, path: Path, listed: ShotList) -> None:
        folder, host = shots_folder(self._context.host.output_dir, path), self._context.host

        def work(job: Job) -> Summary:
            def report(progress: Progress) -> None:
                job.stop_if_cancelled()
                job.report(
                    f"{progress.done} of {progress.total} shots: {progress.stage}", progress.done / progress.total
                )

            settings = self._context.settings()
            return run_shot_list(
                listed.shots,
                folder,
                lambda: host.worker.open(settings, host.output_dir, lambda _: None),
                on_progress=report,
            )

        question = f"Make {len(listed.shots)} shots in {folder}? Those that are already there are kept."
        text = "\n\n".join([question, _first(listed.warnings)]).strip()
        confirm(self._window, "Import Shot List", text, "Generate", lambda: self._jobs.start(work, self._report))

    def _report(self, summary: Summary) -> None:
        line = f"{tally(summary.outcomes)} The shots are in {summary.report.parent}."
        (self._context.warn if summary.failures else self._context.say)(line)
        text = "\n\n".join([line, _first(summary.failures)]).strip()
        confirm(self._window, "Shot List", text, "Open Report", lambda: show_in_desktop(summary.report))


def _make_set(job: Job, members: list[Member], files: SetFiles) -> list[Path]:
    stages = (f"{member.name}, {number} of {len(members)}: " for number, member in enumerate(members, 1))
    return list(write_set(members, lambda request: job.generate(request, next(stages)), files))


def _first(lines: list[str]) -> str:
    more = [f"And {len(lines) - _FAULTS_SHOWN} more."] * (len(lines) > _FAULTS_SHOWN)
    return "\n".join([*lines[:_FAULTS_SHOWN], *more])
