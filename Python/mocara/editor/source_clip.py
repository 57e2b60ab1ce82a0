"""A motion file becomes a sequence on the SOMA mesh."""

from dataclasses import dataclass
from pathlib import Path

import unreal

from mocara.authoring.records.source_motion import SourceMotion, read_source_motion
from mocara.editor import animation, assets, log, source_mesh
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.meshes import Character
from mocara.retarget.source import source_tracks
from mocara.runtime.settings import Settings


@dataclass(frozen=True, eq=False)
class SourceClip:
    motion: SourceMotion  # at the sequence's frame rate
    sequence: unreal.AnimSequence
    character: Character


def import_source(path: Path, folder: str, name: str, settings: Settings, saver: assets.Saver) -> Steps[SourceClip]:
    """The sequence is not saved. A bad file is refused before any asset is made."""
    as_read = yield from in_background(lambda _: read_source_motion(path))
    if as_read.warning:
        log.warn(as_read.warning)
    yield from assets.wait_until_usable()
    soma = yield from source_mesh.find_or_import(settings.retarget_path, saver)
    yield
    with assets.building(unreal.AnimSequence, animation.factory_for(soma.mesh), folder, name) as sequence:
        fps = animation.frame_rate(sequence)
        motion = yield from in_background(lambda _: as_read.at_rate(fps))
        tracks = yield from in_background(lambda _: source_tracks(motion.clip))
        yield from animation.write_tracks(sequence, soma, tracks, len(motion.clip))
    yield
    return SourceClip(motion, sequence, soma)
