"""`Mocara` in the console: `py Mocara.Generate("A person waves")`. With `log` and `dispatcher`, all that starts up."""

import os
import threading
from collections.abc import Callable
from importlib import import_module
from typing import NamedTuple

import unreal

from mocara.editor import cancelling, dispatcher, log
from mocara.editor.dispatcher import Steps


class _Command(NamedTuple):
    usage: str
    make_task: Callable[..., Steps[None]]  # raises TypeError for the wrong arguments


def _in_project(module: str, function: str, *arguments: object) -> Steps[None]:
    """A command's own module can be imported only once the packages are loaded."""
    from mocara.editor.project import open_project

    project = yield from open_project()
    yield from getattr(import_module(f"mocara.editor.{module}"), function)(project, *arguments)


def _text(value: object) -> str:
    text = os.fspath(value) if isinstance(value, os.PathLike) else value
    if not (isinstance(text, str) and text.strip()):
        raise TypeError
    return text


def _mesh(value: object) -> str | None:
    return None if value is None else value.get_path_name() if isinstance(value, unreal.Object) else _text(value)


def _generate(
    prompt: str, seconds: float | None = None, seed: int | None = None, in_place: bool = False
) -> Steps[None]:
    if not (isinstance(prompt, str) and isinstance(in_place, bool)):
        raise TypeError
    if type(seconds) not in (int, float, type(None)) or type(seed) not in (int, type(None)):
        raise TypeError
    return _cancellable({"prompt": prompt, "duration": seconds, "seed": seed, "in_place": in_place})


def _set_up(model: str | None = None, yes: bool = False) -> Steps[None]:
    from mocara.editor.setup import set_up

    if not isinstance(yes, bool):
        raise TypeError
    return set_up(None if model is None else _text(model), yes)


def _doctor() -> Steps[None]:
    from mocara.editor.doctor import diagnose

    return diagnose()


def _cancellable(request: dict[str, object]) -> Steps[None]:
    cancelling.pending.add(cancelled := threading.Event())
    try:
        yield from _in_project("generate", "generate", request, cancelled)
    finally:
        cancelling.pending.discard(cancelled)


_PATHS = 'Paths start in the project\'s folder; type backslashes as r"C:\\takes\\walk.bvh"'
COMMANDS = {
    "Generate": _Command(
        'py Mocara.Generate("A person waves", seconds=3, seed=7, in_place=False), where only the prompt is needed',
        _generate,
    ),
    "Cancel": _Command("py Mocara.Cancel", cancelling.cancel),
    "LoadClip": _Command(
        f'py Mocara.LoadClip("walk.bvh"), for a .bvh or .npz file. {_PATHS}',
        lambda file: _in_project("clip_import", "load_clip", _text(file)),
    ),
    "VerifyRetarget": _Command(
        f'py Mocara.VerifyRetarget("walk.bvh", mesh="/Game/Hero/SK_Hero"), where mesh is optional. {_PATHS}',
        lambda file, mesh=None: _in_project("inspection", "verify_retarget", _text(file), _mesh(mesh)),
    ),
    "SaveMapping": _Command(
        'py Mocara.SaveMapping("/Game/Hero/SK_Hero"), or with no mesh for the usual target',
        lambda mesh=None: _in_project("target_mesh", "save_mapping", _mesh(mesh)),
    ),
    "ExportPoseCsv": _Command(
        f'py Mocara.ExportPoseCsv("walk.bvh", "Saved/poses.csv"). {_PATHS}',
        lambda file, out: _in_project("inspection", "export_pose_csv", _text(file), _text(out)),
    ),
    "ExportFbx": _Command(
        f'py Mocara.ExportFbx("Saved/clip.fbx"), which exports the newest clip. {_PATHS}',
        lambda out: _in_project("fbx_export", "export_fbx", _text(out)),
    ),
    "Doctor": _Command("py Mocara.Doctor", _doctor),
    "Setup": _Command(
        'py Mocara.Setup, or py Mocara.Setup("Kimodo-SOMA-RP-v1.1") to see that model\'s sizes and licences', _set_up
    ),
}


class Console:
    def __getattr__(self, name: str) -> Callable[..., None]:
        """The console prints no values, so naming a command runs it on the next tick, unless it is called first."""
        command = next((command for known, command in COMMANDS.items() if known.lower() == name.lower()), None)
        if command is None:
            raise AttributeError(f"Mocara has no command '{name}'. The commands are {', '.join(COMMANDS)}.")
        if "-run=" in unreal.SystemLibrary.get_command_line().lower():
            raise RuntimeError("Mocara needs the editor's ticks, which a commandlet lacks. Use -ExecutePythonScript.")
        called = False

        def call(*arguments: object, **keywords: object) -> None:
            nonlocal called
            called = True
            try:
                dispatcher.start(command.make_task(*arguments, **keywords))
            except TypeError:
                log.warn(f"Usage: {command.usage}")

        def call_unless_called() -> Steps[None]:
            if not called:
                call()
            yield from ()

        dispatcher.start(call_unless_called())
        return call
