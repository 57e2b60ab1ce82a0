import subprocess
import sys

import pytest

from mocara.motion import formats
from mocara.motion.formats import read_clip, write_clip
from mocara.runtime.errors import InputError
from mocara.runtime.paths import PACKAGE_DIR
from tests.motion.sample_clips import stroll

CLIP = stroll(frames=2)


@pytest.mark.parametrize(
    ("suffix", "start"), [(".BVH", b"HIER"), (".Npz", b"PK"), (".glb", b"glTF"), (".gif", b"GIF"), (".png", b"\x89PNG")]
)
def test_the_suffix_picks_the_format(tmp_path, suffix, start):
    path = tmp_path / "new földer" / f"take.1{suffix}"
    write_clip(CLIP, path)
    assert path.read_bytes().startswith(start)
    assert list(path.parent.iterdir()) == [path]
    if suffix.lower() in formats.READ_SUFFIXES:
        assert read_clip(path).positions_m == pytest.approx(CLIP.positions_m, abs=1e-6)


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("missing.bvh", "no such file"),
        ("folder.bvh", "is a folder"),
        ("take.fbx", "only .bvh and .npz"),
        ("empty.bvh", "line 1"),
        ("empty.npz", "not an NPZ file"),
        ("large.bvh", "over the limit"),
    ],
)
def test_a_file_that_cannot_be_read_is_named(tmp_path, monkeypatch, name, message):
    monkeypatch.setattr(formats, "MAX_FILE_BYTES", 10)
    (tmp_path / "folder.bvh").mkdir()
    for other, size in {"take.fbx": 0, "empty.bvh": 0, "empty.npz": 0, "large.bvh": 11}.items():
        (tmp_path / other).write_bytes(b"x" * size)
    with pytest.raises(InputError, match=f"{name}: .*{message}"):
        read_clip(tmp_path / name)


@pytest.mark.parametrize("name", ["take.fbx", "take", "folder.bvh", "file/take.bvh"])
def test_a_refused_write_leaves_nothing(tmp_path, name):
    (tmp_path / "folder.bvh").mkdir()
    (tmp_path / "file").touch()
    with pytest.raises(InputError, match="Cannot write"):
        write_clip(CLIP, tmp_path / name)
    assert sorted(path.name for path in tmp_path.rglob("*")) == ["file", "folder.bvh"]


def test_bvh_and_npz_need_neither_pillow_nor_pygltflib():
    code = "import sys, mocara.motion.formats; print({'PIL', 'pygltflib'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], cwd=PACKAGE_DIR.parent, text=True).strip() == "set()"
