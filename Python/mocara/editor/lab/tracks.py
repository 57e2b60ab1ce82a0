"""A Sequencer track on the Lab's timeline."""

from mocara.editor.dispatcher import Steps
from mocara.editor.sequencer import selection
from mocara.editor.sequencer.track import GoneError
from mocara.editor.sequencer.track import Track as StoredTrack
from mocara.lab.host import Track

_stored: dict[str, StoredTrack] = {}  # all that have been shown, since the Lab's undo may go back to any


def selected() -> Steps[Track | None]:
    yield from ()
    if (body := selection.current()) is None or not body.has_track:
        return None
    _stored[key := f"{body.sequence.get_path_name()} {body.binding.get_id().to_string()}"] = StoredTrack(body)
    return _as_it_is(key)


def read(key: str) -> Steps[Track | None]:
    yield from ()
    try:
        return _as_it_is(key) if key in _stored else None
    except GoneError:
        return None


def write(track: Track) -> Steps[Track]:
    yield from ()
    _stored[track.key].write_sections(track.sections)
    return _as_it_is(track.key)


def forget() -> None:
    """A sequence that Python holds cannot be deleted or unloaded."""
    _stored.clear()


def _as_it_is(key: str) -> Track:
    stored = _stored[key]
    sections, label = tuple(stored.sections()), f"{stored.body.sequence.get_name()}: {stored.body.label}"
    return Track(key, label, sections, stored.rate, stored.playback)
