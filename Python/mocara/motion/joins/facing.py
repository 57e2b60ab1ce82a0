"""Making a gait cycle face one way while it travels another, where the model turned to face its path.

It is what games do to the same end: a run played backwards, hips turned a little, and the rest taken by the spine.
"""

from dataclasses import replace

import numpy as np

from mocara.motion import rotations, soma
from mocara.motion.body import Body
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.frames import cut, moved
from mocara.motion.joins import cycles

_LEFT_ALONE_RAD = np.radians(10)  # a style may carry one shoulder ahead
_BACKWARDS_RAD = np.radians(110)
_HIPS_SHARE = 0.4


def chest_heading_rad(loop: Clip, body: Body) -> float:
    """Where the shoulders face, on average."""
    left_m, right_m = loop.positions_of_m([arm.upper for arm in body.arms])[:-1].swapaxes(0, 1)
    return float(soma.facing_rad((right_m - left_m).mean(axis=0)))


def with_chest_facing(loop: Clip, body: Body, heading_rad: float) -> Clip:
    """The same stride, on a skeleton whose first joint is the hips. Planted feet then need holding again."""
    if abs(_miss_rad(loop, body, heading_rad)) > _BACKWARDS_RAD:
        loop = _backwards(loop, body)
    miss_rad = _miss_rad(loop, body, heading_rad)
    turn_rad = miss_rad - np.clip(miss_rad, -_LEFT_ALONE_RAD, _LEFT_ALONE_RAD)
    shares, lineage = np.full(len(loop.skeleton), _HIPS_SHARE), loop.skeleton.lineage
    shares[lineage[:, [leg.upper for leg in body.legs]].any(axis=1)] = 0
    shares += (1 - _HIPS_SHARE) * lineage[:, body.spine].mean(axis=1)
    turned = rotations.about_up(shares * turn_rad) @ loop.global_rotations
    return replace(loop, local_rotations=loop.skeleton.to_local_rotations(turned))


def _miss_rad(loop: Clip, body: Body, heading_rad: float) -> float:
    return float(rotations.wrap_rad(np.array(heading_rad - chest_heading_rad(loop, body))))


def _backwards(loop: Clip, body: Body) -> Clip:
    """Turned about and played in reverse, so that it still travels the same way."""
    frames = np.arange(len(loop))[::-1]
    planted = contacts_of(loop, body)[(frames - 1) % (len(loop) - 1)]  # a contact is of the step to the next frame
    return moved(replace(cut(loop, frames), foot_contacts=planted), cycles.stride_m(loop, body.hips), np.pi)
