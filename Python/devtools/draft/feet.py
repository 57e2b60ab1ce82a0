"""Takes the sliding out of the corpus's planted feet, so that the model does not learn it."""

import numpy as np
from scipy.linalg import solveh_banded
from scipy.ndimage import binary_closing, binary_opening, gaussian_filter1d, maximum_filter1d

from devtools.draft.corpus import smoothed
from mocara.motion import rotations
from mocara.motion.arrays import Bools, Floats
from mocara.motion.clip import Clip
from mocara.motion.soma import FPS, SOMA30, velocities_m_s

_LEGS = np.array(
    [SOMA30.indices(side + joint for joint in ("Leg", "Shin", "Foot", "ToeBase")) for side in ("Left", "Right")]
)
_STANDING_HEIGHTS_M = np.array([0.071, 0.02])  # ankle, toe
_LONGEST_REACH = 0.997


def level_feet(clip: Clip) -> Clip:
    """Some performers stand with their toes in the air throughout, which is an error of calibration."""
    lifts_m = clip.positions_m[:, _LEGS[:, 2:], 1] - _STANDING_HEIGHTS_M
    local_rotations = clip.local_rotations.copy()
    for (ankle_m, toe_m), foot in zip(lifts_m.transpose(1, 2, 0), _LEGS[:, 2], strict=True):
        raised_m = np.median((toe_m - ankle_m)[ankle_m <= np.median(ankle_m)])
        pitch_rad = np.clip(raised_m / SOMA30.rest_offsets_m[foot + 1, 2], 0, 0.3)
        local_rotations[:, foot] = local_rotations[:, foot] @ rotations.from_rotation_vectors(
            np.array([pitch_rad, 0, 0])
        )
    return Clip.rigid(SOMA30, FPS, local_rotations, clip.root_positions_m)


def plant_feet(clip: Clip) -> Clip:
    """The clip with each planted foot held by least squares, and its legs bent to match."""
    feet_m = clip.positions_m[:, _LEGS[:, 2:]]  # [T, side, ankle or toe, 3]
    velocities = velocities_m_s(feet_m, FPS)
    lifts_m = feet_m[..., 1] - _STANDING_HEIGHTS_M
    # A foot rolls over its toe, which then is the point to hold.
    toe_share = np.clip((lifts_m[..., 0] - lifts_m[..., 1]) / 0.02, 0, 1)[..., None]
    slides_m_s = (1 - toe_share) * velocities[:, :, 0] + toe_share * velocities[:, :, 1]
    lift_m = lifts_m.min(axis=-1)
    planted = _planted(slides_m_s, lift_m, clip.root_positions_m)

    # A slide that lasts is the hips' error and not the foot's.
    shared_m_s = gaussian_filter1d((slides_m_s * planted[..., None]).sum(axis=1), 8, axis=0)
    drift_m_s = (
        shared_m_s / np.maximum(gaussian_filter1d(planted.sum(axis=1, dtype=float), 8), 0.3)[:, None] * (1, 0, 1)
    )
    shift_m = (drift_m_s - np.cumsum(drift_m_s, axis=0)) / FPS
    slides_m_s = slides_m_s - drift_m_s[:, None]
    corrections_m = [_correction_m(slides_m_s[:, side], lift_m[:, side], planted[:, side]) for side in range(2)]
    return _reach(clip, shift_m, feet_m[:, :, 0] + np.stack(corrections_m, axis=1))


def _planted(slides_m_s: Floats, lift_m: Floats, hips_m: Floats) -> Bools:
    """`[T, 2]`. The faster the body goes, the more the source's planted feet slide."""
    pace_m_s = gaussian_filter1d(np.linalg.norm(velocities_m_s(hips_m[:, ::2], FPS), axis=-1), 4)[:, None]
    limits_m_s = np.where(lift_m < 0.06, 0.25 + 0.28 * pace_m_s, 0.1)
    slow = np.pad(np.linalg.norm(slides_m_s, axis=-1) < limits_m_s, [(2, 2), (0, 0)], mode="edge")
    return binary_opening(binary_closing(slow, np.ones((2, 1))), np.ones((2, 1)))[2:-2]


def _correction_m(slide_m_s: Floats, lift_m: Floats, planted: Bools) -> Floats:
    """`[T, 3]`: a small, smooth offset that cancels the slide and rests the foot on the floor, if it is near it."""
    stiffness = np.where(planted[:-1], 60.0, 1.0)
    pulls = -(stiffness * planted[:-1])[:, None] * slide_m_s[:-1] / FPS
    forces = -np.diff(pulls, axis=0, prepend=0, append=0)
    bands = np.stack([np.r_[0, -stiffness], np.r_[0, stiffness] + np.r_[stiffness, 0] + 0.015])
    correction_m = solveh_banded(bands, forces)
    to_floor = 1.0 * (planted & (lift_m < 0.06)) + 4.0 * (lift_m < 0)
    bands[1] += to_floor + 0.05
    correction_m[:, 1] = solveh_banded(bands, forces[:, 1] - to_floor * lift_m)
    return smoothed(correction_m, 0.4)


def _reach(clip: Clip, shift_m: Floats, ankles_m: Floats) -> Clip:
    """Two-bone IK to `ankles_m` `[T, 2, 3]`. The hips sink where a leg is too short; then all moves by `shift_m`."""
    hip_m, knee_m, ankle_m = (clip.positions_m[:, _LEGS[:, link]] for link in range(3))
    thigh_m, shin_m = (np.linalg.norm(SOMA30.rest_offsets_m[_LEGS[:, link]], axis=-1, keepdims=True) for link in (1, 2))
    longest_m = _LONGEST_REACH * (thigh_m + shin_m)
    short_m = (np.linalg.norm(ankles_m - hip_m, axis=-1, keepdims=True) - longest_m) * (ankles_m[..., 1:2] < 0.25)
    sink_m = gaussian_filter1d(maximum_filter1d(short_m.max(axis=(1, 2)).clip(0, 0.05), 7), 2)[:, None] * (0, 1, 0)
    wanted_m = ankles_m - hip_m + sink_m[:, None]
    distance_m = np.linalg.norm(wanted_m, axis=-1, keepdims=True).clip(0.1, longest_m)
    along = rotations.unit(wanted_m)
    turned = clip.global_rotations.copy()
    hinge = turned[..., 0][:, _LEGS[:, :2]].sum(axis=2)
    bent_m = np.cross(knee_m - hip_m, ankle_m - knee_m)  # decides the plane only when the knee is well bent
    forward = rotations.unit(
        np.cross(along, hinge + 30 * bent_m * np.linalg.norm(bent_m, axis=-1, keepdims=True) / 0.18)
    )
    to_knee_m = (thigh_m**2 - shin_m**2 + distance_m**2) / (2 * distance_m)
    new_thigh_m = along * to_knee_m + forward * np.sqrt(np.maximum(thigh_m**2 - to_knee_m**2, 0))
    for link, old_m, new_m in (
        (0, knee_m - hip_m, new_thigh_m),
        (1, ankle_m - knee_m, along * distance_m - new_thigh_m),
    ):
        old, new = rotations.unit(old_m), rotations.unit(new_m)
        swing = rotations.from_xyzw(np.concatenate([np.cross(old, new), 1 + (old * new).sum(-1, keepdims=True)], -1))
        turned[:, _LEGS[:, link]] = swing @ turned[:, _LEGS[:, link]]
    return Clip.rigid(SOMA30, FPS, SOMA30.to_local_rotations(turned), clip.root_positions_m + shift_m - sink_m)
