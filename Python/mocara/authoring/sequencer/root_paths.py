"""Where a take's root must go: along a spline or a keyed actor's path, through the root pins, and towards far pins."""

import numpy as np

from mocara.authoring.character_poses import path_constraint
from mocara.authoring.sequencer.approaches import approaches
from mocara.authoring.sequencer.marks import ROOT
from mocara.authoring.sequencer.pacing import SPRINT_LEGS_S, paced_xz_m
from mocara.authoring.sequencer.samples import Samples, waypoint_rows
from mocara.authoring.sequencer.shot import Shot
from mocara.authoring.sequencer.stage import Stage, hips_of
from mocara.motion import soma
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.quality.figures import PinError
from mocara.retarget.character import Humanoid
from mocara.runtime.client import Json

_PATH_YIELDS_S = 0.5  # either side of a pose, which says exactly where the body is
_OFF_PATH_M, _UNEVEN_M = 0.5, 0.25


class RootPaths:
    """`poses` are the sampled ones, in the take's world."""

    def __init__(self, shot: Shot, character: Humanoid, samples: Samples, stage: Stage, poses: Clip) -> None:
        self._shot, self._character, self._samples, self._rate = shot, character, samples, float(shot.rate)
        self._hips_m, self._headings_rad = hips_of(poses, character)
        self.notes: list[str] = []  # of what will not be as asked
        drawn = self._drawn(stage)
        self.is_drawn = drawn is not None
        self.hints: list[str] = []
        paths = drawn, self._through_root_pins(), None if self.is_drawn else self._towards_pins()
        self.constraints = [path for path in paths if path]

    def misses(self, on_soma: tuple[PinError, ...]) -> list[str]:
        """From the pin errors in a take's record, which lists the paths first."""
        return [
            f"The root is {error.position_cm:.0f} cm and {error.rotation_deg:.0f} degrees from its pin or path "
            f"at frame {self._shot.first + round(error.frame * self._rate / soma.FPS)}."
            for error in on_soma[: len(self.constraints)]
            if not error.met
        ]

    def _drawn(self, stage: Stage) -> Json | None:
        samples = self._samples
        if samples.spline_m is not None:
            points_m = stage.points_to_take_m(samples.placement.local_m(samples.spline_m))
            return self._away_from_poses(*self._along_spline(points_m))
        if not (rows := waypoint_rows(self._shot, samples.placement)):
            return None
        places, turns = samples.places(rows), samples.placement.motion()[1]
        facing_rad = self._headings_rad[places] if turns else None
        return self._away_from_poses(np.array(rows) / self._rate, self._hips_m[places, ::2], facing_rad)

    def _through_root_pins(self) -> Json:
        shot = self._shot
        held_at = {row: rows[0] for pin in shot.pins if pin.part == ROOT for rows in [shot.rows(pin)] for row in rows}
        if shot.pins and not self.is_drawn and 0 not in shot.placed_rows:
            held_at[0] = 0  # or the model would start wherever suits its pins
        if not held_at:
            return {}
        times_s, held = np.array(list(held_at)) / self._rate, self._samples.places(list(held_at.values()))
        return path_constraint(times_s, self._hips_m[held, ::2], self._character, self._headings_rad[held])

    def _towards_pins(self) -> Json:
        rows = sorted({0, *self._shot.placed_rows})
        placed_xz_m = dict(zip(rows, self._hips_m[self._samples.places(rows), ::2], strict=True))
        xz_m, self.hints = approaches(self._shot, placed_xz_m, self._character.leg_length_m)
        if not xz_m:
            return {}
        return path_constraint(np.array(list(xz_m)) / self._rate, np.array(list(xz_m.values())), self._character)

    def _along_spline(self, points_m: Floats) -> tuple[Floats, Floats]:
        if np.ptp(points_m[:, 1]) > _UNEVEN_M:
            self.notes.append("The root path rises or falls. It is followed on the floor where the character stands.")
        times_s, rows = np.arange(self._shot.frame_count) / soma.FPS, [row for row in self._shot.placed_rows if row]
        stops = list(zip(np.array(rows) / self._rate, self._hips_m[self._samples.places(rows), ::2], strict=True))
        from_start_m = np.concatenate([np.zeros((1, 2)), points_m[:, ::2]])
        xz_m = paced_xz_m(from_start_m, times_s, self._character.leg_length_m, stops)
        for time_s, place_m in stops:
            if (off_m := np.linalg.norm(xz_m[round(time_s * soma.FPS)] - place_m)) > _OFF_PATH_M:
                self.notes.append(
                    f"The pin at frame {self._shot.first + round(time_s * self._rate)} is {off_m:.1f} m off the root "
                    "path, so the character leaves the path for it. Pin it as Pose Only to carry it along."
                )
                break
        return times_s, xz_m

    def _away_from_poses(self, times_s: Floats, xz_m: Floats, headings_rad: Floats | None = None) -> Json:
        speed_m_s = (np.linalg.norm(np.diff(xz_m, axis=0), axis=1) / np.diff(times_s)).max()
        if speed_m_s > SPRINT_LEGS_S * self._character.leg_length_m:
            self.notes.append(f"The path needs {speed_m_s:.0f} m/s, which is beyond a sprint. Give it more time.")
        posed_s = np.array([-np.inf, *self._shot.placed_rows, np.inf]) / self._rate
        after = np.searchsorted(posed_s, times_s)
        free = np.minimum(posed_s[after] - times_s, times_s - posed_s[after - 1]) > _PATH_YIELDS_S
        free[0] = 0 not in self._shot.placed_rows  # nothing else says where it starts
        if not free.any():
            return {}
        facing_rad = None if headings_rad is None else headings_rad[free]
        return path_constraint(times_s[free], xz_m[free], self._character, facing_rad)
