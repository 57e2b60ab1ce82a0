"""The prompts that the model is judged on, each with the name of the check that its motion must pass."""

import tomllib
from pathlib import Path

from mocara.authoring.prompts import clean_prompt

_ACTIONS = tomllib.loads(Path(__file__).with_name("benchmark.toml").read_text(encoding="utf-8"))
_SIDED = {
    "wave": "A person waves with the {} hand.",
    "kick": "A person kicks with the {} leg.",
    "sideways": "A person steps sideways to the {}.",
}

# Set, then check, then prompts. Seeds go round a check's prompts.
PROMPTS: dict[str, dict[str, list[str]]] = {
    "plain": {check: [clean_prompt(table["plain"])] for check, table in _ACTIONS.items()},
    "paraphrase": {check: [clean_prompt(text) for text in table["paraphrases"]] for check, table in _ACTIONS.items()},
    "sided": {f"{check}_{side}": [text.format(side)] for check, text in _SIDED.items() for side in ("left", "right")},
}

# These have no check, and are only there to be looked at.
GALLERY = [
    f"A person {phrase}."
    for phrase in (
        "sits", "claps", "bows", "cheers", "salutes", "points at something", "throws a ball", "swings a sword",
        "drinks from a cup", "crawls", "falls down", "stands up from a chair", "does jumping jacks",
        "does a cartwheel", "climbs stairs", "walks like a zombie", "limps", "turns around", "walks in a circle",
        "runs and jumps", "walks while waving", "looks around", "swims", "rides a horse",
    )
]  # fmt: skip


def all_prompts() -> list[str]:
    return [prompt for checks in PROMPTS.values() for prompts in checks.values() for prompt in prompts] + GALLERY
