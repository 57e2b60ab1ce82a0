"""`Mocara.ExportFbx`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import unreal

from mocara.authoring.forms.typed_names import typed_path
from mocara.editor import assets, log, newest_clip
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.project import Project
from mocara.runtime.errors import MocaraError
from mocara.runtime.files import write_output


def export_fbx(project: Project, out: str) -> Steps[None]:
    yield from write_fbx(project, typed_path(out, project.folder, ".fbx"))


def write_fbx(project: Project, path: Path) -> Steps[str]:
    """Gives the line that it has logged."""
    yield from assets.wait_until_usable()
    sequence = newest_clip.find(project.folder)
    options = unreal.FbxExportOption()
    options.export_preview_mesh = project.settings.export_mesh_with_animation
    task = unreal.AssetExportTask()
    task.object, task.exporter, task.options = sequence, unreal.AnimSequenceExporterFBX(), options
    task.automated, task.prompt, task.replace_identical = True, False, True
    # Into an empty folder first, so that a failed export neither harms an older file nor passes it off as new.
    with TemporaryDirectory(prefix="mocara-", ignore_cleanup_errors=True) as folder:
        written = Path(folder, "clip.fbx")
        task.filename = str(written)
        if not (unreal.Exporter.run_asset_export_task(task) and written.is_file() and written.stat().st_size):
            reason = " ".join(task.errors) or "Any reason is in the log above."
            raise MocaraError(f"The editor wrote no FBX file for {assets.path_of(sequence)}. {reason}")
        yield from in_background(lambda _: write_output(path, written.read_bytes()))
    log.say(line := f"Exported {assets.path_of(sequence)} to {path}")
    return line
