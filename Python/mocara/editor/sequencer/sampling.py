"""Reading what Sequencer shows of a character over a shot: where it is, its poses, its fingers and its path."""

from collections.abc import Sequence

import numpy as np
import unreal

from mocara.authoring.sequencer import layers
from mocara.authoring.sequencer.keyed_fingers import KeyedFingers, posed_fingers
from mocara.authoring.sequencer.samples import Samples, rows_to_sample
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.authoring.sequencer.shot import Shot
from mocara.authoring.sequencer.stage import Placement
from mocara.editor import animation, log, meshes
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.meshes import Character
from mocara.editor.sequencer import splines
from mocara.editor.sequencer.animating import Animating
from mocara.editor.sequencer.body import Body, Sequencer, first_mesh_beside
from mocara.editor.sequencer.end_poses import NO_SOCKET, EndPose
from mocara.editor.sequencer.scratch import scratch_sequence
from mocara.editor.sequencer.sub_sequences import played_s
from mocara.editor.slicing import in_slices, progress
from mocara.motion.clip import Clip
from mocara.motion.frames import cut, in_a_row
from mocara.motion.unreal_space import axes_from_unreal, keys_without_scale, positions_from_unreal_m
from mocara.retarget.engine_result import EngineKeys, joints_to_probe, rest_clip
from mocara.runtime.errors import MocaraError


def sample(
    body: Body, character: Character, shot: Shot, settings: TrackSettings
) -> Steps[tuple[Samples, KeyedFingers | None]]:
    """The sequence is evaluated within the first tick, and is left as it was."""
    humanoid, rest = character.humanoid, rest_clip(character.humanoid, float(shot.rate))
    spline_m = splines.points_m(settings.root_path) if settings.root_path and shot.follows_blocking else None
    span_s = played_s(body.sequence)
    shown = shot.within(range(*(round(time_s * shot.rate) for time_s in span_s)) if span_s else None)
    shown_rows = np.clip(np.array(shot.frames) - shown.start, 0, len(shown) - 1)  # its ends stand for what is beyond
    animating, ends = Animating(body, settings), {}
    is_posed = shot.follows_blocking and bool(shot.pins or layers.poses(animating.layers, settings))
    with scratch_sequence(character.mesh) as baked:

        def read(joints: list[int], rows: list[int]) -> Steps[Clip]:
            bones = list(map(character.bone, joints))
            cm_xyzw = yield from animation.read_keys(baked, character.mesh, bones, keys[rows].tolist())
            unscaled = keys_without_scale(cm_xyzw, joints, humanoid.skeleton.parents, character.scales)
            return (yield from in_background(lambda _: EngineKeys(joints, unscaled).over(rest)))

        with progress("Sampling poses", 2) as step:
            step()
            transforms = world_transforms(body, shown)
            step()
            if is_posed:
                with animating.switched(switches := layers.for_sampling(animating.layers, settings)):
                    has_ended = np.isin(shown_rows + shown.start, layers.bare_ends(animating.layers, switches))
                    keys = np.clip(shown_rows - has_ended, 0, _bake(body, shown, baked) - 1)
                    ends_s = [*animating.ends_s(), *(span_s or ())[1:]]
                    early = [row for row in shot.pinned_rows if shown.start + keys[row] + 1 == shot.first + row]
                    ends = {row: EndPose(body, character, shot.first + row, ends_s) for row in early}
                Sequencer.force_update()
        rows = yield from in_slices(meshes.numbers_with_scale, transforms)
        cm, xyzw, scales = np.split(np.array(rows)[shown_rows], [3, 7], axis=1)
        placement = Placement(axes_from_unreal(xyzw, scales), positions_from_unreal_m(cm))
        wanted = yield from in_background(lambda _: rows_to_sample(shot, placement))
        poses = (yield from read(joints_to_probe(humanoid), wanted.tolist())) if is_posed else rest
        # Only pins are taken from an earlier result, or each take would start from the one before.
        from_result = layers.samples_result(animating.layers, settings)
        posed = np.isin(wanted, shot.pinned_rows) if from_result else np.full(len(wanted), is_posed)
        places = np.where(posed, np.arange(len(wanted)), -1)
        for row, end in ends.items():
            yield
            if pose := end.after(cut(poses, [place := int(np.searchsorted(wanted, row))])):
                places[place], poses = len(poses), in_a_row(poses, pose)
            else:
                log.warn(f"The pose at frame {shot.first + row} is read a frame early, as its section ends there.")
        poses = cut(in_a_row(poses, rest), places)
        samples = Samples(placement, wanted, poses, spline_m, layers.only_rigs(animating.layers, settings, shot.frames))
        if not (joints := posed_fingers(samples.poses, humanoid) if is_posed and shot.is_keyed else []):
            return samples, None
        return samples, KeyedFingers(joints, (yield from read(joints, list(range(len(shot.frames))))))


def world_transforms(body: Body, shown: Sequence[int]) -> list[unreal.Transform]:
    """The editor is reported to answer for an actor's first mesh whichever is asked for, and that may be a face."""
    component = body.spawned()[0]
    first = first_mesh_beside(component)
    offset = component.get_world_transform().make_relative(first.get_world_transform())
    frames = unreal.Array.cast(unreal.FrameNumber, list(map(unreal.FrameNumber, shown)))
    read = unreal.ControlRigSequencerLibrary.get_skeletal_mesh_component_world_transforms
    found = list(read(body.sequence, first, frames, reference_name=unreal.Name(NO_SOCKET)))
    if len(found) != len(frames):
        raise MocaraError(f"The editor did not say where {body.label} is. Please report this with Mocara.SelfTest.")
    return found if first == component else list(map(offset.multiply, found))


def _bake(body: Body, shown: range, into: unreal.AnimSequence) -> int:
    """How many keys it made."""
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
    return count
