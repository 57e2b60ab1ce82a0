"""Actor Blueprints, adding components to an actor, and meshes that are posed bone by bone."""

from __future__ import annotations

from enum import auto
from functools import partial

import numpy as np

from tests.simulated_editor.api.actors import Actor
from tests.simulated_editor.api.animation_events import Blueprint
from tests.simulated_editor.api.meshes import SkinnedMeshComponent
from tests.simulated_editor.api.objects import Class, Object, StructBase
from tests.simulated_editor.api.structs import Transform
from tests.simulated_editor.api.values import Array, EnumBase, Name, Text
from tests.simulated_editor.bones import matrices_of
from tests.simulated_editor.boundary import Property
from tests.simulated_editor.content import duplicated

__all__ = [
    "AddNewSubobjectParams",
    "BoneSpaces",
    "PoseableMeshComponent",
    "SubobjectData",
    "SubobjectDataBlueprintFunctionLibrary",
    "SubobjectDataHandle",
    "SubobjectDataSubsystem",
    "VisibilityBasedAnimTickOption",
]


def actor_blueprint(actor):
    blueprint = Blueprint()
    blueprint._template, blueprint._new_actor = actor, partial(duplicated, actor)
    return blueprint


class BoneSpaces(EnumBase):
    COMPONENT_SPACE = auto()


class VisibilityBasedAnimTickOption(EnumBase):
    ALWAYS_TICK_POSE_AND_REFRESH_BONES = auto()
    ONLY_TICK_POSE_WHEN_RENDERED = auto()


class PoseableMeshComponent(SkinnedMeshComponent):
    """It stores parent-relative transforms, so a bone that is set carries its children along."""

    visibility_based_anim_tick_option = Property(
        VisibilityBasedAnimTickOption, VisibilityBasedAnimTickOption.ONLY_TICK_POSE_WHEN_RENDERED
    )

    def set_skinned_asset_and_update(self, new_mesh):
        self._mesh, bones = new_mesh, new_mesh._bones
        self._local = bones.translations.copy(), bones.rotations.copy(), bones.scales.copy()

    def set_bone_transform_by_name(self, bone_name: Name, transform: Transform, bone_space: BoneSpaces):
        if (bone := self._mesh._bones.find(bone_name)) is not None:
            parts = transform.translation, transform.rotation, transform.scale3d
            position, xyzw, scale = (np.array(list(part._values.values())) for part in parts)
            above, turn, stretch = self._in_component(self._mesh._bones.parents[bone])
            local = turn.T @ (position - above) / stretch, turn.T @ matrices_of(xyzw), scale / stretch
            for stored, value in zip(self._local, local, strict=True):
                stored[bone] = value

    def _in_component(self, bone):
        if bone < 0:
            return np.zeros(3), np.eye(3), np.ones(3)
        above, turn, stretch = self._in_component(self._mesh._bones.parents[bone])
        translation, rotation, scale = (stored[bone] for stored in self._local)
        return above + turn @ (stretch * translation), turn @ rotation, stretch * scale


def followed_cm(component):
    """Where a component's leader puts the bones that they share, in component space. Empty if it is not led."""
    leader = component.leader_pose_component
    if not isinstance(leader, PoseableMeshComponent):
        return {}
    always = VisibilityBasedAnimTickOption.ALWAYS_TICK_POSE_AND_REFRESH_BONES
    if not (leader._visible or leader.visibility_based_anim_tick_option is always):
        return {}
    found = {name: leader._mesh._bones.find(name) for name in component._mesh._bones.names}
    return {name: leader._in_component(bone)[0] for name, bone in found.items() if bone is not None}


class _Part:
    _part = None

    @classmethod
    def _of(cls, part):
        made = cls()
        made._part = part
        return made


class SubobjectDataHandle(_Part, StructBase):
    pass


class SubobjectData(_Part, StructBase):
    pass


class AddNewSubobjectParams(StructBase):
    parent_handle, new_class = Property(SubobjectDataHandle), Property(Class)

    def __init__(self, parent_handle=None, new_class=None):
        self._fill(parent_handle=parent_handle or SubobjectDataHandle(), new_class=new_class)


def _handles(actor):
    return [SubobjectDataHandle._of(part) for part in (actor, *actor._components)]


class SubobjectDataSubsystem(Object):
    def k2_gather_subobject_data_for_instance(self, context: Actor) -> Array[SubobjectDataHandle]:
        return _handles(context)

    def k2_gather_subobject_data_for_blueprint(self, context: Blueprint) -> Array[SubobjectDataHandle]:
        return _handles(context._template) if hasattr(context, "_template") else []

    def add_new_subobject(self, params: AddNewSubobjectParams):
        kind = params.new_class._type
        return SubobjectDataHandle._of(params.parent_handle._part._attach(kind(), kind.__name__)), Text()


class SubobjectDataBlueprintFunctionLibrary(Object):
    @classmethod
    def get_data(cls, data_handle: SubobjectDataHandle) -> SubobjectData:
        return SubobjectData._of(data_handle._part)

    @classmethod
    def get_object_for_blueprint(cls, data: SubobjectData, blueprint: Blueprint) -> Object:
        return data._part

    @classmethod
    def get_variable_name(cls, data: SubobjectData) -> Name:
        return "None" if isinstance(data._part, Actor) else data._part._name
