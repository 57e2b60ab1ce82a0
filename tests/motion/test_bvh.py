import re
from dataclasses import replace
from decimal import Decimal

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from mocara.motion import euler, soma
from mocara.motion.clip import Clip
from mocara.motion.files.bvh import bvh_bytes, read_bvh
from mocara.motion.files.bvh_text import BvhFile, BvhJoint, format_bvh, parse_bvh
from mocara.motion.files.tips import tip_offsets_m
from mocara.motion.skeleton import Skeleton
from mocara.runtime.errors import InputError
from tests.data_paths import PARITY
from tests.motion.sample_clips import any_clips, renamed, stroll

ARM = """HIERARCHY
ROOT Upper Arm
{
  OFFSET 0 0 0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Forearm
  {
    OFFSET 30.0 0 0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 25 0 0
    }
  }
}
MOTION
Frames: 2
Frame Time: 0.0333333
0 100 0 0 0 0 0 0 0
10.5 100 0 90 0 0 0 0 0
"""
CONVENTIONS = [("decode_tpose.bvh", True), ("decode_seed_rest.bvh", False)]


@pytest.fixture(scope="module")
def decoded():
    arrays = np.load(PARITY / "cases" / "decode.npz")
    return soma.to_soma77(
        Clip.rigid(soma.SOMA30, 30, arrays["local_rot_mats"].astype(float), arrays["root_positions"].astype(float))
    )


def from_another_program(clip, unit_m=0.01):
    """The clip's BVH in another unit, without the mark of our own files."""
    file = parse_bvh(bvh_bytes(clip))
    factor = 0.01 / unit_m
    joints = [replace(joint, offset=tuple(np.multiply(joint.offset, factor))) for joint in file.joints]
    factors = [factor if "position" in channel else 1 for joint in joints for channel in joint.channels]
    return BvhFile(joints, Decimal("0.033333"), file.values * factors)


def read(file):
    return read_bvh(format_bvh(file))


@pytest.mark.parametrize(("name", "standard_tpose"), CONVENTIONS)
def test_soma_is_written_as_kimodo_writes_it(decoded, name, standard_tpose):
    ours, theirs = bvh_bytes(decoded, standard_tpose=standard_tpose), (PARITY / "cases" / name).read_bytes()
    number = re.compile(rb"(?<= )-?\d+(\.\d+)?(e-\d+)?")
    (our_header, our_rows), (their_header, their_rows) = (
        text.split(b"Frame Time: 0.03333333333333333\n") for text in (ours, theirs)
    )
    assert number.sub(b"#", our_header) == number.sub(b"#", their_header)
    assert [float(found[0]) for found in number.finditer(our_header)] == pytest.approx(
        [float(found[0]) for found in number.finditer(their_header)], abs=1e-3
    )
    our_values, their_values = (np.loadtxt(rows.splitlines()) for rows in (our_rows, their_rows))
    assert our_values[:, :9] == pytest.approx(their_values[:, :9], abs=1e-3)
    our_rotations, their_rotations = (
        Rotation.from_euler("ZYX", values[:, 9:].reshape(-1, 3), degrees=True).as_matrix()
        for values in (our_values, their_values)
    )
    assert np.abs(our_rotations - their_rotations).max() < 1e-4


@pytest.mark.parametrize("name", [name for name, _ in CONVENTIONS])
def test_both_of_kimodos_conventions_are_read_onto_soma(decoded, name):
    clip = read_bvh((PARITY / "cases" / name).read_bytes())
    assert (clip.skeleton, clip.fps) == (soma.SOMA77, 30)
    assert np.abs(clip.local_rotations - decoded.local_rotations).max() < 1e-4
    assert np.abs(clip.positions_m - decoded.positions_m).max() < 1e-5
    assert (clip.local_translations_m[:, 1:] == soma.SOMA77.rest_offsets_m[1:]).all()


@pytest.mark.parametrize("skeleton", [soma.SOMA30, soma.SOMA77])
@pytest.mark.parametrize("standard_tpose", [True, False])
def test_soma_comes_back_also_with_a_stretched_bone(skeleton, standard_tpose):
    clip = stroll(skeleton)
    clip.local_translations_m[3:, 12] *= 1.2
    back = read_bvh(bvh_bytes(clip, standard_tpose=standard_tpose))
    assert back.skeleton is skeleton
    assert np.abs(back.positions_m - clip.positions_m).max() < 1e-6


def test_motion_on_somas_wrapper_goes_to_the_hips():
    file = from_another_program(stroll(), unit_m=1)
    file.values[:, [0, 4]] = 2, 90
    x, y, z = np.moveaxis(stroll().positions_m, -1, 0)
    assert read(file).skeleton is soma.SOMA77
    assert np.abs(read(file).positions_m - np.stack([z + 2, y, -x], axis=-1)).max() < 1e-5


@given(any_clips(most_roots=3))
def test_any_clip_comes_back_where_it_was(clip):
    back = read_bvh(bvh_bytes(clip))
    assert back.fps == pytest.approx(clip.fps, abs=1e-8)
    assert np.abs(back.positions_m[:, back.skeleton.indices(clip.skeleton.joint_names)] - clip.positions_m).max() < 1e-5


@pytest.mark.parametrize("scale", [0.01, 0.4, 100])
def test_our_own_files_are_never_resized(scale):
    clip = stroll(renamed(scale=scale))
    assert np.abs(read_bvh(bvh_bytes(clip)).positions_m - clip.positions_m).max() < 1e-5


def test_names_are_written_as_single_distinct_words():
    skeleton = Skeleton.from_offsets(["a b", "a_b", "{x}\n", "", "腰", "End", "ROOT"], range(-1, 6), np.ones((7, 3)))
    back = read_bvh(bvh_bytes(stroll(skeleton)))
    assert back.skeleton.joint_names == ("a_b", "a_b_2", "_x__", "Joint", "腰", "End", "ROOT")


@given(st.lists(st.floats(-1e7, 1e7), min_size=3, max_size=3))
def test_numbers_are_written_with_six_decimals(numbers):
    file = BvhFile([BvhJoint("a", -1)], Decimal(1), np.array([numbers]))
    words = format_bvh(file).splitlines()[-1].split(b" ")
    assert all(re.fullmatch(rb"-?(0|[1-9]\d*)\.\d{6}", word) for word in words)
    assert [float(word) for word in words] == pytest.approx(numbers, abs=5.1e-7, rel=0)


def test_a_small_file_is_read_with_its_names_and_end_sites():
    clip = read_bvh(ARM.encode())
    assert (clip.skeleton.joint_names, clip.fps) == (("Upper Arm", "Forearm"), 30)
    assert clip.positions_m[:, 1] == pytest.approx(np.array([[0.3, 1, 0], [0.105, 1.3, 0]]))
    assert tip_offsets_m(read_bvh(bvh_bytes(clip)).skeleton)[1] == pytest.approx([0.25, 0, 0])


@pytest.mark.parametrize(
    "data",
    [
        ARM.encode("utf-8-sig"),
        ARM.encode("utf-16"),
        *(ARM.replace("\n", ending).encode() for ending in ("\r\n", "\r", "\r\r\n", " \n\n")),
        ARM.replace(" ", "\t").encode(),
        ARM.replace(".", ",").encode(),
        re.sub(r"\n *{", " {", ARM).encode(),
        ARM.lower().rstrip().encode(),
        f"# exported\n{ARM}\0\0".encode(),
        ARM.replace("Forearm", "Épaule").encode("cp1252"),
    ],
)
def test_the_way_a_file_was_saved_changes_nothing(data):
    assert (read_bvh(data).positions_m == read_bvh(ARM.encode()).positions_m).all()


@pytest.mark.parametrize(
    ("written", "fps"),
    [(".0083333", 120), ("0.016667", 60), ("0.0333", 30), ("0.033367", 30000 / 1001), ("0.03", 100 / 3), ("8e-3", 125)],
)
def test_a_rounded_frame_time_gives_the_rate_that_was_meant(written, fps):
    assert read_bvh(ARM.replace("0.0333333", written).encode()).fps == pytest.approx(fps, abs=1e-8)


@pytest.mark.parametrize("unit_m", [1, 0.1, 0.01, 0.001, 0.0254, 0.3048, 0.0254 / 0.45])
def test_common_units_are_recognised(unit_m):
    clip = stroll(renamed())
    assert np.abs(read(from_another_program(clip, unit_m)).positions_m - clip.positions_m).max() < 1e-5


def test_an_odd_unit_gives_a_person_of_usual_height():
    assert read(from_another_program(stroll(renamed()), 0.04)).positions_m[..., 1].max() == pytest.approx(
        1.75, abs=0.05
    )


@pytest.mark.parametrize("zero_pose_too", [True, False])
@pytest.mark.parametrize(("axis", "degrees"), [("X", 90), ("X", -90), ("Z", -90)])
def test_another_up_axis_is_turned_to_y(axis, degrees, zero_pose_too):
    clip, turn = stroll(renamed()), euler.from_euler(axis, np.radians([degrees]))
    local_rotations, rest_rotations = clip.local_rotations.copy(), clip.skeleton.rest_rotations.copy()
    local_rotations[:, 0] = turn @ local_rotations[:, 0]
    rest_rotations[0] = turn if zero_pose_too else np.eye(3)
    skeleton = replace(clip.skeleton, rest_rotations=rest_rotations)
    back = read(from_another_program(Clip.rigid(skeleton, 30, local_rotations, clip.root_positions_m @ turn.T)))
    assert np.abs(back.positions_m - clip.positions_m).max() < 1e-5
    assert np.ptp(back.skeleton.rest_pose[1][:, 1]) > 1.6


@pytest.mark.parametrize("hips_m", [(0, 0.12, 1), (0, 0.12, -3), (0, 1.5, 0)])
def test_someone_lying_or_swimming_is_not_stood_up(hips_m):
    local_rotations = np.tile(np.eye(3), (2, 77, 1, 1))
    local_rotations[:, 0] = euler.from_euler("X", np.radians([90]))
    local_rotations[:, soma.SOMA77.indices(["LeftFoot", "RightFoot"])] = euler.from_euler("X", np.radians([60]))
    clip = Clip.rigid(renamed(), 30, local_rotations, np.array([hips_m] * 2))
    assert np.abs(read(from_another_program(clip)).positions_m - clip.positions_m).max() < 1e-5


def test_positions_counted_from_the_offsets_are_added_to_them():
    clip = stroll(renamed())
    file = from_another_program(clip)
    joints = [replace(joint, channels=file.joints[0].channels) for joint in file.joints]
    joints[0].offset = (0, 100, 0)
    values = np.zeros((len(clip), 77, 6))
    values[..., 3:] = file.values[:, 3:].reshape(len(clip), 77, 3)
    values[:, 0, :3] = file.values[:, :3] - (0, 100, 0)
    back = read(BvhFile(joints, file.frame_time_s, values.reshape(len(clip), -1)))
    assert np.abs(back.positions_m - clip.positions_m).max() < 1e-5


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (ARM, "", "line 1: the file ends before HIERARCHY"),
        ("HIERARCHY", "<html>", "line 1: expected HIERARCHY"),
        ("30.0 0 0", "30.0 nan 0", "line 8: 'nan' is not a number"),
        ("3 Xrotation", "3 Wrotation", "line 9: .* 'Wrotation'"),
        ("3 Xrotation", "3 Zrotation", "line 9: expected 3 different channels"),
        ("CHANNELS 3", "CHANNELS 9", "line 9: a joint has 9 channels"),
        ("}\nMOTION", "MOTION", "line 15: expected .* but found 'MOTION'"),
        ("Frames: 2", "Frames: 0", "line 17: the file has no frames"),
        ("Frames: 2", "Frames: -2", "line 17: expected the number of frames"),
        ("Frames: 2", "Frames: 999999999999", "line 17: .* over the limit of 2,000,000"),
        ("Frames: 2", "Frames: 3", "line 20: the file ends at frame 2 of 3"),
        ("Frames: 2", "Frames: 1", "line 20: the file goes on .* Change 'Frames:' to 2"),
        ("0.0333333", "0", "line 18: a frame time of 0 s"),
        ("0.0333333", "30", "line 18: a frame time of 30 s"),
        ("10.5 100 0", "10.5 100", "line 20: a frame needs 9 numbers, but this has 8"),
        ("10.5", "1e30", "line 20: '1e30' is not a number within"),
        ("10.5", "-1.#IND", "line 20: '-1.#IND' is not a number"),
        ("  JOINT", "JOINT a\n{\nOFFSET 0 0 0\n" * 2000 + "JOINT", "line 6003: there are over 2,000 joints"),
    ],
    ids=lambda text: text[:20],
)
def test_a_broken_file_is_refused_with_its_line(old, new, message):
    with pytest.raises(InputError, match=message):
        read_bvh(ARM.replace(old, new).encode())


def test_a_file_cut_anywhere_is_refused():
    for length in range(len(ARM) - 1):
        with pytest.raises(InputError, match=r"^line \d+: "):
            read_bvh(ARM[:length].encode())


@given(st.lists(st.tuples(st.integers(0, len(ARM)), st.binary(max_size=3)), max_size=3))
def test_damage_gives_a_clip_or_one_line(changes):
    data = bytearray(ARM.encode())
    for place, new in changes:
        data[place : place + 1] = new
    try:
        assert np.isfinite(read_bvh(bytes(data)).positions_m).all()
    except InputError as error:
        assert len(str(error).splitlines()) == 1


@pytest.mark.parametrize(
    ("name", "joints", "frames", "fps", "hips_m"),
    [
        ("cmu_motionbuilder", 31, 357, 120, 16.2134 * 0.0254 / 0.45),
        ("cmu_daz", 43, 204, 120, 0.848855),
        ("accad_walk", 22, 183, 30, 0.987701),
        ("rokoko_dance", 60, 178, 100, 0.877332),
        ("character_creator_walk", 101, 78, 60, 0),
        ("fair_dab", 27, 339, 30, 1.0),
        ("mixamo_names", 55, 69, 30, 0.982948),
        ("xsens_names", 23, 61, 120, 0.955382),
        ("six_channel_boxing", 51, 31, 100 / 3, 0.8869),
        ("pymo_walk", 23, 473, 120, 35.5548 * 0.0254),
        ("kimodo_soma77_tpose", 77, 1, 30, 1),
    ],
)
def test_real_files_give_a_person_standing_on_the_floor(shared_data, name, joints, frames, fps, hips_m):
    clip = read_bvh((shared_data / "bvh" / f"{name}.bvh").read_bytes())
    assert (len(clip.skeleton), len(clip), clip.fps) == (joints, frames, pytest.approx(fps))
    assert clip.root_positions_m[0, 1] == pytest.approx(hips_m, abs=0.05 if name == "fair_dab" else 1e-6)
    assert -0.05 < clip.positions_m[..., 1].min() < 0.15
    assert 1.3 < clip.positions_m[0, :, 1].max() < 1.9
    assert 1.25 < np.ptp(clip.skeleton.rest_pose[1][:, 1]) < 1.9
    assert np.abs(read_bvh(bvh_bytes(clip)).positions_m - clip.positions_m).max() < 1e-6
