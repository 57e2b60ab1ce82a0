"""Classifier-free guidance as a weighted sum of denoiser rows, without the rows that cannot matter."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Literal, NamedTuple


class Row(NamedTuple):
    sees_text: bool
    sees_pins: bool
    weight: float


@dataclass(frozen=True)
class Guidance:
    mode: Literal["separated", "regular", "none"] = "separated"
    text_weight: float = 2.0
    constraint_weight: float = 2.0

    def rows(self, has_text: bool, has_pins: bool) -> list[Row]:
        """Rows whose inputs are equal give equal outputs, so they are merged; a row of weight 0 is dropped."""
        text, pins = self.text_weight, self.constraint_weight
        formula = {
            "separated": [Row(False, False, 1 - text - pins), Row(True, False, text), Row(False, True, pins)],
            "regular": [Row(False, False, 1 - text), Row(True, True, text)],
            "none": [Row(True, True, 1.0)],
        }[self.mode]
        weights: defaultdict[tuple[bool, bool], float] = defaultdict(float)
        for row in formula:
            weights[row.sees_text and has_text, row.sees_pins and has_pins] += row.weight
        return [Row(*inputs, weight) for inputs, weight in weights.items() if abs(weight) > 1e-12]
