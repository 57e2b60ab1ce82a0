"""What `mocara verify` found, and the rule that passes an arithmetic."""

from typing import Literal

from mocara.authoring.request import ArithmeticName
from mocara.authoring.validation import Strict

MAX_JOINTS_CM = 2.0
MAX_CHANGE = 0.02
_LEAST_SPEED = 1.1


class Trial(Strict):
    """One arithmetic against float32, on raw takes. Changes are shares, so 0.01 is 1% more."""

    arithmetic: ArithmeticName
    speed: float  # of a step, as a multiple of float32's
    overflowed: bool = False
    joints_cm: float | None = None  # None if it was not judged
    skate_change: float = 0.0
    jitter_change: float = 0.0
    pin_error_change: float = 0.0

    @property
    def faster(self) -> bool:
        return self.speed >= _LEAST_SPEED

    @property
    def passed(self) -> bool:
        changes = self.skate_change, self.jitter_change, self.pin_error_change
        return self.joints_cm is not None and self.joints_cm <= MAX_JOINTS_CM and max(map(abs, changes)) <= MAX_CHANGE

    def __str__(self) -> str:
        start = f"{self.arithmetic:<19}{self.speed:5.1f}x  "
        if self.joints_cm is None:
            return start + ("FAILED  it overflows" if self.overflowed else "skipped, as it is no faster here")
        return (
            f"{start}{'passed' if self.passed else 'FAILED'}  joints {self.joints_cm:.2f} cm, "
            f"skate {self.skate_change:+.1%}, jitter {self.jitter_change:+.1%}, pin error {self.pin_error_change:+.1%}"
        )


class Verdict(Strict):
    version: Literal[1] = 1
    model: str
    device: str
    trials: list[Trial]

    @property
    def arithmetic(self) -> ArithmeticName:
        """The fastest that passed. Takes of few steps are never overlapped, so that needs float16 not to fail."""
        passed = [trial for trial in self.trials if trial.passed]
        if any(trial.arithmetic == "float16" and trial.faster and not trial.passed for trial in self.trials):
            passed = [trial for trial in passed if trial.arithmetic != "float16-overlapped"]
        return max(passed, key=lambda trial: trial.speed).arithmetic if passed else "float32"
