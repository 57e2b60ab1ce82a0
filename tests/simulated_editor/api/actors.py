"""Actors and their components. Where one is depends on the open sequence and its playhead."""

from __future__ import annotations

from tests.simulated_editor.api.objects import Class, Object
from tests.simulated_editor.api.structs import Transform, Vector
from tests.simulated_editor.api.values import Array
from tests.simulated_editor.evaluation import Moments, world_placement
from tests.simulated_editor.placements import Placement

__all__ = ["Actor", "ActorComponent", "SceneComponent"]

LEVEL = "/Game/Maps/Main.Main:PersistentLevel"


class ActorComponent(Object):
    def get_owner(self) -> Actor:
        return self._outer


class SceneComponent(ActorComponent):
    _relative, _parent, _visible = Placement.of(), None, True

    def _now(self):
        return Placement(*(part[0] for part in world_placement(self, Moments.at_playhead())))

    def get_world_transform(self) -> Transform:
        return Transform._of(*self._now())

    def set_visibility(self, new_visibility: bool):
        self._visible = new_visibility

    def get_attach_parent(self) -> SceneComponent:
        return self._parent


class Actor(Object):
    _identity = None  # what bindings know it by. A spawned actor shares its template's
    _label, _transient = "", False
    _hidden = _hidden_in_game = False
    _components = ()  # the root first

    def _attach(self, component, name, relative=None):
        component._name, component._outer = name, self
        component._relative, component._parent = relative or Placement.of(), next(iter(self._components), None)
        self._components = (*self._components, component)
        return component

    def _component(self, name):
        return next((component for component in self._components if component._name == name), None)

    def _first_mesh(self):
        return next((component for component in self._components if hasattr(component, "_has_blueprint")), None)

    def get_path_name(self) -> str:
        return f"{LEVEL}.{self._name}"

    def get_actor_label(self, create_if_none: bool = True) -> str:
        return self._label

    def set_actor_label(self, new_actor_label: str, mark_dirty: bool = True):
        self._label = new_actor_label

    def set_is_temporarily_hidden_in_editor(self, is_hidden: bool):
        self._hidden = is_hidden

    def set_actor_hidden_in_game(self, new_hidden: bool):
        self._hidden_in_game = new_hidden

    def get_actor_transform(self) -> Transform:
        return Transform._of(*self._components[0]._now())

    def get_actor_location(self) -> Vector:
        return Vector(*map(float, self._components[0]._now().location))

    def get_components_by_class(self, component_class: Class = None) -> Array[ActorComponent]:
        return [component for component in self._components if isinstance(component, component_class._type)]

    def get_component_by_class(self, component_class: Class = None) -> ActorComponent:
        return next((each for each in self._components if isinstance(each, component_class._type)), None)
