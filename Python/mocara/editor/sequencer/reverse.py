"""Pinned poses onto SOMA, through the track's Reverse Retargeter."""

from dataclasses import replace

import numpy as np
import unreal

from mocara.authoring.character_poses import PinnedPoses
from mocara.editor import animation, assets, log, source_mesh, target_clip
from mocara.editor.batch_retarget import run_retargeter
from mocara.editor.dispatcher import CancelledError, Steps, explained, in_background
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.sequencer.scratch import scratch_sequence
from mocara.motion.clip import Clip
from mocara.motion.frames import cut, in_a_row
from mocara.motion.unreal_space import tracks_to_unreal
from mocara.retarget.keys import changed_joints
from mocara.retarget.source import SOMA_MESH, without_floor_root
from mocara.retarget.transfer import transfer


def through_retargeter(
    project: Project, pinned: list[PinnedPoses], character: Character, asset: unreal.IKRetargeter
) -> Steps[list[PinnedPoses]]:
    """If what it makes is wrong, they are returned as they are, and so go by Mocara's own transfer."""
    if not pinned:
        return pinned
    poses = in_a_row(*(each.poses for each in pinned), cut(pinned[0].poses, [0]))  # a sequence needs two keys
    try:
        on_soma = yield from _retargeted(project, poses, character, asset)
    except CancelledError:
        raise
    except Exception as error:  # as in `target_clip.retarget`
        log.warn(f"The poses go by Mocara's own transfer. {explained(error)}")
        return pinned
    ends = np.cumsum([len(each.poses) for each in pinned])
    return [
        replace(each, on_soma=cut(on_soma, slice(end - len(each.poses), end)))
        for each, end in zip(pinned, ends, strict=True)
    ]


def _retargeted(project: Project, poses: Clip, character: Character, asset: unreal.IKRetargeter) -> Steps[Clip]:
    target_clip.refuse_scaled(character)
    with assets.saving(project.settings.auto_save_generated) as saver:
        soma = yield from source_mesh.find_or_import(project.settings.retarget_path, saver)
    own = yield from in_background(lambda _: transfer(poses, character.humanoid, SOMA_MESH))
    tracks = yield from in_background(lambda _: list(tracks_to_unreal(poses, changed_joints(poses), character.scales)))
    with scratch_sequence(character.mesh) as sequence:
        yield from animation.write_tracks(sequence, character, tracks, len(poses))
        yield
        result = run_retargeter(asset, sequence, character, soma)
    keys = yield from target_clip.read_result(result, soma, own)
    yield from target_clip.check_result(asset, keys, own, character, soma)
    return without_floor_root(keys)
