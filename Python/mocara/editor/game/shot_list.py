"""`Mocara.ShotList`: each row of a CSV file becomes a sequence."""

from pathlib import Path

import unreal

from mocara.authoring.forms.game_forms import Values
from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.forms.typed_names import sequence_name, typed_path
from mocara.authoring.shots.report import tally
from mocara.authoring.shots.run import shots_folder
from mocara.authoring.shots.table import read_shot_list
from mocara.editor import assets, log
from mocara.editor.clip_import import Destination, import_clip
from mocara.editor.dispatcher import CancelledError, Steps, in_background
from mocara.editor.generate import Work, in_job
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.target_mesh import find_target
from mocara.runtime.client import JobCancelledError
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.settings import output_dir


def shot_list(project: Project, values: Values) -> Steps[Work]:
    if not values["file"].strip():
        raise InputError("Choose the shot list's CSV file.")
    path = typed_path(values["file"], project.folder)
    listed = yield from in_background(lambda _: read_shot_list(path))
    target = yield from find_target(project, values["mesh"])
    folder = shots_folder(output_dir(project.folder), path)
    cancelled = f"Cancelled {path.name}. Run it again to go on from here."

    def work(row: JobRow) -> Steps[None]:
        row.prompt, row.character, row.mesh_path = path.name, target.name, assets.path_of(target.mesh)
        for warning in listed.warnings:
            log.warn(warning)
        try:
            summary = yield from in_job(project, row, lambda job, _: job.make_shots(listed.shots, folder))
        except JobCancelledError:
            raise CancelledError(cancelled) from None
        failures = summary.failures
        for done, outcome in enumerate(summary.outcomes):
            yield
            if row.cancelled.is_set():
                raise CancelledError(cancelled)
            row.stage, row.progress = "Importing", done / len(summary.outcomes)
            try:
                if outcome.record:
                    row.model, row.draft = outcome.record.model.name, outcome.record.draft
                    yield from _import(project, folder / f"{outcome.shot.name}.npz", outcome.record.job_id, target)
            except CancelledError:
                raise
            except MocaraError as error:
                failures.append(f"Row {outcome.shot.row} ({outcome.shot.name}) was not imported: {error}")
        for line in failures:
            log.warn(line)
        row.stage = tally(summary.outcomes)
        draft = " The motion is the built-in draft model's." if row.draft else ""
        log.say(f"{path.name}: {row.stage}{draft} The report is {summary.report}")

    return work


def _import(project: Project, file: Path, job_id: str, target: Character) -> Steps[None]:
    """Unless an earlier run has. An edited row is another take, and gets a numbered asset."""
    wanted, folder = sequence_name(file), project.settings.generated_path
    for name in assets.numbered(wanted):
        if not unreal.EditorAssetLibrary.does_asset_exist(f"{folder}/{name}"):
            break
        earlier = assets.load(unreal.AnimSequence, f"{folder}/{name}_{target.name}")
        if earlier and assets.tag(earlier, "Job") == job_id:
            return
    yield from import_clip(project, file, wanted, {}, Destination(target))
