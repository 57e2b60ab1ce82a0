"""An engine's retargeted clip: which of its keys to read, and the travelling clip that they make."""

from dataclasses import dataclass, replace

import numpy as np

from mocara.motion import rotations
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.in_place import with_travel
from mocara.motion.unreal_space import positions_from_unreal_m, rotations_from_unreal
from mocara.retarget.character import Humanoid
from mocara.retarget.keys import varying_joints
from mocara.retarget.recognition import is_soma
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import size_ratio
from mocara.retarget.twist import share_twist
from mocara.runtime.errors import MocaraError


@dataclass(frozen=True, eq=False)
class EngineKeys:
    """Parent-relative transforms in Unreal's space."""

    joints: list[int]
    cm_xyzw: Floats  # [T, len(joints), 7]

    def over(self, pose: Clip) -> Clip:
        """Every other joint holds the first frame of `pose`."""
        if not (np.isfinite(self.cm_xyzw).all() and self.cm_xyzw[..., 3:].any(axis=-1).all()):
            raise MocaraError("The retargeted clip has keys that are not numbers.")
        clip = pose.poses_at(np.zeros(len(self.cm_xyzw)))  # new arrays
        for joint, track in zip(self.joints, self.cm_xyzw.swapaxes(0, 1), strict=True):
            clip.local_translations_m[:, joint] = positions_from_unreal_m(track[:, :3])
            clip.local_rotations[:, joint] = rotations_from_unreal(track[:, 3:])
        return clip


def rest_clip(target: Humanoid, fps: float) -> Clip:
    return Clip(target.skeleton, fps, target.skeleton.rest_rotations[None], target.skeleton.rest_offsets_m[None])


def joints_to_probe(target: Humanoid) -> list[int]:
    """The body, and all that it hangs from. No other bone bears on finishing."""
    return np.flatnonzero(target.skeleton.lineage[target.moving_joints].any(axis=0)).tolist()


def frames_to_probe(key_count: int) -> list[int]:
    return sorted({0, key_count // 3, key_count - 1})


def joints_to_read(probes: Clip, own: Clip, target: Humanoid) -> list[int]:
    """Those that move between the probed frames, or should. The rest, such as a take's fingers, hold one pose."""
    expected = {*varying_joints(own), *target.body.main_joints} - _side_twists(target)
    return sorted({*varying_joints(probes), *expected, *([] if target.root is None else [target.root])})


def as_transferred(keys: Clip, source_clip: Clip, target: Humanoid) -> Clip:
    """The engine's keys with what `transfer` has and a retargeter lacks: twist, and an in-place take's travel."""
    clip = _with_twist(keys, target)
    if source_clip.removed_travel_m is None:
        return clip
    return with_travel(replace(clip, removed_travel_m=size_ratio(SOMA, target) * source_clip.removed_travel_m))


def _side_twists(target: Humanoid) -> set[int]:
    """The twist bones that no hand or foot hangs from, and so are in no chain."""
    lineage, sides = target.skeleton.lineage, target.roles.sides
    return {twist for side in sides for twist in side.twists if not lineage[[side.arm.end, side.leg.end], twist].any()}


def _with_twist(clip: Clip, target: Humanoid) -> Clip:
    """This also straightens a limb that is cut into a row of bones, which blending along its chain has bent."""
    body, kept = clip.of_joints(target.moving_joints)
    posed, aligned = (
        dict(zip(kept.tolist(), body.global_rotations.swapaxes(0, 1), strict=True)),
        target.aligned.rotations,
    )
    turns = {joint: posed[joint] @ aligned[joint].T for joint in target.roles.joints.values()}
    shared = share_twist(target, turns, bare_forearms=not is_soma(target.skeleton))
    driven = _side_twists(target).intersection(varying_joints(clip))  # by chains that an animator added
    posed |= {joint: turn @ aligned[joint] for joint, turn in shared.items() if joint not in driven}
    local_rotations, parents = clip.local_rotations.copy(), target.skeleton.parents
    for joint in posed.keys() - driven:
        if joint in shared or parents[joint] in shared:
            local_rotations[:, joint] = rotations.inverse(posed[parents[joint]]) @ posed[joint]
    return replace(clip, local_rotations=local_rotations)
