"""What the parts of the Lab's controller share: the host, the character, the settings and the status line."""

from PySide6.QtCore import QObject, Signal

from mocara.lab.background import Background
from mocara.lab.host import Character, LabHost
from mocara.runtime.settings import Settings, load_settings


class Context(QObject):
    said = Signal(str, str)  # a line, and its label's role
    character_changed = Signal()
    history_changed = Signal()

    def __init__(self, host: LabHost, parent: QObject) -> None:
        super().__init__(parent)
        self.host = host
        self.in_editor = host.runtime.project_dir is not None
        self.background = Background(self)
        self.background.failed.connect(self.fail)
        self.character: Character | None = None
        self._coming = host.character()
        self._watch_character()

    def say(self, line: str) -> None:
        self.said.emit(line, "")

    def warn(self, line: str) -> None:
        self.said.emit(line, "warning")

    def fail(self, line: str) -> None:
        self.said.emit(line, "error")

    def settings(self) -> Settings:
        """Read anew, since the file may be edited by hand. For background threads."""
        return load_settings(self.host.settings_dir)

    def wait_for_character(self) -> Character:
        """For background threads."""
        return self._coming.result()

    def find_character_again(self) -> None:
        self._coming = self.host.character()
        self._watch_character()

    def _watch_character(self) -> None:
        coming = self._coming

        def found(character: Character) -> None:
            if coming is self._coming:
                self.character, self.finding_character = character, False
                self.character_changed.emit()
                if character.notice:
                    self.warn(character.notice)

        def failed(why: str) -> None:
            if coming is self._coming:
                self.finding_character = False
                self.fail(why)

        self.finding_character = True
        self.background.watch(coming, found, failed)
