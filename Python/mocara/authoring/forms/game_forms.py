"""What each command for game-ready clips asks for, in the Lab, its form and the console. Only the standard library."""

import re
from typing import Any, Literal, NamedTuple

from mocara.motion.hand_poses import HAND_POSES
from mocara.runtime.errors import InputError

Values = dict[str, Any]
Kind = Literal["asset", "text", "file", "seconds", "seed", "takes", "flag", "choice", "numbers"]


class Field(NamedTuple):
    name: str  # in the console
    label: str
    kind: Kind  # an asset comes from the selection, and is not shown
    default: object = None
    tip: str = ""
    choices: tuple[str, ...] = ()


class Form(NamedTuple):
    title: str
    about: str
    fields: tuple[Field, ...]
    required: int  # of the first fields, in the console

    def without(self, *names: str) -> "Form":
        return self._replace(fields=tuple(field for field in self.fields if field.name not in names))

    @property
    def defaults(self) -> Values:
        return {field.name: field.default for field in self.fields}

    def bind(self, arguments: tuple[object, ...], keywords: Values) -> Values:
        """The console's arguments by name, with the defaults. Wrong ones raise `TypeError`."""
        fields = {field.name: field for field in self.fields}
        given = dict(zip(fields, arguments, strict=False))
        if len(arguments) > len(fields) or keywords.keys() - (fields.keys() - given.keys()):
            raise TypeError
        given = {name: value for name, value in (given | keywords).items() if value is not None}
        if not given.keys() >= set(list(fields)[: self.required]):
            raise TypeError
        return self.defaults | {name: _typed(fields[name], value) for name, value in given.items()}


def request_fields(values: Values) -> Values:
    """Those of a form's values that are a request's."""
    as_named = "prompt", "seed", "takes", "in_place", "loop", "left_hand", "right_hand"
    return {"candidate_count" if name == "takes" else name: values[name] for name in as_named if name in values}


def locomotion_arguments(values: Values) -> Values:
    """The values of the `LOCOMOTION` form as `locomotion_set` takes them, but for the character."""
    return request_fields(values) | {
        "style": values["style"],
        "speeds_m_s": [cm_s / 100 for cm_s in _numbers(values["speeds"], "Speeds, in centimetres a second,")],
        "directions_deg": _numbers(values["directions"], "Directions, in degrees,"),
        "name": values["name"].strip(),
    }


def _numbers(text: str, label: str) -> list[float]:
    """Whole numbers, since `1,5` could be one number or two."""
    words = text.replace("\u2212", "-").replace(",", " ").replace(";", " ").split()
    if not words or not all(re.fullmatch(r"[-+]?[0-9]{1,6}", word) for word in words):
        raise InputError(f"{label} must be whole numbers with spaces or commas between them, not {text!r}.")
    return list(map(float, words))


def _typed(field: Field, value: object) -> object:
    match field.kind, value:
        case "flag", bool():
            return value
        case _, bool():
            raise TypeError
        case ("asset" | "text" | "file", str()) | ("seconds", int() | float()) | ("seed" | "takes", int()):
            return value
        case "choice", str(word) if word.lower() in field.choices:
            return word.lower()
        case "numbers", str() | int() | float():
            return _typed(field, [value])
        case "numbers", list(items) | tuple(items):
            return " ".join(f"{item:g}" if isinstance(item, float) else str(item) for item in items)
    raise TypeError


_CLIP, _MESH = Field("clip", "Animation", "asset"), Field("mesh", "Character", "asset")
_PROMPT = Field("prompt", "Prompt", "text", "", "What the body does, such as: A person waves")
_GAP_PROMPT = _PROMPT._replace(tip="What happens there. Empty leaves it to the model.")
_LENGTH = Field("seconds", "Length", "seconds", 3.0)
_SEED = Field("seed", "Seed", "seed", None, "The same seed gives the same motion.")
_TAKES = Field("takes", "Takes", "takes", 1, "They are ranked on the character, and the best is saved.")
_IN_PLACE = Field("in_place", "In place", "flag", False, "Removes the travel across the floor.")
_LOOP = Field("loop", "Loop", "flag", False, "The last frame repeats the first.")
_HANDS = (
    Field("left_hand", "Left hand", "choice", "relaxed", choices=HAND_POSES),
    Field("right_hand", "Right hand", "choice", "relaxed", choices=HAND_POSES),
)
_TAIL = _SEED, _TAKES, _MESH
_NEW_CLIP = _PROMPT, _LENGTH, _SEED, _IN_PLACE, _LOOP, _TAKES, *_HANDS, _MESH

GENERATE = Form("Generate a Clip", "A new animation from a prompt.", _NEW_CLIP, 1)
FROM_POSE = Form(
    "Generate From a Pose",
    "A new animation that starts or ends exactly on a pose of this one, so the two blend without a pop.",
    (
        _CLIP,
        *_NEW_CLIP[:2],
        Field(
            "meet", "Meet the pose at", "choice", "both", "A loop always meets it at both.", ("both", "start", "end")
        ),
        Field("pose_time", "Take the pose at", "seconds", 0.0),
        *_NEW_CLIP[2:],
    ),
    2,
)
START_ON_POSE = Form(
    "Start on a Pose",
    "The next takes meet this pose exactly, so they blend with its clip without a pop.",
    (_CLIP, Field("pose_time", "At", "seconds", 0.0)),
    1,
)
END_ON_POSE = START_ON_POSE._replace(title="End on a Pose")
REDO = Form(
    "Redo a Range",
    "A copy in which the range is made anew. Every other frame stays as it is.",
    (_CLIP, Field("start", "From", "seconds", 0.0), Field("end", "To", "seconds", 1.0), _GAP_PROMPT, *_TAIL),
    3,
)
EXTEND = Form(
    "Extend",
    "A copy that goes on from its last frame.",
    (_CLIP, Field("seconds", "By", "seconds", 2.0), _GAP_PROMPT, *_TAIL),
    1,
)
BRIDGE = Form(
    "Bridge Two Clips",
    "A clip that plays the first, then new motion, then the second.",
    (
        _CLIP,
        Field("second", "Second animation", "asset"),
        _LENGTH._replace(default=1.0),
        _GAP_PROMPT,
        Field("swap", "Swap the order", "flag", False),
        *_TAIL,
    ),
    2,
)
MAKE_LOOP = Form(
    "Make a Loop",
    "A copy with new motion that leads from its last frame back into its first.",
    (_CLIP, Field("seconds", "Way back", "seconds", 1.0), _GAP_PROMPT, *_TAIL),
    1,
)
LOCOMOTION = Form(
    "Locomotion Set",
    "An idle, a loop for each speed and direction, and their Blend Space.",
    (
        Field("style", "Style", "text", "", "How the character moves, such as: like a zombie"),
        Field("speeds", "Speeds (cm/s)", "numbers", "140, 350"),
        Field("directions", "Directions (degrees)", "numbers", "0, 90, 180, -90", "0 is forward, and 90 to the right."),
        Field("name", "Name", "text", "Move"),
        _IN_PLACE,
        *_HANDS,
        *_TAIL,
    ),
    1,
)
SHOT_LIST = Form(
    "Import a Shot List",
    "An animation for each row of a CSV file with the columns name and prompt. Rows that are done are kept.",
    (Field("file", "File", "file", ""), _MESH),
    1,
)
