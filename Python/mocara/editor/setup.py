"""`Mocara.Setup`."""

from mocara.editor import log, paths
from mocara.editor.dispatcher import Steps, in_background
from mocara.runtime.settings import write_default_settings
from mocara.runtime.setup import run_setup

running = False


def set_up() -> Steps[None]:
    global running
    if running:
        log.warn("Setup is already running.")
        return
    running = True
    try:
        log.say("Setting up. The editor can be used meanwhile.")
        python, project_dir = paths.interpreter(), paths.project_dir()
        yield from in_background(lambda say: run_setup(python, say, editor_packages=True))
        settings = yield from in_background(lambda _: write_default_settings(project_dir))
    finally:
        running = False
    log.say(f'Setup is done, and the settings are in {settings}. Try: py Mocara.Generate("A person waves")')
