import io
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.motion import soma
from mocara.motion.files import rules as file_rules
from mocara.motion.files.npz import npz_bytes, read_npz
from mocara.runtime.errors import InputError
from tests.data_paths import PARITY
from tests.motion.sample_clips import any_clips, stroll

OLD_LAYOUT = ("posed_joints", "global_rot_mats", "foot_contacts")
NEW_LAYOUT = (*OLD_LAYOUT, "local_rot_mats", "root_positions", "smooth_root_pos", "global_root_heading")


def arrays_of(clip):
    return dict(np.load(io.BytesIO(npz_bytes(clip))))


def packed(arrays, save=np.savez):
    file = io.BytesIO()
    save(file, **{name: array for name, array in arrays.items() if array is not None})
    return file.getvalue()


def test_kimodos_arrays_are_read_and_written_as_kimodo_has_them():
    theirs = np.load(PARITY / "cases" / "decode.npz")
    clip = read_npz(packed({name: theirs[name] for name in NEW_LAYOUT}))
    assert clip.skeleton is soma.SOMA30
    ours = arrays_of(soma.to_soma77(clip))
    for name in NEW_LAYOUT:
        expected = theirs[f"{name}_77" if f"{name}_77" in theirs else name]
        assert (ours[name].shape, ours[name].dtype) == (expected.shape, expected.dtype)
        assert np.abs(ours[name].astype(float) - expected).max() < 2e-5
    assert tuple(ours["joint_names"]) == soma.SOMA77.joint_names
    assert (tuple(ours["parents"]), ours["fps"]) == (soma.SOMA77.parents, 30)


@pytest.mark.parametrize(
    ("skeleton", "layout"), [(soma.SOMA30, OLD_LAYOUT), (soma.SOMA77, NEW_LAYOUT), (soma.SOMA77, ())]
)
def test_soma_comes_back_rigid_with_its_contacts(skeleton, layout):
    clip = replace(stroll(skeleton), foot_contacts=np.random.default_rng(0).random((12, 4)) < 0.5)
    arrays = arrays_of(clip)
    back = read_npz(packed({name: arrays[name] for name in layout or arrays}))
    assert (back.skeleton, back.fps) == (skeleton, 30)
    assert (back.foot_contacts == clip.foot_contacts).all()
    assert (back.local_translations_m[:, 1:] == skeleton.rest_offsets_m[1:]).all()
    assert np.abs(back.positions_m - clip.positions_m).max() < 1e-6


@given(any_clips(most_roots=3))
def test_any_clip_comes_back(clip):
    back = read_npz(npz_bytes(clip))
    assert (back.skeleton.joint_names, back.skeleton.parents) == (clip.skeleton.joint_names, clip.skeleton.parents)
    assert back.fps == clip.fps
    assert back.skeleton.rest_pose[1] == pytest.approx(clip.skeleton.rest_pose[1], abs=2e-5)
    assert back.local_rotations == pytest.approx(clip.local_rotations, abs=1e-6)
    assert back.positions_m == pytest.approx(clip.positions_m, abs=2e-5)


@pytest.mark.parametrize(
    ("name", "change", "message"),
    [
        ("posed_joints", lambda array: None, "no array 'posed_joints'"),
        ("posed_joints", lambda array: array[:0], r"'posed_joints' has shape \[0, 77, 3\]"),
        ("posed_joints", lambda array: array * np.nan, "'posed_joints' holds values that are not finite"),
        ("posed_joints", lambda array: array.astype(object), "'posed_joints' is damaged or holds pickled"),
        ("local_rot_mats", lambda array: array + np.inf, "'local_rot_mats' holds values that are not finite"),
        ("global_rot_mats", lambda array: array[1:], "'global_rot_mats' has shape"),
        ("global_rot_mats", lambda array: -array, "'global_rot_mats' holds matrices that are not rotations"),
        ("global_rot_mats", lambda array: 0 * array, "'global_rot_mats' holds matrices that are not rotations"),
        ("foot_contacts", lambda array: array[:, :5], "'foot_contacts' has shape"),
        ("parents", lambda array: array[::-1], "'parents' does not start with -1"),
        ("joint_names", lambda array: array[1:], "'joint_names' is not a list of 77 names"),
        ("fps", lambda array: 0, "'fps' is 0"),
        ("fps", lambda array: "thirty", "'fps' holds values that are not"),
        ("mocara_format_version", lambda array: 2, "version is 2.* Update Mocara"),
    ],
)
def test_a_bad_array_is_refused_by_name(name, change, message):
    arrays = arrays_of(stroll(frames=3))
    with pytest.raises(InputError, match=message):
        read_npz(packed(arrays | {name: change(arrays[name])}))


def test_nameless_joints_must_be_soma_in_metres():
    arrays = {name: arrays_of(stroll(frames=3))[name] for name in OLD_LAYOUT[:2]}
    with pytest.raises(InputError, match="34 joints and no 'joint_names'"):
        read_npz(packed({name: array[:, :34] for name, array in arrays.items()}))
    with pytest.raises(InputError, match="not a SOMA77 pose in metres"):
        read_npz(packed(arrays | {"posed_joints": arrays["posed_joints"] * 100}))


def test_a_file_that_unpacks_past_the_limit_is_refused(monkeypatch):
    monkeypatch.setattr(file_rules, "MAX_FILE_BYTES", 2**20)
    with pytest.raises(InputError, match="unpacks to over 1 MiB"):
        read_npz(packed({"posed_joints": np.zeros((2000, 77, 3))}, np.savez_compressed))


@given(st.floats(0, 0.999), st.booleans())
def test_damage_gives_the_clip_or_a_message(place, cut):
    clip = stroll(soma.SOMA30, frames=1)
    data = bytearray(packed(arrays_of(clip), np.savez_compressed))
    data[int(place * len(data))] ^= 0xFF
    try:
        back = read_npz(bytes(data[: int(place * len(data))] if cut else data))
    except InputError:
        return
    assert back.positions_m == pytest.approx(clip.positions_m, abs=1e-6)


def test_kimodos_examples_are_read_as_stored(shared_data):
    paths = sorted(shared_data.glob("kimodo-examples/*/motion.npz"))
    assert len(paths) == 6
    for path in paths:
        clip = read_npz(path.read_bytes())
        assert clip.skeleton is soma.SOMA30
        assert np.abs(clip.positions_m - np.load(path)["posed_joints"]).max() < 1e-5
