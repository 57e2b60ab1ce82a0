"""What sits on a sequence's notify tracks, and the Blueprints that notifies are made from."""

from __future__ import annotations

from enum import auto

from tests.simulated_editor.api.assets import Factory
from tests.simulated_editor.api.objects import Class, Object, StructBase
from tests.simulated_editor.api.values import EnumBase, Name
from tests.simulated_editor.boundary import Property

__all__ = ["AnimNotify", "AnimNotifyEvent", "AnimSyncMarker", "Blueprint", "BlueprintFactory", "RawCurveTrackTypes"]


class RawCurveTrackTypes(EnumBase):
    RCT_FLOAT = auto()
    RCT_TRANSFORM = auto()


class AnimSyncMarker(StructBase):
    marker_name, time = Property(Name, "None", read_only=True), Property(float, 0.0, read_only=True)


class AnimNotify(Object):
    def get_class(self) -> Class:
        return _generated_class(AnimNotify, self._class_package)


class AnimNotifyEvent(StructBase):
    notify = Property(AnimNotify)


class Blueprint(Object):
    _class_path = "/Script/Engine.Blueprint"

    def generated_class(self) -> Class:
        return _generated_class(self._parent, f"{self._package}_C")


def _generated_class(parent, package):
    generated = Class(parent)
    generated._package = package
    return generated


class BlueprintFactory(Factory):
    def _create(self):
        if (parent := self._values.get("parent_class")) is None:
            return None
        blueprint = Blueprint()
        blueprint._parent = parent._type
        return blueprint

    def set_editor_property(self, name: str, value):
        """The stub gives this property no usable type."""
        if name != "parent_class" or not isinstance(parent := Class._convert(value), Class):
            raise Exception(f"BlueprintFactory: Failed to set property '{name}'")
        self._values[name] = parent
