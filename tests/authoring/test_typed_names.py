import re
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mocara.authoring.forms.typed_names import sequence_name, typed_path
from mocara.runtime.errors import InputError


@pytest.mark.parametrize(
    "typed", ["a/takes/run.bvh", "a\takes\run.bvh", r"a\takes\run.bvh", ' "a/takes/run.bvh" ', "b/../a/takes/run.bvh"]
)
def test_every_way_to_type_a_path_names_the_same_file(tmp_path, typed):
    assert typed_path(typed, tmp_path, ".bvh") == tmp_path / "a" / "takes" / "run.bvh"


def test_whole_paths_ignore_the_project(tmp_path):
    assert typed_path(str(tmp_path / "a.bvh"), Path("/Project")) == tmp_path / "a.bvh"
    assert typed_path("~/a.bvh", tmp_path) == Path.home() / "a.bvh"


@pytest.mark.parametrize("typed", ["C:\takes\2024.bvh", "takes\01.bvh", "\\server\\share\\a.bvh", "C:a.bvh"])
def test_a_path_that_cannot_be_told_is_refused(tmp_path, typed):
    with pytest.raises(InputError, match=r"as escapes|not a whole path"):
        typed_path(typed, tmp_path)


def test_a_windows_path_is_restored_on_any_system(tmp_path):
    if sys.platform == "win32":
        assert typed_path("C:\takes\new.bvh", tmp_path) == Path("C:/takes/new.bvh")
    else:
        with pytest.raises(InputError, match=re.escape(r"C:\takes\new.bvh is not a whole path")):
            typed_path("C:\takes\new.bvh", tmp_path)


@pytest.mark.parametrize(
    ("file", "name"),
    [("Walk (final).v2.bvh", "AS_Walk_final_v2"), ("Zoe\u0308 歩く.npz", "AS_Zoë_歩く"), ("#!.bvh", "AS_Clip")],
)
def test_a_file_gives_its_words_to_the_asset(file, name):
    assert sequence_name(Path(file)) == name


@given(st.text())
def test_any_file_name_gives_a_valid_asset_name(stem):
    assert re.fullmatch(r"AS_\w{1,60}", sequence_name(Path(f"{stem}.bvh")))
