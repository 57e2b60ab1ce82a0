"""`Mocara.Setup`."""

import sys
from collections.abc import Iterator
from contextlib import contextmanager

from mocara.editor import log, paths
from mocara.editor.dispatcher import Say, Steps, explained, in_background
from mocara.editor.doctor import diagnose, editor_host
from mocara.runtime import stages
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import settings_path, write_default_settings

running = False  # the first stage, which changes the packages; other commands work during the second


def set_up(model: str | None = None, yes: bool = False) -> Steps[None]:
    large = yield from in_background(lambda _: stages.large_model(model))
    terms = yield from in_background(lambda _: stages.terms_to_accept(large))
    for line in terms:
        log.say(line)
    if large and terms and not yes:
        log.say(f"To accept these licences and download, run: {editor_host().setup_command(large.name, yes=True)}")
        return
    try:
        yield from run_stages(model)
    except stages.AlreadyRunningError as error:
        log.warn(str(error))
        return
    except MocaraError as error:
        log.fail(explained(error))
    if not stages.only_detects():
        yield from diagnose(large.name if large else None)


def run_stages(model: str | None, tell: Say = lambda line: None) -> Steps[None]:
    """`tell` gets each of the log's lines too, on another thread."""
    host, project_dir = editor_host(), paths.project_dir()

    def work(log_line: Say) -> None:
        def say(line: str) -> None:
            log_line(line)
            tell(line)

        @contextmanager
        def installing() -> Iterator[None]:
            global running
            running = True
            try:
                say("Setting up. The editor can be used meanwhile.")
                if generate := sys.modules.get("mocara.editor.generate"):
                    generate.stop_idle_worker()  # Windows cannot replace the libraries that it has loaded
                yield
                write_default_settings(project_dir)
            finally:
                running = False

        stages.run_stages(host, model, say, installing)

    yield from in_background(work)
    if not stages.only_detects():
        where = settings_path(project_dir)
        log.say(f'Setup is done, and the settings are in {where}. Try: py Mocara.Generate("A person waves")')
