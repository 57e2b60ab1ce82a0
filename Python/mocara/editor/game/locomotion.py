"""`Mocara.Locomotion`: an idle and a loop for each speed and direction, in a Blend Space."""

import unreal

from mocara.authoring.forms.game_forms import Values, locomotion_arguments
from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.locomotion import blend_samples, locomotion_set
from mocara.editor import assets, log
from mocara.editor.clip_import import Destination, import_clip
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.game.blend_space import build_blend_space
from mocara.editor.generate import Work, run_job
from mocara.editor.project import Project
from mocara.editor.target_mesh import find_target


def locomotion(project: Project, values: Values) -> Steps[Work]:
    arguments, settings = locomotion_arguments(values), project.settings
    name, style = arguments["name"], arguments["style"]
    target = yield from find_target(project, values["mesh"])
    members = yield from in_background(lambda _: locomotion_set(character=target.humanoid, **arguments))

    def work(row: JobRow) -> Steps[None]:
        """Every take is made before any asset, so that Cancel leaves no half of a set."""
        row.character, row.mesh_path, files = target.name, assets.path_of(target.mesh), []
        sequences: dict[str, unreal.AnimSequence] = {}
        for number, member in enumerate(members, 1):
            row.prompt = f"{member.name} ({number} of {len(members)}): {member.request.prompt}"
            files.append((yield from run_job(project, member.request, row, target)).best_file)
        if row.draft:
            log.say("The set is from the built-in draft model, whose motion is only a draft.")
        row.prompt, row.can_cancel, row.stage = f"Locomotion set {name}: {style}".rstrip(": "), False, "Importing"
        for member, file in zip(members, files, strict=True):
            row.progress = len(sequences) / len(members)
            tags = {"Speed": f"{member.speed_cm_s:g}", "Direction": f"{member.direction_deg:g}"}
            imported = yield from import_clip(project, file, f"AS_{member.name}", tags, Destination(target))
            sequences[member.name] = imported.sequence
        samples = [(sequences[member.name], angle, speed) for member, angle, speed in blend_samples(members)]
        space = build_blend_space(f"BS_{name}_{target.name}", target.mesh, samples, settings)
        row.stage = f"Made {space.get_name()}"

    return work
