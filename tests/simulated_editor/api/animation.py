"""Animation sequences with real keys, the controller that writes them, and sampling."""

from __future__ import annotations

from dataclasses import replace
from enum import auto
from fractions import Fraction

import numpy as np

from tests.simulated_editor import process
from tests.simulated_editor.api.animation_events import AnimNotify, AnimNotifyEvent, AnimSyncMarker, RawCurveTrackTypes
from tests.simulated_editor.api.assets import Factory
from tests.simulated_editor.api.meshes import AnimPose, AnimPoseSpaces, SkeletalMesh, Skeleton
from tests.simulated_editor.api.objects import Class, Object, StructBase
from tests.simulated_editor.api.shell import log_error, log_warning
from tests.simulated_editor.api.structs import FrameNumber, FrameRate, Quat, Transform, Vector, numbers
from tests.simulated_editor.api.values import Array, EnumBase, Name, Text
from tests.simulated_editor.bones import matrices_of
from tests.simulated_editor.boundary import Property

__all__ = [
    "AdditiveAnimationType",
    "AnimPoseEvaluationOptions",
    "AnimPoseExtensions",
    "AnimSequence",
    "AnimSequenceBase",
    "AnimSequenceFactory",
    "AnimationDataController",
    "AnimationDataModel",
    "AnimationLibrary",
    "RootMotionRootLock",
]


class AnimationDataModel(Object):
    def get_frame_rate(self) -> FrameRate:
        return FrameRate(*self._outer._rate.as_integer_ratio())

    def get_number_of_frames(self) -> int:
        return self._outer._key_count - 1

    def get_number_of_keys(self) -> int:
        return self._outer._key_count

    def get_bone_track_names(self) -> Array[Name]:
        return list(self._outer._tracks)


class AnimationDataController(Object):
    def open_bracket(self, title: Text, should_transact: bool = True):
        process.editor.open_brackets += 1

    def close_bracket(self, should_transact: bool = True):
        process.editor.open_brackets -= 1
        self._changed()

    def _changed(self):
        process.editor.content.dirty.add(self._outer)
        if not process.editor.open_brackets:
            process.editor.compressions[self._outer] += 1

    def remove_all_bone_tracks(self, should_transact: bool = True):
        self._outer._tracks, self._outer._scale_keys = {}, {}
        self._changed()

    def set_frame_rate(self, frame_rate: FrameRate, should_transact: bool = True):
        rate = Fraction(frame_rate.numerator, frame_rate.denominator)
        if 1 in (rate / self._outer._rate).as_integer_ratio():
            self._outer._rate = rate
        else:
            log_error(f"Incompatible frame rate provided: {rate} is not a multiple or factor of {self._outer._rate}")

    def set_number_of_frames(self, new_length_in_frames: FrameNumber, should_transact: bool = True):
        if new_length_in_frames.value < 1:
            log_error("Invalid number of frames: a sequence has at least one")
        else:
            self._outer._key_count = new_length_in_frames.value + 1
            self._changed()

    def add_bone_curve(self, bone_name: Name, should_transact: bool = True) -> bool:
        sequence = self._outer
        if bone_name in sequence._tracks or sequence._skeleton._bones.find(bone_name) is None:
            return False
        sequence._tracks[bone_name] = None
        return True

    def set_bone_track_keys(
        self,
        bone_name: Name,
        positional_keys: Array[Vector],
        rotational_keys: Array[Quat],
        scaling_keys: Array[Vector],
        should_transact: bool = True,
    ) -> bool:
        sequence = self._outer
        lengths = {len(positional_keys), len(rotational_keys), len(scaling_keys)}
        if bone_name not in sequence._tracks or lengths != {sequence._key_count}:
            log_error(f"Cannot set keys on {bone_name}: no such track, or not {sequence._key_count} keys of each kind")
            return False
        xyzw = np.array(numbers(rotational_keys))
        bones = sequence._skeleton._bones
        unscaled = np.allclose(numbers(scaling_keys), bones.scales[bones.find(bone_name)])
        sequence._scale_keys = {name: keys for name, keys in sequence._scale_keys.items() if name != bone_name}
        if not unscaled:
            sequence._scale_keys[bone_name] = np.array(numbers(scaling_keys), np.float32)
        if not ((unscaled or sequence._scaled_on_purpose) and np.allclose(np.linalg.norm(xyzw, axis=1), 1, atol=1e-3)):
            process.editor.faults.append(f"{bone_name} was given keys that scale it")
        if (np.sum(xyzw[1:] * xyzw[:-1], axis=1) < 0).any():
            process.editor.faults.append(f"{bone_name} was given quaternions that flip sign")
        sequence._tracks[bone_name] = np.array(numbers(positional_keys), np.float32), xyzw.astype(np.float32)
        self._changed()
        return True


class AnimSequenceBase(Object):
    data_model_interface = Property(AnimationDataModel, read_only=True)
    controller = Property(AnimationDataController, read_only=True)
    _preview_mesh = None

    def set_preview_skeletal_mesh(self, preview_mesh: SkeletalMesh):
        self._preview_mesh = preview_mesh

    def get_skeleton(self) -> Skeleton:
        return self._skeleton

    def get_play_length(self) -> float:
        return float((self._key_count - 1) / self._rate)


class RootMotionRootLock(EnumBase):
    REF_POSE = auto()
    ANIM_FIRST_FRAME = auto()
    ZERO = auto()


class AdditiveAnimationType(EnumBase):
    AAT_NONE = auto()
    AAT_LOCAL_SPACE_BASE = auto()


class AnimSequence(AnimSequenceBase):
    _class_path = "/Script/Engine.AnimSequence"
    enable_root_motion = Property(bool, False, editor_only=True)
    root_motion_root_lock = Property(RootMotionRootLock, RootMotionRootLock.REF_POSE, editor_only=True)
    additive_anim_type = Property(AdditiveAnimationType, AdditiveAnimationType.AAT_NONE, editor_only=True)
    loop = Property(bool, False, editor_only=True)
    force_root_lock = Property(bool, False, editor_only=True)
    _retarget_source = None
    _scaled_on_purpose = False  # by an animator. Otherwise a scale key is a fault

    def set_retarget_source_asset(self, retarget_source_asset: SkeletalMesh):
        self._retarget_source = retarget_source_asset

    def get_retarget_source_asset(self) -> SkeletalMesh:
        return self._retarget_source

    def _copy_extras(self, source):
        """A retargeted sequence starts as a duplicate, so it has its source's curves, markers and notifies."""
        self._curves = {name: dict(keys) for name, keys in source._curves.items()}
        self._events = {track: list(events) for track, events in source._events.items()}

    def _add_event(self, track, time, event):
        if track not in self._events or not 0 <= time <= self.get_play_length() + 1e-6:
            log_warning(f"Notify track {track} does not exist, or {time} is outside the sequence")
            return False
        self._events[track].append(event)
        return True

    def _events_on(self, track, kind):
        return [event for event in self._events.get(track, ()) if isinstance(event, kind)]

    def _remove_events(self, track, kind):
        count = len(self._events_on(track, kind))
        self._events[track] = [event for event in self._events[track] if not isinstance(event, kind)]
        return count

    def _local_keys(self, bones, keys):
        """Translations `[T, B, 3]` and quaternions `[T, B, 4]`. A bone without keys keeps the pose of `bones`."""
        count = len(range(self._key_count)[keys])
        translations, xyzw = np.tile(bones.translations, (count, 1, 1)), np.tile(bones.xyzw, (count, 1, 1))
        for name, track in self._tracks.items():
            if track and (bone := bones.find(name)) is not None:
                translations[:, bone], xyzw[:, bone] = track[0][keys], track[1][keys]
        return translations, xyzw

    def _local_poses(self, bones):
        """The same for every key, with rotations `[T, B, 3, 3]`."""
        translations, xyzw = self._local_keys(bones, slice(None))
        return translations, matrices_of(xyzw.reshape(-1, 4)).reshape(*xyzw.shape[:2], 3, 3)


def new_sequence(skeleton, rate, key_count=2):
    sequence = AnimSequence()
    sequence._skeleton, sequence._rate, sequence._key_count, sequence._tracks = skeleton, rate, key_count, {}
    sequence._scale_keys = {}
    sequence._curves, sequence._events = {}, {}  # values by time, by name; and by track, its markers and notifies
    for name, part in {"data_model_interface": AnimationDataModel(), "controller": AnimationDataController()}.items():
        part._outer, sequence._values[name] = sequence, part
    return sequence


class AnimSequenceFactory(Factory):
    target_skeleton, preview_skeletal_mesh = Property(Skeleton), Property(SkeletalMesh)

    def _create(self):
        if self.target_skeleton is None:
            return None
        sequence = new_sequence(self.target_skeleton, process.editor.default_frame_rate)
        sequence._preview_mesh = self.preview_skeletal_mesh
        return sequence


class AnimationLibrary(Object):
    @classmethod
    def get_num_keys(cls, animation_sequence_base: AnimSequenceBase) -> int:
        return animation_sequence_base._key_count

    @classmethod
    def set_root_motion_enabled(cls, animation_sequence: AnimSequence, enabled: bool):
        animation_sequence._values["enable_root_motion"] = enabled

    @classmethod
    def is_root_motion_enabled(cls, animation_sequence: AnimSequence) -> bool:
        return animation_sequence._values.get("enable_root_motion", False)

    @classmethod
    def set_root_motion_lock_type(cls, animation_sequence: AnimSequence, root_motion_lock_type: RootMotionRootLock):
        animation_sequence._values["root_motion_root_lock"] = root_motion_lock_type

    @classmethod
    def does_curve_exist(
        cls, animation_sequence_base: AnimSequenceBase, curve_name: Name, curve_type: RawCurveTrackTypes
    ) -> bool:
        return curve_type is RawCurveTrackTypes.RCT_FLOAT and curve_name in animation_sequence_base._curves

    @classmethod
    def add_curve(cls, animation_sequence_base: AnimSequenceBase, curve_name: Name):
        if curve_name in animation_sequence_base._curves:
            log_warning(f"Curve {curve_name} already exists")
        animation_sequence_base._curves.setdefault(curve_name, {})
        animation_sequence_base.controller._changed()

    @classmethod
    def remove_curve(cls, animation_sequence_base: AnimSequenceBase, curve_name: Name):
        del animation_sequence_base._curves[curve_name]
        animation_sequence_base.controller._changed()

    @classmethod
    def add_float_curve_keys(
        cls, animation_sequence_base: AnimSequenceBase, curve_name: Name, times: Array[float], values: Array[float]
    ):
        if curve_name not in animation_sequence_base._curves or len(times) != len(values):
            log_warning(f"Cannot add keys to {curve_name}: no such curve, or not a value for each time")
            return
        animation_sequence_base._curves[curve_name] |= dict(np.float32([times._items, values._items]).T.tolist())
        animation_sequence_base.controller._changed()

    @classmethod
    def get_float_keys(cls, animation_sequence_base: AnimSequenceBase, curve_name: Name):
        keys = sorted(animation_sequence_base._curves.get(curve_name, {}).items())
        return tuple(Array.cast(float, [key[part] for key in keys]) for part in (0, 1))

    @classmethod
    def is_valid_anim_notify_track_name(
        cls, animation_sequence_base: AnimSequenceBase, notify_track_name: Name
    ) -> bool:
        return notify_track_name in animation_sequence_base._events

    @classmethod
    def add_animation_notify_track(cls, animation_sequence_base: AnimSequenceBase, notify_track_name: Name):
        if notify_track_name in animation_sequence_base._events:
            log_warning(f"Notify track {notify_track_name} already exists")
        animation_sequence_base._events.setdefault(notify_track_name, [])

    @classmethod
    def add_animation_sync_marker(
        cls, animation_sequence: AnimSequence, marker_name: Name, time: float, notify_track_name: Name
    ):
        marker = AnimSyncMarker()
        marker._values = {"marker_name": marker_name, "time": float(np.float32(time))}
        animation_sequence._add_event(notify_track_name, time, marker)

    @classmethod
    def get_animation_sync_markers(cls, animation_sequence: AnimSequence) -> Array[AnimSyncMarker]:
        return [
            each
            for track in animation_sequence._events
            for each in animation_sequence._events_on(track, AnimSyncMarker)
        ]

    @classmethod
    def get_animation_sync_markers_for_track(
        cls, animation_sequence: AnimSequence, notify_track_name: Name
    ) -> Array[AnimSyncMarker]:
        return animation_sequence._events_on(notify_track_name, AnimSyncMarker)

    @classmethod
    def remove_animation_sync_markers_by_track(cls, animation_sequence: AnimSequence, notify_track_name: Name) -> int:
        return animation_sequence._remove_events(notify_track_name, AnimSyncMarker)

    @classmethod
    def add_animation_notify_event(
        cls, animation_sequence_base: AnimSequenceBase, notify_track_name: Name, start_time: float, notify_class: Class
    ) -> AnimNotify:
        """Without a class that derives from AnimNotify, the event has neither a notify nor a name."""
        event = AnimNotifyEvent()
        event._time = float(np.float32(start_time))
        if notify_class is not None and notify_class._type is AnimNotify and notify_class._package:
            event.notify = AnimNotify()
            event.notify._class_package = notify_class._package
        return event.notify if animation_sequence_base._add_event(notify_track_name, start_time, event) else None

    @classmethod
    def get_animation_notify_events_for_track(
        cls, animation_sequence_base: AnimSequenceBase, notify_track_name: Name
    ) -> Array[AnimNotifyEvent]:
        return animation_sequence_base._events_on(notify_track_name, AnimNotifyEvent)

    @classmethod
    def remove_animation_notify_events_by_track(
        cls, animation_sequence_base: AnimSequenceBase, notify_track_name: Name
    ) -> int:
        return animation_sequence_base._remove_events(notify_track_name, AnimNotifyEvent)

    @classmethod
    def get_anim_notify_event_trigger_time(cls, notify_event: AnimNotifyEvent) -> float:
        return notify_event._time


class AnimPoseEvaluationOptions(StructBase):
    extract_root_motion, incorporate_root_motion_into_pose = Property(bool, False), Property(bool, False)
    should_retarget = Property(bool, False)
    optional_skeletal_mesh = Property(SkeletalMesh)


class AnimPoseExtensions(Object):
    @classmethod
    def get_anim_pose_at_frame(
        cls, animation_sequence_base: AnimSequenceBase, frame_index: int, evaluation_options: AnimPoseEvaluationOptions
    ) -> AnimPose:
        sequence = animation_sequence_base
        if not 0 <= frame_index < sequence._key_count:
            return AnimPose()
        bones = (evaluation_options.optional_skeletal_mesh or sequence._skeleton)._bones
        translations, xyzw = sequence._local_keys(bones, slice(frame_index, frame_index + 1))
        locked = sequence._values.get("enable_root_motion") or sequence._values.get("force_root_lock")
        if evaluation_options.extract_root_motion or (
            locked and not evaluation_options.incorporate_root_motion_into_pose
        ):
            translations[0, 0], xyzw[0, 0] = bones.translations[0], bones.xyzw[0]
        if sequence._scale_keys:
            scales = bones.scales.copy()
            for name, keys in sequence._scale_keys.items():
                scales[bones.find(name)] = keys[frame_index]
            bones = replace(bones, scales=scales)
        return AnimPose._of(bones, translations[0], xyzw[0])

    @classmethod
    def get_bone_pose(cls, pose: AnimPose, bone_name: Name, space: AnimPoseSpaces = AnimPoseSpaces.LOCAL) -> Transform:
        return pose._bone_pose(bone_name, space)
