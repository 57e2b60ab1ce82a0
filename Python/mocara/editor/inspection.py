"""`Mocara.VerifyRetarget` and `Mocara.ExportPoseCsv`, which retarget a file in the scratch folder."""

from pathlib import Path

from mocara.authoring.forms.typed_names import sequence_name, typed_path
from mocara.editor import assets, log, retargeter, target_clip
from mocara.editor.batch_retarget import run_retargeter
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.retargeter_pair import forward_for
from mocara.editor.source_clip import SourceClip, import_source
from mocara.editor.target_mesh import find_target
from mocara.motion.files.pose_csv import pose_csv
from mocara.retarget.check import SUSPECT_DEG, joint_errors_deg
from mocara.retarget.source import SOMA
from mocara.runtime.files import write_output


def verify_retarget(project: Project, file: str, mesh: str | None) -> Steps[None]:
    """The engine's result as it comes, before any finishing or fallback."""
    path = typed_path(file, project.folder)
    with assets.saving(project.settings.auto_save_generated) as saver:
        source, target = yield from _scratch_source(project, path, mesh, saver)
        asset = yield from forward_for(source.character, target, project.settings, saver)
        name = assets.path_of(asset)
        for line in (f"The chains of {name}:", *(f"  {line}" for line in retargeter.chain_mapping(asset))):
            log.say(line)
        own = yield from in_background(lambda _: source.motion.transferred(target.humanoid))
        sequence = run_retargeter(asset, source.sequence, source.character, target)
        keys = yield from target_clip.read_result(sequence, target, own)
    errors = yield from in_background(lambda _: joint_errors_deg(source.motion.clip, SOMA, keys, target.humanoid))
    log.say(f"The result is at {assets.path_of(sequence)}, and need not be saved.")
    log.say(f"Angle errors over {len(own)} frames of {path.name}, in degrees:")
    for joint, errors_deg in errors.items():
        log.say(f"  {joint}: mean {errors_deg.mean():.1f}, worst {errors_deg.max():.1f}")
    if flagged := [joint for joint, errors_deg in errors.items() if errors_deg.mean() > SUSPECT_DEG]:
        log.warn(f"The mean is above {SUSPECT_DEG:g} degrees at the {', '.join(flagged)}. Check the set-up of {name}.")
    else:
        log.say(f"Every mean is within {SUSPECT_DEG:g} degrees.")


def export_pose_csv(project: Project, file: str, out: str) -> Steps[None]:
    """The clips that `LoadClip` would save."""
    path, out_path = typed_path(file, project.folder), typed_path(out, project.folder, ".csv")
    with assets.saving(project.settings.auto_save_generated) as saver:
        source, target = yield from _scratch_source(project, path, None, saver)
        made = yield from target_clip.retarget(source, target, project.settings, saver)
    clips = {"source": source.motion.clip, "target": made.clip}
    yield from in_background(lambda _: write_output(out_path, pose_csv(clips)))
    log.say(f"Wrote {len(made.clip)} frames of SOMA and {target.name} to {out_path}")


def _scratch_source(
    project: Project, path: Path, mesh: str | None, saver: assets.Saver
) -> Steps[tuple[SourceClip, Character]]:
    target = yield from find_target(project, mesh)
    return (yield from import_source(path, assets.SCRATCH, sequence_name(path), project.settings, saver)), target
