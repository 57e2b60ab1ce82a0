"""The plugin as the editor first meets it."""

import json
import subprocess
import sys

from PIL import Image

import mocara
from tests.editor.stories import PLUGIN

BARE_EDITOR = """
import json, sys, threading
from pathlib import Path
plugin, folder = map(Path, sys.argv[1:])
sys.path.append(str(plugin))
from tests.simulated_editor.api.menus import open_menu
from tests.simulated_editor.editor import SimulatedEditor

with SimulatedEditor(folder, plugins=[plugin]) as editor:
    started = {
        "layers": sorted({name.split(".")[1] for name in sys.modules if name.startswith("mocara.")}),
        "menu": list(open_menu("LevelEditor.MainMenu.Window")),
        "names": sorted(name for name in editor.console_globals if not name.startswith("__")),
        "activity": [len(editor.tick_callbacks), len(editor.log), threading.active_count()],
    }
    editor.console('py Mocara.Generate("A person waves")')
    editor.run_until_idle()
    print(json.dumps({**started, "log": editor.log}))
"""
WATCHED_IMPORTS = """
import json, sys, threading
from pathlib import Path
plugin, folder = map(Path, sys.argv[1:])
sys.path.append(str(plugin))
from tests.simulated_editor.editor import SimulatedEditor

on_game_thread = set()
class Watcher:  # an audit hook would miss `from package import module`
    def find_spec(self, name, *_):
        if threading.current_thread() is threading.main_thread():
            on_game_thread.add(name)
sys.meta_path.insert(0, Watcher())

with SimulatedEditor(folder, plugins=[plugin]) as editor:
    (editor.project_dir / "Config" / "Mocara.json").write_text('{"bAutoStartSidecar": false}')
    editor.console('py Mocara.Generate("A person waves")')
    editor.run_until_idle()
    source = plugin / "Python"
    for file in (source / "mocara" / "editor").rglob("[!_]*.py"):
        if not {"lab", "self_test"} & set(parts := file.relative_to(source).with_suffix("").parts):  # load their own
            __import__(".".join(parts))
    print(json.dumps([sorted(on_game_thread), sorted(sys.modules)]))
"""


def test_without_packages_it_starts_idle_and_generate_says_to_run_setup(tmp_path, monkeypatch):
    monkeypatch.setenv("MOCARA_CACHE_DIR", str(tmp_path / "cache"))
    bare = subprocess.run(
        [sys.executable, "-S", "-I", "-B", "-c", BARE_EDITOR, PLUGIN, tmp_path], capture_output=True, text=True
    )
    assert bare.returncode == 0, bare.stderr
    started = json.loads(bare.stdout)
    assert "Mocara Tools" in started.pop("menu")
    assert started == {
        "layers": ["authoring", "editor", "motion", "runtime"],
        "names": ["Mocara"],
        "activity": [0, 0, 1],
        "log": [["error", "Mocara: The packages are not installed yet. Run: py Mocara.Setup"]],
    }


def test_packages_are_imported_off_the_game_thread_and_torch_not_at_all(set_up_machine, tmp_path):
    printed = subprocess.check_output([sys.executable, "-I", "-c", WATCHED_IMPORTS, PLUGIN, tmp_path])
    on_game_thread, loaded = map(set, json.loads(printed))
    assert "numpy" in loaded and "torch" not in loaded and "mocara.editor.sequencer.generating" in on_game_thread
    assert not {"numpy", "scipy", "pydantic"} & on_game_thread
    layers = "mocara.motion", "mocara.retarget", "mocara.authoring"
    light = ", ".join(name for name in on_game_thread & loaded if name.startswith(layers))
    without_packages = [sys.executable, "-S", "-E", "-B", "-c", f"import {light}"]
    imported = subprocess.run(without_packages, cwd=PLUGIN / "Python", capture_output=True, text=True)
    assert imported.returncode == 0, f"Add it to editor/preloaded.py. {imported.stderr}"


def test_the_descriptor_is_of_an_editor_only_plugin_without_code():
    descriptor = json.loads((PLUGIN / "Mocara.uplugin").read_bytes())
    assert descriptor["VersionName"] == mocara.__version__
    assert not {"Modules", "EngineVersion", "PythonRequirements"} & descriptor.keys()
    assert all(plugin["TargetAllowList"] == ["Editor"] for plugin in descriptor["Plugins"])
    with Image.open(PLUGIN / "Resources" / "Icon128.png") as icon:
        assert icon.size == (128, 128)


def test_packing_keeps_what_the_plugin_reads_and_no_tests():
    lines = (PLUGIN / "Config" / "FilterPlugin.ini").read_text().splitlines()
    packed = {line.removesuffix("/...") for line in lines if line.startswith("/")}
    assert {"/Python/mocara", "/pyproject.toml", "/Config"} <= packed
    assert not {"/Python", "/tests"} & packed
    assert all((PLUGIN / path[1:]).exists() for path in packed)
