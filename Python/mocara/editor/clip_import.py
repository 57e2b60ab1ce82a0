"""`Mocara.LoadClip`, and the end of `Generate`: a motion file becomes saved sequences on SOMA and on the target."""

from collections.abc import Mapping
from pathlib import Path

import unreal

from mocara.authoring.typed_names import sequence_name, typed_path
from mocara.editor import assets, log, newest_clip, target_clip
from mocara.editor.dispatcher import CancelledError, Steps
from mocara.editor.project import Project
from mocara.editor.source_clip import import_source
from mocara.editor.target_mesh import find_target
from mocara.runtime.errors import MocaraError


def load_clip(project: Project, file: str) -> Steps[None]:
    path = typed_path(file, project.folder)
    yield from import_clip(project, path, sequence_name(path), {"File": path.name})


def import_clip(project: Project, path: Path, name: str, tags: Mapping[str, str]) -> Steps[None]:
    """`name` is the source sequence's, and `tags` become metadata of both sequences."""

    def keep(*sequences: unreal.AnimSequence) -> None:
        assets.set_tags(sequences[0], tags)
        saver.save(sequences[0])
        newest_clip.remember(project.folder, sequences)

    with assets.saving(project.settings.auto_save_generated) as saver:
        source = yield from import_source(path, project.settings.generated_path, name, project.settings, saver)
        keep(source.sequence)
        try:
            target = yield from find_target(project)
            made = yield from target_clip.retarget(source, target, project.settings, saver)
            result = yield from target_clip.write(made, source, target)
        except MocaraError as error:
            assets.show(source.sequence)
            where = assets.path_of(source.sequence)
            kind = CancelledError if isinstance(error, CancelledError) else MocaraError
            raise kind(f"{error} The clip is on the SOMA skeleton, at {where}.") from error
        yield
        assets.set_tags(result, {"RetargetedBy": "IK Retargeter" if made.engine_keys else "Mocara"})
        keep(result, source.sequence)
        assets.show(result)
    if not saver.enabled:
        log.say(f"Made {assets.path_of(result)}. It is not saved, because bAutoSaveGenerated is off.")
    elif saver.unsaved_earlier:
        log.say(f"Made {assets.path_of(result)}")
    elif not saver.failed:
        log.say(f"Saved {assets.path_of(result)}")
