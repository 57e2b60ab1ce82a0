"""Sampling a binding, and baking between Sequencer, animation assets and Control Rig keys."""

from __future__ import annotations

from contextlib import nullcontext
from fractions import Fraction

import numpy as np

from tests.simulated_editor import process
from tests.simulated_editor.api.actors import Actor
from tests.simulated_editor.api.animation import AnimSequence
from tests.simulated_editor.api.channels import FRAMES, MovieSceneKeyInterpolation, MovieSceneTimeUnit, ticks_of
from tests.simulated_editor.api.control_rig import (
    ControlRig,
    ControlRigSequencerBindingProxy,
    FKControlRig,
    MovieSceneControlRigParameterSection,
    add_rig_track,
    control_values,
)
from tests.simulated_editor.api.level import World
from tests.simulated_editor.api.meshes import SkeletalMeshComponent
from tests.simulated_editor.api.objects import Class, Object
from tests.simulated_editor.api.sequencer import bound_object, focused
from tests.simulated_editor.api.sequences import LevelSequence, MovieSceneBindingProxy
from tests.simulated_editor.api.shell import log_error, log_warning
from tests.simulated_editor.api.structs import FrameNumber, FrameRate, Transform
from tests.simulated_editor.api.tracks import MovieSceneSection, MovieSceneTrack
from tests.simulated_editor.api.values import Array, Name
from tests.simulated_editor.bones import xyzw_of
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.curves import Curve
from tests.simulated_editor.evaluation import Moments, clip_pose, local_pose, world_placement, world_pose
from tests.simulated_editor.placements import product

__all__ = ["AnimSeqExportOption", "ControlRigSequencerLibrary"]

SMART_AUTO = MovieSceneKeyInterpolation.SMART_AUTO


class AnimSeqExportOption(Object):
    export_transforms, transact_recording = Property(bool, True), Property(bool, True)
    export_morph_targets, export_attribute_curves = Property(bool, True), Property(bool, True)
    export_material_curves, evaluate_all_skeletal_mesh_components = Property(bool, True), Property(bool, True)
    record_in_world_space = Property(bool, False)
    use_custom_time_range, use_custom_frame_rate = Property(bool, False), Property(bool, False)
    custom_start_frame, custom_end_frame = Property(FrameNumber, FrameNumber), Property(FrameNumber, FrameNumber)
    custom_display_rate = Property(FrameRate, lambda: FrameRate(30))
    custom_frame_rate = Property(FrameRate, lambda: FrameRate(30))

    def _rate_and_seconds(self, scene):
        """A key at each end of the range."""
        rate = _fraction(self.custom_frame_rate) if self.use_custom_frame_rate else scene._display_rate
        start, end = (Fraction(ticks, scene._tick_rate) for ticks in scene._playback_ticks)
        if self.use_custom_time_range:
            frames = self.custom_start_frame, self.custom_end_frame
            start, end = (frame.value / _fraction(self.custom_display_rate) for frame in frames)
        return rate, float(start) + np.arange(round((end - start) * rate) + 1) / float(rate)


class ControlRigSequencerLibrary(Object):
    @classmethod
    def get_control_rigs(cls, level_sequence: LevelSequence) -> Array[ControlRigSequencerBindingProxy]:
        rigs = []
        for track in level_sequence._scene._tracks_for("rig"):
            rigs.append(ControlRigSequencerBindingProxy())
            rigs[-1]._fill(proxy=level_sequence._proxy(track._binding), control_rig=track._rig, track=track)
        return rigs

    @classmethod
    def is_layered_control_rig(cls, control_rig: ControlRig) -> bool:
        return control_rig._layered

    @classmethod
    def is_fk_control_rig(cls, control_rig: ControlRig) -> bool:
        return isinstance(control_rig, FKControlRig)

    @classmethod
    def find_or_create_control_rig_track(
        cls,
        world: World,
        level_sequence: LevelSequence,
        control_rig_class: Class,
        binding: MovieSceneBindingProxy,
        is_layered_control_rig: bool = False,
    ) -> MovieSceneTrack:
        """One of that class is found whether it is layered or not."""
        if world is None or (component := _bound_mesh(binding)) is None:
            return None
        return _rig_track(binding, component, control_rig_class._type, is_layered_control_rig)

    @classmethod
    def get_skeletal_mesh_component_world_transforms(
        cls,
        level_sequence: LevelSequence,
        skeletal_mesh_component: SkeletalMeshComponent,
        frames: Array[FrameNumber],
        time_unit: MovieSceneTimeUnit = FRAMES,
        reference_name: Name = "None",
    ) -> Array[Transform]:
        """Of the actor's first mesh. A name that is no bone gives that component's own, and no name the actor's."""
        if (moments := _moments(level_sequence, skeletal_mesh_component, frames, time_unit)) is None:
            return []
        component = skeletal_mesh_component._outer._first_mesh()
        world = world_placement(component._outer._components[0] if reference_name == "None" else component, moments)
        if (bone := component._mesh._bones.find(reference_name)) is not None:
            positions, turns = world_pose(component, moments)
            bones = component._mesh._bones
            scale = bones.scales[bones.between(bones.names[0], reference_name)].prod(axis=0)
            world = positions[:, bone], xyzw_of(turns[:, bone]), world.scale * scale
        return list(map(Transform._of, *world))

    @classmethod
    def get_actor_world_transforms(
        cls,
        level_sequence: LevelSequence,
        actor: Actor,
        frames: Array[FrameNumber],
        time_unit: MovieSceneTimeUnit = FRAMES,
    ) -> Array[Transform]:
        moments = _moments(level_sequence, actor, frames, time_unit)
        return [] if moments is None else list(map(Transform._of, *world_placement(actor._components[0], moments)))

    @classmethod
    def export_anim_sequence_from_sequencer(
        cls,
        anim_sequence: AnimSequence,
        export_option: AnimSeqExportOption,
        binding: MovieSceneBindingProxy,
        create_link: bool,
    ) -> bool:
        if (component := _bound_mesh(binding)) is None:
            return False
        rate, seconds = export_option._rate_and_seconds(binding._scene())
        if anim_sequence._skeleton is not component._mesh.skeleton or len(seconds) < 2:
            log_error("Export Anim Sequence: the asset has another skeleton, or the range has no length")
            return False
        translations, xyzw = local_pose(component, moments := Moments.in_focus(seconds))
        if export_option.record_in_world_space:
            world = world_placement(component, moments)
            translations[:, 0], xyzw[:, 0] = world.applied(translations[:, 0]), product(world.xyzw, xyzw[:, 0])
        with process.editor.history.step(anim_sequence) if export_option.transact_recording else nullcontext():
            anim_sequence._rate, anim_sequence._key_count = rate, len(seconds)
            anim_sequence._tracks = {
                Name(name): (translations[:, bone].astype(np.float32), xyzw[:, bone].astype(np.float32))
                for bone, name in enumerate(component._mesh._bones.names if export_option.export_transforms else ())
            }
        process.editor.content.dirty.add(anim_sequence)
        binding.sequence._linked_animations += [anim_sequence] * create_link
        process.editor.show_dialog("Baking Animation Sequence")
        return True

    @classmethod
    def load_anim_sequence_into_control_rig_section(
        cls,
        movie_scene_section: MovieSceneSection,
        anim_sequence: AnimSequence,
        skel_mesh_comp: SkeletalMeshComponent,
        start_frame: FrameNumber,
        time_unit: MovieSceneTimeUnit = FRAMES,
        key_reduce: bool = False,
        tolerance: float = 0.001,
        interpolation: MovieSceneKeyInterpolation = SMART_AUTO,
        reset_controls: bool = True,
    ) -> bool:
        log_warning("DeprecationWarning: Use LoadAnimSequenceIntoControlRigSectionWithRange")
        whole = False, FrameNumber(), FrameNumber()
        return cls.load_anim_sequence_into_control_rig_section_with_range(
            *(movie_scene_section, anim_sequence, skel_mesh_comp, start_frame, *whole),
            *(time_unit, key_reduce, tolerance, interpolation, reset_controls),
        )

    @classmethod
    def load_anim_sequence_into_control_rig_section_with_range(
        cls,
        movie_scene_section: MovieSceneSection,
        anim_sequence: AnimSequence,
        skel_mesh_comp: SkeletalMeshComponent,
        start_frame: FrameNumber,
        use_custom_anim_range: bool,
        anim_start_range: FrameNumber,
        anim_end_range: FrameNumber,
        time_unit: MovieSceneTimeUnit = FRAMES,
        key_reduce: bool = False,
        tolerance: float = 0.001,
        interpolation: MovieSceneKeyInterpolation = SMART_AUTO,
        reset_controls: bool = True,
        onto_selected_controls: bool = False,
    ) -> bool:
        """A key for each of the asset's, in place of all that the section had, whatever its blend type."""
        section, keys = movie_scene_section, np.arange(anim_sequence._key_count)
        if not isinstance(section, MovieSceneControlRigParameterSection) or section._locked:
            return False
        if skel_mesh_comp is None or skel_mesh_comp._destroyed or section._scene()._outer is not focused():
            return False
        if use_custom_anim_range:
            keys = keys[anim_start_range.value : anim_end_range.value + 1]
        scene, seconds = section._scene(), keys / float(anim_sequence._rate)
        ticks = ticks_of(scene, start_frame, time_unit) + np.round((seconds - seconds[0]) * scene._tick_rate)
        pose = clip_pose(anim_sequence, section._outer._rig._mesh._bones, seconds)
        _bake(section, ticks, pose, interpolation, tolerance if key_reduce else None)
        return True

    @classmethod
    def bake_to_control_rig(
        cls,
        world: World,
        level_sequence: LevelSequence,
        control_rig_class: Class,
        export_options: AnimSeqExportOption,
        reduce_keys: bool,
        tolerance: float,
        binding: MovieSceneBindingProxy,
        reset_controls: bool = True,
    ) -> bool:
        """It takes over a track of that class, dropping its sections and keys, and switches the clips off."""
        if world is None or (component := _bound_mesh(binding)) is None:
            return False
        scene = binding._scene()
        _, seconds = export_options._rate_and_seconds(scene)
        pose = local_pose(component, Moments.in_focus(seconds))
        track = _rig_track(binding, component, control_rig_class._type, layered=False)
        track._sections = []
        track._section_to_key = section = track._add_section()
        for clip in (clip for each in scene._tracks_for("clips", component) for clip in each._sections):
            clip._active = False
        _bake(section, np.round(seconds * scene._tick_rate), pose, SMART_AUTO, tolerance if reduce_keys else None)
        return True


def _fraction(rate):
    return Fraction(rate.numerator, rate.denominator)


def _bound_mesh(binding):
    """For an actor, its first skeletal mesh."""
    found = bound_object(binding) if binding.sequence is focused() else None
    component = found._first_mesh() if isinstance(found, Actor) else found
    if not isinstance(component, SkeletalMeshComponent):
        log_error("The binding has no skeletal mesh component in the focused sequence")
        return None
    return component


def _moments(sequence, sampled, frames, time_unit):
    if sequence is not focused() or sampled is None or sampled._destroyed:
        log_error("Cannot get world transforms: the sequence does not have the focus, or the object is gone")
        return None
    scene = sequence._scene
    seconds = [ticks_of(scene, frame, time_unit) / scene._tick_rate for frame in frames]
    return Moments.in_focus(seconds) if seconds else None


def _rig_track(binding, component, rig_kind, layered):
    tracks = [track for track in binding._scene()._tracks_of(binding._id()) if track._job == "rig"]
    found = next((track for track in tracks if type(track._rig) is rig_kind), None)
    return found or add_rig_track(binding, component._mesh, rig_kind, layered)


def _bake(section, ticks, pose, interpolation, tolerance):
    eased = interpolation is not MovieSceneKeyInterpolation.LINEAR
    curves = (Curve.of(ticks, values, eased) for values in control_values(section._outer._rig._mesh._bones, *pose).T)
    section._curves = dict(enumerate(curves if tolerance is None else (curve.reduced(tolerance) for curve in curves)))
    process.editor.show_dialog("Baking to Control Rig")
