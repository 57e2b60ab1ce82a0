"""`Mocara.Setup`."""

import sys

from mocara.editor import log
from mocara.editor.dispatcher import Say, Steps, explained, in_background
from mocara.editor.doctor import diagnose, editor_host
from mocara.runtime import stages
from mocara.runtime.errors import MocaraError
from mocara.runtime.host import Host
from mocara.runtime.manifest import Bundle
from mocara.runtime.settings import write_default_settings

running = False  # the first stage, which changes the packages; other commands work during the second


def set_up(model: str | None = None, yes: bool = False) -> Steps[None]:
    host = editor_host()
    if detected := (yield from in_background(lambda _: stages.detection())):
        log.say(detected)
        return
    large = yield from in_background(lambda _: stages.large_model(model))
    terms = yield from in_background(lambda _: stages.terms_to_accept(large))
    for line in terms:
        log.say(line)
    if large and terms and not yes:
        log.say(f"To accept these licences and download, run: {host.setup_command(large.name, yes=True)}")
        return
    try:
        yield from in_background(lambda say: _run_stages(host, large, model is not None, say))
    except stages.AlreadyRunningError as error:
        log.warn(str(error))
        return
    except MocaraError as error:
        log.fail(explained(error))
    yield from diagnose(large.name if large else None)


def run_stages(model: str | None, tell: Say) -> Steps[None]:
    """For the Lab, which asks about licences and runs Doctor itself. `tell` gets each of the log's lines too."""
    host = editor_host()

    def work(say: Say) -> None:
        def say_and_tell(line: str) -> None:
            say(line)
            tell(line)

        if detected := stages.detection():
            say_and_tell(detected)
        else:
            _run_stages(host, stages.large_model(model), model is not None, say_and_tell)

    yield from in_background(work)


def _run_stages(host: Host, large: Bundle | None, always_verify: bool, say: Say) -> None:
    global running
    assert host.project_dir is not None
    with stages.only_setup():
        running = True
        try:
            say("Setting up. The editor can be used meanwhile.")
            if generate := sys.modules.get("mocara.editor.generate"):
                generate.stop_idle_worker()  # Windows cannot replace the libraries that it has loaded
            stages.first_stage(host, say)
            settings = write_default_settings(host.project_dir)
        finally:
            running = False
        if large:
            stages.second_stage(host, large, say, always_verify=always_verify)
    say(f'Setup is done, and the settings are in {settings}. Try: py Mocara.Generate("A person waves")')
