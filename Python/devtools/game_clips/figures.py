"""The figures of one finished clip. They are taken from positions alone, with none of the code that made it."""

import numpy as np

from mocara.motion.arrays import Bools, Floats
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of, runs
from mocara.motion.frames import cut
from mocara.motion.in_place import with_travel
from mocara.retarget.character import Humanoid

Figures = dict[str, float]


def movement_m_s(clip: Clip, on: Humanoid) -> float:
    """The mean speed of the trunk's and limbs' joints about the hips. A frozen clip has none."""
    joints_m = clip.positions_of_m([on.body.hips, *on.body.main_joints])
    return float(np.linalg.norm(np.diff(joints_m - joints_m[:, :1], axis=0), axis=-1).mean() * clip.fps)


def _feet(clip: Clip, on: Humanoid) -> tuple[Floats, Bools]:
    """`[T - 1, 4]`: the speed of each ankle and toe in cm/s, and whether it is planted."""
    clip = with_travel(clip)
    steps_m = np.linalg.norm(np.diff(clip.positions_of_m(on.body.contact_joints), axis=0), axis=-1)
    return 100 * clip.fps * steps_m, contacts_of(clip, on.body)[:-1]


def skate_cm_s(clip: Clip, on: Humanoid, steps: slice | list[int]) -> Floats:
    """The speed of each planted ankle and toe, over these steps from a frame to the next."""
    speeds, planted = _feet(clip, on)
    return speeds[steps][planted[steps]] if planted[steps].any() else np.zeros(1)


def added_skate_cm_s(clip: Clip, on: Humanoid, start: int, stop: int) -> float:
    """How much faster a planted joint crosses a seam than it moves in the kept frames beside it."""
    speeds, planted = _feet(clip, on)
    pairs = [(start - 1, start - 2), *([(stop - 1, stop)] if stop < len(speeds) else [])]
    return max(
        (speeds[across] - speeds[kept])[planted[across] & planted[kept]].max(initial=0) for across, kept in pairs
    )


def seam_figures(joints_m: Floats, frames: list[int]) -> Figures:
    """The joints' mean acceleration on these frames and around them, as shares of the clip's 95th percentile."""
    sizes = np.linalg.norm(np.diff(joints_m, 2, axis=0), axis=-1).mean(axis=1)
    shares, at = sizes / np.percentile(sizes, 95), np.array(frames) - 1
    around = np.clip(at[:, None] + np.arange(-2, 3), 0, len(shares) - 1)
    return {"seam": float(shares[at].max()), "near_seam": float(shares[around].max())}


def loop_figures(clip: Clip, on: Humanoid) -> Figures:
    ends_m, joints_m = cut(clip, [0, -1]).positions_m, clip.positions_of_m(on.body.main_joints)
    stride_m = (ends_m[1] - ends_m[0])[on.body.hips] * (1, 0, 1)
    half = len(clip) // 2  # played from its middle, it has its seam inside
    played_m = np.concatenate([joints_m[half - 1 : -1], joints_m[: half + 1] + stride_m])
    return seam_figures(played_m, [len(clip) - half]) | {
        "gap_mm": 1000 * float(np.linalg.norm(ends_m[1] - ends_m[0] - stride_m, axis=-1).max()),
        "seam_skate_cm_s": float(skate_cm_s(clip, on, [-1, 0]).max()),
        "skate_cm_s": float(skate_cm_s(clip, on, slice(None)).mean()),
    }


def gait_figures(clip: Clip, on: Humanoid, speed_cm_s: float, direction_deg: float) -> Figures:
    """Travel is the root's, in its own axes, as an engine takes it."""
    ends = cut(with_travel(clip), [0, -1])
    joint = on.body.hips if on.root is None else on.root
    turn = np.eye(3) if on.root is None else ends.global_rotations[0, joint] @ on.skeleton.rest_pose[0][joint].T
    x_m, _, z_m = (ends.positions_m[1, joint] - ends.positions_m[0, joint]) @ turn
    _, planted = _feet(clip, on)
    down = planted[:, ::2] | planted[:, 1::2]
    across_m = np.subtract(*clip.positions_of_m([arm.upper for arm in on.body.arms]).mean(axis=0)) @ turn
    stances = [len(runs(np.roll(foot, -foot.argmin()))) for foot in down.T]
    lifts_m = clip.positions_of_m(on.body.contact_joints)[:-1, :, 1] - on.body.standing_heights_m
    return {
        "hover_cm": 100 * float(np.where(planted, lifts_m, np.inf).reshape(-1, 2, 2).min(axis=(0, 2)).max()),
        "speed_off_%": abs(1e4 * np.hypot(x_m, z_m) * clip.fps / (len(clip) - 1) / speed_cm_s - 100),
        "direction_off_deg": abs((np.degrees(np.arctan2(-x_m, z_m)) - direction_deg + 180) % 360 - 180),
        "chest_off_deg": abs(np.degrees(np.arctan2(across_m[2], across_m[0]))),
        "not_on_left_foot": float(not down[0, 0]),
        "not_two_steps": float(stances != [1, 1]),
    }


def difference_mm(first: Clip, second: Clip) -> float:
    """The most that any bone differs, in the world or in its own turn, for which a radian counts as a metre."""
    places_m, turns = first.positions_m - second.positions_m, first.local_rotations - second.local_rotations
    return 1000 * float(max(np.abs(places_m).max(), np.abs(turns).max()))
