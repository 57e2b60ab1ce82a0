"""A SOMA clip file becomes a source sequence and then a checked sequence on the target."""

from collections.abc import Mapping
from pathlib import Path

import unreal

from mocara.editor import animation, assets, log, retargeter, source_mesh
from mocara.editor.batch_retarget import run_retargeter
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.retargeter import Character
from mocara.editor.target_mesh import find_target
from mocara.retarget import check
from mocara.retarget.profiles import SOMA
from mocara.retarget.source import SourceKeys, read_source_clip, source_keys
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import Settings


def import_clip(path: Path, name: str, tags: Mapping[str, str], settings: Settings) -> Steps[None]:
    """`name` is the source sequence's, and `tags` become metadata of both sequences."""
    clip = yield from in_background(lambda _: read_source_clip(path))
    yield from assets.wait_for_registry()
    saver = assets.Saver(settings.auto_save_generated)
    try:
        mesh = yield from source_mesh.find_or_import(settings.retarget_path, saver)
        yield
        factory = animation.factory_for(mesh)
        with assets.building(unreal.AnimSequence, factory, settings.generated_path, name) as sequence:
            fps = animation.frame_rate(sequence)
            keys = yield from in_background(lambda _: source_keys(clip, fps))
            yield from animation.write_tracks(sequence, keys.tracks, keys.key_count)
        yield
        assets.set_tags(sequence, tags)
        saver.save(sequence)
        try:
            result, warning = yield from _retarget(sequence, keys, Character("SOMA", mesh, SOMA), settings, saver)
        except MocaraError as error:
            assets.show(sequence)
            raise MocaraError(f"{error} The clip is on the SOMA skeleton, at {assets.path_of(sequence)}.") from error
        assets.set_tags(result, tags)
        saver.save(result)
        assets.show(result)
    finally:
        if saver.failed:
            log.fail(
                f"The editor could not save {', '.join(saver.failed)}. "
                "Check that the files can be written, then use Save All before closing it."
            )
    if warning:
        log.warn(warning)
    elif not saver.enabled:
        log.say(f"Made {assets.path_of(result)}. It is not saved, because bAutoSaveGenerated is off.")
    elif not saver.failed:
        log.say(f"Saved {assets.path_of(result)}")


def _retarget(
    sequence: unreal.AnimSequence, keys: SourceKeys, source: Character, settings: Settings, saver: assets.Saver
) -> Steps[tuple[unreal.AnimSequence, str | None]]:
    """The result, with a warning if it is unlike its source. That one is kept, since an animator may have meant it."""
    yield
    mesh, bone_map = find_target(settings.target_mesh)
    target = Character(mesh.get_name(), mesh, bone_map)
    yield
    asset = retargeter.find_or_build(f"RTG_SomaTo_{target.name}", source, target, settings.retarget_path, saver)
    fix = f"Correct {assets.path_of(asset)}, or delete it and its IK Rigs to have them built again."
    yield
    result = run_retargeter(asset, sequence, source, target)
    with assets.discarded_on_error(result):
        if (count := unreal.AnimationLibrary.get_num_keys(result)) != keys.key_count:
            raise MocaraError(f"The retargeted clip has {count} keys, not {keys.key_count}. Please report this.")
        bones = check.landmark_bones(bone_map)
        landmarks_m = yield from animation.sample_positions_m(result, mesh, bones, keys.sampled_frames)
        comparison = yield from in_background(lambda _: check.compare(SOMA, keys.landmarks_m, bone_map, landmarks_m))
        if not comparison.moves:
            raise MocaraError(f"The retargeted clip did not move, so it was not kept. {fix}")
    if differences := comparison.differences:
        return result, f"{assets.path_of(result)} does not move like its source: {', '.join(differences)}. {fix}"
    return result, None
