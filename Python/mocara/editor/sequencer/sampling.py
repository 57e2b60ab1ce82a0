"""Reading what Sequencer shows of a character over a shot: where it is, its poses, its fingers and its path."""

import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress

import numpy as np
import unreal

from mocara.authoring.sequencer import layers
from mocara.authoring.sequencer.keyed_fingers import KeyedFingers, posed_fingers
from mocara.authoring.sequencer.samples import Samples, rows_to_sample
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.authoring.sequencer.shot import Shot
from mocara.authoring.sequencer.stage import Placement
from mocara.editor import animation, assets, meshes
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.meshes import Character
from mocara.editor.sequencer import carriers, splines
from mocara.editor.sequencer.animating import Animating
from mocara.editor.sequencer.selection import Body, Sequencer
from mocara.editor.slicing import in_slices, progress
from mocara.motion.clip import Clip
from mocara.motion.frames import cut, in_a_row
from mocara.motion.unreal_space import axes_from_unreal, keys_without_scale, positions_from_unreal_m
from mocara.retarget.engine_result import EngineKeys, joints_to_probe, rest_clip
from mocara.runtime.errors import MocaraError

_spare: dict[str, list[str]] = {}  # scratch sequences by their mesh's path


def sample(
    body: Body, character: Character, shot: Shot, settings: TrackSettings
) -> Steps[tuple[Samples, KeyedFingers | None]]:
    """The sequence is evaluated within the first tick, and is left as it was."""
    humanoid, rest = character.humanoid, rest_clip(character.humanoid, float(shot.rate))
    spline_m = splines.points_m(settings.root_path) if settings.root_path and shot.follows_blocking else None
    shown = shot.within(_evaluated_frames(body))
    shown_rows = np.clip(np.array(shot.frames) - shown.start, 0, len(shown) - 1)  # its ends stand for what is beyond
    with scratch_sequence(character.mesh) as baked:

        def read(joints: list[int], rows: list[int]) -> Steps[Clip]:
            last = unreal.AnimationLibrary.get_num_keys(baked) - 1
            bones, keys = list(map(character.bone, joints)), np.minimum(posed_rows[rows], last).tolist()
            cm_xyzw = yield from animation.read_keys(baked, character.mesh, bones, keys)
            unscaled = keys_without_scale(cm_xyzw, joints, humanoid.skeleton.parents, character.scales)
            return (yield from in_background(lambda _: EngineKeys(joints, unscaled).over(rest)))

        with progress("Sampling poses", 2) as step:
            step()
            transforms = world_transforms(body, shown)
            step()
            animating = Animating(body, settings)
            is_posed = shot.follows_blocking and bool(shot.pins or layers.poses(animating.layers, settings))
            switches = layers.for_sampling(animating.layers, settings)
            has_ended = np.isin(shown_rows + shown.start, layers.bare_ends(animating.layers, switches))
            posed_rows = np.maximum(shown_rows - has_ended, 0)
            if is_posed:
                with animating.switched(switches):
                    _bake(body, shown, baked)
                Sequencer.force_update()
        rows = yield from in_slices(meshes.numbers_with_scale, transforms)
        cm, xyzw, scales = np.split(np.array(rows)[shown_rows], [3, 7], axis=1)
        placement = Placement(axes_from_unreal(xyzw, scales), positions_from_unreal_m(cm))
        wanted = yield from in_background(lambda _: rows_to_sample(shot, placement))
        poses = (yield from read(joints_to_probe(humanoid), wanted.tolist())) if is_posed else rest
        # Only pins are taken from an earlier result, or each take would start from the one before.
        from_result = layers.samples_result(animating.layers, settings)
        posed = np.isin(wanted, shot.pinned_rows) if from_result else np.full(len(wanted), is_posed)
        poses = cut(in_a_row(poses, rest), np.where(posed, np.arange(len(wanted)), -1))
        samples = Samples(placement, wanted, poses, spline_m, layers.only_rigs(animating.layers, settings, shot.frames))
        if not (joints := posed_fingers(samples.poses, humanoid) if is_posed and shot.is_keyed else []):
            return samples, None
        return samples, KeyedFingers(joints, (yield from read(joints, list(range(len(shot.frames))))))


@contextmanager
def scratch_sequence(mesh: unreal.SkeletalMesh) -> Iterator[unreal.AnimSequence]:
    """Never saved. It is used again, since deleting an asset can clear the undo history."""
    spare = _spare.setdefault(assets.path_of(mesh), [])
    sequence = assets.load(unreal.AnimSequence, spare.pop()) if spare else None
    if sequence is None:
        name = f"AS_Poses_{mesh.get_name()}"
        with assets.building(unreal.AnimSequence, animation.factory_for(mesh), assets.SCRATCH, name) as sequence:
            pass
    path = assets.path_of(sequence)
    try:
        yield sequence
    finally:
        spare.append(path)


def _evaluated_frames(body: Body) -> range | None:
    """A sub-sequence does nothing outside the part of it that its parent plays."""
    if (played_s := _played_s(body.sequence)) is None:
        return None
    return range(*(round(time_s * carriers.display_rate(body.sequence)) for time_s in played_s))


def _played_s(sequence: unreal.LevelSequence) -> tuple[float, float] | None:
    """In its own time. Each sequence further out may trim it again."""
    section = next((each for each in Sequencer.get_sub_sequence_hierarchy() if each.get_sequence() == sequence), None)
    if section is None:
        return None
    ticks, options, end_s = sequence.get_tick_resolution(), section.parameters, sequence.get_playback_end_seconds()
    start_s = (
        sequence.get_playback_start_seconds() + options.start_frame_offset.value * ticks.denominator / ticks.numerator
    )
    parent = section.get_typed_outer(unreal.LevelSequence)
    outer_s = (_played_s(parent) if isinstance(parent, unreal.LevelSequence) else None) or (-math.inf, math.inf)
    with suppress(Exception):  # Unreal's, for a section that is unbounded or has a time-warp curve
        from_s, to_s = section.get_start_frame_seconds(), section.get_end_frame_seconds()
        if (speed := options.time_scale.to_fixed_play_rate()) > 0:
            skipped_s, reached_s = max(outer_s[0] - from_s, 0), min(outer_s[1], to_s) - from_s
            return start_s + speed * skipped_s, min(start_s + speed * reached_s, end_s)
    return start_s, end_s


def world_transforms(body: Body, shown: Sequence[int]) -> list[unreal.Transform]:
    frames = unreal.Array.cast(unreal.FrameNumber, list(map(unreal.FrameNumber, shown)))
    read = unreal.ControlRigSequencerLibrary.get_skeletal_mesh_component_world_transforms
    # A name that is no socket gives the component's own transform. With no name it may be the actor's.
    found = list(read(body.sequence, body.spawned()[0], frames, reference_name=unreal.Name("MocaraNoSuchSocket")))
    if len(found) != len(frames):
        raise MocaraError(f"The editor did not say where {body.label} is. Please report this with Mocara.SelfTest.")
    return found


def _bake(body: Body, shown: range, into: unreal.AnimSequence) -> None:
    options = unreal.AnimSeqExportOption()
    options.export_transforms, options.record_in_world_space, options.transact_recording = True, False, False
    options.export_morph_targets = options.export_attribute_curves = options.export_material_curves = False
    options.use_custom_time_range, options.custom_display_rate = True, body.sequence.get_display_rate()
    options.custom_start_frame, options.custom_end_frame = map(unreal.FrameNumber, (shown[0], shown[-1]))
    library = unreal.ControlRigSequencerLibrary
    made = library.export_anim_sequence_from_sequencer(into, options, body.binding, create_link=False)
    count = unreal.AnimationLibrary.get_num_keys(into) if made else 0
    if abs(count - len(shown)) > 1:  # engines differ on whether the last frame counts
        raise MocaraError(
            f"The editor sampled {count} of {body.label}'s {len(shown)} frames. "
            "Please report this with Mocara.SelfTest."
        )
