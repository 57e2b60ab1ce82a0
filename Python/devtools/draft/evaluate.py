"""Judges a checkpoint as users get it: the engine's own sampler, default settings, and no clean-up."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice, product

import numpy as np

from devtools.draft import benchmark
from devtools.draft.checks import passed
from devtools.draft.corpus import Capture
from devtools.draft.variants import steered, variants
from mocara.authoring.request import DRAFT_STEPS
from mocara.engine import features
from mocara.engine.plan import Plan, Segment
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import sample_features
from mocara.motion import soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.pins import PathPin, Pin, PosePin
from mocara.motion.smooth_root import smooth_root_m

FRAMES = 150
_SETTLING_FRAMES = 45
Takes = dict[tuple[str, str, int], Clip]  # by set, check and seed

# Descriptions in the corpus that name one of the checked actions and nothing else.
_CAPTURES = {
    "walk": "^(normal |straight )?walk( forward)?$",
    "run": "^run(/jog)?$",
    "backward": "^(normal )?walk(ing)? backwards$",
    "sideways": "^walk sideways?(,|$)",
    "turn_left": "^walk.* 90.degree.* left turn",
    "turn_right": "^walk.* 90.degree.* right turn",
    "jump": "^(forward |high )?jump$",
    "sit": "^sit (on stepstool|in chair|down and get)",
    "wave": "^wav",
    "punch": "^boxing|^punching|punch sequence",
    "kick": "^kick|front kick",
    "dance": "^(salsa |lambada )?dance$",
    "idle": "^standing",
    "squat": "bending knees",
    "pick_up": "^pick (box )?up|picking up ball",
    "sneak": "sneak(ing|y) walk|^creeping walk|^sneak$",
}


def sample(sampler: Sampler, text: Floats | None, seed: int, pins: Iterable[Pin] = (), heading_rad: float = 0) -> Clip:
    text = np.zeros(sampler.denoiser.config.text_width, np.float32) if text is None else text
    plan = Plan([Segment(text, FRAMES)], list(pins), steps=DRAFT_STEPS, first_heading_rad=heading_rad)
    return features.decode(sample_features(sampler, plan, seed))


def sample_prompts(sampler: Sampler, vectors: dict[str, Floats], sets: benchmark.Sets, seeds: int) -> Takes:
    """Each check gets `seeds` takes, or one for each of its prompts if those are more."""
    takes = {
        (group, check, seed): sample(sampler, vectors[prompts[seed % len(prompts)]], seed)
        for group, checks in sets.items()
        for check, prompts in checks.items()
        for seed in range(max(seeds, len(prompts)))
    }
    takes |= {("no text", "", seed): sample(sampler, None, seed) for seed in range(seeds)}
    return takes | {("gallery", prompt, 0): sample(sampler, vectors[prompt], 0) for prompt in benchmark.GALLERY}


def score_prompts(takes: Takes, sets: benchmark.Sets) -> dict[str, dict[str, list[bool]]]:
    """Whether each take passes, by set and check. Each take without text is put to every action's check."""
    results: dict[str, dict[str, list[bool]]] = {
        group: {check: [] for check in checks} for group, checks in (sets | {"no text": sets["plain"]}).items()
    }
    for (group, check, _), clip in takes.items():
        found = passed(clip)
        for name, outcomes in results.get(group, {}).items():
            outcomes += [name in found] if check in (name, "") else []
    return results


def sample_sequels(sampler: Sampler, vectors: dict[str, Floats], first: str, seeds: int) -> Takes:
    """Each plain prompt after two seconds of the action `first`. A take holds the second prompt's frames alone."""
    plain = {check: vectors[prompts[0]] for check, prompts in benchmark.PROMPTS["plain"].items()}
    takes = {}
    for check, seed in product(plain, range(seeds)):
        segments = [Segment(plain[first], 60), Segment(plain[check], _SETTLING_FRAMES + FRAMES)]
        frames = sample_features(sampler, Plan(segments, steps=DRAFT_STEPS), seed)
        takes[f"after {first}", check, seed] = features.decode(frames[60:])
    return takes


def score_sequels(takes: Takes) -> dict[str, list[bool]]:
    """A take passes if its first five seconds do, or its last, which leave time to slow down."""
    results = defaultdict(list)
    for (_, check, _), clip in takes.items():
        results[check].append(any(check in passed(_crop(clip, start)) for start in (0, _SETTLING_FRAMES)))
    return results


def check_corpus(captures: Iterable[Capture]) -> dict[str, tuple[int, int, int, int]]:
    """For each action: passes among captures of it, their number, passes among those of the others, their number.

    A capture passes if any of its five-second crops does, since its description does not say when it acts.
    """
    results = []
    for capture in captures:
        if actions := {check for check, pattern in _CAPTURES.items() if re.search(pattern, capture.text)}:
            clip = max(islice((variant.clip for variant in variants(capture)), 2), key=len)
            starts = range(0, max(len(clip) - FRAMES, 0) + 1, 30)
            results.append((actions, set().union(*(passed(_crop(clip, start)) for start in starts))))
    counts = {}
    for check in _CAPTURES:
        own, others = (
            [check in found for actions, found in results if (check in actions) == of] for of in (True, False)
        )
        counts[check] = sum(own), len(own), sum(others), len(others)
    return counts


def _crop(clip: Clip, start: int) -> Clip:
    span = slice(start, start + FRAMES)
    return Clip.rigid(soma.SOMA30, soma.FPS, clip.local_rotations[span], clip.root_positions_m[span])


def smoothness(clips: list[Clip]) -> dict[str, float]:
    """Mean speed of the joints that the model calls planted, and mean acceleration of all joints."""
    feet = soma.SOMA30.indices(soma.CONTACT_JOINTS)
    skates = [
        np.linalg.norm(soma.velocities_m_s(c.positions_m[:, feet], c.fps), axis=-1)[c.foot_contacts] for c in clips
    ]
    accelerations = [np.linalg.norm(np.diff(c.positions_m, 2, axis=0), axis=-1).mean() * c.fps**2 for c in clips]
    return {
        "skate_cm_s": round(100 * float(np.concatenate(skates).mean()), 1),
        "acceleration_m_s2": round(float(np.mean(accelerations)), 1),
    }


def held_out_crops(captures: Iterable[Capture], count: int) -> list[Clip]:
    """Crops of performers that training never saw, starting at the origin and facing any way."""
    rng = np.random.default_rng(0)
    long_enough = [capture for capture in captures if capture.held_out and len(capture.hips_m) >= FRAMES]
    crops = []
    for index in np.resize(rng.permutation(len(long_enough)), count):
        clip = next(variants(long_enough[index])).clip
        crop = _crop(clip, int(rng.integers(len(clip) - FRAMES + 1)))
        crop = steered(crop, np.full(FRAMES, rng.uniform(-np.pi, np.pi)))
        path_m = smooth_root_m(crop.root_positions_m)
        origin_m = path_m[0] * (1, 0, 1)
        crop = Clip.rigid(soma.SOMA30, soma.FPS, crop.local_rotations, crop.root_positions_m - origin_m)
        crops.append(replace(crop, smooth_root_m=path_m - origin_m))
    return crops


def pin_errors_cm(sampler: Sampler, crops: list[Clip]) -> dict[str, float]:
    """Mean distance from each kind of pin, with no text. A path is measured at the hips, so it includes their sway."""
    errors_m = defaultdict(list)
    for seed, crop in enumerate(crops):
        for kind, pins in _pins(crop, np.random.default_rng(seed)).items():
            clip, pin = sample(sampler, None, seed, pins, float(soma.heading_rad(crop)[0])), pins[0]
            if isinstance(pin, PathPin):
                misses_m = clip.root_positions_m[pin.frames, ::2] - pin.root_xz_m
            else:
                misses_m = (clip.positions_m[pin.frames] - pin.poses.positions_m)[:, pin.position_joints]
            errors_m[kind].append(np.linalg.norm(misses_m, axis=-1).mean())
    return {kind: round(100 * float(np.mean(values)), 1) for kind, values in errors_m.items()}


def _pins(crop: Clip, rng: np.random.Generator) -> dict[str, list[Pin]]:
    path_m = features.encode(crop)[:, features.ROOT_XZ]
    keys, every, lead_in = rng.choice(np.arange(15, FRAMES), 3, replace=False), np.arange(FRAMES), np.arange(5)
    limbs = ("LeftHand", "RightHand", "LeftFoot", "RightFoot")

    def pose(frames: np.ndarray, parts: tuple[str, ...] | None = None) -> PosePin:
        poses = Clip.rigid(soma.SOMA30, soma.FPS, crop.local_rotations[frames], crop.root_positions_m[frames])
        return PosePin(frames, path_m[frames], poses, parts)

    return {
        "waypoints": [PathPin(keys, path_m[keys])],
        "path": [PathPin(every, path_m)],
        "full body": [pose(keys)],
        "hands and feet": [pose(keys, limbs)],
        "one hand": [pose(keys, (limbs[rng.integers(2)],))],
        "transition": [pose(lead_in), pose(lead_in, limbs)],
    }
