"""Whether a faster arithmetic gives motion that an animator cannot tell from float32's, on these weights and GPU."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import cycle
from typing import cast

import numpy as np

from mocara.authoring.request import ArithmeticName
from mocara.authoring.verdict import Trial
from mocara.engine import features
from mocara.engine.arithmetic import ARITHMETICS
from mocara.engine.guidance import Guidance
from mocara.engine.plan import Plan, Segment
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import NotFiniteError, sample_features
from mocara.motion import soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.pins import PathPin, Pin, PosePin

PROMPTS = (
    "A person walks forward.",
    "A person runs.",
    "A person stands still and waves.",
    "A person jumps.",
    "A person dances.",
    "A person squats down and stands up.",
)
MAX_VERIFIED_GUIDANCE = 3.0  # guidance multiplies rounding errors too
_FRAMES = 120
_TIMED_STEPS = 20


def try_arithmetics(
    sampler_of: Callable[[ArithmeticName], Sampler],
    embeddings: Floats,
    on_progress: Callable[[float], None],
    steps: int = 100,
) -> list[Trial]:
    """A trial of each arithmetic. One that is no faster here is not worth judging. `embeddings` are of `PROMPTS`."""
    guidances = cycle([Guidance(), Guidance("separated", MAX_VERIFIED_GUIDANCE, MAX_VERIFIED_GUIDANCE)])
    plans = [Plan([Segment(text, _FRAMES)], guidance=next(guidances), steps=steps) for text in embeddings]
    names = cast(list[ArithmeticName], list(ARITHMETICS))
    float32_s = _seconds_per_step(sampler_of("float32"), plans[0])
    trials = [Trial(arithmetic=name, speed=float32_s / _seconds_per_step(sampler_of(name), plans[0])) for name in names]
    total, done = 2 * len(plans) * (1 + sum(trial.faster for trial in trials)), 0

    def takes(plans: Sequence[Plan], arithmetic: ArithmeticName, first_seed: int) -> list[Clip]:
        nonlocal done
        clips = []
        for seed, plan in enumerate(plans, first_seed):
            sampled = sample_features(sampler_of(arithmetic), plan, seed, report)
            clips.append(features.decode(sampled))
            done += 1
        return clips

    def report(share: float) -> None:
        on_progress((done + share) / total)

    if not any(trial.faster for trial in trials):
        return trials
    # Pins come from the model's own takes of other seeds, so that they suit their prompts.
    references = takes(plans, "float32", 0)
    pinned = [
        replace(plan, pins=pins_from(clip, kind))
        for kind, (plan, clip) in enumerate(zip(plans, references, strict=True))
    ]
    references += takes(pinned, "float32", len(plans))
    plans += pinned

    def judged(trial: Trial) -> Trial:
        try:
            return trial.model_copy(update=differences(plans, references, takes(plans, trial.arithmetic, 0)))
        except NotFiniteError:
            return trial.model_copy(update={"overflowed": True})

    return [judged(trial) if trial.faster else trial for trial in trials]


def pins_from(clip: Clip, kind: int) -> list[Pin]:
    """In turn a path, key poses, and a hand with a foot."""
    assert clip.smooth_root_m is not None
    frames = np.linspace(0, len(clip) - 1, 4).astype(int)[1:]
    root_xz_m = clip.smooth_root_m[frames, ::2]
    if kind % 3 == 0:
        return [PathPin(frames, root_xz_m)]
    return [PosePin(frames, root_xz_m, clip.poses_at(frames), None if kind % 3 == 1 else ("RightHand", "LeftFoot"))]


def differences(plans: Sequence[Plan], references: Sequence[Clip], clips: Sequence[Clip]) -> dict[str, float]:
    """The figures of a `Trial`, over all takes together."""

    def figures(clips: Sequence[Clip]) -> Floats:
        skates, jitters, misses = [], [], []
        for plan, reference, clip in zip(plans, references, clips, strict=True):
            # Both are measured on the same contacts, so that one flag that flips does not decide.
            assert reference.foot_contacts is not None
            feet_m = clip.positions_m[:, soma.SOMA30.indices(soma.CONTACT_JOINTS)]
            skates.append(np.diff(feet_m, axis=0)[reference.foot_contacts[:-1]])
            jitters.append(np.diff(clip.positions_m, 2, axis=0).reshape(-1, 3))
            misses += [_miss_m(clip, pin) for pin in plan.pins]
        lengths = [np.linalg.norm(np.concatenate(vectors), axis=-1).sum() for vectors in (skates, jitters)]
        return np.array([*lengths, sum(misses)]) + 1e-12

    skate, jitter, pin_error = (figures(clips) / figures(references) - 1).tolist()
    apart_m = np.mean(
        [np.linalg.norm(a.positions_m - b.positions_m, axis=-1).mean() for a, b in zip(clips, references, strict=True)]
    )
    return {
        "joints_cm": 100 * float(apart_m),
        "skate_change": skate,
        "jitter_change": jitter,
        "pin_error_change": pin_error,
    }


def _miss_m(clip: Clip, pin: Pin) -> float:
    if isinstance(pin, PathPin):
        return float(np.linalg.norm(clip.root_positions_m[pin.frames, ::2] - pin.root_xz_m, axis=-1).mean())
    return float(
        np.linalg.norm(clip.positions_m[pin.frames] - pin.poses.positions_m, axis=-1)[:, pin.position_joints].mean()
    )


class _TimedError(Exception):
    pass


def _seconds_per_step(sampler: Sampler, plan: Plan) -> float:
    """From the later half of a few steps, since the first ones prepare the arithmetic and are not overlapped."""
    times: list[float] = []

    def note(_: float) -> None:
        times.append(time.perf_counter())
        if len(times) > _TIMED_STEPS or (len(times) > 2 and times[-1] - times[0] > 2):
            raise _TimedError

    with suppress(_TimedError):
        sample_features(sampler, replace(plan, steps=100), 0, note)
    return float(np.median(np.diff(times[len(times) // 2 :])))
