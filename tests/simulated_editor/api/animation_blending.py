"""Blend Spaces. Python can set their axes and samples, but only their own editor makes them blend."""

from __future__ import annotations

from tests.simulated_editor.api.animation import AnimSequence
from tests.simulated_editor.api.assets import Factory
from tests.simulated_editor.api.meshes import SkeletalMesh, Skeleton
from tests.simulated_editor.api.objects import Object, StructBase
from tests.simulated_editor.api.structs import Vector
from tests.simulated_editor.api.values import Array
from tests.simulated_editor.boundary import Property, convert

__all__ = ["AssetEditorSubsystem", "BlendParameter", "BlendSample", "BlendSpace", "BlendSpaceFactoryNew"]


class BlendParameter(StructBase):
    display_name = Property(str, "None", editor_only=True)
    min, max = Property(float, 0.0, editor_only=True), Property(float, 100.0, editor_only=True)
    wrap_input = Property(bool, False, editor_only=True)


class BlendSample(StructBase):
    animation = Property(AnimSequence, editor_only=True)
    sample_value = Property(Vector, Vector, editor_only=True)


class _ThreeOf(Property):
    """A C++ array of fixed length, which the stub lists by the type of its items."""

    def read(self, instance):
        return convert(instance._values.get(self.name, [self.kind()] * 3), Array[self.kind])

    def write(self, instance, value):
        if len(items := convert(value, Array[self.kind])) != 3:
            raise TypeError(f"Cannot nativize {len(items)} items as '{self.name}', which has 3")
        instance._values[self.name] = items


class BlendSpace(Object):
    blend_parameters = _ThreeOf(BlendParameter, editor_only=True)
    sample_data = Property(Array[BlendSample], (), editor_only=True)
    _blended = 0  # how many samples are triangulated; with none, a game shows the reference pose


class AssetEditorSubsystem(Object):
    def open_editor_for_assets(self, assets: Array[Object]) -> bool:
        for space in assets:
            space._blended = len(space.get_editor_property("sample_data"))
        return True


class BlendSpaceFactoryNew(Factory):
    target_skeleton, preview_skeletal_mesh = Property(Skeleton), Property(SkeletalMesh)

    def _create(self):
        return BlendSpace() if self.target_skeleton else None
