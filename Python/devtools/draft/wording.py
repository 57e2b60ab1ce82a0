"""Turns a topic's line into one of the many sentences that it stands for."""

import random
import re
import tomllib
from pathlib import Path

_WORDS = {
    name: [choice.strip() for choice in " ".join(choices.split()).split(",")]
    for name, choices in tomllib.loads(Path(__file__).with_name("wording.toml").read_text(encoding="utf-8")).items()
}
_CHOICE = re.compile(r"\(([^()]*)\)")
_SLOT = re.compile(r"<(\w+)>")


def sentence(line: str, rng: random.Random) -> str:
    """One way to say the line: with a subject, as an order or as a heading, and often with words that do not matter."""
    text = _CHOICE.sub(lambda choice: rng.choice(choice[1].split("|")), line).replace(" ,", ",").strip()
    if text.startswith("="):
        text = text[1:]
    else:
        text = _clause(text, rng)
        text = f"{text} <setting>" if rng.random() < 0.42 else text
        text = f"<opening>, {text}" if rng.random() < 0.12 else text
    while _SLOT.search(text):
        text = _SLOT.sub(lambda slot: _filling(slot[1], rng), text)
    return text


def _clause(phrase: str, rng: random.Random) -> str:
    verb, _, rest = phrase.partition(" ")
    if verb in ("is", "has") or not verb.endswith("s") or re.search(r"\b(and|then) \w+s\b", rest):
        return f"<person> {phrase}"
    stem = re.sub(r"(?<=..)ies$", "y", re.sub(r"(?<=ch|sh|ss|zz|.x|go|do)es$", "", verb))
    stem = stem[:-1] if stem == verb else stem
    doubled = re.sub(r"^([^aeiou]*(?:qu)?[aeiou])([bdgmnpt])$", r"\1\2\2", stem)
    going = re.sub(r"(?<![eo])e$", "", re.sub(r"ie$", "y", doubled)) + "ing"
    forms = {
        f"<person> {verb}": 64,
        f"<person> is {going}": 12,
        f"<person> {going}": 5,
        f"<person> <intent> {stem}": 4,
        f"<request> {stem}": 2,
        going: 6,
        stem: 7,
    }
    return f"{rng.choices(list(forms), list(forms.values()))[0]} {rest}"


def _filling(slot: str, rng: random.Random) -> str:
    if slot == "person":
        return rng.choices(("<common_person>", "<someone>", "<name>"), (35, 60, 5))[0]
    if slot == "someone":
        noun = rng.choice(_WORDS["role"])
        noun = f"{rng.choice(_WORDS['trait'])} {noun}" if rng.random() < 0.15 else noun
        return f"{rng.choice(('the', 'an' if noun[0] in 'aeiou' else 'a'))} {noun}"
    return rng.choice(_WORDS[slot])
