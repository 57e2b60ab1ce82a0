"""Skeletons, skeletal meshes, and the components and actors that show them."""

from __future__ import annotations

from tests.simulated_editor.api.actors import Actor, SceneComponent
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.shell import log_warning
from tests.simulated_editor.api.structs import Transform
from tests.simulated_editor.api.values import Array, EnumBase, Name
from tests.simulated_editor.bones import matrices_of, xyzw_of
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.evaluation import Moments, component_pose, world_pose
from tests.simulated_editor.placements import Placement
from tests.simulated_editor.process import since

__all__ = [
    "AnimPose",
    "AnimPoseSpaces",
    "Character",
    "RelativeTransformSpace",
    "SkeletalMesh",
    "SkeletalMeshActor",
    "SkeletalMeshComponent",
    "Skeleton",
    "SkinnedMeshComponent",
]


class AnimPoseSpaces(EnumBase):
    LOCAL = 0
    WORLD = 1


class AnimPose(StructBase):
    _bones = None

    @classmethod
    def _of(cls, bones, translations, xyzw):
        pose = cls()
        pose._bones, pose._local = bones, (translations, xyzw)
        return pose

    def is_valid(self) -> bool:
        return self._bones is not None

    def get_bone_names(self) -> Array[Name]:
        return self._bones.names

    def get_bone_pose(self, bone_name: Name, space: AnimPoseSpaces = AnimPoseSpaces.LOCAL) -> Transform:
        return self._bone_pose(bone_name, space)

    def _bone_pose(self, bone_name, space):
        if self._bones is None or (bone := self._bones.find(bone_name)) is None:
            log_warning(f"Invalid bone name {bone_name} for the pose")
            return Transform()
        translations, xyzw = self._local
        if space is AnimPoseSpaces.LOCAL:
            return Transform._of(translations[bone], xyzw[bone], self._bones.scales[bone])
        positions, turns = self._bones.to_component(translations, matrices_of(xyzw))
        return Transform._of(positions[bone], xyzw_of(turns[bone]))


class Skeleton(Object):
    """Shared by meshes, whose bones and proportions need not be its own."""

    _class_path = "/Script/Engine.Skeleton"

    def get_reference_pose(self) -> AnimPose:
        return AnimPose._of(self._bones, self._bones.translations, self._bones.xyzw)


class SkeletalMesh(Object):
    _class_path = "/Script/Engine.SkeletalMesh"
    skeleton = Property(Skeleton, read_only=True)

    def _new_actor(self):
        actor = SkeletalMeshActor()
        actor._label, actor._first_mesh()._mesh = self.get_name(), self
        return actor

    @since("5.8")
    def get_bone_parent(self, bone_name: Name) -> Name:
        return _parent_name(self._bones, bone_name)


def new_skeleton(bones):
    skeleton = Skeleton()
    skeleton._bones = bones
    return skeleton


def new_mesh(bones, skeleton):
    mesh = SkeletalMesh()
    mesh._bones, mesh._values["skeleton"] = bones, skeleton
    return mesh


def _parent_name(bones, name):
    bone = bones.find(name)
    return bones.names[bones.parents[bone]] if bone else "None"


class RelativeTransformSpace(EnumBase):
    RTS_WORLD = 0
    RTS_COMPONENT = 2


class SkinnedMeshComponent(SceneComponent):
    leader_pose_component = Property(Object, read_only=True)
    _mesh = None

    def set_leader_pose_component(self, new_leader_bone_component: SkinnedMeshComponent):
        self._values["leader_pose_component"] = new_leader_bone_component

    def get_socket_transform(
        self, socket_name: Name, transform_space: RelativeTransformSpace = RelativeTransformSpace.RTS_WORLD
    ) -> Transform:
        """Of a bone, as the viewport shows it."""
        pose_of = world_pose if transform_space is RelativeTransformSpace.RTS_WORLD else component_pose
        position, turn = (part[0, self._mesh._bones.find(socket_name)] for part in pose_of(self, Moments.at_playhead()))
        return Transform._of(position, xyzw_of(turn))

    def get_bone_index(self, bone_name: Name) -> int:
        bone = self._mesh and self._mesh._bones.find(bone_name)
        return -1 if bone is None else bone


class SkeletalMeshComponent(SkinnedMeshComponent):
    _has_blueprint = False

    def set_skeletal_mesh_asset(self, new_mesh: SkeletalMesh):
        self._mesh = new_mesh

    def get_skeletal_mesh_asset(self) -> SkeletalMesh:
        return self._mesh

    def get_num_bones(self) -> int:
        return len(self._mesh._bones.names) if self._mesh else 0

    def get_bone_name(self, bone_index: int) -> Name:
        return self._mesh._bones.names[bone_index]

    def get_parent_bone(self, bone_name: Name) -> Name:
        return _parent_name(self._mesh._bones, bone_name)

    def get_ref_pose_transform(self, bone_index: int) -> Transform:
        bones = self._mesh._bones
        return Transform._of(bones.translations[bone_index], bones.xyzw[bone_index], bones.scales[bone_index])


class SkeletalMeshActor(Actor):
    skeletal_mesh_component = Property(SkeletalMeshComponent, read_only=True)

    def __init__(self):
        super().__init__()
        self._values["skeletal_mesh_component"] = self._attach(SkeletalMeshComponent(), "SkeletalMeshComponent0")


class Character(Actor):
    """Its root is a capsule's centre, and it faces +X, so its mesh is lowered and turned."""

    mesh = Property(SkeletalMeshComponent, read_only=True)

    def __init__(self):
        super().__init__()
        self._attach(SceneComponent(), "CollisionCylinder")
        standing = Placement.of((0, 0, -90), (0, 0, -90))
        self._values["mesh"] = self._attach(SkeletalMeshComponent(), "CharacterMesh0", standing)
