"""What the editor runs as it opens. All that this imports needs only the standard library."""

from mocara.editor import console, dispatcher, log, typed_lines
from mocara.editor.actions import ACTIONS


def start() -> console.Console:
    if not console.is_commandlet():
        try:
            from mocara.editor import menus

            menus.install(ACTIONS)
            typed_lines.watch(console.run_line)
        except Exception as error:  # the console must still work, for Doctor and SelfTest
            log.fail(f"The menus could not be added, but py Mocara.Doctor works. {dispatcher.explained(error)}")
    return console.Console()
