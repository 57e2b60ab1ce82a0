"""Which of the Sequencer's actions apply to the selection. An open menu asks on every frame."""

from weakref import WeakKeyDictionary

from mocara.authoring.sequencer import layers
from mocara.authoring.sequencer.layers import Kind, Layer
from mocara.authoring.sequencer.settings import TrackSettings
from mocara.editor.dispatcher import is_playing
from mocara.editor.sequencer import carriers
from mocara.editor.sequencer.animating import Animating
from mocara.editor.sequencer.body import Body
from mocara.editor.sequencer.selection import on_this_frame, selected_spline_actor

_State = tuple[list[Layer], TrackSettings]
_states: WeakKeyDictionary[Body, _State | None] = WeakKeyDictionary()  # each frame has a new body


def can_add_track() -> bool:
    return bool((body := on_this_frame()) and body.can_add_track)


def has_track() -> bool:
    return _state(on_this_frame()) is not None


def can_use_spline() -> bool:
    return has_track() and selected_spline_actor() is not None


def can_show_poses() -> bool:
    return bool((state := _state(on_this_frame())) and layers.can_show_poses(*state))


def can_show_result() -> bool:
    return bool((state := _state(on_this_frame())) and layers.result_of(*state) and not layers.shows_result(*state))


def can_bake() -> bool:
    return bool(
        (state := _state(on_this_frame())) and (result := layers.result_of(*state)) and result.kind is Kind.TAKE
    )


def _state(body: Body | None) -> _State | None:
    if body is not None and body not in _states:
        _states[body] = _read_state(body)
    return _states[body] if body else None


def _read_state(body: Body) -> _State | None:
    if (track := carriers.prompt_track(body.binding)) is None:
        return None
    settings = carriers.read_settings(track)
    return [] if is_playing() else Animating(body, settings).layers, settings  # a take's tag cannot be read then
