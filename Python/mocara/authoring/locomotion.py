"""A locomotion set: an idle, and one gait cycle for each speed and direction, as the samples of a Blend Space."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from mocara.authoring.request import MAX_SPEED_M_S, MIN_SPEED_M_S, Request, parse_request
from mocara.retarget.character import Humanoid
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import size_ratio
from mocara.runtime.errors import InputError

MAX_LOOPS = 64
DEFAULT_SPEEDS_M_S, DEFAULT_DIRECTIONS_DEG = (1.4, 3.5), (0.0, 90.0, 180.0, -90.0)
_SECONDS = 4.0  # the idle's length, and that of the take which a gait cycle is cut from
_RUNNING_M_S = 2.1  # on SOMA
_WAYS = ("forward", "sideways to the right", "backward", "sideways to the left")
_COMPASS = {0: "F", 45: "FR", 90: "R", 135: "BR", 180: "B", -135: "BL", -90: "L", -45: "FL"}


@dataclass(frozen=True)
class Member:
    set_name: str
    label: str
    speed_cm_s: float  # on the character; 0 is the idle
    direction_deg: float  # as Unreal's Calculate Direction gives it: 0 is forward, and 90 to the right
    request: Request

    @property
    def name(self) -> str:
        """Fit for a file and for an asset."""
        return f"{self.set_name}_{self.label}"


def locomotion_set(
    style: str,
    speeds_m_s: Sequence[float] = DEFAULT_SPEEDS_M_S,
    directions_deg: Sequence[float] = DEFAULT_DIRECTIONS_DEG,
    character: Humanoid | None = None,
    name: str = "Move",
    **fields: Any,
) -> list[Member]:
    """The idle first. `style` says how, such as "like a zombie". All share one seed, drawn here if none is given."""
    if not re.fullmatch(r"\w{1,64}", name):
        raise InputError(f"The name {name!r} is not fit for an asset. Use up to 64 letters, digits and underscores.")
    size = size_ratio(SOMA, character or SOMA)
    slowest_m_s, fastest_m_s = MIN_SPEED_M_S * size, MAX_SPEED_M_S * size
    for speed_m_s in speeds_m_s:
        if speed_m_s and not slowest_m_s <= speed_m_s <= fastest_m_s:
            raise InputError(
                f"A speed of {speed_m_s:g} m/s cannot be made. It must be from {slowest_m_s:.2f} to "
                f"{fastest_m_s:.1f} m/s for a character of this size."
            )
    if odd := [angle for angle in directions_deg if not -360 <= angle <= 360]:
        raise InputError(f"{odd[0]:g} is no direction. Give degrees: 0 is forward, 90 right, 180 back and -90 left.")
    speeds = {round(100 * speed_m_s): speed_m_s for speed_m_s in sorted(speeds_m_s) if speed_m_s}
    directions = {180 - (180 - round(angle)) % 360: 180 - (180 - angle) % 360 for angle in directions_deg}
    if not 0 < len(speeds) * len(directions) <= MAX_LOOPS:
        raise InputError(f"Give speeds and directions that make from 1 to {MAX_LOOPS} loops.")

    standing = {"prompt": _prompt("stands idle", style), "loop": True, "travel": {"speed": 0}}
    idle = parse_request({"duration": _SECONDS} | fields | standing).seeded()
    members = [Member(name, "Idle", 0.0, 0.0, idle)]
    for cm_s, speed_m_s in speeds.items():
        for whole_deg, angle_deg in directions.items():
            gait = f"{'runs' if speed_m_s / size > _RUNNING_M_S else 'walks'} {_way(angle_deg)}"
            travel = {"speed": min(max(speed_m_s / size, MIN_SPEED_M_S), MAX_SPEED_M_S), "direction": angle_deg}
            request = parse_request(dict(idle) | {"prompt": _prompt(gait, style), "travel": travel})
            way = _COMPASS.get(whole_deg) or f"{'L' if whole_deg < 0 else 'R'}{abs(whole_deg)}"
            members.append(Member(name, f"{cm_s}_{way}", round(100 * speed_m_s, 6), angle_deg, request))
    return members


def blend_samples(members: Sequence[Member]) -> list[tuple[Member, float, float]]:
    """Each sample's clip, direction and speed. The idle stands at every direction, and backward at both ends."""
    moving = [(member, member.direction_deg, member.speed_cm_s) for member in members if member.speed_cm_s]
    moving += [(member, -180.0, speed_cm_s) for member, direction_deg, speed_cm_s in moving if direction_deg == 180]
    directions_deg = sorted({direction_deg for _, direction_deg, _ in moving})
    return [(idle, angle, 0.0) for idle in members if not idle.speed_cm_s for angle in directions_deg] + moving


def _way(direction_deg: float) -> str:
    """A diagonal is forward or backward, as people take it."""
    return _WAYS[0 if abs(direction_deg) <= 50 else 2 if abs(direction_deg) >= 130 else 1 if direction_deg > 0 else 3]


def _prompt(action: str, style: str) -> str:
    return f"A person {action}, {style.strip()}" if style.strip() else f"A person {action}."
