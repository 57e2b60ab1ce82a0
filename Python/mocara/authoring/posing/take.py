"""A take as it is posed, and its motion under pose keys."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mocara.authoring.posing.blending import Offsets, blend
from mocara.authoring.posing.bones import Bone, posable_bones
from mocara.authoring.posing.edits import Edits
from mocara.authoring.record import Record
from mocara.motion import rotations
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.two_bone import reach
from mocara.retarget.character import Humanoid
from mocara.retarget.transfer import transfer


@dataclass(frozen=True, eq=False)
class PoseTake:
    clip: Clip  # on the character, as it is shown
    humanoid: Humanoid
    soma_clip: Clip  # the same frames on SOMA77, and for a clip that was made a loop a few more
    folder: Path  # of its record
    record: Record | None = None  # a clip from a file has none
    candidate: int = 0

    @cached_property
    def bones(self) -> dict[str, Bone]:
        return posable_bones(self.humanoid)

    @property
    def generated(self) -> bool:
        return self.record is not None and bool(self.record.model.digest)

    def posed(self, edits: Edits, frames: Floats | Ints) -> Clip:
        """These frames under the keys. It takes as long on a clip of any length."""
        offsets = self.offsets(edits, frames)
        return self.bent(offsets, self.unbent(offsets, frames))

    def bent(self, offsets: Offsets, poses: Clip) -> Clip:
        """The `unbent` poses, after two-bone IK."""
        for bone, moves_m in zip(map(self.bones.__getitem__, offsets.bones), offsets.bent_moves_m, strict=True):
            if bone.limb and moves_m.any():
                targets_m = poses.positions_of_m([bone.joint])[:, 0] + moves_m
                poses = reach(poses, self.humanoid.body, bone.limb, targets_m)
        return poses

    def twisted(self, poses: Clip, frames: Floats | Ints) -> Clip:
        """The `posed` frames, whose twist bones take their share of a roll that the keys add."""
        character = self.humanoid
        twists = [joint for side in character.roles.sides for joint in side.twists]
        twists = [joint for joint in twists if not character.skeleton.lineage[character.body.main_joints, joint].any()]
        if not twists:
            return poses
        before, after = (transfer(each, character, character) for each in (self.clip.poses_at(frames), poses))
        local_rotations = poses.local_rotations.copy()
        local_rotations[:, twists] = local_rotations[:, twists] @ turns_between(before, after)[:, twists]
        return replace(poses, local_rotations=local_rotations)

    def offsets(self, edits: Edits, frames: Floats | Ints) -> Offsets:
        return blend(tuple(key for key in edits.keys if key.bone in self.bones), frames, edits.met_keys)

    def unbent(self, offsets: Offsets, frames: Floats | Ints) -> Clip:
        """With every offset but those for two-bone IK, which start from where the others leave the hands and feet."""
        poses, bones = self.clip.poses_at(frames), [self.bones[name] for name in offsets.bones]
        joints = [bone.joint for bone in bones]
        local_rotations, translations_m = poses.local_rotations, poses.local_translations_m  # copies
        local_rotations[:, joints] = local_rotations[:, joints] @ offsets.turns.swapaxes(0, 1)
        for bone, moves_m, bent_m in zip(bones, offsets.moves_m, offsets.bent_moves_m, strict=True):
            moves_m = moves_m - bent_m if bone.limb else moves_m
            if bone.part and np.abs(moves_m).max() > 1e-12:
                if (parent := poses.skeleton.parents[bone.joint]) >= 0:
                    above = poses.of_joints([parent])[0].global_rotations[:, -1]
                    moves_m = rotations.rotate(rotations.inverse(above), moves_m)
                translations_m[:, bone.joint] += moves_m
        return replace(poses, local_rotations=local_rotations, local_translations_m=translations_m)


def turns_between(before: Clip, after: Clip) -> Floats:
    return rotations.inverse(before.local_rotations) @ after.local_rotations
