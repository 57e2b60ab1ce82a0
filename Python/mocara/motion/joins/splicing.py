"""Putting new motion into the gap of a canvas, with both seams under the bar."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.body import Body
from mocara.motion.cleanup.floors import floors_m
from mocara.motion.cleanup.goals import Goals
from mocara.motion.cleanup.planting import foot_steps_m
from mocara.motion.cleanup.solver import solve
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.frames import cut, hips_m, with_hips_shifted, with_poses
from mocara.motion.in_place import travel_m, with_travel
from mocara.motion.joins import seams
from mocara.motion.joins.canvas import CONTEXT_FRAMES, Canvas
from mocara.motion.joins.stepping import with_missing_steps

_STOPPING = (0.1, 2.5), (0.08, 0.22)  # from a foot's speed in legs a second to the seconds that it needs to stop
_SOFT_FLOOR_LEGS = 0.015
_MENDED_S = 3.0  # how far from a seam its mending is felt
_UNSEEN = 0.5  # of the bar: less roughness beside a seam is not worth letting a foot go

# Cleans up some travelling frames of a canvas. It is told which they are, and which of them must hardly move.
Tidy = Callable[[Clip, slice, Ints], Clip]


def splice(canvas: Canvas, new: Clip, body: Body, tidy: Tidy | None, aim: float = seams.AIM) -> Clip:
    """The whole clip, which plays in place if the canvas does. `new` covers the canvas's window, and travels."""
    joining = _Joining(canvas, body, aim)
    near = joining.travelling
    clip = near.eased(new)
    remedies = [seams.Remedy(joining.softened, seams.GENTLE_ROUNDS_S, np.inf if tidy else 0.0)]
    if tidy:
        stepped = near.restored(with_missing_steps(clip, body, near.start - 1, near.stop))
        clip = near.restored(tidy(stepped, canvas.window, np.flatnonzero(near.kept)))

        def then(last: Tidy, first: Callable[[Clip], Clip] = lambda clip: clip) -> Callable[[Clip, float], Clip]:
            return lambda clip, firmness_s: joining.tidied_beside_seams(first(joining.softened(clip, firmness_s)), last)

        # Where clean-up itself makes the jolt, as when a foot strikes the floor on a seam, it gives way by degrees.
        remedies[:0] = (
            seams.Remedy(then(tidy), seams.FIRM_ROUNDS_S),
            seams.Remedy(then(tidy, joining.with_moving_feet_free), seams.FIRM_ROUNDS_S, _UNSEEN),
            seams.Remedy(then(joining.loosely_planted, joining.with_moving_feet_free), seams.FIRM_ROUNDS_S, np.inf),
        )
    return canvas.around(joining.played(seams.calmest(clip, joining.faults, remedies)))


@dataclass(frozen=True, eq=False)
class _Joining:
    """Its methods take travelling clips of the canvas's window."""

    canvas: Canvas
    body: Body
    aim: float

    @cached_property
    def near(self) -> Canvas:
        return self.canvas.cropped()

    @cached_property
    def travelling(self) -> Canvas:
        return replace(self.near, clip=with_travel(self.near.clip))

    def played(self, clip: Clip) -> Clip:
        near, hips = self.near, self.body.hips
        if near.clip.removed_travel_m is None:
            return near.restored(clip)
        removed_m = near.eased_track(travel_m(hips_m(clip, hips), clip.fps), near.clip.removed_travel_m)
        return near.restored(replace(with_hips_shifted(clip, hips, -removed_m), removed_travel_m=removed_m))

    def faults(self, clip: Clip) -> tuple[float, float]:
        """For `seams.calmest`: the joints' mean on the seams; and then any one joint, and the new frames nearby."""
        at = np.array(self.near.seam_frames, dtype=int)
        nearby = np.union1d(at, np.setdiff1d(seams.around(at.tolist(), clip), np.flatnonzero(self.near.kept)))
        roughness = np.concatenate([seams.roughness_m_s2(self.played(clip), self.body), self._roughness_elsewhere])
        shares = seams.against_bar(roughness)
        return shares[at - 1, 0].max(initial=self.aim) - self.aim, shares[nearby - 1].max(initial=1) - 1

    def softened(self, clip: Clip, firmness_s: float) -> Clip:
        return seams.softened(clip, self.near.seam_frames, firmness_s, self.near.kept)

    def with_moving_feet_free(self, clip: Clip) -> Clip:
        """A foot that is moving as it crosses a seam is not planted, whatever is said, until it can have stopped."""
        return clip if clip.foot_contacts is None else replace(clip, foot_contacts=clip.foot_contacts & ~self._stopping)

    def tidied_beside_seams(self, clip: Clip, tidy: Tidy) -> Clip:
        """The middle of a long gap was tidy already, and is left as it is."""
        near, first, reach = self.travelling, self.canvas.window.start, round(_MENDED_S * clip.fps)
        count, frames = len(clip), np.arange(len(clip))
        ends = [(0, reach)] * (near.start > 0) + [(count - reach, count)] * (near.stop < count)
        parts = ends if count > 2 * reach else [(0, count)]
        middle = (reach - CONTEXT_FRAMES <= frames) & (frames < count - reach + CONTEXT_FRAMES) & (count > 2 * reach)
        for start, stop in parts:
            part, held = slice(start, stop), near.kept | middle
            tidied = tidy(cut(clip, part), slice(first + start, first + stop), np.flatnonzero(held[part]))
            clip = with_poses(clip, part, tidied)
        return near.restored(clip)

    def loosely_planted(self, clip: Clip, _: slice, held: Ints) -> Clip:
        """With planted feet held, on a floor that gives a little."""
        body, contacts = self.body, contacts_of(clip, self.body)
        lowest_m = floors_m(clip, body, contacts, (), held) - _SOFT_FLOOR_LEGS * body.leg_length_m
        goals = Goals(foot_steps_m(clip, body, contacts), lowest_m, held_frames=dict.fromkeys(body.main_joints, held))
        return solve(clip, body, goals)

    @cached_property
    def _roughness_elsewhere(self) -> Floats:
        window, roughness = self.canvas.window, seams.roughness_m_s2(self.canvas.clip, self.body)
        return np.concatenate([roughness[: window.start], roughness[window.stop - 2 :]])

    @cached_property
    def _stopping(self) -> Bools:
        near, clip = self.near, self.travelling.clip
        steps_m = np.linalg.norm(np.diff(clip.positions_of_m(self.body.contact_joints), axis=0), axis=-1)
        speeds_legs_s = steps_m * clip.fps / self.body.leg_length_m
        counts = clip.fps * np.interp(speeds_legs_s, *_STOPPING) * (speeds_legs_s > _STOPPING[0][0])
        frames, free = np.arange(len(clip))[:, None], np.zeros((len(clip), 4), dtype=bool)
        if near.start > 1:
            free |= frames < near.start - 1 + counts[near.start - 2]
        if near.stop < len(clip) - 1:
            free |= frames > near.stop - 1 - counts[near.stop]
        return free & (near.start - 1 <= frames) & (frames < near.stop)
