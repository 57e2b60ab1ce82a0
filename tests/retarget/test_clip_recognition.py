from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

from devtools.retarget_report import limb_errors_deg, sole_heights_m
from mocara.motion import rotations, soma
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip, write_clip
from mocara.motion.rotations import length
from mocara.motion.skeleton import Skeleton
from mocara.retarget.clip_recognition import recognise_clip
from mocara.retarget.figure import angle_deg
from mocara.retarget.recognition import recognise
from mocara.retarget.transfer import transfer
from mocara.runtime.errors import InputError
from tests.retarget import rig_variants as variants

SOMA = recognise(soma.SOMA77)
LEFT_LIMBS = {
    "accad_walk": "LeftArm LeftHand LeftUpLeg LeftFoot",
    "character_creator_walk": "CC_Base_L_Upperarm CC_Base_L_Hand CC_Base_L_Thigh CC_Base_L_Foot",
    "cmu_daz": "lShldr lHand lThigh lFoot",
    "cmu_motionbuilder": "LeftArm LeftHand LeftUpLeg LeftFoot",
    "fair_dab": "LeftArm LeftHand LeftUpLeg LeftFoot",
    "kimodo_soma77_tpose": "LeftArm LeftHand LeftLeg LeftFoot",
    "mixamo_names": "mixamorig:LeftArm mixamorig:LeftHand mixamorig:LeftUpLeg mixamorig:LeftFoot",
    "pymo_walk": "LeftArm LeftHand LeftUpLeg LeftFoot",
    "rokoko_dance": "LeftArm LeftHand LeftUpLeg LeftFoot",
    "six_channel_boxing": "lShldr lHand lThigh lFoot",
    "xsens_names": "LeftShoulder LeftWrist LeftHip LeftAnkle",
}


def example(shared_data, name):
    return soma.to_soma77(read_clip(shared_data / "kimodo-examples" / name / "motion.npz"))


def without_names(clip):
    names = tuple(f"j{joint}" for joint in range(len(clip.skeleton)))
    return replace(clip, skeleton=replace(clip.skeleton, joint_names=names))


@pytest.mark.parametrize("name", LEFT_LIMBS)
def test_every_exporters_file_retargets(name, shared_data):
    clip = read_clip(shared_data / "bvh" / f"{name}.bvh")
    source = recognise_clip(clip)
    (arm, _), (leg, _) = source.body.arms, source.body.legs
    assert [arm.upper, arm.end, leg.upper, leg.end] == clip.skeleton.indices(LEFT_LIMBS[name].split())
    nameless = recognise_clip(without_names(clip)).body
    assert (nameless.hips, nameless.arms, nameless.legs) == (source.body.hips, source.body.arms, source.body.legs)

    for target in (SOMA, recognise(variants.load("ue5_manny", shared_data).skeleton())):
        result = transfer(clip, source, target)
        assert limb_errors_deg(clip, source, result, target).max() < 0.1
        assert -0.04 < np.percentile(sole_heights_m(result, target).min(axis=1), 3) < 0.01

    on_soma = transfer(clip, source, SOMA)
    turns_deg = np.degrees(rotations.to_rotation_vectors(on_soma.local_rotations))
    for joint, hinge in (("LeftForeArm", (0, -1, 0)), ("RightForeArm", (0, 1, 0)), ("LeftShin", (1, 0, 0))):
        bends_deg = turns_deg[:, soma.SOMA77.index(joint)]
        if len(clear_deg := bends_deg[length(bends_deg) > 30]):
            assert angle_deg(clear_deg.mean(axis=0), np.array(hinge, dtype=float)) < 10, joint
    means_deg = turns_deg.mean(axis=0)
    assert length(means_deg[soma.SOMA77.indices(("Head", "LeftHand", "RightHand", "LeftFoot"))]).max() < 55


@pytest.mark.parametrize("suffix", [".bvh", ".npz"])
@pytest.mark.parametrize("name", variants.RIGS)
def test_a_characters_saved_clip_returns_to_soma(name, suffix, shared_data, tmp_path, request):
    if (name, suffix) == ("cesium_man", ".bvh"):
        reason = "2.07 cm: it has no clavicles, and finding the floor removes the 1 cm by which the source hovers"
        request.applymarker(pytest.mark.xfail(reason=reason, strict=True))
    clip = example(shared_data, "01_single_text_prompt")
    path = tmp_path / f"clip{suffix}"
    write_clip(transfer(clip, SOMA, recognise(variants.load(name, shared_data).skeleton())), path)
    saved = read_clip(path)
    back = transfer(saved, recognise_clip(saved), SOMA)
    assert length(back.positions_m - clip.positions_m)[:, soma.SOMA30_IN_SOMA77].mean() < 0.02


@pytest.mark.parametrize("name", ["02_multi_text_prompt", "03_full_body_keyframes", "05_root_path"])
def test_a_zero_pose_that_is_no_figure_and_a_raised_floor_are_seen_through(name, shared_data):
    clip = example(shared_data, name)
    axes = Rotation.from_quat(np.random.default_rng(0).normal(size=(77, 4))).as_matrix()
    above = rotations.inverse(np.concatenate([axes, np.eye(3)[None]])[list(soma.SOMA77.parents)])
    offsets_m = rotations.rotate(above, soma.SOMA77.rest_offsets_m)
    jumbled = Skeleton.from_offsets(soma.SOMA77.joint_names, soma.SOMA77.parents, offsets_m)
    hips_m = clip.root_positions_m + np.array([0, 0.4, 0])
    foreign = without_names(Clip.rigid(jumbled, 30, above @ clip.local_rotations @ axes, hips_m))

    source = recognise_clip(foreign)
    assert source.floor_m == pytest.approx(0.4, abs=0.02)
    errors_m = length(transfer(foreign, source, SOMA).positions_m - clip.positions_m)
    assert errors_m[:, SOMA.body.main_joints].mean() < 0.03


@pytest.mark.parametrize("lift_m", [0, 0.5])
def test_a_clip_that_never_stands_keeps_the_floor_of_its_rest_pose(lift_m):
    target = recognise(variants.meaningless_names(variants.load("soma", None), np.random.default_rng(0)).skeleton())
    hips_m = np.linspace((0, 1.2 + lift_m, 0), (0, 1.4 + lift_m, 2), 20)
    flying = transfer(Clip.rigid(soma.SOMA77, 30, np.tile(np.eye(3), (20, 77, 1, 1)), hips_m), SOMA, target)
    assert recognise_clip(flying).floor_m == 0


def test_a_clip_of_a_prop_is_refused():
    rope = Skeleton.from_offsets("abcde", range(-1, 4), np.tile((0, 0.1, 0), (5, 1)))
    with pytest.raises(InputError, match="not a humanoid"):
        recognise_clip(Clip.rigid(rope, 30, np.tile(np.eye(3), (3, 5, 1, 1)), np.zeros((3, 3))))
