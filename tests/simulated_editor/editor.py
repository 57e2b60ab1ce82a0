"""The simulated editor as a test holds it: start it, type in its console, let it tick, restart it, read its log."""

import json
import re
import runpy
import shlex
import sys
import threading
import time
from collections import Counter
from fractions import Fraction
from pathlib import Path
from types import SimpleNamespace

from tests.simulated_editor import process
from tests.simulated_editor.api import Unreal
from tests.simulated_editor.content import Content
from tests.simulated_editor.history import History
from tests.simulated_editor.level import Level
from tests.simulated_editor.log import Log

_FRAMES_BEFORE_INPUT = 10  # nobody clicks or types sooner


class SimulatedEditor:
    """One at a time, inside `with`. Leaving fails the test if anything was done that a real editor would punish."""

    def __init__(self, folder, version="5.8", *, plugins=(), default_frame_rate=30, commandlet=False, writes_log=False):
        assert version in process.VERSIONS
        self.version, self.plugins, self.commandlet = version, plugins, commandlet
        self.default_frame_rate = Fraction(default_frame_rate)
        self.project_dir, self.binaries_dir = folder / "Game", folder / "Engine" / "Binaries" / "Platform"
        for path in (self.project_dir / "Config", self.binaries_dir):
            path.mkdir(parents=True, exist_ok=True)
        self.log_file = self.project_dir / "Saved" / "Logs" / "Game.log" if writes_log else None
        self.interpreter = Path(sys.executable)
        self.content, self.level = Content(), Level()
        self.faults = []
        self.broken = {}  # engine functions to replace, by name, each with a function of no arguments
        self.user_cancels = False  # in every progress dialog
        self.unattended = False

    def __enter__(self):
        assert process.editor is None, "another simulated editor is running"
        process.editor, self.game_thread = self, threading.get_ident()
        self.unreal = Unreal("unreal")
        self.log, self.dialogs, self.calls = Log(self.log_file), [], Counter()
        self.call_seconds = Counter()  # CPU time by name, for benchmarks
        self.deferred, self.keeps_script_alive = [], False
        self.tick_callbacks, self.shutdown_callbacks, self.tick_seconds = {}, {}, []
        self.history, self.open_brackets, self.registry_ticks_left = History(), 0, 0
        self.playing, self.compressions = False, Counter()
        self.menus, self.browser_selection = {}, []
        self.sequencer = SimpleNamespace(
            open_sequences=[], sub_sections=[], selection=[], spawned={}, locked=False, playhead=0
        )
        self.frame_count, self.ticks_running = 0, 0
        self.console_globals = {"__name__": "__main__"}
        self.content.reload()
        self.level.reload(self.content)
        self._outside = sys.executable, list(sys.path)
        sys.executable, sys.modules["unreal"] = str(self.binaries_dir / "UnrealEditor"), self.unreal
        for plugin in self.plugins:
            self._start(plugin)
        for _ in range(_FRAMES_BEFORE_INPUT if self.plugins else 0):
            self.tick()
        return self

    def __exit__(self, kind, error, traceback):
        try:
            for callback in list(self.shutdown_callbacks.values()):
                callback()
            self._check_nothing_is_left_open()
        finally:
            sys.executable, sys.path[:] = self._outside
            process.editor = None
            _forget_editor_modules()
        assert kind or not self.faults, self.faults

    def restart(self):
        self.__exit__(None, None, None)
        self.__enter__()

    def tick(self):
        self._check_nothing_is_left_open()
        self.frame_count += 1
        deferred, self.deferred = self.deferred, []
        for work in deferred:
            work()
        self.log.flush()
        self.registry_ticks_left = max(self.registry_ticks_left - 1, 0)
        started = time.thread_time()
        self._run_tick_callbacks()
        self.tick_seconds.append(time.thread_time() - started)

    def run_until(self, condition, timeout_s=180):
        deadline = time.monotonic() + timeout_s
        while not condition():
            assert time.monotonic() < deadline, f"still waiting after {timeout_s} s: {self.log}"
            self.tick()
            time.sleep(0.002)

    def run_until_idle(self):
        self.run_until(lambda: not self.tick_callbacks)

    def show_dialog(self, title):
        """While a dialog is up, the editor keeps ticking from inside the call that opened it."""
        self.dialogs.append(title)
        if self.dialogs.count(title) < 100:
            self._run_tick_callbacks()
        else:
            self.faults.append(f"the dialog '{title}' opens without end")

    def console(self, line):
        """A line typed in the console. An exception goes to the log."""
        command, _, text = line.partition(" ")
        self.log.echo(line)
        if command == "py":
            self._run_python(text)
        elif command == "DEFER":
            self.deferred.append(lambda: self.console(text))
        elif line == "TRANSACTION UNDO":
            self.history.undo()
        else:
            self.log.append(("warning", f"Command not recognized: {line}"))

    def _run_python(self, text):
        try:
            first = text.find(".py") + len(".py")
            if ".py" in text and not text[first : first + 1].strip():
                self._run_file(text[:first], shlex.split(text[first:]))
            else:
                exec(text, self.console_globals)
        except Exception as error:
            self.log.append(("error", f"{type(error).__name__}: {error}"))

    def logged(self, *levels):
        return [text for level, text in self.log if level in levels or not levels]

    def _start(self, plugin):
        descriptor = json.loads(next(plugin.glob("*.uplugin")).read_bytes())
        script = plugin / "Content" / "Python" / "init_unreal.py"
        if descriptor.get("CanContainContent") and script.is_file():
            sys.path.append(str(script.parent))
            self.console_globals["__file__"] = str(script)
            exec(compile(script.read_bytes(), script, "exec"), self.console_globals)
            del self.console_globals["__file__"]

    def _run_file(self, name, arguments):
        path = next((path for folder in (self.binaries_dir, *sys.path) if (path := Path(folder, name)).is_file()), None)
        if path is None:
            raise FileNotFoundError(f"Could not load Python file '{name}'")
        outside, sys.argv = sys.argv, [name, *arguments]
        try:
            runpy.run_path(str(path), run_name="__main__")
        finally:
            sys.argv = outside

    def _run_tick_callbacks(self):
        for handle, callback in list(self.tick_callbacks.items()):
            if handle in self.tick_callbacks and not self.commandlet:
                self.ticks_running += 1
                try:
                    callback(1 / 60)
                except Exception as error:
                    self.faults.append(f"a tick callback raised {error!r}")
                    raise
                finally:
                    self.ticks_running -= 1

    def _check_nothing_is_left_open(self):
        if self.open_brackets or self.history.depth:
            self.faults.append("a bracket or transaction was left open")


def _forget_editor_modules():
    """The next editor imports them anew, as a new process would."""
    for name in [name for name in sys.modules if re.fullmatch(r"unreal|mocara\.editor\..+", name)]:
        parent, _, child = name.rpartition(".")
        del sys.modules[name]
        if parent in sys.modules:
            vars(sys.modules[parent]).pop(child, None)
