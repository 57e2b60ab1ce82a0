"""Values, threads, start-up and the console."""

import json
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from tests.simulated_editor.editor import SimulatedEditor


def test_unknown_names_and_wrong_types_raise(unreal):
    task, library = unreal.AssetImportTask(), unreal.EditorAssetLibrary
    for error, mistake in [
        (AttributeError, lambda: unreal.Nothing),
        (AttributeError, lambda: task.file_name),
        (AttributeError, lambda: setattr(task, "file_name", "a")),
        (TypeError, lambda: setattr(task, "filename", Path("a"))),
        (TypeError, lambda: library.list_assets("/Game", deep=True)),
        (TypeError, lambda: library.save_loaded_asset("/Game/Name")),
        (TypeError, lambda: unreal.Vector(np.float32(1))),
        (TypeError, lambda: unreal.Array.cast(unreal.Vector, [unreal.Quat()])),
    ]:
        with pytest.raises(error):
            mistake()
    with pytest.raises(Exception, match="Failed to find property"):
        task.set_editor_property("file_name", "a")


def test_editor_only_properties_are_no_attributes_and_structs_are_copies(unreal):
    section = unreal.MovieSceneCVarSection()
    assert not hasattr(section, "console_variables")
    overrides = section.get_editor_property("console_variables")
    assert not hasattr(overrides, "values_by_c_var")
    overrides.set_editor_property("values_by_c_var", {"a": "1"})
    assert section.get_string() == ""
    section.set_editor_property("console_variables", overrides)
    assert section.get_string() == "a 1"


def test_values_are_not_pythons_own(unreal):
    for value in (unreal.Name("a"), unreal.Text("a"), unreal.Array(int), unreal.Map(str, str), unreal.FrameNumber(1)):
        assert not isinstance(value, str | list | dict | int)
        with pytest.raises(TypeError):
            json.dumps(value)
    assert unreal.Name("Pelvis") == unreal.Name("pelvis") == "PELVIS" and str(unreal.Name("")) == "None"


def test_rotations_have_unreals_argument_order_and_defaults(unreal):
    assert unreal.Quat().w == 0
    transform = unreal.Transform(unreal.Vector(1, 2, 3), unreal.Rotator(0, 0, 90))
    assert (transform.translation.z, transform.scale3d.x) == (3, 1) and not hasattr(transform, "location")
    assert transform.rotation.z == pytest.approx(0.5**0.5)
    assert unreal.Rotator(0, 90, 0).quaternion().y == pytest.approx(-(0.5**0.5))  # pitch lifts +X
    with pytest.raises(TypeError):
        unreal.Transform(rotation=unreal.Quat(0, 0, 0, 1))


def test_use_from_another_thread_raises_and_fails_the_test_even_if_caught(tmp_path):
    with pytest.raises(AssertionError, match="another thread"), SimulatedEditor(tmp_path) as editor:
        log, vector = editor.unreal.log, editor.unreal.Vector()
        with ThreadPoolExecutor() as pool:
            for use in (lambda: log("a"), lambda: vector.x, lambda: editor.unreal.Paths):
                if not isinstance(pool.submit(use).exception(), RuntimeError):
                    pytest.fail("it did not raise")


def test_dialogs_and_slow_tasks_tick_from_inside(unreal):
    ticks = []
    unreal.register_slate_post_tick_callback(ticks.append)
    unreal.EditorDialog.show_message("Title", "Message", unreal.AppMsgType.OK)
    with unreal.ScopedSlowTask(1) as task:
        task.make_dialog()
        task.enter_progress_frame()
    assert len(ticks) == 2


@pytest.mark.parametrize("mounted", [True, False])
def test_the_start_up_script_shares_the_consoles_globals_and_loses_its_file_name(tmp_path, mounted):
    (scripts := tmp_path / "Plugin" / "Content" / "Python").mkdir(parents=True)
    (tmp_path / "Plugin" / "Python").mkdir()
    (tmp_path / "Plugin" / "Plugin.uplugin").write_text(json.dumps({"CanContainContent": mounted}))
    (scripts / "init_unreal.py").write_text("import unreal\nhere = __file__\nlater = lambda: __file__")
    with SimulatedEditor(tmp_path, plugins=[tmp_path / "Plugin"]) as editor:
        editor.console("py unreal.log(here); later()")
        assert str(tmp_path / "Plugin" / "Python") not in sys.path
    missing = "__file__" if mounted else "unreal"
    assert editor.logged() == [str(scripts / "init_unreal.py")] * mounted + [
        f"NameError: name '{missing}' is not defined"
    ]


def test_the_executable_is_not_python_and_paths_are_relative(editor, unreal):
    assert Path(sys.executable).name == "UnrealEditor"
    assert (saved := unreal.Paths.project_saved_dir()) == "../../../Game/Saved/"
    assert Path(unreal.Paths.convert_relative_path_to_full(saved)) == editor.project_dir / "Saved"


def test_a_commandlet_has_no_menus_or_ticks(tmp_path):
    with SimulatedEditor(tmp_path, commandlet=True) as editor:
        editor.unreal.register_slate_post_tick_callback(editor.unreal.log)
        editor.tick()
        assert (editor.unreal.ToolMenus.get(), editor.log) == (None, [])


def test_py_takes_the_first_dot_py_before_a_space_for_a_file(editor):
    (editor.binaries_dir / "tool.py").write_text("import sys, unreal; unreal.log(sys.argv[1:])")
    for line in (
        'tool.py one "two words"',
        "import unreal; unreal.log('a.py')",
        "unreal.log('a.py b')",
        "1 + 1",
        "a b",
    ):
        editor.console(f"py {line}")
    assert editor.logged("info") == ["['one', 'two words']", "a.py"]
    assert [line.partition(":")[0] for line in editor.logged("error")] == ["ValueError", "SyntaxError"]
