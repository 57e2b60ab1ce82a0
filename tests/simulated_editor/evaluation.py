"""What the viewport shows: where the tracks of a sequence, and of those around and inside it, put a component."""

from itertools import groupby
from typing import NamedTuple

import numpy as np

from tests.simulated_editor import process
from tests.simulated_editor.bones import matrices_of
from tests.simulated_editor.placements import Placement, mixed, product, rotated


class Moments(NamedTuple):
    root: object  # the outermost sequence, or None
    seconds: np.ndarray  # in its time

    @classmethod
    def of(cls, root, sub_sections, seconds):
        """From the time of the sequence that `sub_sections` lead down to."""
        seconds = np.atleast_1d(np.array(seconds, dtype=float))
        for section in reversed(sub_sections):
            seconds = section._outer_seconds(seconds)
        return cls(root, seconds)

    @classmethod
    def in_focus(cls, seconds):
        sequencer = process.editor.sequencer
        return cls.of(sequencer.open_sequences[0], sequencer.sub_sections, seconds)

    @classmethod
    def at_playhead(cls):
        sequencer = process.editor.sequencer
        if not sequencer.open_sequences:
            return cls(None, np.zeros(1))
        return cls.in_focus(sequencer.playhead / sequencer.open_sequences[-1]._scene._display_rate)


class Playing(NamedTuple):
    owner: object  # a movie scene or a section
    ticks: np.ndarray  # in its own sequence's time
    on: np.ndarray  # whether it plays at each of them
    depth: int


def playing_scenes(moments):
    """Outermost first."""

    def below(scene, seconds, on, depth):
        yield (playing := Playing(scene, np.round(seconds * scene._tick_rate), on, depth))
        for section, _, inside, _ in playing_sections(playing, scene._tracks_for("sequences")):
            if section._sequence is not None:
                yield from below(section._sequence._scene, section._inner_seconds(seconds), inside, depth + 1)

    if moments.root is None:
        return []
    everywhere = np.ones(len(moments.seconds), dtype=bool)
    return sorted(below(moments.root._scene, moments.seconds, everywhere, 0), key=lambda playing: playing.depth)


def playing_sections(scene, tracks):
    for section in (section for track in tracks for section in track._sections if section._active):
        if (on := scene.on & section._covers(scene.ticks)).any():
            yield Playing(section, scene.ticks, on, scene.depth)


def _driving(component, job, moments):
    """The playing sections of the tracks that do `job` for this component."""
    return [
        section
        for scene in playing_scenes(moments)
        for section in playing_sections(scene, scene.owner._tracks_for(job, component))
    ]


def _by_depth(sections):
    """A sub-sequence overrides its parent, so it comes later."""
    return [list(group) for _, group in groupby(sections, lambda playing: playing.depth)]


def _blended_channels(sections, unkeyed):
    """`[T, C]`. Absolute sections are averaged, and additive ones are added to that."""
    total, added, count = np.zeros_like(unkeyed), np.zeros_like(unkeyed), np.zeros((len(unkeyed), 1))
    for section, ticks, on, _ in sections:
        if section._is_additive():
            added[on] += section._channels_at(ticks[on], 0)
        else:
            total[on] += section._channels_at(ticks[on], unkeyed[on])
            count[on] += 1
    return np.where(count > 0, total / np.maximum(count, 1), unkeyed) + added


def world_placement(component, moments):
    """A Placement `[T]`."""
    channels = np.tile(component._relative.channels(), (len(moments.seconds), 1))
    for sections in _by_depth(_driving(component, "placement", moments)):
        channels = _blended_channels(sections, channels)
    relative = Placement.of_channels(channels)
    return relative if component._parent is None else relative.inside(world_placement(component._parent, moments))


def clip_pose(animation, bones, seconds):
    """Between the asset's own keys: translations `[T, B, 3]` and quaternions `[T, B, 4]`."""
    translations, xyzw = animation._local_keys(bones, slice(None))
    if animation._values.get("enable_root_motion") or animation._values.get("force_root_lock"):
        lock = getattr(animation._values.get("root_motion_root_lock"), "name", "REF_POSE")
        translations[:, 0], xyzw[:, 0] = {
            "REF_POSE": (bones.translations[0], bones.xyzw[0]),
            "ANIM_FIRST_FRAME": (translations[0, 0].copy(), xyzw[0, 0].copy()),
            "ZERO": ((0, 0, 0), (0, 0, 0, 1)),
        }[lock]
    place = np.clip(seconds * float(animation._rate), 0, len(xyzw) - 1)
    key = np.minimum(place.astype(int), len(xyzw) - 2)
    share = (place - key)[:, None, None]
    return (1 - share) * translations[key] + share * translations[key + 1], mixed(xyzw[key], xyzw[key + 1], share)


def local_pose(component, moments):
    """Parent-relative translations `[T, B, 3]` and quaternions `[T, B, 4]`."""
    bones, frames = component._mesh._bones, len(moments.seconds)
    translations, xyzw = np.tile(bones.translations, (frames, 1, 1)).astype(float), np.tile(bones.xyzw, (frames, 1, 1))
    for sections in _by_depth(_driving(component, "clips", moments)):
        count = np.zeros((frames, 1, 1))
        for section, ticks, on, _ in sections:
            if (animation := section._animation_on(component)) is not None:
                count[on] += 1
                share, (moved, turned) = 1 / count[on], clip_pose(animation, bones, section._clip_seconds(ticks[on]))
                translations[on] = (1 - share) * translations[on] + share * moved
                xyzw[on] = mixed(xyzw[on], turned, share)
    rigs = groupby(_driving(component, "rig", moments), lambda playing: playing.owner._outer)
    for track, sections in sorted(
        ((track, list(group)) for track, group in rigs), key=lambda rig: rig[0]._is_layered()
    ):
        on = np.any([playing.on for playing in sections], axis=0)
        channels = _blended_channels(sections, np.zeros((frames, 9 * len(bones.names))))[on]
        controls = Placement.of_channels(channels.reshape(len(channels), -1, 9))
        below = (translations[on], xyzw[on]) if track._is_layered() else (bones.translations, bones.xyzw)
        translations[on], xyzw[on] = below[0] + rotated(below[1], controls.location), product(below[1], controls.xyzw)
    return translations, xyzw


def component_pose(component, moments):
    """Positions `[T, B, 3]` and rotations `[T, B, 3, 3]`. A follower copies its leader's bones."""
    bones = component._mesh._bones
    if (leader := component._values.get("leader_pose_component")) is not None:
        same = [leader._mesh._bones.find(name) for name in bones.names]
        return tuple(part[:, same] for part in component_pose(leader, moments))
    if hasattr(component, "_local"):  # posed bone by bone, whatever the time
        return bones.to_component(*(np.stack([part] * len(moments.seconds)) for part in component._local[:2]))
    translations, xyzw = local_pose(component, moments)
    return bones.to_component(translations, matrices_of(xyzw.reshape(-1, 4)).reshape(*xyzw.shape[:2], 3, 3))


def world_pose(component, moments):
    """The same in the world."""
    positions, turns = component_pose(component, moments)
    world = world_placement(component, moments)
    return Placement(*(part[:, None] for part in world)).applied(positions), matrices_of(world.xyzw)[:, None] @ turns
