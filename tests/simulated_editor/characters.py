"""Characters to put in a simulated project."""

import json

import numpy as np
from scipy.spatial.transform import Rotation

from tests.simulated_editor import process
from tests.simulated_editor.api.actors import Actor, SceneComponent
from tests.simulated_editor.api.meshes import Character, SkeletalMesh, SkeletalMeshComponent, new_mesh, new_skeleton
from tests.simulated_editor.bones import Bones, inverted, matrices_of, turned
from tests.simulated_editor.placements import Placement

MANNEQUINS = "/Game/Characters/Mannequins/Meshes"

# Our own figure with the mannequin's bone names: (name, parent, position in cm). An A-pose with bent elbows.
_TRUNK = [
    ("root", None, (0, 0, 0)),
    ("pelvis", "root", (0, 0, 92)),
    *((f"spine_0{n}", f"spine_0{n - 1}" if n > 1 else "pelvis", (0, 0, 86 + 10 * n)) for n in range(1, 6)),
    ("neck_01", "spine_05", (0, 0, 146)),
    ("neck_02", "neck_01", (0, 1, 151)),
    ("head", "neck_02", (0, 2, 156)),
]
_LEFT = [
    ("clavicle_l", "spine_05", (2, 0, 141)),
    ("upperarm_l", "clavicle_l", (18, -2, 139)),
    ("lowerarm_l", "upperarm_l", (35, -2, 117)),
    ("hand_l", "lowerarm_l", (48, 14, 101)),
    ("thigh_l", "pelvis", (10, 0, 88)),
    ("calf_l", "thigh_l", (13, 1, 47)),
    ("foot_l", "calf_l", (15, -2, 7)),
    ("ball_l", "foot_l", (16, 12, 1)),
]


def stand_in_mannequin(size=1.0):
    """Needs no third-party data. It has no fingers, and each bone has random axes."""
    right = [(name[:-1] + "r", parent.replace("_l", "_r"), (-x, y, z)) for name, parent, (x, y, z) in _LEFT]
    names, parent_names, places = map(list, zip(*_TRUNK, *_LEFT, *right, strict=True))
    parents = [-1, *map(names.index, parent_names[1:])]
    positions, turns = size * np.array(places, dtype=float), Rotation.random(len(names), 7).as_matrix()
    turns[0] = np.eye(3)
    above = np.maximum(parents, 0)
    to_parent = inverted(turns[above])
    return Bones(names, parents, turned(to_parent, positions - positions[above]), to_parent @ turns)


def read_rig(path):
    """A rig file of the third-party test data."""
    bones = json.loads(path.read_bytes())["bones"]
    names, parents, translations, xyzw = (
        [bone[key] for bone in bones] for key in ("name", "parent", "translation", "rotation")
    )
    return Bones(names, parents, np.array(translations), matrices_of(xyzw))


def add_character(package, bones, skeleton_bones=None):
    """A saved mesh. Unless it is given, its Skeleton asset is a tenth smaller, as such assets need not agree."""
    content = process.editor.content
    smaller = Bones(bones.names, bones.parents, 0.9 * bones.translations, bones.rotations, bones.scales)
    skeleton = content.add(f"{package}_Skeleton", new_skeleton(skeleton_bones or smaller))
    mesh = content.add(package, new_mesh(bones, skeleton))
    content.save(skeleton)
    content.save(mesh)
    return mesh


def character_actor(mesh):
    actor = Character()
    actor.mesh._mesh, actor.mesh._has_blueprint = mesh, True
    return actor


def metahuman_actor(body_mesh):
    """Its face, which also has `root` and `pelvis`, and its clothes, which follow the body, come before the body.

    The face is set off, so that reading it in the body's place shows.
    """
    actor, bones = Actor(), body_mesh._bones
    actor._attach(SceneComponent(), "Root")
    face, torso, body = (actor._attach(SkeletalMeshComponent(), name) for name in ("Face", "Torso", "Body"))
    face._relative = Placement.of((4, -9, 15), (0, 0, 30))
    for part, part_bones in ((face, bones.first(bones.find("head") + 1)), (torso, bones)):
        package = f"{body_mesh._package}_{part._name}"
        part._mesh = process.editor.content.find(package) or add_character(package, part_bones)
    body._mesh, body._has_blueprint, torso._values["leader_pose_component"] = body_mesh, True, body
    return actor


ACTOR_KINDS = {"actor": SkeletalMesh._new_actor, "character": character_actor, "metahuman": metahuman_actor}


def played(sequence, mesh):
    """Where each bone of `mesh` is in each frame of `sequence`: `[T, 3]` in centimetres, by name."""
    positions, _ = mesh._bones.to_component(*sequence._local_poses(mesh._bones))
    return {name: positions[:, bone] for bone, name in enumerate(mesh._bones.names)}
