"""What the commands share: a request's best take on the character."""

from collections.abc import Callable
from dataclasses import replace

from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.records.character_ranking import rank_on
from mocara.authoring.records.record import Candidate, Record
from mocara.authoring.records.take_review import best_first, rank_lines
from mocara.authoring.request import Request
from mocara.editor import log
from mocara.editor.dispatcher import CancelledError, Steps, in_background
from mocara.editor.generate import Take, run_job
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.retarget.finishing import Finished

Work = Callable[[JobRow], Steps[None]]


def best_take(project: Project, request: Request, target: Character | None, row: JobRow) -> Steps[tuple[Take, int]]:
    """The generation and the index of its best candidate. Only a lone take needs no `target`."""
    body = yield from in_background(lambda _: request.model_dump(mode="json", exclude_defaults=True))
    take = yield from run_job(project, body, row)
    if target is None or request.candidate_count == 1:
        return take, 0

    def rank() -> Record:
        def counted(candidate: Candidate, _: Finished) -> Candidate:
            if row.cancelled.is_set():
                raise CancelledError(f'Cancelled "{row.prompt}". Nothing was imported. The takes are in {take.folder}.')
            row.progress = (candidate.index + 1) / request.candidate_count
            return candidate

        record, planting = Record.from_job({"provenance": take.record}), project.settings.foot_planting_strength
        return rank_on(record, take.folder, target.humanoid, target.name, planting, counted)

    row.stage, row.progress = f"Ranking on {target.name}", 0.0
    ranked = yield from in_background(lambda _: rank())
    for line in rank_lines(ranked):
        log.say(line)
    return replace(take, record=ranked.model_dump(mode="json")), best_first(ranked)[0].index
