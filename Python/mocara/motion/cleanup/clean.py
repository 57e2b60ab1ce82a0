"""Clean-up of one clip: the entry point."""

from collections.abc import Sequence

import numpy as np

from mocara.motion import soma
from mocara.motion.arrays import Ints
from mocara.motion.body import Body
from mocara.motion.cleanup.floors import floors_m
from mocara.motion.cleanup.goals import Goals, HeadingGoal, JointGoal, PathGoal
from mocara.motion.cleanup.merging import MergedPins, merge_pins
from mocara.motion.cleanup.planting import foot_steps_m, heights_on_the_floor_m
from mocara.motion.cleanup.solver import solve
from mocara.motion.cleanup.warp import warp_to_pins
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.in_place import in_place, travel_m, with_travel
from mocara.motion.pins import Pin


def clean(clip: Clip, body: Body, pins: Sequence[Pin] = (), *, level: bool = False) -> Clip:
    """Plant the feet, lift what is under the floor and meet the pins, which need a SOMA clip.

    Pins win over the floor, the floor over paths, and paths over planted feet. `metrics.pin_errors` tells what was met.
    On ground that is known to be `level`, every stance is brought down to the floor.
    """
    if clip.removed_travel_m is not None:
        return in_place(clean(with_travel(clip), body, pins, level=level), body.hips)
    contacts = contacts_of(clip, body)
    merged = merge_pins(pins, len(clip))
    warped = warp_to_pins(clip, merged)
    on_path, facing = np.flatnonzero(~np.isnan(merged.path_xz_m[:, 0])), np.flatnonzero(~np.isnan(merged.headings_rad))
    joints = [
        JointGoal(
            clip.skeleton.index(part),
            pose.frames.astype(float),
            pose.positions_m[:, soma.SOMA30.index(part)],
            pose.global_rotations[:, soma.SOMA30.index(part)],
        )
        for part, pose in merged.parts.items()
    ]
    goals = Goals(
        foot_steps_m=foot_steps_m(warped, body, contacts),
        floors_m=floors_m(warped, body, contacts, joints, merged.full_body.frames),
        foot_heights_m=heights_on_the_floor_m(warped, body, contacts) if level else None,
        firm_heights=level,
        joints=joints,
        path=PathGoal(on_path, merged.path_xz_m[on_path], merged.path_radii_m[on_path]) if len(on_path) else None,
        heading=HeadingGoal(facing, merged.headings_rad[facing]) if len(facing) else None,
        held_frames=_held_frames(body, merged),
    )
    solved = solve(warped, body, goals)
    if clip.smooth_root_m is not None:  # keeps the path that a file stores under the hips
        moved_m = solved.root_positions_m - clip.root_positions_m
        solved = solved.with_tracks(
            smooth_root_m=clip.smooth_root_m + travel_m(moved_m, clip.fps) + moved_m * (0, 1, 0)
        )
    return solved.with_tracks(foot_contacts=contacts, heading_cos_sin=None)


def _held_frames(body: Body, pins: MergedPins) -> dict[int, Ints]:
    """The warp met full-body pins exactly, so they only need holding; but a limb with a later pin must stay free."""
    if not pins.full_body.pinned.any():
        return {}
    held = dict.fromkeys([body.hips, body.spine[0], *body.toes], pins.full_body.frames)
    for limb in (*body.arms, *body.legs):
        own = pins.parts.get(body.skeleton.joint_names[limb.end])
        held |= dict.fromkeys(
            limb, np.flatnonzero(pins.full_body.pinned & ~own.pinned) if own else pins.full_body.frames
        )
    return held
