"""The sentences that the model learns from. All are model-written; no person checked them against the motion.

A topic, in `topics/*.toml`, says which crops it describes and in what words:

- `source`: a pattern that the capture's own description must match. `@name` stands for one of `_SOURCES`.
- `rules`: names from `rules.py`, all of which the crop must meet. Rules describe the left side.
- `weight`: how often it is drawn, 1 unless given.
- `says`: one phrase a line, starting with its verb. `(a|b|)` is a choice, and `{side}` is left or right.
  A line that starts with `=` is used as it stands, with no subject.
"""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from mocara.authoring.prompts import clean_prompt

_SOURCES = {
    "@plain": r"^(slow |normal |casual |straight |regular |random |start )?walk(ing)?"
    r"($|, (9|v|t)|/wander| (forward(?! .*(pick|stairs))|straight|slow|fast|left|right|stop|around$|at a|zig|figure"
    r"|digital|and turn))|^neutral male|^navigate|^follow path|^stand still|^pacing",
    "@run": r"^(run(?!.*(duck|over|jump|leap|roll|side))|jog|start (jog|run|to run)|walk to run)|basketball - running",
    "@jump": r"^(?!.*(jacks|run|walk|ledge|terrain|kick|vign|climb|breakd|shot|grab|left foot|scotch|stretch))"
    r".*(jump|hop\b)",
    "@sit": r"^(?!.*climb).*\bsit",
}
_COMMON_SUBJECTS = ("A person", "A person", "A person", "The person", "Someone", "A man", "A woman", "The character")
_OTHER_SUBJECTS = (
    "He", "She", "Somebody", "A guy", "A girl", "A boy", "A lady", "A figure", "A human", "An adult", "A teenager",
    "A kid", "The player", "The hero", "An NPC", "The avatar", "A villager", "A soldier", "A warrior", "A student",
    "A doctor", "A farmer", "The teacher", "A tourist", "A stranger", "The actor", "A young man", "A tall woman",
    "My character", "The enemy", "A wizard", "A pirate", "An officer", "The man", "The woman", "A customer",
    "A clerk",
)  # fmt: skip
_SETTINGS = (
    "in a room", "outside", "in the park", "at home", "on a stage", "in the street", "in a game", "for a moment",
    "for a few seconds", "at night", "in the morning", "in the garden", "near a building", "in the rain",
    "in an empty hall", "at the station", "in the city", "on the grass", "by the river", "in a castle",
    "next to a car", "at school", "as people watch", "once more", "after lunch", "in the kitchen",
)  # fmt: skip
_CHOICE = re.compile(r"\(([^()]*)\)")


@dataclass(frozen=True)
class Topic:
    name: str
    source: str
    rules: tuple[str, ...]
    weight: float
    captions: tuple[str, ...]  # cleaned; they describe the crops that meet the rules
    mirrored_captions: tuple[str, ...]  # the same sentences, for those crops' mirror images

    @property
    def sided(self) -> bool:
        return self.captions != self.mirrored_captions


def read_topics() -> list[Topic]:
    topics = []
    for path in sorted(Path(__file__).with_name("topics").glob("*.toml")):
        for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items():
            weight, lines = table.get("weight", 1), table["says"].strip().splitlines()
            rng = random.Random(name)
            sentences = [_sentence(lines[index % len(lines)], rng) for index in range(int(30 + 120 * weight))]
            left, right = (
                tuple(clean_prompt(text.format(side=side)) for text in sentences) for side in ("left", "right")
            )
            source = re.sub(r"@\w+", lambda alias: _SOURCES[alias[0]], table["source"])
            topics.append(Topic(name, source, tuple(table.get("rules", "").split()), weight, left, right))
    return topics


def all_captions(topics: list[Topic]) -> list[str]:
    return sorted({caption for topic in topics for caption in topic.captions + topic.mirrored_captions})


def _sentence(line: str, rng: random.Random) -> str:
    """One way to say the line: with a subject, as an order or as a heading, and sometimes with a setting."""
    phrase = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), line).replace(" ,", ",")
    if phrase.startswith("="):
        return phrase[1:]
    subject = rng.choice(_COMMON_SUBJECTS if rng.random() < 0.5 else _OTHER_SUBJECTS)
    verb, _, rest = phrase.strip().partition(" ")
    if verb in ("is", "has") or not verb.endswith("s"):
        sentence = f"{subject} {phrase}"
    else:
        stem = re.sub(r"(?<=..)ies$", "y", re.sub(r"(?<=ch|sh|ss|.x|go|do)es$", "", verb))
        stem = stem[:-1] if stem == verb else stem
        doubled = re.sub(r"^([^aeiou]*(?:qu)?[aeiou])([bdgmnpt])$", r"\1\2\2", stem)
        going = re.sub(r"(?<![eo])e$", "", re.sub(r"ie$", "y", doubled)) + "ing"
        forms = [f"{subject} {verb}", f"{subject} is {going}", f"{subject} {going}", going, stem]
        sentence = f"{rng.choices(forms, (64, 14, 6, 8, 8))[0]} {rest}"
    return f"{sentence} {rng.choice(_SETTINGS)}" if rng.random() < 0.2 else sentence
