"""Finding a figure's legs and arms.

Any two straight runs of bones, end to end, may be a limb. Each reading gets a cost for how far it is from a person's
proportions, then each mirrored pair does, then each choice of legs with arms. The cheapest wins. All costs are ratios
and angles, so size, bone axes and facing play no part.
"""

from dataclasses import dataclass

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.body import Limb
from mocara.motion.rotations import length
from mocara.retarget.figure import Figure, angle_deg, dot
from mocara.retarget.hints import Hints
from mocara.retarget.roles import ARM_PARTS, LEG_PARTS
from mocara.runtime.errors import InputError

_MAX_BONES_IN_A_RUN = 6
_MAX_CROOK = 0.06  # how much longer than a straight line the bones of one run may be
_MAX_LOG_RATIO = 0.9  # of a limb's two halves
_KEPT_LIMBS, _KEPT_PAIRS = 300, 120
_MAX_STOOP_DEG = 60
_NAME_WORTH, _SIZE_WORTH = 2.0, 3.0

Pair = tuple[Limb, Limb]


@dataclass(frozen=True)
class _Pairs:
    joints: Ints  # [P, 2, 3]
    costs: Floats
    forks: Ints
    lengths_m: Floats
    middles_m: Floats  # [P, 3], between the two upper joints
    across: Floats  # [P, 3], from one upper joint to the other, of unit length
    along: Floats  # [P, 3], from the upper joints to the ends, in limb lengths


def find_limbs(figure: Figure, hints: Hints, *, standing: bool) -> tuple[Pair, Pair]:
    """The legs, then the arms. In both, the first is on the same side. A figure not `standing` may sit or crawl."""
    limbs, costs = _limbs(figure)
    legs, arms = (_pairs(figure, hints, limbs, costs, legs=legs, standing=standing) for legs in (True, False))
    if not len(legs.costs):
        raise InputError("it has no pair of legs (thigh, shin, foot) and no pair of arms (upper arm, forearm, hand)")

    back_m = arms.middles_m[None] - legs.middles_m[:, None]
    back, back_length_m = rotations.unit(back_m), length(back_m) + 1e-12
    leg_m, arm_m = legs.lengths_m[:, None], arms.lengths_m[None]
    stoop_deg = angle_deg(back, -legs.along[:, None])
    parallel = legs.across @ arms.across.T
    lineage = figure.skeleton.lineage
    leg_tops, arm_tops = legs.joints[:, :, 0], arms.joints[:, :, 0]
    related = (lineage | lineage.T)[leg_tops[:, None, :, None], arm_tops[None, :, None, :]].any(axis=(2, 3))
    apart = ~related & ~lineage[legs.forks[:, None], arms.forks[None]]
    apart &= _within(back_length_m / leg_m, 0.2, 3) & _within(arm_m / leg_m, 0.25, 3) & (np.abs(parallel) > 0.3)
    if not apart.any():
        raise InputError("it has one pair of limbs, but no spine that leads from a pair of legs to a pair of arms")
    upright = apart & (stoop_deg < _MAX_STOOP_DEG) if standing else apart

    # Arms longer than usual beside these legs are no better for it: wings and hair are long too.
    totals = legs.costs[:, None] + arms.costs[None] + _SIZE_WORTH * np.maximum(np.log(arm_m / leg_m / 0.65), 0)
    ahead = np.cross(back, legs.across[:, None])
    totals += standing * _off(dot(ahead, arms.along[None]), 0, 0.25)
    totals += _off(dot(ahead, figure.positions_m[arms.forks] - arms.middles_m) / leg_m, 0, 0.1)
    lower = lineage[arms.forks[:, None], arms.forks] & (arms.forks[:, None] != arms.forks)
    lower &= ~lineage[legs.forks[0], arms.forks] & (arms.costs < arms.costs[:, None] + 8)
    totals += 5 * lower.any(axis=1)  # A pair that hangs from beyond another pair of arms is hair or ears.
    totals += _off(np.log(back_length_m / leg_m), np.log(0.62), 0.3) + _off(np.log(arm_m / leg_m), np.log(0.65), 0.25)
    totals += _off(dot(back, legs.across[:, None]), 0, 0.15) + _off(dot(back, arms.across[None]), 0, 0.15)
    totals += 8 * (1 - np.abs(parallel)) + 3 * (1 - back[..., 1]) + standing * _off(stoop_deg, 0, 15)
    if not upright.any() or totals[upright].min() > totals[apart].min() + 8:
        raise InputError("it has no upright spine: its back lies across its legs, as an animal's does")
    leg, arm = np.unravel_index(np.where(upright, totals, np.inf).argmin(), totals.shape)
    (leg_a, leg_b), (arm_a, arm_b) = legs.joints[leg].tolist(), arms.joints[arm].tolist()
    if parallel[leg, arm] < 0:
        arm_a, arm_b = arm_b, arm_a
    return (Limb(*leg_a), Limb(*leg_b)), (Limb(*arm_a), Limb(*arm_b))


def _off(values: Floats, usual: float, spread: float) -> Floats:
    """A cost that grows as the square near the usual value, and slowly far from it: some characters are odd."""
    return 3 * np.log1p(((values - usual) / spread) ** 2 / 3)


def _within(values: Floats, least: float, most: float) -> Bools:
    return (least < values) & (values < most)


def _limbs(figure: Figure) -> tuple[Ints, Floats]:
    """Upper, middle and end joints `[N, 3]`, and their costs as a limb of either kind."""
    count, positions_m, depth_m = len(figure.skeleton), figure.positions_m, figure.depth_m
    parents = np.array([*figure.skeleton.parents, -1])
    above = [parents[:count]]
    for _ in range(_MAX_BONES_IN_A_RUN - 1):
        above.append(parents[above[-1]])
    starts = np.stack(above, axis=1)  # [J, runs]: where each run that ends at a joint starts
    runs_m = length(positions_m[:, None] - positions_m[starts]) + 1e-12
    crooks = (depth_m[:, None] - depth_m[starts]) / runs_m - 1
    straight = (starts >= 0) & (crooks < _MAX_CROOK) & (runs_m > 1e-9)
    run_costs = 0.4 * np.arange(_MAX_BONES_IN_A_RUN) + np.maximum(crooks, 0) / 0.015

    end, lower, upper = np.nonzero(straight[:, :, None] & straight[starts])
    middle = starts[end, lower]
    upper_m, lower_m = runs_m[middle, upper], runs_m[end, lower]
    top, log_ratio = starts[middle, upper], np.log(lower_m / upper_m)
    # Twist and corrective bones branch off the way to the hand, so more of the limb lies beside them than beyond.
    aside = (figure.reach_m[middle] - lower_m - figure.reach_m[end]) / (upper_m + lower_m)
    costs = run_costs[end, lower] + run_costs[middle, upper] + _off(log_ratio, -0.04, 0.2) + np.clip(10 * aside, 0, 3)
    costs += 0.2 * (figure.bone_m[end] < 0.01 * lower_m)
    # A forearm does not run on through a joint at which a thumb branches off.
    forks_above = figure.skeleton.lineage @ np.array([len(children) > 1 for children in figure.children], dtype=float)
    costs += 3 * (forks_above[parents[end]] > forks_above[middle])
    limbs = np.stack([top, middle, end], axis=1)
    likely = (np.abs(log_ratio) < _MAX_LOG_RATIO) & (parents[top] >= 0)
    return limbs[likely], costs[likely]


def _pairs(figure: Figure, hints: Hints, limbs: Ints, costs: Floats, *, legs: bool, standing: bool) -> _Pairs:
    points_m = figure.positions_m[limbs]
    halves_m = length(np.diff(points_m, axis=1))
    lengths_m, ends = halves_m.sum(axis=1), limbs[:, 2]
    beyond = figure.reach_m[ends] / lengths_m
    overlong = _off(np.maximum(beyond, 0.42), 0.42, 0.08)  # for a hand or foot
    costs = costs - _SIZE_WORTH * np.log(lengths_m)  # Of two that are as well shaped, the limb is not the finger.
    if legs:
        foot_m = figure.tips_m[figure.farthest[ends]] - points_m[:, 2]
        bend_deg = angle_deg(foot_m, points_m[:, 2] - points_m[:, 1])
        costs -= 3 * np.clip(bend_deg / 20 - 1, 0, 1) * _within(beyond, 0.08, 0.6)
        costs += standing * np.minimum(_off(angle_deg(points_m[:, 0] - points_m[:, 2], np.eye(3)[1]), 0, 10), 4)
    else:
        parents = np.array(figure.skeleton.parents)
        fingers = np.bincount(parents[(figure.reach_m > 0) & (parents >= 0)], minlength=len(parents))[ends]
        costs -= 1.5 * np.clip(fingers - 1, 0, 3)
    named = np.stack([hints[part][limbs[:, at]] for at, part in enumerate(LEG_PARTS if legs else ARM_PARTS)], axis=1)
    extra = (hints["Extra"] | hints["Twist"])[limbs]
    name_costs = np.where(extra, _NAME_WORTH, -_NAME_WORTH * named)

    kept = np.argsort(costs + np.minimum(overlong, 3) + np.minimum(name_costs, 0).sum(axis=1), kind="stable")[
        :_KEPT_LIMBS
    ]
    first, second = (kept[side] for side in np.triu_indices(len(kept), 1))
    logs = np.log(halves_m[first] / halves_m[second])
    unlike, uneven = np.abs(logs[:, 0] - logs[:, 1]), np.abs(logs.mean(axis=1))  # in shape, and in size
    lineage, tops = figure.skeleton.lineage, limbs[:, 0]
    width = length(points_m[first, 0] - points_m[second, 0]) / lengths_m[first]
    mirrored = (unlike < 0.3) & (uneven < 0.5) & _within(width, 0.03, 3)
    mirrored &= ~lineage[tops[first], tops[second]] & ~lineage[tops[second], tops[first]]
    first, second, unlike, uneven, width = (each[mirrored] for each in (first, second, unlike, uneven, width))

    gaps_m = points_m[first] - points_m[second]
    across = rotations.unit(gaps_m[:, 0])
    skew = length(gaps_m - dot(gaps_m, across[:, None])[..., None] * across[:, None]).sum(axis=1) / lengths_m[first]
    # A name counts only where the other side's agrees with it.
    agreed = np.where(name_costs[first] == name_costs[second], name_costs[first], 0).sum(axis=1)
    totals = (costs[first] + costs[second]) / 2 + agreed + _off(unlike, 0, 0.05)
    totals += np.minimum(_off(uneven, 0, 0.04) + standing * _off(skew, 0, 0.15), 6)  # A monster may have one long arm.
    totals += np.minimum(overlong[first], overlong[second]).clip(max=7)  # One hand may hold a sword.
    totals += _off(np.log(width), *((np.log(0.23), 0.4) if legs else (np.log(0.65), 0.3)))

    best = np.argsort(totals, kind="stable")[: 4 * _KEPT_PAIRS]
    forks = figure.fork(tops[first[best]], tops[second[best]])
    best, forks = best[forks >= 0], forks[forks >= 0]
    both = np.stack([first[best], second[best]], axis=1)
    middles_m, pair_m = points_m[both, 0].mean(axis=1), lengths_m[both].mean(axis=1)
    totals = totals[best] + _off(length(figure.positions_m[forks] - middles_m) / pair_m, 0.1, 0.25)
    along = (points_m[both, 2].mean(axis=1) - middles_m) / pair_m[:, None]
    order = np.argsort(totals, kind="stable")[:_KEPT_PAIRS]
    return _Pairs(
        limbs[both[order]],
        totals[order],
        forks[order],
        pair_m[order],
        middles_m[order],
        across[best[order]],
        along[order],
    )
