"""Putting takes of one request in order, and saying why.

Every flaw shrinks with the motion that carries it, so a frozen take would have the best figures. Flaws are
therefore judged against each take's own movement, and moving much less than the others has a cost of its own.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

FROZEN_M_S = 0.004  # less than breathing
_QUIET_M_S = 0.15  # a wave with one hand is more
_BARELY_M_S = 0.1
_UNSEEN_JITTER_M_S2 = 2.0
_TIMID_SHARE = 0.7  # takes of one prompt commonly differ by less
_RESTLESS_TIMES = 3.0

# How much of each flaw costs 1. Takes whose costs differ by less than `_ALIKE` are hard to tell apart.
_SKATE_CM_S, _JITTER_TIMES, _PENETRATION_CM, _PIN_CM, _PIN_DEG = 4.0, 0.5, 1.0, 2.0, 10.0
_MISSED_PIN, _TIMID, _SMALLER, _RESTLESS, _FROZEN = 2.0, 10.0, 1.0, 2.0, 1000.0
_MOST_FOR_JITTER = 8.0  # scaled up, that of a take that barely moves would hide its real fault
_STRIDE_FLIGHT_CM, _AIRBORNE_CM, _MOST_FOR_AIRBORNE = 12.0, 4.0, 3.0  # a run may well end between two steps
_ALIKE = 0.1


@dataclass(frozen=True)
class TakeFigures:
    skate_cm_s: float  # of feet that are planted or bear the body
    pin_error_cm: float  # the worst of the pins that were missed, or 0
    pin_error_deg: float
    missed_pins: int
    jitter_m_s2: float
    penetration_cm: float
    movement_m_s: float  # of the joints about the body's path, without their jitter
    airborne_end_cm: float = 0.0  # how high above the floor it is cut off in flight


@dataclass(frozen=True)
class Rank:
    place: int  # 1 is the best
    cost: float
    why: str
    on: str  # the character that was measured
    figures: TakeFigures


def rank(takes: Sequence[TakeFigures], on: str, *, idle_prompt: bool = False) -> list[Rank]:
    """A rank for each take, in the order given. Of equal takes the earlier is ahead."""
    moving = sorted(take.movement_m_s for take in takes if take.movement_m_s >= FROZEN_M_S) or [FROZEN_M_S]
    quiet = idle_prompt and moving[(len(moving) - 1) // 2] < _QUIET_M_S
    usual_m_s = moving[(len(moving) - 1) // 2 if quiet else 3 * len(moving) // 4]
    if not quiet and usual_m_s < _BARELY_M_S:  # most have not done what was asked
        usual_m_s = moving[-1]
    jitters_m_s2 = [_jitter_m_s2(take, usual_m_s, quiet) for take in takes if take.movement_m_s >= FROZEN_M_S]
    smoothest_m_s2 = max(min(jitters_m_s2, default=0.0), _UNSEEN_JITTER_M_S2)
    flaws = [_flaws(take, usual_m_s, moving[-1], smoothest_m_s2, quiet) for take in takes]
    costs = [sum(cost for cost, _ in each.values()) for each in flaws]
    order = sorted(range(len(takes)), key=costs.__getitem__)
    usual = {name: median(each[name][0] for each in flaws) for name in flaws[0]}
    return [
        Rank(
            order.index(index) + 1,
            round(costs[index], 3),
            _why_best(flaws[index], usual) if index == order[0] else _why_behind(flaws[index], flaws[order[0]]),
            on,
            take,
        )
        for index, take in enumerate(takes)
    ]


_FULLER = "moves more fully"
_Flaws = dict[str, tuple[float, str]]  # by what a take without it is praised for: the cost, and the complaint


def _jitter_m_s2(take: TakeFigures, usual_m_s: float, quiet: bool) -> float:
    """What it would be if the take were played at the usual pace. An idle gains nothing by fidgeting."""
    as_it_is = quiet or take.movement_m_s < FROZEN_M_S
    return take.jitter_m_s2 * (1 if as_it_is else (usual_m_s / take.movement_m_s) ** 2)


def _flaws(take: TakeFigures, usual_m_s: float, most_m_s: float, smoothest_m_s2: float, quiet: bool) -> _Flaws:
    share = max(take.movement_m_s, FROZEN_M_S) / usual_m_s
    scale = 1 if quiet or take.movement_m_s < FROZEN_M_S else 1 / share
    if take.movement_m_s < FROZEN_M_S:
        movement = _FROZEN, "it is frozen"
    elif quiet:
        restless = _RESTLESS * max(min(share / _RESTLESS_TIMES, take.movement_m_s / _QUIET_M_S * 2) - 1, 0)
        movement = restless, f"it moves {share:.1f} times as much as is usual for this idle"
    else:
        timid = _TIMID * max(1 - share / _TIMID_SHARE, 0) + _SMALLER * (1 - take.movement_m_s / most_m_s)
        movement = timid, f"it moves only {take.movement_m_s / most_m_s:.0%} as much as the liveliest take"
    pins = "a pin" if take.missed_pins == 1 else f"{take.missed_pins} pins"
    return {
        "meets more of the pins": (
            _MISSED_PIN * take.missed_pins + take.pin_error_cm / _PIN_CM + take.pin_error_deg / _PIN_DEG,
            f"it misses {pins}, by up to {take.pin_error_cm:.1f} cm and {take.pin_error_deg:.0f} degrees",
        ),
        "skates less": (
            scale * take.skate_cm_s / _SKATE_CM_S,
            f"its feet skate at {take.skate_cm_s:.1f} cm/s",
        ),
        "is smoother for how much it moves": (
            min(_jitter_m_s2(take, usual_m_s, quiet) / smoothest_m_s2 / _JITTER_TIMES, _MOST_FOR_JITTER),
            f"it jitters more for how much it moves ({take.jitter_m_s2:.2f} m/s2 at {take.movement_m_s:.2f} m/s)",
        ),
        "stays further out of the floor": (
            scale * take.penetration_cm / _PENETRATION_CM,
            f"it goes {take.penetration_cm:.1f} cm into the floor",
        ),
        "ends on the ground": (
            min(max(take.airborne_end_cm - _STRIDE_FLIGHT_CM, 0) / _AIRBORNE_CM, _MOST_FOR_AIRBORNE),
            f"it ends in mid-air, {take.airborne_end_cm:.0f} cm up",
        ),
        "is calmer" if quiet else _FULLER: movement,
    }


def _why_best(flaws: _Flaws, usual: dict[str, float]) -> str:
    leads = sorted(((usual[name] - cost, name) for name, (cost, _) in flaws.items()), reverse=True)
    praise = [name for lead, name in leads[:2] if lead >= _ALIKE / 2]
    why = f"Best: compared with the others it {' and '.join(praise)}." if praise else "Best, by a narrow margin."
    serious = [complaint for name, (cost, complaint) in flaws.items() if cost >= 2 and "smoother" not in name]
    return f"{why} Yet {' and '.join(serious)}." if serious else why


def _why_behind(flaws: _Flaws, best: _Flaws) -> str:
    # The other flaws of a take that moves far too little are scaled out of all proportion.
    named = [_FULLER] if _FULLER in flaws and flaws[_FULLER][0] - best[_FULLER][0] > _TIMID / 4 else list(flaws)
    lags = sorted(((flaws[name][0] - best[name][0], flaws[name][1]) for name in named), reverse=True)
    if lags[0][0] < _ALIKE:
        return "About as good as the best."
    said = ", and ".join(complaint for lag, complaint in lags[:2] if lag >= max(_ALIKE, lags[0][0] / 4))
    return f"{said[0].upper()}{said[1:]}."
