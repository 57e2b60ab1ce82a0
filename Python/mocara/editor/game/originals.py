"""A project's own sequence, read as a clip on its character."""

from dataclasses import dataclass

import numpy as np
import unreal

from mocara.authoring.forms.typed_names import referenced_path
from mocara.authoring.game.originals import Original
from mocara.authoring.request import MAX_SECONDS
from mocara.editor import animation, assets
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.target_mesh import character_of, find_mesh
from mocara.motion.arrays import Floats
from mocara.motion.unreal_space import keys_without_scale
from mocara.retarget.engine_result import EngineKeys, rest_clip
from mocara.runtime.errors import InputError

_SAME_SCALE = 1e-5


@dataclass(frozen=True, eq=False)
class SequenceClip:
    path: str
    character: Character
    original: Original
    scale_keys: dict[str, Floats]  # [T, 3] by bone, where they are not the mesh's own. A clip holds no scale


def read_sequence(project: Project, named: str, mesh_path: str | None = None) -> Steps[SequenceClip]:
    """At its own rate, on the mesh that is named, or else on its retarget source, or else on the project's target."""
    yield from assets.wait_until_usable()
    sequence = load_sequence(path := referenced_path(named))
    name = sequence.get_name()
    if sequence.get_editor_property("additive_anim_type") != unreal.AdditiveAnimationType.AAT_NONE:
        raise InputError(f"{name} is additive, so it holds no whole poses. Choose a clip that is not.")
    if sequence.get_play_length() > MAX_SECONDS:
        raise InputError(f"{name} lasts over {MAX_SECONDS} s. Crop a copy of it.")
    character = yield from character_of(project, (yield from _mesh_for(project, sequence, mesh_path)))
    humanoid, fps = character.humanoid, animation.frame_rate(sequence)
    keyed = {str(bone).lower() for bone in sequence.data_model_interface.get_bone_track_names()}
    joints = [joint for joint, bone in enumerate(humanoid.skeleton.joint_names) if bone.lower() in keyed]
    frames = list(range(unreal.AnimationLibrary.get_num_keys(sequence)))
    bones = list(map(character.bone, joints))
    keys = yield from animation.read_keys(sequence, character.mesh, bones, frames, scales=True)
    cm_xyzw, scales = keys[..., :7], keys[..., 7:]
    at_rest = np.ones(3) if character.scales is None else character.scales[joints]
    scaled = np.flatnonzero(~np.isclose(scales, at_rest, rtol=_SAME_SCALE).all(axis=(0, 2)))
    scale_keys = {humanoid.skeleton.joint_names[joints[column]]: scales[:, column] for column in scaled}
    unscaled = keys_without_scale(cm_xyzw, joints, humanoid.skeleton.parents, character.scales)
    clip = yield from in_background(lambda _: EngineKeys(joints, unscaled).over(rest_clip(humanoid, fps)))
    return SequenceClip(path, character, Original(clip, humanoid, name), scale_keys)


def load_sequence(path: str) -> unreal.AnimSequence:
    if sequence := assets.load(unreal.AnimSequence, path):
        return sequence
    raise InputError(f"There is no animation sequence at {path}. Give its path, such as /Game/Hero/AS_Walk.")


def _mesh_for(project: Project, sequence: unreal.AnimSequence, named: str | None) -> Steps[unreal.SkeletalMesh]:
    skeleton, source = sequence.get_skeleton(), sequence.get_retarget_source_asset()
    if not named and source and source.skeleton == skeleton:
        return source
    try:
        mesh = yield from find_mesh(project, named)
    except InputError:
        if named:
            raise
        mesh = None
    if mesh is None or mesh.skeleton != skeleton:
        raise InputError(
            f"{sequence.get_name()} needs a mesh on its skeleton {skeleton.get_name()}. "
            "Select one with it, give it as mesh, or set its Retarget Source Asset."
        )
    return mesh
