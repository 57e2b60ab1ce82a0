"""The Sequencer's rows of the action table. The selection and the playhead are read at the click."""

from collections.abc import Callable
from functools import partial

from mocara.authoring.sequencer.marks import LABELS
from mocara.editor.action import Action, Place, in_project, typed_text
from mocara.editor.dispatcher import Steps
from mocara.motion.hand_poses import HAND_POSES
from mocara.runtime.errors import InputError

_PLACES = frozenset({Place.SEQUENCER, Place.ACTOR})
_MOST_FRAMES = 2_000_000  # a sequence counts its ticks in 32 bits, and at 24 fps a frame has 1,000


def _task(module: str, function: str, *arguments: object) -> Steps[None]:
    from mocara.editor.sequencer import selection

    return in_project(f"sequencer.{module}", function, selection.required(), *arguments)


def _at(frame: object) -> int:
    from mocara.editor.sequencer import selection

    if frame is None:
        selection.required()
        return selection.playhead()
    if type(frame) is not int:
        raise TypeError
    if abs(frame) > _MOST_FRAMES:
        raise InputError(f"Frame {frame} is too far out. The limit is {_MOST_FRAMES:,} either side of 0.")
    return frame


def _add_section(prompt: str = "", frame: int | None = None) -> Steps[None]:
    return _task("editing", "add_section", _at(frame), "" if prompt == "" else typed_text(prompt))


def _edit_prompt(prompt: str | None = None) -> Steps[None]:
    return _task("editing", "edit_prompt", _at(None), None if prompt is None else typed_text(prompt))


def _pin(part: str, frame: int | None = None) -> Steps[None]:
    return _task("editing", "pin", part, _at(frame))


def _hold(part: str, first: int | None = None, last: int | None = None) -> Steps[None]:
    from mocara.editor.sequencer import selection

    start = _at(first)
    if last is not None and _at(last) <= start:
        raise TypeError
    chosen = (start, last) if last is not None else selection.selection_range() if first is None else None
    return _task("editing", "hold", part, start, chosen)


def _use_spline() -> Steps[None]:
    from mocara.editor.sequencer import selection

    if (actor := selection.selected_spline_actor()) is None:
        raise InputError("Select an actor that has a spline in the level, or choose one in Track Settings.")
    return _task("editing", "use_spline", actor.get_path_name())


def _set_hands(sides: tuple[str, ...], pose: str) -> Steps[None]:
    return _task("editing", "set_hand", _at(None), {f"{side}_hand": pose for side in sides})


def _offered(question: str) -> Callable[[], bool]:
    """By name, so that start-up need not load what answers it."""

    def ask() -> bool:
        from mocara.editor.sequencer import offers

        return bool(getattr(offers, question)())

    return ask


def _row(
    name: str, label: str, tip: str, make_task: Callable[..., Steps[None]], group: str, when: str = "has_track"
) -> Action:
    return Action(name, label, tip, make_task, group=group, places=_PLACES, is_offered=_offered(when))


def _plain(module: str, function: str) -> Callable[[], Steps[None]]:
    return lambda: _task(module, function)


_PIN_TIPS = {
    "FullBody": "The whole pose, where it is.",
    "PoseOnly": "The whole pose, wherever the prompt has taken the character by then.",
    "Root": "Where the character stands and faces, in any pose.",
}
_HANDS = {"Left Hand": ("left",), "Right Hand": ("right",), "Both Hands": ("left", "right")}

ACTIONS = [
    _row(
        "GenerateTrack",
        "Generate with Kimodo",
        "Make one take from this character's prompts, poses and pins, and play it over the same frames.",
        _plain("generating", "generate_take"),
        "Generate",
    ),
    _row(
        "ShowPoses",
        "Show Poses",
        "Switch your Control Rig back on, and the take off.",
        _plain("results", "show_poses"),
        "Generate",
        "can_show_poses",
    ),
    _row(
        "ShowResult",
        "Show Result",
        "Switch the take on, and your Control Rig off.",
        _plain("results", "show_result"),
        "Generate",
        "can_show_result",
    ),
    _row(
        "BakeToControlRig",
        "Bake to Control Rig",
        "Turn the take into reduced keys in a section of their own, to edit by hand. Your keys stay.",
        _plain("results", "bake"),
        "Generate",
        "can_bake",
    ),
    _row(
        "AddSection", "Add Section", "Add two seconds for a prompt at the playhead.", _add_section, "Prompts"
    )._replace(usage='py Mocara.AddSection("A person waves", frame=48), where both are optional'),
    _row(
        "EditPrompt",
        "Edit Prompt\N{HORIZONTAL ELLIPSIS}",
        "Describe the motion of the selected section, or the one under the playhead.",
        _edit_prompt,
        "Prompts",
    )._replace(usage='py Mocara.EditPrompt("A person waves"), or with no text for the dialog'),
    _row(
        "AddPromptsBetweenKeys",
        "Add Prompts Between Control Rig Keyframes",
        "Make an empty section from each key to the next.",
        _plain("editing", "add_sections_between_keys"),
        "Prompts",
    ),
    *(
        _row(
            f"{hands.replace(' ', '')}{pose.title()}",
            pose.title(),
            "For the selected section, or the one under the playhead. Fingers that you keyed are kept.",
            partial(_set_hands, sides, pose),
            "Prompts",
        )._replace(submenu=hands)
        for hands, sides in _HANDS.items()
        for pose in HAND_POSES
    ),
    *(
        _row(
            f"Pin{part}",
            label,
            _PIN_TIPS.get(part, "Its place and turn, and nothing else of the pose."),
            partial(_pin, part),
            "Constraints",
        )._replace(submenu="Pin at Playhead", usage=f"py Mocara.Pin{part}, or with a frame: py Mocara.Pin{part}(48)")
        for part, label in LABELS.items()
    ),
    *(
        _row(
            f"Hold{part}",
            label,
            "Keep it still over the selection range, or else from the playhead to the next key.",
            partial(_hold, part),
            "Constraints",
        )._replace(
            submenu="Hold over Range", usage=f"py Mocara.Hold{part}, or with frames: py Mocara.Hold{part}(24, 48)"
        )
        for part, label in LABELS.items()
    ),
    _row(
        "RemovePins",
        "Remove Pins at Playhead",
        "Remove this frame's pins, and any hold over it, from the Constraints track.",
        lambda frame=None: _task("editing", "unpin", _at(frame)),
        "Constraints",
    )._replace(usage="py Mocara.RemovePins, or with a frame: py Mocara.RemovePins(48)"),
    _row(
        "UseSpline",
        "Use Spline as Root Path",
        "The character follows the selected actor's spline, at a natural pace.",
        _use_spline,
        "Constraints",
        "can_use_spline",
    ),
    _row(
        "AddTrack",
        "Add Mocara Track",
        "Give this character a track for prompts and one for pins.",
        _plain("editing", "add_track"),
        "Track",
        "can_add_track",
    ),
    _row(
        "TrackSettings",
        "Track Settings\N{HORIZONTAL ELLIPSIS}",
        "Retargeters, transition, seed and root path.",
        _plain("editing", "edit_settings"),
        "Track",
    ),
    _row(
        "DetectRetargeters",
        "Re-Detect Retargeters",
        "Search the whole project for this character's two retargeters.",
        _plain("editing", "detect_retargeters"),
        "Track",
    ),
]
