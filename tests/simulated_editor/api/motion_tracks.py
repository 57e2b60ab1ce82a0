"""The transform track and the skeletal animation track."""

from __future__ import annotations

from tests.simulated_editor.api.animation import AnimSequenceBase
from tests.simulated_editor.api.channels import MovieSceneScriptingDoubleChannel
from tests.simulated_editor.api.objects import StructBase
from tests.simulated_editor.api.structs import FrameNumber
from tests.simulated_editor.api.tracks import MovieScenePropertyTrack, MovieSceneSection, MovieSceneTrack
from tests.simulated_editor.boundary import Property

__all__ = [
    "MovieScene3DTransformSection",
    "MovieScene3DTransformTrack",
    "MovieSceneSkeletalAnimationParams",
    "MovieSceneSkeletalAnimationSection",
    "MovieSceneSkeletalAnimationTrack",
    "MovieSceneTimeWarpVariant",
]

TRANSFORM_CHANNELS = [f"{part}.{axis}" for part in ("Location", "Rotation", "Scale") for axis in "XYZ"]


class MovieScene3DTransformSection(MovieSceneSection):
    _channel_kind, _blends = MovieSceneScriptingDoubleChannel, True

    def _channel_names(self):
        return TRANSFORM_CHANNELS


class MovieScene3DTransformTrack(MovieScenePropertyTrack):
    _section_kind, _job = MovieScene3DTransformSection, "placement"


class MovieSceneTimeWarpVariant(StructBase):
    def __init__(self, fixed_play_rate=0.0):
        self._values, self._rate = {}, fixed_play_rate

    def to_fixed_play_rate(self) -> float:
        return self._rate


def normal_speed():
    return MovieSceneTimeWarpVariant(1.0)


class MovieSceneSkeletalAnimationParams(StructBase):
    animation = Property(AnimSequenceBase)
    force_custom_mode = Property(bool, False)
    start_frame_offset = Property(FrameNumber, FrameNumber)  # in ticks
    first_loop_start_frame_offset = Property(FrameNumber, FrameNumber)  # trimming the start sets this
    reverse = Property(bool, False)
    play_rate = Property(MovieSceneTimeWarpVariant, normal_speed)


class MovieSceneSkeletalAnimationSection(MovieSceneSection):
    params = Property(MovieSceneSkeletalAnimationParams, MovieSceneSkeletalAnimationParams)

    def _animation_on(self, component):
        """None if it is not shown: an Animation Blueprint wins unless it is overridden."""
        params = self.params
        animation = params.animation
        if animation is None or animation._deleted or animation._skeleton is not component._mesh.skeleton:
            return None
        return animation if params.force_custom_mode or not component._has_blueprint else None

    def _clip_seconds(self, ticks):
        """It loops, and its very last key already shows the first."""
        params, tick_rate = self.params, self._scene()._tick_rate
        skipped = params.start_frame_offset.value / tick_rate
        length = float((params.animation._key_count - 1) / params.animation._rate) - skipped
        played = (
            ticks - (self._start_ticks or 0)
        ) * params.play_rate._rate + params.first_loop_start_frame_offset.value
        return skipped + (played / tick_rate + 1e-12) % length


class MovieSceneSkeletalAnimationTrack(MovieSceneTrack):
    _section_kind, _job = MovieSceneSkeletalAnimationSection, "clips"
