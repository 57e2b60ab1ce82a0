"""Doctor and Setup in the Lab. The banner shows only while one of them runs, or while there is a problem."""

from collections.abc import Sequence

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mocara.lab import theme
from mocara.lab.context import Context
from mocara.lab.widgets import Line, button, confirm, row
from mocara.runtime import stages
from mocara.runtime.doctor import Check, run_doctor
from mocara.runtime.host import Host
from mocara.runtime.hub_access import TOKEN_FIX
from mocara.runtime.manifest import KIMODO

_found_well: set[Host] = set()  # so that only the first window of a run has to check


class SetupBanner(QWidget):
    installed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._context = context
        self._model: str | None = None  # that the user has accepted the licences of
        self.working = False
        self.text = Line()
        self.run_setup = button("Run Setup", "Install or repair what Mocara needs.", self.set_up, "primary")
        self.recheck = button("Re-check", "Check this computer again. Installs nothing.", self.check)
        self.setLayout(layout := row(self.text, self.run_setup, self.recheck, margin_px=4))
        layout.setStretch(0, 1)
        layout.setContentsMargins(10, 3, 6, 3)
        theme.set_role(self, "notice")
        self.hide()

    def check_once(self) -> None:
        if self._context.host.runtime not in _found_well:
            self._check("", announce=False)

    def check(self) -> None:
        if not self.working:
            self._check("")

    def set_up(self) -> None:
        if self.working:
            return
        background = self._context.background

        def say(line: str) -> None:
            background.post(lambda: self._show(line, working=True))

        def done(_: None) -> None:
            self.installed.emit()
            self._check("")

        self._show("Setting up…", working=True)
        background.watch(self._context.host.set_up(self._model, say), done, self._check)

    def offer_kimodo(self) -> None:
        def accepted() -> None:
            if self.working:
                self._context.warn("A check or a set-up is running. Try again when the banner has gone.")
            else:
                self._model = KIMODO
                self.set_up()

        def ask(terms: list[str]) -> None:
            paragraphs = [
                "The built-in draft model knows few actions. NVIDIA's Kimodo and its text encoder are these downloads:",
                *terms,
                f"The encoder needs access to Llama 3 on Hugging Face. {TOKEN_FIX}",
                f"You can also run {self._context.host.runtime.setup_command(KIMODO)}",
            ]
            confirm(self.window(), "Get Kimodo", "\n\n".join(paragraphs), "Accept Licences and Download", accepted)

        self._context.background.run(lambda: stages.terms(model) if (model := stages.large_model(KIMODO)) else [], ask)

    def _check(self, failure: str, *, announce: bool = True) -> None:
        """`failure` is that of the set-up that has just ended."""
        runtime, model = self._context.host.runtime, self._model

        def report(checks: Sequence[Check]) -> None:
            found = [f"{check.name}: {check.detail} {check.fix}".strip() for check in checks if check.is_problem]
            if problems := [f"Setup failed. {failure}"] * bool(failure) + found:
                _found_well.discard(runtime)
                self._show("\n".join(problems), "warning")
                return
            _found_well.add(runtime)
            self.working = False
            self.hide()
            if announce:
                self._context.say("Mocara is ready.")

        self._show(f"Setup failed. {failure}" if failure else "Checking this computer…", working=True)
        self._context.background.run(lambda: run_doctor(runtime, model), report, lambda why: self._show(why, "warning"))

    def _show(self, text: str, role: str = "", *, working: bool = False) -> None:
        self.working = working
        self.text.say(text, role)
        self.run_setup.setEnabled(not working)
        self.recheck.setEnabled(not working)
        self.show()
