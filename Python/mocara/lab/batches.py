"""Jobs of many takes."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mocara.authoring.shots.run import Progress, Summary, run_shot_list
from mocara.authoring.shots.table import ShotList, read_shot_list
from mocara.lab.context import Context
from mocara.lab.jobs import Job, Jobs
from mocara.lab.save_dialogs import ask_existing_file
from mocara.lab.widgets import confirm, show_in_desktop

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

        start = self._context.host.runtime.project_dir or Path.cwd()
        ask_existing_file(self._window, "Import Shot List", start, "Shot lists (*.csv *.tsv *.txt)", check)

    def _offer(self, path: Path, listed: ShotList) -> None:
        folder, host = self._context.host.output_dir / "shots" / path.stem, self._context.host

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
        total = len(summary.outcomes)
        line = f"{total - len(summary.failures)} of {total} shots are in {summary.report.parent}."
        (self._context.warn if summary.failures else self._context.say)(line)
        text = "\n\n".join([line, _first(summary.failures)]).strip()
        confirm(self._window, "Shot List", text, "Open Report", lambda: show_in_desktop(summary.report))


def _first(lines: list[str]) -> str:
    more = [f"And {len(lines) - _FAULTS_SHOWN} more."] * (len(lines) > _FAULTS_SHOWN)
    return "\n".join([*lines[:_FAULTS_SHOWN], *more])
