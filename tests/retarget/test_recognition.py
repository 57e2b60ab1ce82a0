from dataclasses import replace

import numpy as np
import pytest

from mocara.motion import rotations, soma
from mocara.motion.floor_root import with_floor_root
from mocara.motion.rig_files import read_rig
from mocara.motion.skeleton import Skeleton
from mocara.retarget.figure import angle_deg
from mocara.retarget.recognition import recognise
from mocara.runtime.errors import InputError
from tests.retarget import rig_variants as variants
from tests.retarget.rig_variants import ANATOMY, FORM, RIGS

_MANNEQUIN = "root pelvis head clavicle_l upperarm_l lowerarm_l hand_l thigh_l calf_l foot_l ball_l index_01_l"
_ROLES = "Hips Head LeftClavicle LeftUpperArm LeftForearm LeftHand LeftThigh LeftShin LeftFoot LeftToe LeftIndex1"
# For each rig: the start that its names share, the spine's length, then the root and the bones of `_ROLES`.
EXPECTED = {
    "biped_rocketbox": (
        "Bip01 ",
        2,
        "- Pelvis Head L+Clavicle L+UpperArm L+Forearm L+Hand L+Thigh L+Calf L+Foot L+Toe0 L+Finger1",
    ),
    "cesium_man": (
        "",
        2,
        "- Skeleton_torso_joint_1 Skeleton_neck_joint_2 - Skeleton_arm_joint_L__4_ Skeleton_arm_joint_L__3_ "
        "Skeleton_arm_joint_L__2_ leg_joint_L_1 leg_joint_L_2 leg_joint_L_3 leg_joint_L_5 -",
    ),
    "character_creator": (
        "CC_Base_",
        3,
        "- Hip Head L_Clavicle L_Upperarm L_Forearm L_Hand L_Thigh L_Calf L_Foot L_ToeBase L_Index1",
    ),
    "metahuman_base_skel": ("", 5, _MANNEQUIN),
    "metahuman_m_med_nrw": ("", 5, _MANNEQUIN),
    "mixamo_xbot": (
        "",
        3,
        "- Hips Head LeftShoulder LeftArm LeftForeArm LeftHand LeftUpLeg LeftLeg LeftFoot LeftToeBase LeftHandIndex1",
    ),
    "quaternius_male": ("", 3, _MANNEQUIN),
    "rigify_quaternius": (
        "DEF-",
        3,
        "root hips head shoulder.L upper_arm.L forearm.L hand.L thigh.L shin.L foot.L toe.L f_index.01.L",
    ),
    "ue4_mannequin": ("", 3, _MANNEQUIN),
    "ue5_manny": ("", 5, _MANNEQUIN),
    "ue5_quinn": ("", 5, _MANNEQUIN),
    "vroid": (
        "J_Bip_",
        3,
        "Root C_Hips C_Head L_Shoulder L_UpperArm L_LowerArm L_Hand L_UpperLeg L_LowerLeg L_Foot L_ToeBase L_Index1",
    ),
}


@pytest.fixture(params=("soma", *RIGS))
def rig(request):
    return variants.load(request.param, None if request.param == "soma" else request.getfixturevalue("shared_data"))


def roles_found(rig):
    keys = list(rig.bones)
    return {role: keys[joint] for role, joint in recognise(rig.skeleton()).roles.joints.items()}


@pytest.mark.parametrize("name", RIGS)
def test_each_real_rig_gets_the_right_bones(name, shared_data):
    humanoid = recognise(read_rig(shared_data / "rigs" / f"{name}.json"))
    prefix, spine_bones, expected = EXPECTED[name]
    joints = [humanoid.root, *map(humanoid.roles.joints.get, _ROLES.split())]
    names = ["-" if joint is None else humanoid.skeleton.joint_names[joint] for joint in joints]
    assert [name.removeprefix(prefix).replace(" ", "+") for name in names] == expected.split()
    assert len(humanoid.body.spine) == spine_bones


def test_no_single_change_alters_a_role(rig):
    for change in ANATOMY + FORM:
        changed = change(rig, np.random.default_rng(0))
        assert roles_found(changed) == changed.roles, change.__name__


def test_no_change_of_anatomy_needs_names(rig):
    for change in ANATOMY:
        random = np.random.default_rng(1)
        changed = change(rig, random)
        for disguise in (variants.random_axes, variants.reordered, variants.scaled, variants.meaningless_names):
            changed = disguise(changed, random)
        found = roles_found(changed)
        # Without names or toes, nothing tells a marker on top of the head from a head on a long neck.
        unsure = ("Neck", "Head") if change is variants.without_toes and "head_leaf" in rig.bones else ()
        for role in {*found, *changed.roles}:
            assert role.startswith(unsure) or found.get(role) == changed.roles.get(role), (change.__name__, role)


def test_the_aligned_pose_is_somas_t_pose_on_the_floor(rig):
    random, wanted = np.random.default_rng(2), recognise(soma.SOMA77)
    for change in (variants.reordered, variants.facing_elsewhere, variants.lying_down):
        humanoid = recognise(change(variants.random_axes(rig, random), random).skeleton())
        skeleton, body = humanoid.skeleton, humanoid.body
        local_rotations = skeleton.rest_rotations.copy()
        for bone, offset in humanoid.pose_offsets.items():
            local_rotations[skeleton.index(bone)] = local_rotations[skeleton.index(bone)] @ offset
        positions_m = skeleton.forward_kinematics(local_rotations, skeleton.rest_offsets_m)[1] + humanoid.hips_offset_m

        ours = np.diff(positions_m[np.array(body.arms + body.legs)], axis=1)
        somas = np.diff(soma.SOMA77.rest_pose[1][np.array(wanted.body.arms + wanted.body.legs)], axis=1)
        assert angle_deg(ours, somas).max() < 0.01
        heights_m = np.tile([body.ankle_height_m, body.toe_height_m], 2)
        np.testing.assert_allclose(positions_m[body.contact_joints, 1], heights_m, atol=0.003)
        assert 0 <= body.toe_height_m < body.ankle_height_m < 0.14
        assert set(humanoid.pose_offsets) <= {skeleton.joint_names[joint] for joint in humanoid.moving_joints}


def test_soma_is_already_aligned_with_or_without_a_root():
    for skeleton in (soma.SOMA30, soma.SOMA77, with_floor_root(soma.SOMA77)):
        humanoid = recognise(skeleton)
        assert humanoid.pose_offsets == {}
        assert humanoid.root == (0 if len(skeleton) == 78 else None)
        assert humanoid.chains["Spine"] == ("Spine1", "Chest")
        assert humanoid.chains["LeftLeg"] == ("LeftLeg", "LeftFoot")


def test_manny_has_every_chain_that_soma_has(shared_data):
    manny = recognise(read_rig(shared_data / "rigs" / "ue5_manny.json"))
    assert manny.chains.keys() == recognise(soma.SOMA77).chains.keys()
    assert manny.chains["RightRing"] == ("ring_01_r", "ring_03_r")
    assert not any(manny.skeleton.joint_names[joint].startswith("ik_") for joint in manny.moving_joints)


def _skeleton(*chains):
    """From `(parent's index, points)`."""
    parents, points = [], []
    for parent, chain in chains:
        for point in chain:
            parents.append(parent)
            points.append(point)
            parent = len(points) - 1
    points = np.array([*points, (0, 0, 0)], dtype=float)
    return Skeleton.from_offsets(map(str, range(len(parents))), parents, points[:-1] - points[parents])


def _dog(neck_rise):
    back = [
        (0, 0.6, -0.35),
        (0, 0.62, -0.1),
        (0, 0.62, 0.15),
        (0, 0.62, 0.35),
        (0, 0.6 + neck_rise, 0.5),
        (0, 0.9, 0.6),
    ]
    hind = np.array(
        [(0.08, 0.56, -0.36), (0.09, 0.36, -0.28), (0.09, 0.18, -0.42), (0.09, 0.03, -0.38), (0.09, 0, -0.3)]
    )
    fore = np.array([(0.05, 0.6, 0.36), (0.09, 0.5, 0.4), (0.09, 0.3, 0.33), (0.09, 0.08, 0.35), (0.09, 0, 0.4)])
    legs = [(parent, leg * (side, 1, 1)) for parent, leg in ((0, hind), (3, fore)) for side in (1, -1)]
    return _skeleton((-1, back), *legs, (0, np.linspace((0, 0.62, -0.45), (0, 0.7, -0.8), 5)))


@pytest.mark.parametrize(
    ("skeleton", "missing"),
    [
        (_skeleton((-1, [(0, 0, 0)])), "no pair of legs"),
        (_skeleton((-1, [(0, 0, 0)] * 30)), "no pair of legs"),
        (_skeleton((-1, np.linspace((0, 0, 0), (0, 3, 0), 40))), "no pair of legs"),
        (_dog(0.1), "no upright spine"),
        (_dog(0.25), "no upright spine"),
    ],
    ids=["prop", "collapsed", "rope", "dog", "horse"],
)
def test_what_is_no_humanoid_is_told_what_it_lacks(skeleton, missing):
    with pytest.raises(InputError, match=missing):
        recognise(skeleton)


@pytest.mark.parametrize("role", ["Head", "LeftHand", "Spine2"])
def test_a_face_a_hand_or_an_upper_body_is_refused(rig, role):
    top = rig.roles[role]
    with pytest.raises(InputError, match=r"not a humanoid.*legs"):
        recognise(rig.without(set(rig.bones) - rig.below({top}) - {top}).skeleton())


def test_a_body_without_arms_is_refused(rig):
    arms = rig.below({rig.roles["LeftUpperArm"], rig.roles["RightUpperArm"]})
    with pytest.raises(InputError, match=r"not a humanoid.*arms"):
        recognise(rig.without(arms).skeleton())


def test_limbs_that_hang_from_the_floor_root_are_refused():
    rig = variants.load("soma", None)
    loose = {key: replace(rig.bones[key], parent="Root") for key in ("LeftLeg", "RightLeg")}
    with pytest.raises(InputError, match="hips bone"):
        recognise(replace(rig, bones=rig.bones | loose).skeleton())


def test_arms_that_hang_from_rigifys_control_bones_are_refused(shared_data):
    rig = variants.load("rigify_quaternius", shared_data)
    with pytest.raises(InputError, match="control bones"):
        recognise(rig.each(lambda bone: replace(bone, name=bone.name.replace("DEF-spine", "ORG-spine"))).skeleton())


def test_a_rolled_and_bent_arm_is_aligned_by_its_hinge_and_palm():
    plain = variants.meaningless_names(variants.load("soma", None), np.random.default_rng(0)).skeleton()
    posed = plain.rest_rotations.copy()
    joints = with_floor_root(soma.SOMA77).indices(("LeftArm", "LeftForeArm", "LeftHand"))
    posed[joints] = rotations.from_rotation_vectors(np.array([(0.5, 0.1, -0.8), (0, -0.6, 0), (0.9, 0.2, 0.1)]))
    aligned = recognise(replace(plain, rest_rotations=posed)).aligned.rotations[joints]
    assert np.degrees(rotations.angle_rad(aligned, np.eye(3))).max() < 0.1
