"""The model has no fingers, so those that the animator posed are carried into the take as they are."""

from dataclasses import dataclass, replace

import numpy as np

from mocara.motion import rotations
from mocara.motion.clip import Clip
from mocara.retarget.character import Humanoid

_POSED_RAD = np.radians(1)


def posed_fingers(poses: Clip, character: Humanoid) -> list[int]:
    """All the finger joints of each hand on which any leaves the reference pose."""
    posed = []
    for side in character.roles.sides:
        joints = [*side.metacarpals.values(), *(joint for finger in side.fingers.values() for joint in finger)]
        turns_rad = rotations.angle_rad(poses.local_rotations[:, joints], poses.skeleton.rest_rotations[joints])
        posed += joints if turns_rad.max(initial=0) > _POSED_RAD else []
    return sorted(posed)


@dataclass(frozen=True, eq=False)
class KeyedFingers:
    joints: list[int]
    keys: Clip  # on the character, for every display frame

    def over(self, clip: Clip) -> Clip:
        hands, kept = self.keys.of_joints(self.joints)
        at_keys = hands.poses_at(np.arange(len(clip)) * hands.fps / clip.fps)
        local_rotations = clip.local_rotations.copy()
        local_rotations[:, self.joints] = at_keys.local_rotations[:, np.searchsorted(kept, self.joints)]
        return replace(clip, local_rotations=local_rotations)
