"""What a game reads from a clip besides its poses: footsteps, and curves of contact, speed and distance."""

import csv
import io
import json
from dataclasses import dataclass, replace

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.arrays import Bools, Floats
from mocara.motion.body import Body, Limb
from mocara.motion.clip import Clip
from mocara.motion.footsteps import feet_down, footsteps_of
from mocara.motion.frames import cut, in_a_row, moved
from mocara.motion.in_place import travel_m, with_travel
from mocara.motion.step_events import Foot, Footstep
from mocara.motion.treadmill import with_treadmill_travel
from mocara.runtime.errors import InputError

FORMAT_VERSION = 1
MARKERS: dict[Foot, str] = {"left": "L", "right": "R"}
NOTIFIES: dict[Foot, str] = {"left": "Footstep_L", "right": "Footstep_R"}

_CLOSED_LEGS = 0.004  # how near the last pose of a loop is to its first, in leg lengths


@dataclass(frozen=True, eq=False)
class GameplayData:
    fps: float
    frame_count: int
    loop: bool
    in_place: bool
    footsteps: list[Footstep]  # a loop's last frame is its first, and has none
    curves: dict[str, Floats]  # a value for each frame, in Unreal's centimetres

    def curve_keys(self, name: str) -> tuple[list[float], list[float]]:
        """Times in seconds and values, without the keys inside a stretch that holds one value."""
        values = self.curves[name]
        changes = np.pad(np.diff(values) != 0, 1, constant_values=True)
        frames = np.flatnonzero(changes[1:] | changes[:-1])
        return (frames / self.fps).tolist(), values[frames].tolist()

    def to_bytes(self, suffix: str) -> bytes:
        curves = {name: (values.round(3) + 0.0).tolist() for name, values in self.curves.items()}
        if suffix.lower() == ".json":
            return self._json(curves)
        if suffix.lower() == ".csv":
            return self._csv(curves)
        raise InputError(f"Cannot write gameplay data to a file that ends in {suffix!r}. End it in .json or .csv.")

    def _json(self, curves: dict[str, list[float]]) -> bytes:
        def events(names: dict[Foot, str]) -> list[dict[str, object]]:
            return [
                {"name": names[step.side], "frame": step.frame, "time_s": round(step.frame / self.fps, 5)}
                for step in self.footsteps
            ]

        fields = {
            "format_version": FORMAT_VERSION,
            "fps": self.fps,
            "frame_count": self.frame_count,
            "loop": self.loop,
            "in_place": self.in_place,
            "sync_markers": events(MARKERS),
            "notifies": events(NOTIFIES),
            "curves": curves,
        }
        lines = ",\n".join(f' "{name}": {json.dumps(value)}' for name, value in fields.items())
        return f"{{\n{lines}\n}}\n".encode()

    def _csv(self, curves: dict[str, list[float]]) -> bytes:
        markers = [""] * self.frame_count
        for step in self.footsteps:
            markers[step.frame] += MARKERS[step.side]
        times_s = [round(frame / self.fps, 5) for frame in range(self.frame_count)]
        columns = {"Frame": range(self.frame_count), "Time": times_s, "Footstep": markers, **curves}
        csv.writer(text := io.StringIO()).writerows([columns, *zip(*columns.values(), strict=True)])
        return text.getvalue().encode()


def gameplay_data(clip: Clip, body: Body, *, root: int | None = None, loop: bool | None = None) -> GameplayData:
    """`root` is the joint that carries root motion, if any. Unless told, a clip loops if it ends as it starts."""
    wanted = [*body.main_joints, *([] if root is None else [root])]
    part, kept = clip.of_joints(wanted)
    body = _on_part(body, part, kept.tolist())
    part = part.with_tracks(foot_contacts=clip.foot_contacts, removed_travel_m=clip.removed_travel_m)
    part = with_treadmill_travel(part, body)
    path_m, part = part.removed_travel_m, with_travel(part)
    in_place = path_m is not None
    if path_m is None and root is not None:
        path_m = part.positions_m[:, kept.tolist().index(root)] * (1, 0, 1)
    loop = len(part) > 2 and (_closes(part, body) if loop is None else loop)

    down, steps = _looped_steps(part, body) if loop else (down := feet_down(part, body), footsteps_of(down))
    if path_m is None:
        hips = _three_cycles(part, body) if loop else part
        first = len(part) - 1 if loop else 0
        path_m = travel_m(hips.positions_m[:, body.hips], part.fps)[first : first + len(part)]
    strides_cm = 100 * np.linalg.norm(np.diff(path_m, axis=0), axis=-1)
    around_cm = np.pad(strides_cm, 1, mode="wrap" if loop else "edge") if len(strides_cm) else np.zeros(2)
    distances_cm = np.cumsum([0.0, *strides_cm])
    curves = {
        "Contact_L": down[:, 0].astype(float),
        "Contact_R": down[:, 1].astype(float),
        "Speed": part.fps * (around_cm[1:] + around_cm[:-1]) / 2,
        "Distance": distances_cm,
        "DistanceToEnd": distances_cm - distances_cm[-1],
    }
    return GameplayData(part.fps, len(part), loop, in_place, steps, curves)


def _on_part(body: Body, part: Clip, kept: list[int]) -> Body:
    def limbs(pair: tuple[Limb, Limb]) -> tuple[Limb, Limb]:
        return Limb(*map(kept.index, pair[0])), Limb(*map(kept.index, pair[1]))

    return replace(
        body,
        skeleton=part.skeleton,
        hips=kept.index(body.hips),
        spine=tuple(map(kept.index, body.spine)),
        arms=limbs(body.arms),
        legs=limbs(body.legs),
        toes=(kept.index(body.toes[0]), kept.index(body.toes[1])),
    )


def _next_cycle(clip: Clip, body: Body) -> Clip:
    """Turned and shifted across the floor to start where the clip ends, as root motion carries it."""
    ends_m = cut(clip, [0, -1]).positions_m
    first_rad, last_rad = soma.facing_rad(ends_m[:, body.legs[1].upper] - ends_m[:, body.legs[0].upper])
    shift_m = ends_m[1, body.hips] - rotations.about_up(last_rad - first_rad) @ ends_m[0, body.hips]
    return moved(clip, shift_m * (1, 0, 1), last_rad - first_rad)


def _closes(clip: Clip, body: Body) -> bool:
    ends = cut(clip, [0, -1])
    gaps_m = (_next_cycle(ends, body).positions_m[0] - ends.positions_m[1])[body.main_joints]
    return bool(np.abs(gaps_m).max() < _CLOSED_LEGS * body.leg_length_m)


def _three_cycles(clip: Clip, body: Body) -> Clip:
    """The loop as it plays on. The middle cycle has a past and a future."""
    second = _next_cycle(clip, body)
    return in_a_row(*(cut(cycle, slice(-1)) for cycle in (clip, second, _next_cycle(second, body))))


def _looped_steps(clip: Clip, body: Body) -> tuple[Bools, list[Footstep]]:
    period = len(clip) - 1
    down = feet_down(_three_cycles(clip, body), body)[period : 2 * period]
    steps = footsteps_of(np.concatenate([down[-1:], down]))
    return np.concatenate([down, down[:1]]), [replace(step, frame=step.frame - 1) for step in steps]
