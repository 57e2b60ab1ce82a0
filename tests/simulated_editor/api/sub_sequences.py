"""Sequences inside sequences. At its section's start, the inner one is at its playback start plus an offset."""

from __future__ import annotations

from tests.simulated_editor.api.motion_tracks import MovieSceneTimeWarpVariant, normal_speed
from tests.simulated_editor.api.objects import StructBase
from tests.simulated_editor.api.sequences import MovieSceneSequence
from tests.simulated_editor.api.structs import FrameNumber
from tests.simulated_editor.api.tracks import MovieSceneSection, MovieSceneTrack
from tests.simulated_editor.boundary import Property

__all__ = ["MovieSceneSectionParameters", "MovieSceneSubSection", "MovieSceneSubTrack"]


class MovieSceneSectionParameters(StructBase):
    start_frame_offset = Property(FrameNumber, FrameNumber)  # in the inner sequence's ticks
    time_scale = Property(MovieSceneTimeWarpVariant, normal_speed)


class MovieSceneSubSection(MovieSceneSection):
    parameters = Property(MovieSceneSectionParameters, MovieSceneSectionParameters)
    _sequence = None

    def _starts_and_speed(self):
        inner, parameters = self._sequence._scene, self.parameters
        inner_start = (inner._playback_ticks[0] + parameters.start_frame_offset.value) / inner._tick_rate
        return (self._start_ticks or 0) / self._scene()._tick_rate, inner_start, parameters.time_scale._rate

    def _inner_seconds(self, seconds):
        outer_start, inner_start, speed = self._starts_and_speed()
        return inner_start + (seconds - outer_start) * speed

    def _outer_seconds(self, seconds):
        outer_start, inner_start, speed = self._starts_and_speed()
        return outer_start + (seconds - inner_start) / speed

    def set_sequence(self, sequence: MovieSceneSequence):
        self._sequence = sequence

    def get_sequence(self) -> MovieSceneSequence:
        return self._sequence


class MovieSceneSubTrack(MovieSceneTrack):
    _section_kind, _job = MovieSceneSubSection, "sequences"
