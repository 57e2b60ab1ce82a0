"""`Mocara.LoadClip`, and the end of `Generate`: a motion file becomes saved sequences on SOMA and on the target."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pathlib import Path

import unreal

from mocara.authoring.forms.typed_names import sequence_name, typed_path
from mocara.authoring.records.provenance_tags import provenance_tags
from mocara.editor import assets, log, newest_clip, target_clip
from mocara.editor.dispatcher import CancelledError, Steps, in_background
from mocara.editor.gameplay_data import write_gameplay_data
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.source_clip import import_source
from mocara.editor.target_mesh import find_target
from mocara.motion.clip import Clip
from mocara.motion.quality.figures import PinError
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError, MocaraError

INPUTS = "Inputs"  # a tag: the digest of what a sequence on the target was made from


@dataclass(frozen=True, eq=False)
class Destination:
    """What is left out is the project's usual one."""

    target: Character | None = None
    retargeter: unreal.IKRetargeter | None = None
    # Fits the finished clip into a shot, off the game thread. Its root then says where it is, and is not root motion.
    staged: Callable[[Clip], Clip] | None = None


@dataclass(frozen=True, eq=False)
class Imported:
    sequence: unreal.AnimSequence  # on the target
    target: Character
    clip: Clip  # its keys
    pins: tuple[PinError, ...]


def load_clip(project: Project, file: str) -> Steps[None]:
    path = typed_path(file, project.folder)
    yield from import_clip(project, path, sequence_name(path), {"File": path.name})


def import_clip(
    project: Project,
    path: Path,
    name: str,
    tags: Mapping[str, str],
    destination: Destination | None = None,
    describe: Callable[[PinError], str] = str,
) -> Steps[Imported]:
    """`name` is the source sequence's, and `tags` become metadata of both sequences."""
    settings, to = project.settings, destination or Destination()
    with assets.saving(settings.auto_save_generated) as saver:
        source = yield from import_source(path, settings.generated_path, name, settings, saver)
        provenance = yield from in_background(lambda _: provenance_tags(path))
        yield from write_gameplay_data(source.sequence, source.motion.clip, SOMA, provenance, settings, saver)
        keep(project, saver, tags, source.sequence)
        try:
            target = to.target or (yield from find_target(project))
            inputs = yield from inputs_digest(project, path, target)
            made = yield from target_clip.retarget(source, target, settings, saver, to.retargeter)
            if staged := to.staged:
                made = replace(made, clip=(yield from in_background(lambda _: staged(made.clip))))
            wanted = f"{assets.path_of(source.sequence)}_{target.name}"
            result = yield from target_clip.write(made, target, wanted, not (source.motion.in_place or to.staged))
        except MocaraError as error:
            assets.show(source.sequence)
            where = assets.path_of(source.sequence)
            kind = CancelledError if isinstance(error, CancelledError) else MocaraError
            raise kind(f"{error} The clip is on the SOMA skeleton, at {where}.") from error
        for miss in (pin for pin in made.pins if not pin.met):
            log.warn(f"On {target.name}: {describe(miss)}")
        yield from write_gameplay_data(result, made.clip, target.humanoid, provenance, settings, saver)
        assets.set_tags(result, {"RetargetedBy": "IK Retargeter" if made.engine_keys else "Mocara"})
        assets.set_tags(result, {INPUTS: inputs} | ({assets.IN_SHOT: "1"} if to.staged else {}))
        keep(project, saver, tags, result, source.sequence)
    announce(result, saver)
    return Imported(result, target, made.clip, made.pins)


def inputs_digest(project: Project, file: Path, target: Character) -> Steps[str]:
    """Alike for two imports of one motion on one character."""
    about = f"{(assets.path_of(target.mesh), target.fingerprint)} {project.settings.foot_planting_strength}"

    def digest() -> str:
        try:
            with file.open("rb") as opened:
                found = hashlib.file_digest(opened, "sha256")
        except OSError as error:
            raise InputError(f"Cannot read {file}: {error.strerror}.") from error
        found.update(about.encode())
        return found.hexdigest()[:16]

    return (yield from in_background(lambda _: digest()))


def keep(project: Project, saver: assets.Saver, tags: Mapping[str, str], *best_first: unreal.AnimSequence) -> None:
    assets.set_tags(best_first[0], tags)
    saver.save(best_first[0])
    newest_clip.remember(project.folder, best_first)


def announce(result: unreal.AnimSequence, saver: assets.Saver) -> None:
    assets.show(result)
    if not saver.enabled:
        log.say(f"Made {assets.path_of(result)}. It is not saved, because bAutoSaveGenerated is off.")
    elif saver.unsaved_earlier:
        log.say(f"Made {assets.path_of(result)}")
    elif not saver.failed:
        log.say(f"Saved {assets.path_of(result)}")
