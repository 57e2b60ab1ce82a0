import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.retarget.mapping import mapping_bytes, read_mapping
from mocara.retarget.recognition import recognise
from mocara.retarget.transfer import transfer
from mocara.runtime.errors import InputError
from tests.retarget import rig_variants as variants

SOMA = recognise(soma.SOMA77)
SAVED = json.loads(mapping_bytes(SOMA))


def edited(folder, changes):
    path = folder / "mapping.json"
    path.write_text(json.dumps(SAVED | changes))
    return read_mapping(path, soma.SOMA77)


@pytest.mark.parametrize("name", variants.RIGS)
def test_a_saved_mapping_gives_the_same_humanoid(name, shared_data, tmp_path):
    humanoid = recognise(variants.load(name, shared_data).skeleton())
    (tmp_path / "mapping.json").write_bytes(mapping_bytes(humanoid))
    loaded = read_mapping(tmp_path / "mapping.json", humanoid.skeleton)
    assert loaded.roles == humanoid.roles
    np.testing.assert_array_equal(loaded.aligned_rotations, humanoid.aligned_rotations)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_names_in_any_script_stay_readable(encoding, tmp_path):
    skeleton = replace(soma.SOMA77, joint_names=tuple(f'骨 "{name}"' for name in soma.SOMA77.joint_names))
    text = mapping_bytes(recognise(skeleton)).decode()
    assert "骨" in text
    (tmp_path / "mapping.json").write_text(text, encoding=encoding)
    assert read_mapping(tmp_path / "mapping.json", skeleton).roles == SOMA.roles


def test_corrections_are_used(tmp_path):
    humanoid = edited(tmp_path, {"Neck": "neck1", "Head": " Neck2", "LeftToe": None, "RightThumb": []})
    assert humanoid.chains["Head"] == ("Neck2", "Neck2")
    assert {"LeftToe", "RightThumb"}.isdisjoint(humanoid.chains)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"LeftForearm": "LeftForArm"}, "LeftForearm is 'LeftForArm', which is no bone. The nearest are 'LeftForeArm'"),
        ({"LeftFoream": "Jaw"}, "no role 'LeftFoream'. The nearest are 'LeftForearm'"),
        ({"RightShin": None}, "RightShin has no bone"),
        ({"Head": "Neck2"}, "both Neck and Head"),
        ({"Head": 6}, "Head should be one bone name"),
        ({"Spine": ["Chest", "Spine1"]}, r"Spine \('Spine1'\) does not hang from Spine \('Chest'\)"),
        ({"LeftToe": "RightToeEnd"}, "LeftToe .* does not hang from LeftFoot"),
        ({"LeftTwists": ["Jaw"]}, "not along the left arm or leg"),
        ({"LeftThumb": [*SAVED["LeftThumb"], "LeftHandThumbEnd"]}, "LeftThumb has over 3 bones"),
        ({"mocara_mapping_version": 2}, "Update Mocara"),
    ],
)
def test_a_mistake_names_its_role(changes, message, tmp_path):
    with pytest.raises(InputError, match=message):
        edited(tmp_path, changes)


_NAMES = st.sampled_from(soma.SOMA77.joint_names)


@given(
    st.dictionaries(
        st.sampled_from(list(SAVED)), st.none() | st.just([]) | _NAMES | st.lists(_NAMES) | st.integers(), max_size=4
    )
)
def test_any_edit_is_refused_clearly_or_gives_real_rotations(tmp_path_factory, changes):
    try:
        humanoid = edited(tmp_path_factory.mktemp("mapping"), changes)
    except InputError as error:
        assert "\n" not in str(error)
        return
    clip = Clip.rigid(soma.SOMA77, 30, soma.relaxed_rotations()[None], np.zeros((1, 3)))
    for source, target in ((SOMA, humanoid), (humanoid, SOMA)):
        np.testing.assert_allclose(np.linalg.det(transfer(clip, source, target).local_rotations), 1, atol=1e-6)
