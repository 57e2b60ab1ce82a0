"""The level's world and the subsystems that reach its actors."""

from __future__ import annotations

from tests.simulated_editor import process
from tests.simulated_editor.api.actors import Actor, SceneComponent
from tests.simulated_editor.api.objects import Class, Object
from tests.simulated_editor.api.structs import NO_TURN, Rotator, Vector
from tests.simulated_editor.api.values import Array
from tests.simulated_editor.placements import Placement

__all__ = ["EditorActorSubsystem", "UnrealEditorSubsystem", "World"]


class World(Object):
    pass


class UnrealEditorSubsystem(Object):
    def get_editor_world(self) -> World:
        return None if process.editor.playing else World()


class EditorActorSubsystem(Object):
    def get_all_level_actors(self) -> Array[Actor]:
        """Without transient ones, which spawnables are."""
        return [actor for actor in process.editor.level.actors if not (actor._transient or process.editor.playing)]

    def get_selected_level_actors(self) -> Array[Actor]:
        return process.editor.level.selection

    def set_selected_level_actors(self, actors_to_select: Array[Actor]):
        process.editor.level.selection = list(actors_to_select)

    def spawn_actor_from_object(
        self, object_to_use: Object, location: Vector, rotation: Rotator = NO_TURN, transient: bool = False
    ) -> Actor:
        """Any asset with a `_new_actor` can be placed."""
        can_be_placed = hasattr(object_to_use, "_new_actor")
        return _place(object_to_use._new_actor(), location, rotation, transient) if can_be_placed else None

    def spawn_actor_from_class(
        self, actor_class: Class, location: Vector, rotation: Rotator = NO_TURN, transient: bool = False
    ) -> Actor:
        return _place(actor_class._type(), location, rotation, transient)

    def destroy_actor(self, actor_to_destroy: Actor) -> bool:
        if process.editor.ticks_running:
            process.editor.faults.append("an actor was destroyed inside a tick, which has crashed editors")
        if actor_to_destroy not in process.editor.level.actors:
            return False
        process.editor.level.destroy(actor_to_destroy)
        return True


def _place(actor, location, rotation, transient):
    root = actor._components[0] if actor._components else actor._attach(SceneComponent(), "DefaultSceneRoot")
    root._relative = Placement.of(*(list(each._values.values()) for each in (location, rotation)))
    actor._transient, process.editor.level.selection = transient, [actor]
    return process.editor.level.add(actor)
