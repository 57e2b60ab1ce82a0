"""What the editor runs as it opens. All that this imports needs only the standard library."""

from mocara.editor import console, dispatcher, log, typed_lines
from mocara.editor.actions import ACTIONS
from mocara.editor.dispatcher import Steps


def start() -> console.Console:
    if not console.is_commandlet():
        dispatcher.start(_add_menus())
    return console.Console()


def _add_menus() -> Steps[None]:
    """Over the first frames, and not when each is first drawn: no editor has been seen to tell a script of that."""
    try:
        typed_lines.watch(console.run_line)
        from mocara.editor import menus

        yield from menus.install(ACTIONS)
    except Exception as error:
        log.fail(f"The menus could not be added, but py Mocara.Doctor works. {dispatcher.explained(error)}")
