"""The prompts that the model is judged on, each with the name of the check that its motion must pass."""

import re
import tomllib
from pathlib import Path

from mocara.authoring.prompts import clean_prompt

_ACTIONS = tomllib.loads(Path(__file__).with_name("benchmark.toml").read_text(encoding="utf-8"))
_TUNING = tomllib.loads(Path(__file__).with_name("development.toml").read_text(encoding="utf-8"))
_ECHO_WORDS = 5
_SIDED = {
    "wave": "A person waves with the {} hand.",
    "kick": "A person kicks with the {} leg.",
    "sideways": "A person steps sideways to the {}.",
}

# Set, then check, then prompts. Seeds go round a check's prompts.
Sets = dict[str, dict[str, list[str]]]
PROMPTS: Sets = {
    "plain": {check: [clean_prompt(table["plain"])] for check, table in _ACTIONS.items()},
    "paraphrase": {check: [clean_prompt(text) for text in table["paraphrases"]] for check, table in _ACTIONS.items()},
    "sided": {f"{check}_{side}": [text.format(side)] for check, text in _SIDED.items() for side in ("left", "right")},
}

# To tune on. Other paraphrases stand in for the benchmark's, which should be scored once, at the end.
DEVELOPMENT: Sets = PROMPTS | {
    "paraphrase": {check: [clean_prompt(text) for text in texts] for check, texts in _TUNING.items()}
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
    sets = [*PROMPTS.values(), DEVELOPMENT["paraphrase"]]
    return [prompt for checks in sets for prompts in checks.values() for prompt in prompts] + GALLERY


def echoes_a_paraphrase(caption: str) -> bool:
    return not _word_runs(caption).isdisjoint(_HELD_OUT_RUNS)


def _word_runs(text: str) -> set[tuple[str, ...]]:
    words = re.findall(r"[\w'-]+", text.lower())
    return {tuple(words[start : start + _ECHO_WORDS]) for start in range(len(words) - _ECHO_WORDS + 1)}


_HELD_OUT_RUNS = {
    run
    for sets in (PROMPTS, DEVELOPMENT)
    for prompts in sets["paraphrase"].values()
    for prompt in prompts
    for run in _word_runs(prompt)
}
