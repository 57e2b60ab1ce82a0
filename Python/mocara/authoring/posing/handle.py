"""A bone on one frame, as the gizmo and the number fields change it. Fields are in Unreal's axes and units."""

from dataclasses import dataclass, replace

import numpy as np

from mocara.authoring.posing.blending import Offsets, blend
from mocara.authoring.posing.edits import Edits
from mocara.authoring.posing.keys import MAX_MOVE_M, PoseKey, key_at, nearest_key
from mocara.authoring.posing.take import PoseTake
from mocara.motion import euler, rotations, unreal_space
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip

_PITCH_YAW_ROLL_SIGNS = np.array([-1, 1, -1])  # of a rotator's angles, as turns about Unreal's Y, Z and X
_SWAP_Y_AND_Z = np.ix_([0, 2, 1], [0, 2, 1])  # takes a matrix to Unreal's space, and back


@dataclass(frozen=True, eq=False)
class Handle:
    key: PoseKey  # the one on this frame, or else one that would leave the pose as it is
    axes: Floats  # [3, 3]: the bone's in the world, before the key turns it
    short_m: Floats  # [3]: from a hand or foot to a target that it cannot reach
    pose: Clip  # the one frame, under all the keys

    def turned(self, turn_in_world: Floats) -> PoseKey:
        return self._with_turn(self.axes.T @ turn_in_world @ self.axes @ self._turn)

    def moved(self, move_m: Floats) -> PoseKey:
        """From where the bone is seen, so a limb at full stretch answers at once."""
        return self._with_move(self.key.move_m - self.short_m + move_m)

    def pitch_yaw_roll_deg(self, local: bool) -> Floats:
        return to_rotator_deg(self._turn if local else self.axes @ self._turn @ self.axes.T)

    def with_pitch_yaw_roll(self, angles_deg: Floats, local: bool) -> PoseKey:
        turn = from_rotator(angles_deg)
        return self._with_turn(turn if local else self.axes.T @ turn @ self.axes)

    def move_cm(self, local: bool) -> Floats:
        move_m = np.array(self.key.move_m)
        return unreal_space.positions_to_unreal_cm(move_m @ self.axes if local else move_m)

    def with_move_cm(self, move_cm: Floats, local: bool) -> PoseKey:
        move_m = unreal_space.positions_from_unreal_m(move_cm)
        return self._with_move(self.axes @ move_m if local else move_m)

    @property
    def _turn(self) -> Floats:
        return rotations.from_xyzw(np.array(self.key.turn_xyzw))

    def _with_turn(self, turn: Floats) -> PoseKey:
        return replace(self.key, turn_xyzw=tuple(rotations.to_xyzw(turn).tolist()))

    def _with_move(self, move_m: Floats) -> PoseKey:
        return replace(self.key, move_m=tuple(np.clip(move_m, -MAX_MOVE_M, MAX_MOVE_M).tolist()))


def handle_of(take: PoseTake, edits: Edits, bone_name: str, frame: int) -> Handle:
    bone, frames = take.bones[bone_name], np.array([frame])
    offsets = take.offsets(edits, frames)
    if (key := key_at(edits.keys, bone_name, frame)) is None:
        met = blend(tuple(key for key in edits.met_keys if key.bone == bone_name), frames)
        (met_turn, met_m), (turn, move_m) = _own(met, bone_name), _own(offsets, bone_name)
        neighbour = nearest_key(edits.keys, bone_name, frame)
        key = PoseKey(
            bone_name,
            frame,
            tuple(rotations.to_xyzw(met_turn @ turn).tolist()),
            tuple(np.clip(met_m + move_m, -MAX_MOVE_M, MAX_MOVE_M).tolist()),
            two_bone_ik=neighbour is None or frame not in neighbour.touched or neighbour.two_bone_ik,
        )
    unbent = take.unbent(offsets, frames)
    pose, (chain, _) = take.bent(offsets, unbent), unbent.of_joints([bone.joint])
    short_m = np.zeros(3)
    if bone.limb and bone_name in offsets.bones:
        target_m = chain.positions_m[0, -1] + offsets.bent_moves_m[offsets.bones.index(bone_name), 0]
        short_m = target_m - pose.positions_of_m([bone.joint])[0, 0]
    return Handle(key, chain.global_rotations[0, -1] @ rotations.from_xyzw(np.array(key.turn_xyzw)).T, short_m, pose)


def from_rotator(pitch_yaw_roll_deg: Floats) -> Floats:
    """Unreal's rotator as a turn in our space."""
    zyx_rad = np.radians(_PITCH_YAW_ROLL_SIGNS * pitch_yaw_roll_deg)[[1, 0, 2]]
    return euler.from_euler("ZYX", zyx_rad)[_SWAP_Y_AND_Z]


def to_rotator_deg(turn: Floats) -> Floats:
    zyx_rad = euler.to_continuous_zyx_rad(turn[_SWAP_Y_AND_Z][None, None])[0, 0]
    return _PITCH_YAW_ROLL_SIGNS * np.degrees(zyx_rad[[1, 0, 2]])


def _own(offsets: Offsets, bone_name: str) -> tuple[Floats, Floats]:
    if bone_name not in offsets.bones:
        return np.eye(3), np.zeros(3)
    row = offsets.bones.index(bone_name)
    return offsets.turns[row, 0], offsets.moves_m[row, 0]
