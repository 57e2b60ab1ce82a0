"""The Lab's Load, Save As and Export FBX, which are all that it makes assets for."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import unreal

from mocara.authoring.forms.typed_names import sequence_name
from mocara.authoring.game.originals import Original
from mocara.authoring.record import read_record, record_of
from mocara.authoring.records.provenance_tags import provenance_tags
from mocara.editor import assets, browser, fbx_export, log, newest_clip
from mocara.editor.clip_import import INPUTS, Destination, import_clip, inputs_digest
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.game.originals import read_sequence
from mocara.editor.meshes import Character
from mocara.editor.project import Project, open_project
from mocara.lab.host import Export
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.take_folder import record_name

_KEPT_TAGS = ("Mesh", "File", "RetargetedBy")

_queue: list[object] = []


def load(take: Export, target: Character | None) -> Steps[str]:
    """A take that was imported before, from the same inputs, is not made again."""
    with _place_in_queue() as turn:
        project = yield from open_project()
        yield from turn
        sequence, is_new = yield from _imported(project, take, target, or_in_shot=True)
    path = assets.path_of(sequence)
    if assets.tag(sequence, assets.IN_SHOT):
        return f"This take is already at {path}, fitted to its shot. Save As makes a clip of it for a game."
    if not is_new:
        return f"This take is already at {path}"
    if not project.settings.auto_save_generated:
        return f"Made {path}. It is not saved, because bAutoSaveGenerated is off."
    _check_saved(path)
    return f"Saved {path}"


def save_as(take: Export, target: Character | None, path: str) -> Steps[str]:
    """A copy of what Load makes, which is saved whatever bAutoSaveGenerated says."""
    with _place_in_queue() as turn:
        project = yield from open_project()
        yield from turn
        _check_free(path)
        loaded, _ = yield from _imported(project, take, target)
        tags = yield from in_background(lambda _: provenance_tags(take.source_file))
        _check_free(path)
        copy = unreal.EditorAssetLibrary.duplicate_loaded_asset(loaded, path)
    if not isinstance(copy, unreal.AnimSequence):
        raise MocaraError(f"The editor could not create {path}. Choose a folder under /Game.")
    # Without the mark of its inputs, so that Load never takes the animator's copy for its own.
    assets.set_tags(copy, tags | {name: assets.tag(loaded, name) for name in _KEPT_TAGS} | {INPUTS: ""})
    unreal.EditorAssetLibrary.save_loaded_asset(copy, only_if_is_dirty=False)
    newest_clip.remember(project.folder, [copy])
    assets.show(copy)
    _check_saved(path)
    log.say(line := f"Saved {path}")
    return line


def export_fbx(take: Export, target: Character | None, path: Path) -> Steps[str]:
    with _place_in_queue() as turn:
        project = yield from open_project()
        yield from turn
        yield from _imported(project, take, target)  # which makes it the newest clip, whatever was made since
        return (yield from fbx_export.write_fbx(project, path))


def origin(sequence: unreal.AnimSequence, folder: Path) -> Steps[tuple[Path, str, int]]:
    """Its record in the output folder, the mesh that it is on if that is known, and its candidate."""
    yield from assets.wait_until_usable()
    job, seed, mesh_path = (assets.tag(sequence, name) for name in ("Job", "Seed", "Mesh"))
    if not re.fullmatch("[0-9a-f]{12}", job):
        raise InputError(f"Mocara did not generate {sequence.get_name()}, so it has no take to open.")
    if not (path := folder / record_name(job)).is_file():
        raise InputError(f"The take of {sequence.get_name()} is not on this computer: there is no {path}.")
    record = yield from in_background(lambda _: read_record(path))
    return path, mesh_path, next((each.index for each in record.candidates if str(each.seed) == seed), 0)


def selected_original() -> Steps[Original]:
    if len(selected := browser.selected(unreal.AnimSequence)) != 1:
        raise InputError("Select one animation in the Content Browser, then try again.")
    path, project = assets.path_of(selected[0]), (yield from open_project())
    return (yield from read_sequence(project, path, None)).original


@contextmanager
def _place_in_queue() -> Iterator[Steps[None]]:
    """Gives the wait for its turn. Two loads at once would each build the retargeter, and each make the take."""

    def turn() -> Steps[None]:
        while _queue[0] is not place:
            yield
        yield from assets.wait_until_usable()

    _queue.append(place := object())
    try:
        yield turn()
    finally:
        _queue.remove(place)


def _imported(
    project: Project, take: Export, target: Character | None, *, or_in_shot: bool = False
) -> Steps[tuple[unreal.AnimSequence, bool]]:
    """And whether it is new. Without a target, the clip on SOMA is made and the error says what to fix."""
    if target:
        inputs = yield from inputs_digest(project, take.source_file, target)
        same = [each for each in _named_after(project, take) if assets.tag(each, INPUTS) == inputs]
        found = min(same, key=lambda each: assets.tag(each, assets.IN_SHOT), default=None)
        if found and (or_in_shot or not assets.tag(found, assets.IN_SHOT)):
            newest_clip.remember(project.folder, [found])
            return found, False
    tags = {} if record_of(take.source_file) else {"File": take.source_file.name}
    imported = yield from import_clip(project, take.source_file, take.name, tags, Destination(target))
    return imported.sequence, True


def _named_after(project: Project, take: Export) -> list[unreal.AnimSequence]:
    """LoadClip names even a take's asset after its file."""
    folder = project.settings.generated_path
    starts = tuple(f"{folder}/{name}" for name in (take.name, sequence_name(take.source_file)))
    paths = sorted(unreal.EditorAssetLibrary.list_assets(folder, recursive=False))
    return [each for path in paths if path.startswith(starts) and (each := assets.load(unreal.AnimSequence, path))]


def _check_free(path: str) -> None:
    if unreal.EditorAssetLibrary.does_asset_exist(path):
        raise InputError(f"{path} already exists, and Mocara replaces no asset. Choose another name.")


def _check_saved(path: str) -> None:
    if assets.is_only_in_memory(path):
        raise MocaraError(f"{path} was made, but could not be saved. Check that it can be written, then use Save All.")
