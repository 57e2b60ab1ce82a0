"""Tracks that hold text. An active section sets a variable or property, and warns if there is none."""

from __future__ import annotations

from tests.simulated_editor.api.channels import MovieSceneScriptingStringChannel
from tests.simulated_editor.api.objects import StructBase
from tests.simulated_editor.api.tracks import MovieScenePropertyTrack, MovieSceneSection, MovieSceneTrack
from tests.simulated_editor.api.values import Map
from tests.simulated_editor.boundary import Property

__all__ = [
    "MovieSceneCVarOverrides",
    "MovieSceneCVarSection",
    "MovieSceneCVarTrack",
    "MovieSceneStringSection",
    "MovieSceneStringTrack",
]


class MovieSceneCVarOverrides(StructBase):
    values_by_c_var = Property(Map[str, str], dict, editor_only=True)


class MovieSceneCVarSection(MovieSceneSection):
    console_variables = Property(MovieSceneCVarOverrides, MovieSceneCVarOverrides, editor_only=True)

    def _variables(self):
        return self.get_editor_property("console_variables").get_editor_property("values_by_c_var")

    def _complaints(self):
        return [f"Unable to find console variable '{name}'" for name in self._variables()]

    def get_string(self) -> str:
        return ", ".join(f"{name} {value}" for name, value in self._variables().items())

    def set_from_string(self, string: str):
        pieces = [[word for word in piece.split(" ") if word] for piece in string.split(",")]
        overrides = MovieSceneCVarOverrides()
        overrides.set_editor_property("values_by_c_var", dict(piece for piece in pieces if len(piece) == 2))
        self._values["console_variables"] = overrides


class MovieSceneCVarTrack(MovieSceneTrack):
    _section_kind = MovieSceneCVarSection


class MovieSceneStringSection(MovieSceneSection):
    _channel_kind = MovieSceneScriptingStringChannel

    def _channel_names(self):
        return ["None"]

    def _complaints(self):
        return [f"Unable to find property '{self._outer._property_path}'"]


class MovieSceneStringTrack(MovieScenePropertyTrack):
    _section_kind = MovieSceneStringSection
