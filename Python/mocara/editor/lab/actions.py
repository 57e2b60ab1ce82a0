"""The Lab's rows of the action table."""

from importlib import import_module

from mocara.editor.action import Action, Place, typed_text
from mocara.editor.dispatcher import Steps

_VIEWS = ("front", "side", "top", "persp")
_LONGEST_DELAY_S = 600


def command(function: str, *arguments: object) -> Steps[None]:
    """Not `in_project`, since the Lab is where wrong settings get corrected."""
    yield from getattr(import_module("mocara.editor.lab.commands"), function)(*arguments)


def _set_view(view: str) -> Steps[None]:
    if (name := typed_text(view).strip().lower()) not in _VIEWS:
        raise TypeError
    return command("set_view", name)


def _capture(image: str, delay: float = 4, frame: int | None = None) -> Steps[None]:
    if type(delay) not in (int, float) or not 0 <= delay <= _LONGEST_DELAY_S:
        raise TypeError
    if frame is not None and not (type(frame) is int and frame >= 0):
        raise TypeError
    return command("capture", typed_text(image), delay, frame)


def _has_track() -> bool:
    from mocara.editor.sequencer import offers

    return offers.has_track()


ACTIONS = (
    Action(
        "OpenTab",
        "Mocara",
        "Open the Animation Lab, where you generate, compare and refine takes.",
        lambda: command("open_tab"),
        places=frozenset({Place.WINDOW}),
    ),
    Action(
        "EditInLab",
        "Edit Track in Lab",
        "Show the selected character's prompt sections on the Lab's timeline, to drag and edit them there.",
        lambda: command("edit_track"),
        group="Windows",
        places=frozenset({Place.SEQUENCER, Place.ACTOR}),
        is_offered=_has_track,
    ),
    Action(
        "OpenMeshInLab",
        "Open in Mocara Lab",
        "Generate takes for the skeletal mesh that is selected in the Content Browser.",
        lambda: command("open_mesh"),
        places=frozenset({Place.SKELETAL_MESH}),
    ),
    Action(
        "OpenTakeInLab",
        "Open Take in Mocara Lab",
        "Bring back the take that the animation selected in the Content Browser was made from.",
        lambda: command("open_asset"),
        places=frozenset({Place.ANIM_SEQUENCE}),
    ),
    Action(
        "SetView", "Set View", "Set the Lab's camera.", _set_view, 'py Mocara.SetView("front"), or side, top or persp'
    ),
    Action(
        "CaptureViewport",
        "Capture Viewport",
        "Save a picture of the Lab's viewport.",
        _capture,
        'py Mocara.CaptureViewport("Saved/take.png", delay=4, frame=30), where only the file is needed. '
        f"The delay is 0 to {_LONGEST_DELAY_S} seconds",
    ),
)
