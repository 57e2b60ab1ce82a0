"""The smallest smooth correction of a whole clip that meets its goals.

Each Gauss-Newton step is the smallest smooth one that closes what is left. Smoothness is asked
of joint angles, not of foot paths, so a leg at full stretch lowers the hips and does not snap.
"""

from dataclasses import replace

import numpy as np
import scipy

from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats, Ints
from mocara.motion.blas import one_blas_thread
from mocara.motion.body import Body
from mocara.motion.cleanup.equations import Equations, Frames
from mocara.motion.cleanup.floors import lift_toe_tips
from mocara.motion.cleanup.goals import Goals, HeadingGoal, JointGoal, PathGoal
from mocara.motion.cleanup.linkage import Linkage, Posed, Screws
from mocara.motion.clip import Clip
from mocara.motion.smoothing import stiffness_bands
from mocara.motion.soma import facing_rad

_SPEED_S, _ACCELERATION_S = 0.1, 0.1
_PINNED_ACCELERATION_S = 0.18  # a pin can ask for far more change than sliding does, which needs longer to blend in

# Where goals conflict, the heavier wins. Lengths count in legs, so a giant is cleaned as a child is.
_HELD_WEIGHT = 1e10
_PIN_WEIGHT = 1e7
_FLOOR_WEIGHT = 3e5
_PATH_WEIGHT = 1e5
_BEND_LIMIT_WEIGHT = 1e3
_CONTACT_WEIGHT_S2 = 10.0  # on speeds, so that the frame rate does not matter
_FOOT_HEIGHT_WEIGHT, _FIRM_HEIGHT_WEIGHT = 3.0, 3e3

_NEAR_FLOOR_LEGS = 0.03  # joints that never come this near their floor are not posed at all
_SETTLED_MISS = 4e-4  # metres or radians
_SETTLED_SKATE_LEGS_S = 0.002
_LARGEST_STEP_RAD = 0.6
_MAX_STEPS = 14
_CROSSING = np.cross(np.eye(3), np.eye(3)[:, None]).reshape(3, 9)  # `p` times this has each axis crossed with `p`


def solve(clip: Clip, body: Body, goals: Goals) -> Clip:
    """Only the hips move and only joints turn, so no bone is stretched. Goals that conflict are compromised."""

    def watching(joints: Bools) -> Clip:
        held_frames = goals.held_frames.get(body.toes[0], np.zeros(0, dtype=int))
        return lift_toe_tips(_Problem(clip, body, goals, joints).solve(), body, goals.floors_m, held_frames)

    with one_blas_thread(scipy.linalg):
        solved = watching(watched := _near_floor(clip, body, goals))
        # A large correction can push under the floor a joint that was far above it.
        if ((solved.positions_m[..., 1] < goals.floors_m - _SETTLED_MISS) & ~watched).any():
            solved = watching(watched | _near_floor(solved, body, goals))
    return solved


def _near_floor(clip: Clip, body: Body, goals: Goals) -> Bools:
    return (clip.positions_m[..., 1] - goals.floors_m).min(axis=0) < _NEAR_FLOOR_LEGS * body.leg_length_m


class _Problem:
    def __init__(self, clip: Clip, body: Body, goals: Goals, watched: Bools) -> None:
        self.clip, self.body, self.goals = clip, body, goals
        self.watched = np.flatnonzero(watched)
        self.floors_m = goals.floors_m.take(self.watched, axis=1)
        self.per_m2 = body.leg_length_m**-2
        # Poses between keys ride along after the real frames, so that they are posed in the same batch.
        pinned = np.concatenate([np.zeros(0), *(goal.frames for goal in goals.joints)])
        self.between = np.unique(pinned[pinned % 1 > 0])
        poses = (
            clip.poses_at(np.concatenate([np.arange(len(clip), dtype=float), self.between]))
            if len(self.between)
            else clip
        )
        self.linkage = Linkage(poses, body, [*self.watched, *(goal.joint for goal in goals.joints)])
        acceleration_s = _PINNED_ACCELERATION_S if goals.joints or goals.held_frames else _ACCELERATION_S
        self.stiffness = stiffness_bands(len(clip), clip.fps, _SPEED_S, acceleration_s)

    def solve(self) -> Clip:
        correction = np.zeros((len(self.clip), len(self.linkage.costs)))
        last_step = np.inf
        for count in range(_MAX_STEPS + 1):
            posed = self.linkage.pose(self._with_between(correction))
            if count == _MAX_STEPS or last_step < _SETTLED_MISS or (count and self._settled(posed)):
                break
            step = self._equations(posed, correction).solve()
            step[:, 3:] = np.clip(step[:, 3:], -_LARGEST_STEP_RAD, _LARGEST_STEP_RAD)
            correction += step
            last_step = float(np.abs(step).max())
        local_rotations, translations_m = self.linkage.corrected(posed, len(self.clip))
        return replace(self.clip, local_rotations=local_rotations, local_translations_m=translations_m)

    def _with_between(self, correction: Floats) -> Floats:
        before, share = self.between.astype(int), self.between[:, None] % 1
        return np.concatenate([correction, (1 - share) * correction[before] + share * correction[before + 1]])

    def _settled(self, posed: Posed) -> bool:
        misses = [self._depths_m(posed), *(np.abs(self._joint_misses(posed, goal)) for goal in self.goals.joints)]
        if self.goals.path:
            misses.append(self._off_path(posed, self.goals.path)[1])
        if self.goals.heading:
            misses.append(np.abs(self._off_heading(posed, self.goals.heading)[1]) / 10)
        slips_m = rotations.length(self.goals.foot_steps_m - np.diff(self._feet_m(posed), axis=0))
        allowed_m = _SETTLED_SKATE_LEGS_S * self.body.leg_length_m / self.clip.fps
        still = np.nansum(slips_m) <= allowed_m * np.isfinite(slips_m).sum()
        return bool(still) and all(miss.max(initial=0) < _SETTLED_MISS for miss in misses)

    def _equations(self, posed: Posed, correction: Floats) -> Equations:
        equations, screws = Equations(self.stiffness, self.linkage.costs), self.linkage.screws(posed)
        self._plant_feet(equations, posed, screws)
        self._stay_above_floor(equations, posed, screws)
        for goal in self.goals.joints:
            self._reach(equations, posed, screws, goal)
        if self.goals.path:
            self._follow_path(equations, posed, self.goals.path)
        if self.goals.heading:
            self._face(equations, posed, screws, self.goals.heading)
        for freedom, (least, greatest) in self.linkage.bend_limits_rad.items():
            bend = correction[:, freedom]
            misses = np.clip(bend, least[: len(bend)], greatest[: len(bend)]) - bend
            if len(beyond := np.flatnonzero(misses)):
                equations.add_direct(freedom, beyond, _BEND_LIMIT_WEIGHT, misses[beyond])
        for joint, frames in self.goals.held_frames.items():
            if len(own := np.flatnonzero(self.linkage.owns[joint])):
                equations.add_direct(own, frames[:, None], _HELD_WEIGHT, -correction[frames[:, None], own])
        return equations

    def _positions_m(self, posed: Posed, joint: int) -> Floats:
        return posed.clip.positions_m[:, self.linkage.local(joint)]

    def _rates(
        self, posed: Posed, screws: Screws, joints: list[int], poses: Frames, freedoms: int | None = None
    ) -> Floats:
        """`[K, D, 3 * len(joints)]`: how fast each freedom moves each joint."""
        points_m = posed.clip.positions_m[poses].take(self.linkage.local(joints), axis=1)
        of_screw = np.empty((len(points_m), 6, len(joints), 3))
        of_screw[:, :3] = (points_m.reshape(-1, 3) @ _CROSSING).reshape(-1, len(joints), 3, 3).swapaxes(1, 2)
        of_screw[:, 3:] = np.eye(3)[:, None]
        both = np.concatenate([screws.spins[poses, :freedoms], screws.slides[poses, :freedoms]], axis=-1)
        rates = both @ of_screw.reshape(len(points_m), 6, 3 * len(joints))
        rates *= self.linkage.moves[joints, :freedoms].T.repeat(3, axis=1).astype(float)
        return rates

    def _feet_m(self, posed: Posed) -> Floats:
        return posed.clip.positions_m[: len(self.clip)].take(self.linkage.local(self.body.contact_joints), axis=1)

    def _plant_feet(self, equations: Equations, posed: Posed, screws: Screws) -> None:
        frames, feet_m = slice(0, len(self.clip)), self._feet_m(posed)
        rates = self._rates(posed, screws, self.body.contact_joints, frames, self.linkage.leg_freedoms)
        misses_m = (self.goals.foot_steps_m - np.diff(feet_m, axis=0)).reshape(-1, 12)
        planted, weight = ~np.isnan(misses_m), _CONTACT_WEIGHT_S2 * self.clip.fps**2 * self.per_m2
        equations.add_steps(weight * planted, rates, np.where(planted, misses_m, 0))
        if self.goals.foot_heights_m is not None:
            misses_m = self.goals.foot_heights_m - feet_m[..., 1]
            wished = rates[..., 1::3] * ~np.isnan(misses_m[:, None])
            weight = _FIRM_HEIGHT_WEIGHT if self.goals.firm_heights else _FOOT_HEIGHT_WEIGHT
            equations.add(frames, weight * self.per_m2, wished, np.nan_to_num(misses_m))

    def _depths_m(self, posed: Posed) -> Floats:
        """`[T, watched]`: how far each joint is under its floor."""
        joints = self.linkage.local(self.watched)
        return self.floors_m - posed.clip.positions_m[: len(self.clip), :, 1].take(joints, axis=1)

    def _stay_above_floor(self, equations: Equations, posed: Posed, screws: Screws) -> None:
        # A hand rises as one, by its deepest finger. Setting each finger on the floor would make the wrist flutter.
        lifted = self.watched.copy()
        for arm in self.body.arms:
            lifted[self.clip.skeleton.lineage[self.watched, arm.end]] = arm.end
        all_depths_m = self._depths_m(posed)
        if not len(frames := np.flatnonzero((under := all_depths_m > 0).any(axis=1))):
            return
        joints = sorted(set(lifted[under.any(axis=0)].tolist()))
        depths_m = np.stack([all_depths_m[:, lifted == joint].max(axis=1, initial=0) for joint in joints], -1)[frames]
        rises = self._rates(posed, screws, joints, frames)[..., 1::3] * (depths_m > 0)[:, None]
        equations.add(frames, _FLOOR_WEIGHT * self.per_m2, rises, depths_m)

    def _poses_of(self, goal: JointGoal) -> Ints:
        riding = len(self.clip) + np.searchsorted(self.between, goal.frames)
        return np.where(goal.frames % 1 > 0, riding, goal.frames.astype(int))

    def _joint_misses(self, posed: Posed, goal: JointGoal) -> Floats:
        """`[K, 6]`: the shift in metres and the turn in radians that would meet the goal."""
        poses, joint = self._poses_of(goal), self.linkage.local(goal.joint)
        turns = goal.rotations @ rotations.inverse(posed.clip.global_rotations[poses, joint])
        shifts_m = goal.positions_m - posed.clip.positions_m[poses, joint]
        return np.concatenate([shifts_m, rotations.to_rotation_vectors(turns)], axis=-1)

    def _reach(self, equations: Equations, posed: Posed, screws: Screws, goal: JointGoal) -> None:
        poses = self._poses_of(goal)
        spins = screws.spins[poses] * self.linkage.moves[goal.joint, :, None]
        scales = np.repeat([self.per_m2**0.5, 0.2], 3)  # a radian counts as a fifth of a leg
        rates = np.concatenate([self._rates(posed, screws, [goal.joint], poses), spins], axis=-1) * scales
        misses = self._joint_misses(posed, goal) * scales
        if not len(self.between):
            equations.add(poses, _PIN_WEIGHT, rates, misses)
            return
        before = np.minimum(goal.frames.astype(int), len(self.clip) - 2)
        share = (goal.frames - before)[:, None, None]
        equations.add_across(before, _PIN_WEIGHT, (1 - share) * rates, share * rates, misses)

    def _off_path(self, posed: Posed, path: PathGoal) -> tuple[Floats, Floats]:
        """The direction from the hips to each point, and how far they are outside its radius."""
        towards_m = path.points_xz_m - self._positions_m(posed, self.body.hips)[path.frames, ::2]
        return rotations.unit(towards_m), np.linalg.norm(towards_m, axis=-1) - path.radii_m

    def _follow_path(self, equations: Equations, posed: Posed, path: PathGoal) -> None:
        directions, outside_m = self._off_path(posed, path)
        if (off := outside_m > 0).any():
            rates = np.insert(directions[off], 1, 0, axis=-1)[..., None]  # only the hips' own shift moves them
            equations.add(path.frames[off], _PATH_WEIGHT * self.per_m2, rates, outside_m[off, None])

    def _off_heading(self, posed: Posed, goal: HeadingGoal) -> tuple[Floats, Floats]:
        """The line from the left hip joint to the right one, and the turn that it lacks."""
        left_m, right_m = (self._positions_m(posed, leg.upper)[goal.frames] for leg in self.body.legs)
        across_m = right_m - left_m
        return across_m, rotations.wrap_rad(goal.headings_rad - facing_rad(across_m))

    def _face(self, equations: Equations, posed: Posed, screws: Screws, goal: HeadingGoal) -> None:
        across_m, misses_rad = self._off_heading(posed, goal)
        level = across_m[:, ::2]
        # The heading of hips that lie on their side is barely defined, so the divisor is kept from zero.
        gradients = np.cross((0, 1, 0), across_m) / np.maximum(np.sum(level**2, axis=-1, keepdims=True), 1e-3)
        rates = self._rates(
            posed, screws, [leg.upper for leg in self.body.legs], goal.frames, self.linkage.leg_freedoms
        )
        turns = (rates[..., 3:] - rates[..., :3]) @ gradients[..., None]
        equations.add(goal.frames, _PATH_WEIGHT, turns, misses_rad[:, None])
