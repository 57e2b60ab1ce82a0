"""The figures by which a take is ranked."""

import numpy as np

from mocara.motion.arrays import Floats
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.in_place import travel_m, with_travel
from mocara.motion.quality.figures import Metrics
from mocara.motion.quality.ranking import TakeFigures
from mocara.motion.smoothing import low_pass

_MOVEMENT_CUTOFF_HZ = 3.0  # what is faster is jitter, and must not pass for liveliness
_BEARING_LEGS = 0.012  # a foot this near the floor bears weight
_ENDING_S, _STANDING_M_S = 0.2, 0.4  # a foot that ends as still as this stands on something, however high


def take_figures(clip: Clip, body: Body, metrics: Metrics) -> TakeFigures:
    """`metrics` are the clip's own, with its pins."""
    positions_m = with_travel(clip).positions_of_m([*body.contact_joints, *body.main_joints])
    feet_m, joints_m = positions_m[:, :4], positions_m[:, 4:]
    about_path_m = joints_m - travel_m(joints_m[:, body.main_joints.index(body.hips)], clip.fps)[:, None]
    steps_m = np.diff(low_pass(about_path_m, clip.fps, _MOVEMENT_CUTOFF_HZ), axis=0)
    movement_m_s = clip.fps * np.sqrt((steps_m**2).sum(axis=-1).mean()) if len(steps_m) else 0.0

    # Clean-up stills only the feet that the model calls planted. While any foot is on the floor, one should be still.
    on_floor = feet_m[..., 1] < body.standing_heights_m + _BEARING_LEGS * body.leg_length_m
    speeds_cm_s = 100 * clip.fps * np.linalg.norm(np.diff(feet_m[..., ::2], axis=0), axis=-1)
    slides_cm_s = speeds_cm_s.min(axis=1)[(on_floor[1:] & on_floor[:-1]).any(axis=1)]
    missed = [pin for pin in metrics.pins if not pin.met]
    return TakeFigures(
        skate_cm_s=round(max(metrics.skate_cm_s, float(slides_cm_s.mean()) if len(slides_cm_s) else 0.0), 4),
        pin_error_cm=max((pin.position_cm for pin in missed), default=0.0),
        pin_error_deg=max((pin.rotation_deg for pin in missed), default=0.0),
        missed_pins=len(missed),
        jitter_m_s2=metrics.jitter_m_s2,
        penetration_cm=metrics.penetration_cm,
        movement_m_s=round(float(movement_m_s), 4),
        airborne_end_cm=round(100 * _airborne_end_m(positions_m, body, clip.fps), 1),
    )


def _airborne_end_m(positions_m: Floats, body: Body, fps: float) -> float:
    """`positions_m` are of the contact joints and then the main ones."""
    ending_m = positions_m[-1 - round(_ENDING_S * fps) :]
    paths_m = np.linalg.norm(np.diff(ending_m[:, :4], axis=0), axis=-1).sum(axis=0)
    if paths_m.min() < _STANDING_M_S * _ENDING_S:
        return 0.0
    return max(float(min((ending_m[-1, :4, 1] - body.standing_heights_m).min(), ending_m[-1, 4:, 1].min())), 0.0)
