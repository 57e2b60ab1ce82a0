"""The arithmetic of the simulated IK Retargeter. It knows only the chains, pelvis and poses that it is handed."""

import numpy as np
from scipy.spatial.transform import Rotation

from tests.simulated_editor.bones import inverted, turned


class RetargetPose:
    """A mesh's reference pose with local rotation offsets, by bone name, and an offset of its pelvis."""

    def __init__(self, bones, offsets, pelvis_offset):
        self.pelvis_offset = pelvis_offset
        self.bones, self.local_rotations = bones, bones.rotations.copy()
        for name, offset in offsets.items():
            if (bone := bones.find(name)) is not None:
                self.local_rotations[bone] = self.local_rotations[bone] @ offset
        self.positions, self.rotations = bones.to_component(bones.translations, self.local_rotations)

    def along(self, chain):
        """How far along the chain each of its bones starts, from 0 to 1."""
        lengths = np.cumsum([0, *np.linalg.norm(np.diff(self.positions[chain], axis=0), axis=1)])
        return lengths / lengths[-1] if len(chain) > 1 else np.ones(1)

    def direction(self, chain, link):
        """Towards the next bone of the chain or, from its last, towards the children."""
        bone = chain[link]
        ahead = chain[link + 1 : link + 2] or [child for child, up in enumerate(self.bones.parents) if up == bone]
        return self.positions[ahead].mean(axis=0) - self.positions[bone] if ahead else None


def aligning_offset(pose, chain, bone, guide, guide_chain):
    """The local offset that swings `bone` onto the part of the guide's chain that lies as far along."""
    link = chain.index(bone)
    middle = pose.along(chain)[link : link + 2].mean()
    guide_link = max(np.searchsorted(guide.along(guide_chain), middle, side="right") - 1, 0)
    have, want = pose.direction(chain, link), guide.direction(guide_chain, guide_link)
    offset = inverted(pose.bones.rotations[bone]) @ pose.local_rotations[bone]
    if have is None or want is None:
        return offset
    axis = np.cross(have, want)
    sine = np.linalg.norm(axis)
    swing = Rotation.from_rotvec(axis / max(sine, 1e-12) * np.arctan2(sine, have @ want)).as_matrix()
    return offset @ inverted(pose.rotations[bone]) @ swing @ pose.rotations[bone]


class Transfer:
    """Operations pin target bones in component space. Every other bone follows its parent in the retarget pose."""

    def __init__(self, source, target, source_translations, source_rotations):
        self.source, self.target = source, target
        self.source_positions, self.source_rotations = source.bones.to_component(source_translations, source_rotations)
        self.rotations, self.positions = {}, {}  # by target bone, over the frames
        self.scale = 1.0

    def move_pelvis(self, source_bone, target_bone, horizontal_scale):
        """Travel and height scale with the pelvis's height, so a pelvis on the floor ruins both."""
        start = self.target.positions[target_bone] + self.target.pelvis_offset
        self.scale = start[2] / max((self.source.positions[source_bone] + self.source.pelvis_offset)[2], 1.0)
        away = self.source_positions[:, source_bone] * self.scale - start
        self.positions[target_bone] = start + away * (horizontal_scale, horizontal_scale, 1)
        self.copy_chain([source_bone], [target_bone])

    def copy_chain(self, source_chain, target_chain):
        """Each target bone turns from its retarget pose as the source chain does at the same share of its length."""
        shares = self.source.along(source_chain)
        for bone, share in zip(target_chain, self.target.along(target_chain), strict=True):
            place = np.interp(share, shares, range(len(shares)))
            before, after = source_chain[int(place)], source_chain[min(int(place) + 1, len(shares) - 1)]
            now = _blend(self.source_rotations[:, before], self.source_rotations[:, after], place % 1)
            initially = _blend(self.source.rotations[before], self.source.rotations[after], place % 1)
            self.rotations[bone] = now @ inverted(initially) @ self.target.rotations[bone]

    def move_root(self, source_root, target_root, target_pelvis, from_pelvis, on_ground):
        path = self.source_positions[:, source_root] * self.scale
        if from_pelvis and target_pelvis in self.positions:
            path[:, :2] = self.positions[target_pelvis][:, :2] - self.target.positions[target_pelvis, :2]
        if on_ground:
            path[:, 2] = 0
        self.positions[target_root] = path

    def local_poses(self):
        """Translations `[T, B, 3]` and rotations `[T, B, 3, 3]` of the target."""
        bones, frames = self.target.bones, len(self.source_positions)
        translations = np.tile(bones.translations, (frames, 1, 1))
        rotations = np.tile(self.target.local_rotations, (frames, 1, 1, 1))
        placed = {-1: (np.zeros(3), np.eye(3))}
        for bone, parent in enumerate(bones.parents):
            origin, above = placed[parent]
            if bone in self.rotations:
                rotations[:, bone] = inverted(above) @ self.rotations[bone]
            if bone in self.positions:
                translations[:, bone] = turned(inverted(above), self.positions[bone] - origin)
            placed[bone] = origin + turned(above, translations[:, bone]), above @ rotations[:, bone]
        return translations, rotations


def _blend(first, second, share):
    if not share:
        return first
    between = Rotation.from_matrix(inverted(first) @ second).as_rotvec()
    return first @ Rotation.from_rotvec(between * share).as_matrix()
