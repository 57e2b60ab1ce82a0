"""Points on the floor that the character passes on given frames."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Annotated

from pydantic import Field

from mocara.authoring.request import FRAMES_PER_SECOND
from mocara.runtime.errors import InputError

_WALK_M_S = 1.2
_Metres = Annotated[float, Field(ge=-10_000, le=10_000)]


@dataclass(frozen=True, order=True)
class Waypoint:
    frame: Annotated[int, Field(ge=0, lt=2**31)]  # at the model's rate
    xz_m: tuple[_Metres, _Metres]  # in the character's world


Waypoints = tuple[Waypoint, ...]  # in order, and at most one on a frame


def placed(waypoints: Waypoints, points_xz_m: Sequence[Sequence[float]], playhead: int, frame_count: int) -> Waypoints:
    """After one point was moved, added at the end or removed. The others keep their frames."""
    points = [(x, z) for x, z in points_xz_m]
    if len(points) > len(waypoints):
        return _added(waypoints, points[-1], playhead, frame_count)
    if len(points) < len(waypoints):
        same = (math.dist(point, old.xz_m) < 1e-6 for point, old in zip(points, waypoints, strict=False))
        gone = [*same, False].index(False)
        return waypoints[:gone] + waypoints[gone + 1 :]
    return tuple(replace(old, xz_m=point) for old, point in zip(waypoints, points, strict=True))


def retimed(waypoints: Waypoints, index: int, frame: int, frame_count: int) -> Waypoints:
    """It stops at its neighbours, so the path keeps its order."""
    least = waypoints[index - 1].frame + 1 if index else 0
    most = min([frame_count, *(later.frame for later in waypoints[index + 1 :])]) - 1
    moved = replace(waypoints[index], frame=max(least, min(frame, most)))
    return (*waypoints[:index], moved, *waypoints[index + 1 :])


def _added(waypoints: Waypoints, xz_m: tuple[float, float], playhead: int, frame_count: int) -> Waypoints:
    """At the playhead. If that is at the start or has a waypoint, then a walk away from the last one."""
    if 0 < playhead < frame_count and all(each.frame != playhead for each in waypoints):
        return tuple(sorted((*waypoints, Waypoint(playhead, xz_m))))
    last = waypoints[-1] if waypoints else Waypoint(0, (0.0, 0.0))
    if last.frame >= frame_count - 1:
        raise InputError("The path already ends on the last frame. Lengthen the clip, or move the playhead.")
    walk_frames = max(round(math.dist(last.xz_m, xz_m) / _WALK_M_S * FRAMES_PER_SECOND), 1)
    return (*waypoints, Waypoint(min(last.frame + walk_frames, frame_count - 1), xz_m))
