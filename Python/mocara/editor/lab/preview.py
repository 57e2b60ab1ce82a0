"""The real character in the level, following the Lab's playhead.

No asset is made for it: a hidden poseable mesh is given each pose, and leads the actor's own meshes.
"""

from dataclasses import dataclass

import numpy as np
import unreal

from mocara.editor import assets, dispatcher, log
from mocara.editor.dispatcher import Steps
from mocara.editor.lab.preview_character import find_preview_character
from mocara.editor.meshes import Character
from mocara.motion.clip import Clip
from mocara.motion.live_pose import changed_bones
from mocara.runtime.errors import MocaraError

LABEL = "Mocara Preview"


@dataclass(eq=False)
class Puppet:
    actor: unreal.Actor
    leader: unreal.PoseableMeshComponent
    pose: Clip | None = None
    hidden: bool = False

    @property
    def is_alive(self) -> bool:
        try:
            return all(map(unreal.SystemLibrary.is_valid, (self.actor, self.leader)))
        except TypeError:  # its level has been closed, and Python's reference was emptied
            return False

    def hide(self, hidden: bool) -> None:
        if hidden != self.hidden and self.is_alive:
            self.hidden = hidden
            self.actor.set_is_temporarily_hidden_in_editor(hidden)

    def strike(self, pose: Clip, target: Character) -> None:
        # Each time, since moving a Blueprint actor builds its components anew. A prop has no hips, and is left alone.
        hips = target.bone(target.humanoid.roles.hips)
        for component in self.actor.get_components_by_class(unreal.SkeletalMeshComponent.static_class()):
            if isinstance(component, unreal.SkeletalMeshComponent) and component.get_bone_index(hips) >= 0:
                component.set_leader_pose_component(self.leader)
        transform, space = unreal.Transform(), unreal.BoneSpaces.COMPONENT_SPACE
        for bone in changed_bones(pose, self.pose, target.scales):
            transform.translation, transform.scale3d = unreal.Vector(*bone.position_cm), unreal.Vector(*bone.scale)
            transform.rotation = unreal.Quat(*bone.rotation_xyzw)
            self.leader.set_bone_transform_by_name(unreal.Name(bone.name), transform, space)
        self.pose = pose


class Preview:
    """Its public methods call nothing in the editor.

    Destroying an actor inside a tick has crashed editors, so one that is not needed is hidden and kept for later.
    """

    def __init__(self) -> None:
        self._target: Character | None = None
        self._configured = ""
        self._clip: Clip | None = None
        self._frame = 0.0
        self._puppets: dict[tuple[str, str, str], Puppet] = {}
        self._may_spawn = self._queued = self._given_up = False

    def cast(self, target: Character | None, configured: str = "") -> None:
        """`configured` is the PreviewCharacterClass setting."""
        self._target, self._configured, self._given_up = target, configured, False
        self.show(self._clip)

    def show(self, clip: Clip | None) -> None:
        self._clip, self._may_spawn = clip, True
        self._follow_soon()

    def seek(self, frame: float) -> None:
        if frame != self._frame:
            self._frame = frame
            self._follow_soon()

    def _follow_soon(self) -> None:
        if not (self._queued or self._given_up) and (self._puppets or (self._clip and self._target)):
            self._queued = True
            dispatcher.start(self._follow_or_give_up())

    def _follow_or_give_up(self) -> Steps[None]:
        try:
            yield from self._follow()
        except Exception as error:  # it would fail again on every frame
            self._given_up = True
            log.warn(f"The character cannot be previewed in the level. {dispatcher.explained(error)}")
            for puppet in self._puppets.values():
                puppet.hide(True)
        finally:
            self._queued = False

    def _follow(self) -> Steps[None]:
        if dispatcher.is_playing():
            yield from dispatcher.hold_during_play()
        # One that the user has deleted stays away until the Lab shows another clip.
        while (target := self._wanted()) and self._may_spawn and not self._living():
            key = self._key(target)
            source = yield from find_preview_character(target.mesh, self._configured)
            self._puppets[key] = spawn(source, target.mesh)
        self._may_spawn, puppet = False, self._living()
        for each in self._puppets.values():
            each.hide(each is not puppet)
        if puppet and target and (clip := self._clip):
            puppet.strike(clip.poses_at(np.clip([self._frame], 0, len(clip) - 1)), target)

    def _wanted(self) -> Character | None:
        """Just after a change of character, the clip is still the last one's."""
        clip, target = self._clip, self._target
        return target if clip and target and clip.skeleton.joint_names == target.humanoid.skeleton.joint_names else None

    def _living(self) -> Puppet | None:
        puppet = self._puppets.get(self._key(target)) if (target := self._wanted()) else None
        return puppet if puppet and puppet.is_alive else None

    def _key(self, target: Character) -> tuple[str, str, str]:
        return assets.path_of(target.mesh), target.fingerprint, self._configured


def spawn(source: unreal.Object, mesh: unreal.SkeletalMesh) -> Puppet:
    """At the world's origin. A transient actor is never saved."""
    level = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    parts = unreal.get_engine_subsystem(unreal.SubobjectDataSubsystem)
    assert level and parts
    selected = level.get_selected_level_actors()
    actor = level.spawn_actor_from_object(source, unreal.Vector(), transient=True)
    level.set_selected_level_actors(selected)
    if not actor:
        raise MocaraError(f"The editor did not place {assets.path_of(source)}.")
    actor.set_actor_label(LABEL, mark_dirty=False)
    actor.set_actor_hidden_in_game(True)
    root = parts.k2_gather_subobject_data_for_instance(actor)[0]
    _, reason = parts.add_new_subobject(unreal.AddNewSubobjectParams(root, unreal.PoseableMeshComponent.static_class()))
    leader = actor.get_component_by_class(unreal.PoseableMeshComponent.static_class())
    if not isinstance(leader, unreal.PoseableMeshComponent):
        actor.set_is_temporarily_hidden_in_editor(True)
        raise MocaraError(f"The editor did not give it a poseable mesh. {reason}")
    leader.set_skinned_asset_and_update(mesh)
    leader.visibility_based_anim_tick_option = unreal.VisibilityBasedAnimTickOption.ALWAYS_TICK_POSE_AND_REFRESH_BONES
    leader.set_visibility(False)
    puppet = Puppet(actor, leader)
    if not puppet.is_alive:
        raise MocaraError(f"The editor did not keep {assets.path_of(source)}.")
    log.say(f'{source.get_name()} follows the Lab at the level\'s origin, as "{LABEL}". It is never saved.')
    return puppet
