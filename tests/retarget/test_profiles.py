import pytest

from mocara.retarget.profiles import MANNEQUIN, SOMA
from mocara.retarget.source import SOURCE_SKELETON
from mocara.runtime.errors import InputError
from tests.simulated_editor.characters import read_rig, stand_in_mannequin


def test_soma_has_every_bone_and_both_humanoids_have_the_same_parts():
    assert SOMA.on_bones(SOURCE_SKELETON.joint_names, "SOMA") == SOMA
    assert (list(SOMA.chains), list(SOMA.limbs)) == (list(MANNEQUIN.chains), list(MANNEQUIN.limbs))


def test_the_mannequins_chains_run_down_its_hierarchy_and_never_overlap(shared_data):
    manny = read_rig(shared_data / "rigs" / "ue5_manny.json")
    bones = [bone for span in MANNEQUIN.chains.values() for bone in manny.between(*span)]
    assert len(bones) == len(set(bones)) == 52


def test_fingers_may_be_missing_and_case_does_not_matter():
    fitted = MANNEQUIN.on_bones([name.upper() for name in stand_in_mannequin().names], "Hero")
    assert len(fitted.chains) == 11 and "LeftArm" in fitted.chains and "LeftIndex" not in fitted.chains


def test_the_ue4_mannequin_is_told_what_it_lacks(shared_data):
    with pytest.raises(InputError, match=r"Hero does not have .* it lacks neck_02\.$"):
        MANNEQUIN.on_bones(read_rig(shared_data / "rigs" / "ue4_mannequin.json").names, "Hero")
