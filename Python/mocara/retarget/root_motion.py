"""The bones that a game reads and no limb hangs from: the root on the floor, and the `ik_` targets."""

from dataclasses import replace

import numpy as np
import scipy

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.in_place import travel_m
from mocara.motion.rigid import twist_rad
from mocara.motion.smoothing import low_pass
from mocara.retarget.character import Humanoid

_HEADING_CUTOFF_HZ = 0.6  # hips swing at about 1 Hz in a walk
_UPRIGHT_DEG, _LYING_DEG, _LEVEL_HIPS_DEG = 55, 110, 20
_SETTLED_S = 1.0
_LEAD_IN_S = 0.1  # the hips are already turning away this long before a tumble shows


def with_root_motion(clip: Clip, target: Humanoid, travelling: bool = True) -> Clip:
    """The same poses in the world, with the root gliding on the floor under them, or else at rest."""
    if target.root is None:
        return clip
    if not travelling:
        return with_ancestors(clip, target, {target.root: _rest(target, target.root)})
    return with_root(clip, target, *root_track(clip, target))


def root_track(clip: Clip, target: Humanoid) -> tuple[Floats, Floats]:
    """The path `[T, 3]` and the headings `[T]` that a root takes under this motion."""
    hips = target.roles.hips
    hips_rotations, hips_m = _world(clip, hips)
    return travel_m(hips_m, clip.fps), heading_rad(hips_rotations @ target.aligned.rotations[hips].T, clip.fps)


def root_track_of(clip: Clip, target: Humanoid) -> tuple[Floats, Floats]:
    """The same of the root that the clip has. Without one, it rests at the origin."""
    if target.root is None:
        return np.zeros((len(clip), 3)), np.zeros(len(clip))
    root_rotations, root_m = _world(clip, target.root)
    return root_m, np.unwrap(twist_rad(root_rotations @ _rest(target, target.root)[0].T))


def with_root(clip: Clip, target: Humanoid, path_m: Floats, headings_rad: Floats) -> Clip:
    """The same poses in the world, with the root on this track."""
    if target.root is None:
        return clip
    turns = rotations.about_up(headings_rad) @ _rest(target, target.root)[0]
    return with_ancestors(clip, target, {target.root: (turns, path_m)})


def with_ancestors(clip: Clip, target: Humanoid, places: dict[int, tuple[Floats, Floats]]) -> Clip:
    """The same poses in the world, with bones that the hips hang from, parents first, at these places in it."""
    return _placed(clip, places | {target.roles.hips: _world(clip, target.roles.hips)})


def ancestors(clip: Clip | None, target: Humanoid) -> dict[int, tuple[Floats, Floats]]:
    """For `with_ancestors`: where a clip has all that the hips hang from, or else where they rest."""
    joints = np.flatnonzero(target.skeleton.lineage[target.roles.hips])[:-1].tolist()
    return {joint: _rest(target, joint) if clip is None else _world(clip, joint) for joint in joints}


def _rest(target: Humanoid, joint: int) -> tuple[Floats, Floats]:
    turns, places_m = target.skeleton.rest_pose
    return turns[joint], places_m[joint]


def heading_rad(hips_turns: Floats, fps: float) -> Floats:
    """`[T]`, smooth and unwrapped, from the hips' turns away from standing and facing +Z.

    Hips that tumble face nowhere, so the heading takes the short way across a roll, a flip or a cartwheel.
    """
    twists_rad = twist_rad(hips_turns)
    uprightness = hips_turns[:, 1, 1]
    level = np.abs(hips_turns[:, 1, 0]) < np.sin(np.radians(_LEVEL_HIPS_DEG))
    lying = level & (uprightness > np.cos(np.radians(_LYING_DEG)))
    settled = scipy.ndimage.binary_opening(lying, np.ones(max(round(_SETTLED_S * fps), 1)))  # as in a crawl
    facing = (uprightness > np.cos(np.radians(_UPRIGHT_DEG))) | settled
    known = np.flatnonzero(scipy.ndimage.minimum_filter1d(facing, 2 * round(_LEAD_IN_S * fps) + 1))
    known = known if len(known) else uprightness.argmax(axis=0, keepdims=True)
    return low_pass(np.interp(np.arange(len(hips_turns)), known, np.unwrap(twists_rad[known])), fps, _HEADING_CUTOFF_HZ)


def ik_bones(body: Body) -> dict[int, int]:
    """Each of Unreal's IK targets that the skeleton has, parents first, with the hand or foot that it follows."""
    (left_hand, right_hand), (left_foot, right_foot) = ([limb.end for limb in pair] for pair in (body.arms, body.legs))
    follows = {
        "ik_foot_l": left_foot,
        "ik_foot_r": right_foot,
        "ik_hand_gun": right_hand,
        "ik_hand_l": left_hand,
        "ik_hand_r": right_hand,
    }
    names = (name.lower() for name in body.skeleton.joint_names)
    return {joint: follows[name] for joint, name in enumerate(names) if name in follows}


def with_ik_bones(clip: Clip, body: Body) -> Clip:
    """Left at rest, they make the foot IK of Unreal's templates pull the character into a squat."""
    return _placed(clip, {bone: _world(clip, followed) for bone, followed in ik_bones(body).items()})


def _world(clip: Clip, joint: int) -> tuple[Floats, Floats]:
    chain, _ = clip.of_joints([joint])
    return chain.global_rotations[:, -1], chain.positions_m[:, -1]


def _placed(clip: Clip, places: dict[int, tuple[Floats, Floats]]) -> Clip:
    """With these joints, parents first, at these rotations and positions in the world."""
    placed = replace(
        clip, local_rotations=clip.local_rotations.copy(), local_translations_m=clip.local_translations_m.copy()
    )
    for joint, (turns, positions_m) in places.items():
        if (parent := clip.skeleton.parents[joint]) >= 0:
            above, above_m = _world(placed, parent)
            back = rotations.inverse(above)
            turns, positions_m = back @ turns, rotations.rotate(back, positions_m - above_m)
        placed.local_rotations[:, joint], placed.local_translations_m[:, joint] = turns, positions_m
    return placed
