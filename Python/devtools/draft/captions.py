"""The sentences that the model learns from. All are model-written; no person checked them against the motion.

A topic, in `topics/*.toml`, says which crops it describes and in what words:

- `source`: a pattern that the capture's own description must match. `@name` stands for one of `_SOURCES`.
- `rules`: names from `rules.py`, all of which the crop must meet. Rules describe the left side.
- `weight`: how often it is drawn, 1 unless given.
- `only_right`: true if the words name no side and the model should not choose one: it gets only the mirror images.
- `says`: one phrase a line, starting with its verb. `(a|b|)` is a choice, `<name>` a word from `wording.toml`, and
  `{side}` is left or right. A line that starts with `=` is used as it stands, with no subject.
"""

import random
import re
import tomllib
from dataclasses import dataclass
from pathlib import Path

from devtools.draft.benchmark import echoes_a_paraphrase
from devtools.draft.wording import sentence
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
_FEWEST_SENTENCES = 0.25  # a topic has this plus its weight, times `sentences_per_weight`


@dataclass(frozen=True)
class Topic:
    name: str
    source: str
    rules: tuple[str, ...]
    weight: float
    only_right: bool
    captions: tuple[str, ...]  # cleaned; they describe the crops that meet the rules
    mirrored_captions: tuple[str, ...]  # the same sentences, for those crops' mirror images

    @property
    def sided(self) -> bool:
        return self.captions != self.mirrored_captions


def read_topics(sentences_per_weight: int = 1100) -> list[Topic]:
    """A sentence that happens to share a run of words with a prompt that judges the model is left out."""
    topics = []
    for path in sorted(Path(__file__).with_name("topics").glob("*.toml")):
        for name, table in tomllib.loads(path.read_text(encoding="utf-8")).items():
            weight, lines = table.get("weight", 1), table["says"].strip().splitlines()
            rng = random.Random(name)
            count = int((_FEWEST_SENTENCES + weight) * sentences_per_weight)
            sentences = (sentence(lines[index % len(lines)], rng) for index in range(count))
            pairs = ([clean_prompt(text.format(side=side)) for side in ("left", "right")] for text in sentences)
            left, right = zip(*(pair for pair in pairs if not any(map(echoes_a_paraphrase, set(pair)))), strict=True)
            source = re.sub(r"@\w+", lambda alias: _SOURCES[alias[0]], table["source"])
            rules = tuple(table.get("rules", "").split())
            topics.append(Topic(name, source, rules, weight, table.get("only_right", False), left, right))
    return topics


def all_captions(topics: list[Topic]) -> list[str]:
    return sorted({caption for topic in topics for caption in topic.captions + topic.mirrored_captions})
