"""Which of a character's animating sections are on: the animator's poses, or a result of ours."""

import math
from collections.abc import Sequence
from dataclasses import replace
from enum import Enum, auto
from typing import NamedTuple

from mocara.authoring.sequencer.settings import TrackSettings


class Kind(Enum):
    RIG = auto()
    LAYERED_RIG = auto()
    CLIP = auto()  # an animation section of the animator's
    TAKE = auto()
    BAKED = auto()


RIGS = Kind.RIG, Kind.LAYERED_RIG


class Layer(NamedTuple):
    name: str  # its track's, a dot, and its own
    kind: Kind
    active: bool
    start: float  # display frames; infinite if unbounded
    end: float

    @property
    def is_result(self) -> bool:
        return self.kind in (Kind.TAKE, Kind.BAKED)


Switches = dict[str, bool]  # by layer's name


def result_of(layers: Sequence[Layer], settings: TrackSettings) -> Layer | None:
    """The one that is showing, which the animator may have chosen by hand, or else the one that last was."""
    results = [layer for layer in layers if layer.is_result]
    return max(reversed(results), key=lambda each: (each.active, each.name == settings.result_section), default=None)


def polish(layers: Sequence[Layer], settings: TrackSettings) -> list[Layer]:
    """Layered rigs that were added over a result. They stay on top of every take, so they are not poses too."""
    if result_of(layers, settings) is None:
        return []
    layered = [layer for layer in layers if layer.kind is Kind.LAYERED_RIG and layer.active]
    return [layer for layer in layered if not _was_hidden(layer, layers, settings)]


def poses(layers: Sequence[Layer], settings: TrackSettings) -> list[Layer]:
    """The animator's, but not those that they switched off themselves."""
    own = [layer for layer in layers if not layer.is_result and layer not in polish(layers, settings)]
    return [layer for layer in own if layer.active or _was_hidden(layer, layers, settings)]


def unused_rigs(layers: Sequence[Layer], settings: TrackSettings, frames: range) -> list[Layer]:
    """The animator's Control Rig sections over these frames that are off, though not for a result."""
    off = [layer for layer in layers if layer.kind in RIGS and not layer.active]
    over = [layer for layer in off if layer.start < frames.stop and frames.start < layer.end]
    return [layer for layer in over if not _was_hidden(layer, layers, settings)]


def shows_result(layers: Sequence[Layer], settings: TrackSettings) -> bool:
    result = result_of(layers, settings)
    return bool(result and result.active and not any(layer.active for layer in _rivals(layers, settings, result)))


def can_show_poses(layers: Sequence[Layer], settings: TrackSettings) -> bool:
    """Also once the animator has deleted the result, or switched it off."""
    result = result_of(layers, settings)
    hides = bool(result and result.active and _rivals(layers, settings, result))
    return hides or not all(layer.active for layer in poses(layers, settings))


def samples_result(layers: Sequence[Layer], settings: TrackSettings) -> bool:
    """Where the animator has no poses of their own, a pin takes the pose of the result that is showing."""
    result = result_of(layers, settings)
    return bool(result and result.active and not _rivals(layers, settings, result))


def only_rigs(layers: Sequence[Layer], settings: TrackSettings, frames: range) -> bool:
    """Whether all that is sampled over these frames comes from Control Rig keys."""
    over = [layer for layer in poses(layers, settings) if layer.start < frames.stop and frames.start < layer.end]
    return not samples_result(layers, settings) and all(layer.kind in RIGS for layer in over)


def hides_poses(layers: Sequence[Layer], settings: TrackSettings, frame: int) -> bool:
    """Whether a take shows on this frame, while a pin there would take a pose of the animator's."""
    showing = any(layer.is_result and layer.active and layer.start <= frame < layer.end for layer in layers)
    return showing and not samples_result(layers, settings)


def for_sampling(layers: Sequence[Layer], settings: TrackSettings) -> Switches:
    switches = {layer.name: False for layer in polish(layers, settings)}
    if not samples_result(layers, settings):
        switches |= {layer.name: False for layer in layers if layer.is_result}
    return switches | {layer.name: True for layer in poses(layers, settings)}


def bare_ends(layers: Sequence[Layer], switches: Switches) -> list[int]:
    """The frames on which a section has just ended and no other plays, so that the reference pose shows."""
    on = [layer for layer in layers if switches.get(layer.name, layer.active) and layer.kind is not Kind.LAYERED_RIG]
    ends = (int(layer.end) for layer in on if math.isfinite(layer.end))
    return [end for end in ends if not any(layer.start <= end < layer.end for layer in on)]


def show_poses(layers: Sequence[Layer], settings: TrackSettings) -> tuple[Switches, TrackSettings]:
    result = result_of(layers, settings)
    switches = {layer.name: False for layer in layers if layer.is_result}
    switches |= {layer.name: True for layer in poses(layers, settings)}
    # The rest are the animator's to switch again. A layered rig has to stay listed, or it would count as polish.
    layered = tuple(layer.name for layer in poses(layers, settings) if layer.kind is Kind.LAYERED_RIG)
    return switches, replace(settings, result_section=result.name if result else "", pose_sections=layered)


def show_result(layers: Sequence[Layer], settings: TrackSettings, result: Layer) -> tuple[Switches, TrackSettings]:
    """`layers` need not hold `result` yet. Poses on other frames than its own are on."""
    hidden = _rivals(layers, settings, result)
    switches = {layer.name: False for layer in layers if layer.is_result}
    switches |= {layer.name: layer not in hidden for layer in poses(layers, settings)} | {result.name: True}
    return switches, replace(settings, result_section=result.name, pose_sections=tuple(each.name for each in hidden))


def _was_hidden(layer: Layer, layers: Sequence[Layer], settings: TrackSettings) -> bool:
    """The tracks of a copied binding have new names, and only their sections keep theirs."""
    lost = set(settings.pose_sections).difference(each.name for each in layers)
    is_copy = not layer.active and layer.name.rpartition(".")[2] in {name.rpartition(".")[2] for name in lost}
    return is_copy or layer.name in settings.pose_sections


def _rivals(layers: Sequence[Layer], settings: TrackSettings, result: Layer) -> list[Layer]:
    return [layer for layer in poses(layers, settings) if layer.start < result.end and result.start < layer.end]
