"""The request that each form for an edit makes, in the editor and in the Lab."""

from collections.abc import Callable, Sequence

from mocara.authoring import clip_edits
from mocara.authoring.forms.game_forms import BRIDGE, EXTEND, MAKE_LOOP, REDO, Form, Values, request_fields
from mocara.authoring.game.originals import Original
from mocara.authoring.request import Request

EDITS: dict[Form, Callable[..., Request]] = {
    REDO: clip_edits.redo,
    EXTEND: clip_edits.extend,
    BRIDGE: clip_edits.bridge,
    MAKE_LOOP: clip_edits.close_loop,
}


def edit_request(form: Form, originals: Sequence[Original], values: Values) -> Request:
    """`originals` are the form's clips, in the order that they play."""
    times_s = [values[field.name] for field in form.fields if field.kind == "seconds"]
    return EDITS[form](*originals, *times_s, **request_fields(values))
