"""A character in a sequence, and the bindings that lead to its mesh. Menus ask too, so it needs no package."""

from dataclasses import dataclass
from functools import cached_property
from typing import TypeAlias

import unreal

from mocara.authoring.sequencer.bodies import looks_like_a_body
from mocara.editor import assets
from mocara.editor.mesh_bones import MeshBones
from mocara.editor.sequencer import carriers
from mocara.runtime.errors import InputError

Binding: TypeAlias = unreal.MovieSceneBindingProxy
Sequencer: TypeAlias = unreal.LevelSequenceEditorBlueprintLibrary


@dataclass(frozen=True, eq=False)
class Body:
    """A skeletal mesh in the focused sequence."""

    sequence: unreal.LevelSequence
    binding: Binding  # holds Mocara's tracks, or will
    bindings: tuple[Binding, ...]  # all whose tracks animate the mesh; none yet if `binding` is a whole MetaHuman's
    component: unreal.SkeletalMeshComponent | None  # a spawnable's template's, while it is not spawned
    mesh: unreal.SkeletalMesh | None
    is_spawned: bool

    @cached_property
    def label(self) -> str:
        parent = self.binding.get_parent()
        return str((parent if parent.is_valid() else self.binding).get_display_name()) or "The character"

    @property
    def address(self) -> tuple[str, str]:
        """To keep in its place, since the editor will not delete a sequence that Python holds."""
        return self.sequence.get_path_name(), self.binding.get_id().to_string()

    @property
    def has_track(self) -> bool:
        return carriers.prompt_track(self.binding) is not None

    @property
    def has_pin_track(self) -> bool:
        return carriers.pin_track(self.binding) is not None

    @property
    def can_add_track(self) -> bool:
        missing = not (self.has_track and self.has_pin_track)
        return missing and self.mesh is not None and _is_body(self.mesh)

    def spawned(self) -> tuple[unreal.SkeletalMeshComponent, unreal.SkeletalMesh]:
        if not (self.is_spawned and self.component and self.mesh):
            raise InputError(
                f"{self.label} is not in the level at the playhead. Move to a frame where it is spawned, or rebind it."
            )
        return self.component, self.mesh


def focused(body: Body) -> Body:
    """The same character as it is now, for work that needs Sequencer to evaluate it."""
    if Sequencer.get_focused_level_sequence() != body.sequence:
        raise InputError(f"{body.sequence.get_name()} was closed or left before Mocara had read it. Try again.")
    if not (body.binding.is_valid() and (again := body_of(body.sequence, body.binding))):
        raise InputError("The character was deleted from the sequence before Mocara had read it.")
    return again


def body_at(sequence_path: str, binding_id: str) -> Body:
    """From its `address`, and only for editing its tracks. The sequence need not be open."""
    if sequence := assets.load(unreal.LevelSequence, sequence_path):
        for binding in sequence.get_bindings():
            if binding.get_id().to_string() == binding_id:
                return Body(sequence, binding, (binding,), None, None, is_spawned=False)
    raise InputError(f"The character is no longer in {sequence_path.partition('.')[0]}, or that was moved or deleted.")


def body_component(actor: unreal.Actor) -> unreal.SkeletalMeshComponent | None:
    """Not a face, and not clothes, which follow the body."""
    ranked = [
        (not _is_body(mesh), component.get_name() != "Body", place, component)
        for place, component in enumerate(_mesh_components(actor))
        if (mesh := component.get_skeletal_mesh_asset()) and component.leader_pose_component is None
    ]
    return min(ranked)[-1] if ranked else None


def first_mesh_beside(component: unreal.SkeletalMeshComponent) -> unreal.SkeletalMeshComponent:
    return _mesh_components(component.get_owner())[0]


def body_of(sequence: unreal.LevelSequence, binding: Binding) -> Body | None:
    """`sequence` is the focused one, and `binding` an actor's or a component's."""
    bound = bound_object(sequence, binding)
    owner = bound or binding.get_object_template()
    if isinstance(owner, unreal.Actor):
        component, actor_binding = body_component(owner), binding
    else:
        component = owner if isinstance(owner, unreal.SkeletalMeshComponent) else None
        actor_binding = binding.get_parent()
    family = [actor_binding, *actor_binding.get_child_possessables()] if actor_binding.is_valid() else [binding]
    if bound is None or component is None:  # not spawned, or not bound: only its tracks can be edited
        tracked = next(filter(carriers.has_either, family if binding == actor_binding else [binding]), None)
        if tracked is None and (component is None or len(_mesh_components(owner)) > 1):
            return None
        has_one_mesh = actor_binding.is_valid() and len(_mesh_components(actor_binding.get_object_template())) == 1
        bindings = family if tracked and has_one_mesh else [tracked or binding]
    else:
        bindings = [each for each in reversed(family) if _animates(bound_object(sequence, each), component)]
    holder = max(bindings, key=lambda each: (carriers.has_either(each), carriers.is_animated(each)), default=binding)
    mesh = component.get_skeletal_mesh_asset() if component else None
    return Body(sequence, holder, tuple(bindings), component, mesh, bound is not None)


def bound_object(sequence: unreal.LevelSequence, binding: Binding) -> unreal.Object | None:
    return next(iter(Sequencer.get_bound_objects(sequence.get_binding_id(binding))), None)


def _mesh_components(actor: unreal.Object) -> list[unreal.SkeletalMeshComponent]:
    found = (
        actor.get_components_by_class(unreal.SkeletalMeshComponent.static_class())
        if isinstance(actor, unreal.Actor)
        else ()
    )
    return [component for component in found if isinstance(component, unreal.SkeletalMeshComponent)]


def _animates(bound: unreal.Object | None, component: unreal.SkeletalMeshComponent) -> bool:
    """An actor's own animation tracks go to its first mesh."""
    return bound is not None and component in (bound, *_mesh_components(bound)[:1])


def _is_body(mesh: unreal.SkeletalMesh) -> bool:
    if (path := mesh.get_path_name()) not in _known_bodies:
        _known_bodies[path] = looks_like_a_body(MeshBones(mesh).names)
    return _known_bodies[path]


_known_bodies: dict[str, bool] = {}  # by path, so that no asset is kept in memory
