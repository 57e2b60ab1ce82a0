"""Measuring a clip's quality."""

from collections.abc import Sequence

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.arrays import Floats, Ints
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.in_place import travel_m, with_travel
from mocara.motion.pins import PATH_TOLERANCE_M, POSITION_TOLERANCE_M, ROTATION_TOLERANCE_DEG, PathPin, Pin
from mocara.motion.quality.figures import Metrics, PinError


def measure(clip: Clip, body: Body, pins: Sequence[Pin] = ()) -> Metrics:
    """An in-place clip is measured with its travel put back, as a game would play it."""
    clip = with_travel(clip)
    planted = contacts_of(clip, body)
    feet_m = clip.positions_m[:, body.contact_joints]
    skates_cm_s = 100 * _rates(feet_m, clip.fps)[planted[:-1]]
    joints_m = clip.positions_m[:, body.solid_joints]
    return Metrics(
        skate_cm_s=_mean(skates_cm_s),
        peak_skate_cm_s=round(float(skates_cm_s.max(initial=0)), 4),
        contact_share=_mean(planted.any(axis=1).astype(float)),
        penetration_cm=round(100 * max(0.0, body.floor_m - float(joints_m[..., 1].min())), 4),
        jitter_m_s2=_mean(_rates(clip.positions_m[:, body.main_joints], clip.fps, order=2)),
        speed_m_s=_mean(_rates(travel_m(clip.positions_m[:, body.hips], clip.fps), clip.fps)),
        pins=pin_errors(clip, pins),
    )


def pin_errors(clip: Clip, pins: Sequence[Pin]) -> tuple[PinError, ...]:
    """For a SOMA clip. Pins are measured on SOMA30, where they are made."""
    errors = []
    for index, pin in enumerate(pins):
        poses = clip.poses_at(pin.frames)
        poses = poses if len(clip.skeleton) == len(soma.SOMA30) else soma.to_soma30(poses)
        if isinstance(pin, PathPin):
            misses_m = np.linalg.norm(poses.root_positions_m[:, ::2] - pin.root_xz_m, axis=-1)
            misses_rad: Floats = np.zeros(len(poses))
            if pin.heading_cos_sin is not None:
                wanted_rad = np.arctan2(pin.heading_cos_sin[:, 1], pin.heading_cos_sin[:, 0])
                misses_rad = np.abs(rotations.wrap_rad(wanted_rad - soma.heading_rad(poses)))
            errors.append(worst_miss(index, pin.frames, misses_m, misses_rad, PATH_TOLERANCE_M))
        else:
            placed, turned = pin.position_joints, pin.rotation_joints or pin.position_joints
            misses_m = np.linalg.norm(poses.positions_m - pin.poses.positions_m, axis=-1)[:, placed].max(axis=1)
            misses_rad = rotations.angle_rad(poses.global_rotations, pin.poses.global_rotations)[:, turned].max(axis=1)
            errors.append(worst_miss(index, pin.frames, misses_m, misses_rad))
    return tuple(errors)


def worst_miss(
    index: int, frames: Floats | Ints, misses_m: Floats, misses_rad: Floats, tolerance_m: float = POSITION_TOLERANCE_M
) -> PinError:
    excess = np.maximum(misses_m / tolerance_m, np.degrees(misses_rad) / ROTATION_TOLERANCE_DEG)
    return PinError(
        index,
        frame=frames[excess.argmax()].item(),
        position_cm=round(100 * float(misses_m.max()), 4),
        rotation_deg=round(float(np.degrees(misses_rad.max())), 4),
        met=bool(excess.max() <= 1),
    )


def _rates(positions_m: Floats, fps: float, order: int = 1) -> Floats:
    return rotations.length(np.diff(positions_m, order, axis=0)) * fps**order


def _mean(values: Floats) -> float:
    return round(float(values.mean()), 4) if values.size else 0.0
