"""The sections that animate a character: reading which are on and where they have keys, and switching them."""

import math
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import unreal

from mocara.authoring.sequencer.layers import RIGS, Kind, Layer, Switches
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.editor import assets
from mocara.editor.dispatcher import Steps
from mocara.editor.sequencer import carriers
from mocara.editor.sequencer.body import Body
from mocara.editor.slicing import in_slices

BAKED_RGB = (140, 96, 214)  # unlike its name in the settings, a section's tint goes along when it is copied or split


class Animating:
    """As they are now. It is out of date after a tick."""

    def __init__(self, body: Body, settings: TrackSettings) -> None:
        library, rate = unreal.ControlRigSequencerLibrary, carriers.display_rate(body.sequence)
        rigs: dict[unreal.MovieSceneTrack, unreal.ControlRig]
        rigs = {rig.track: rig.control_rig for rig in library.get_control_rigs(body.sequence)}
        self.layers: list[Layer] = []
        self.sections: dict[str, unreal.MovieSceneSection] = {}
        self.tracks: dict[str, unreal.MovieSceneTrack] = {}
        tracks = [track for binding in body.bindings if binding.is_valid() for track in binding.get_tracks()]
        for track in (track for track in tracks if isinstance(track, carriers.ANIMATING_TRACKS)):
            for section in track.get_sections():
                name = name_of(track, section)
                if isinstance(section, unreal.MovieSceneSkeletalAnimationSection):
                    clip = section.params.animation
                    kind = Kind.TAKE if clip and assets.tag(clip, assets.IN_SHOT) else Kind.CLIP
                elif name in settings.baked_sections or _rgb(section.get_color_tint()) == BAKED_RGB:
                    kind = Kind.BAKED
                else:
                    rig = rigs.get(track)
                    kind = Kind.LAYERED_RIG if rig and library.is_layered_control_rig(rig) else Kind.RIG
                start, end = carriers.bounds(section, rate)
                span = -math.inf if start is None else start, math.inf if end is None else end
                self.layers.append(Layer(name, kind, section.is_active(), *span))
                self.sections[name], self.tracks[name] = section, track

    def switch(self, switches: Switches) -> None:
        """Inside a transaction. New keys go to a section that is on, and never into a hidden one."""
        for layer in self._changed_by(switches):
            self.sections[layer.name].modify()
            self._set_active(layer, not layer.active)
        for layer in self.layers:
            track = self.tracks[layer.name]
            if switches.get(layer.name) and (keyed := track.get_section_to_key()) and not keyed.is_active():
                track.modify()
                track.set_section_to_key(self.sections[layer.name])

    @contextmanager
    def switched(self, switches: Switches) -> Iterator[None]:
        """For a moment within one tick, so it needs no undo step."""
        try:
            for layer in self._changed_by(switches):
                self._set_active(layer, not layer.active)
            yield
        finally:
            for layer in self._changed_by(switches):
                self._set_active(layer, layer.active)

    def ends_s(self) -> list[float]:
        return [section.get_end_frame_seconds() for section in self.sections.values() if section.has_end_frame()]

    def rig_channels(self, layers: Iterable[Layer]) -> list[tuple[Layer, unreal.MovieSceneScriptingChannel]]:
        rigs = [layer for layer in layers if layer.kind in RIGS]
        return [(layer, channel) for layer in rigs for channel in self.sections[layer.name].get_all_channels()]

    def key_frames(self, layers: Iterable[Layer]) -> Steps[list[int]]:
        """Of the Control Rigs among these. A key beyond the ends of its own section has no effect."""

        def frames(each: tuple[Layer, unreal.MovieSceneScriptingChannel]) -> set[int]:
            layer, channel = each
            found = (carriers.nearest_frame(key.get_time()) for key in keys_of(channel))
            return {frame for frame in found if layer.start <= frame <= layer.end}

        return sorted(set().union(*(yield from in_slices(frames, self.rig_channels(layers)))))

    def _changed_by(self, switches: Switches) -> list[Layer]:
        return [layer for layer in self.layers if switches.get(layer.name, layer.active) != layer.active]

    def _set_active(self, layer: Layer, active: bool) -> None:
        with carriers.unlocked(section := self.sections[layer.name]):
            section.set_is_active(active)


def keys_of(channel: unreal.MovieSceneScriptingChannel) -> list[unreal.MovieSceneScriptingFloatKey]:
    """Every kind of channel has `get_keys`, and every kind of key `get_time`, but their bases declare neither."""
    return list(getattr(channel, "get_keys", tuple)())


def name_of(track: unreal.MovieSceneTrack, section: unreal.MovieSceneSection) -> str:
    return f"{track.get_name()}.{section.get_name()}"


def _rgb(colour: unreal.Color) -> tuple[int, int, int]:
    return colour.r, colour.g, colour.b
