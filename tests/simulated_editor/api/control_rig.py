"""Control Rig tracks. Every rig here has one control for each bone, which holds its offset from the reference pose."""

from __future__ import annotations

from functools import cache

import numpy as np

from tests.simulated_editor.api.channels import MovieSceneScriptingFloatChannel
from tests.simulated_editor.api.motion_tracks import TRANSFORM_CHANNELS
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.sequences import MovieSceneBindingProxy
from tests.simulated_editor.api.tracks import MovieSceneBlendType, MovieSceneSection, MovieSceneTrack
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.placements import Placement, conjugate, product, rotated

__all__ = [
    "ControlRig",
    "ControlRigSequencerBindingProxy",
    "FKControlRig",
    "MovieSceneControlRigParameterSection",
    "MovieSceneControlRigParameterTrack",
]


class ControlRig(Object):
    """Stands for a character's own rig."""


class FKControlRig(ControlRig):
    pass


class MovieSceneControlRigParameterSection(MovieSceneSection):
    _channel_kind, _blends = MovieSceneScriptingFloatChannel, True

    def _channel_names(self):
        return _channel_names(self._outer._rig._mesh._bones)


class MovieSceneControlRigParameterTrack(MovieSceneTrack):
    _section_kind, _job = MovieSceneControlRigParameterSection, "rig"

    def _is_layered(self):
        return self._rig._layered

    def _add_section(self):
        """Any but the first starts additive."""
        section = super()._add_section()
        if len(self._sections) > 1:
            section._blend_type = MovieSceneBlendType.ADDITIVE
        return section


class ControlRigSequencerBindingProxy(StructBase):
    proxy, control_rig = Property(MovieSceneBindingProxy), Property(ControlRig)
    track = Property(MovieSceneControlRigParameterTrack)


def add_rig_track(binding, mesh, rig_kind, layered):
    track = binding._scene()._add_track(MovieSceneControlRigParameterTrack(), binding._id())
    track._rig, track._label = rig_kind(), rig_kind.__name__
    track._rig._mesh, track._rig._layered, track._rig._outer = mesh, layered, track
    track._section_to_key = track._add_section()
    return track


def control_values(bones, translations, xyzw):
    """The channels `[T, 9 * B]` that give these parent-relative poses, with no jumps of a whole turn."""
    back = conjugate(bones.xyzw)
    offsets = Placement(
        rotated(back, translations - bones.translations), product(back, xyzw), np.ones_like(translations)
    )
    channels = offsets.channels()
    channels[..., 3:6] = np.unwrap(channels[..., 3:6], period=360, axis=0)
    return channels.reshape(len(channels), -1)


@cache
def _channel_names(bones):
    return [f"{bone}_CONTROL.{channel}" for bone in bones.names for channel in TRANSFORM_CHANNELS]
