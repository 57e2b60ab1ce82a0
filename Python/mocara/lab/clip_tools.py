"""The Clip menu: redoing, extending and bridging clips, and a pose to start or end on.

Each only fills in the brief, so Generate tries it again with another prompt or seed.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, TypeVar

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QLineEdit, QWidget

from mocara.authoring import clip_edits
from mocara.authoring.request import MAX_PROMPT_CHARACTERS, MAX_SECONDS, MIN_SECONDS, Request
from mocara.lab.briefing import Briefing
from mocara.lab.clip_form import ClipChoice, Form
from mocara.lab.context import Context
from mocara.lab.generating import Generating
from mocara.lab.playback import Playback
from mocara.lab.posing import Posing
from mocara.lab.takes import Takes
from mocara.lab.widgets import Number
from mocara.motion import soma

T = TypeVar("T")
_UNAPPLIED = "The shown take is used without its pose keys. To keep them, first apply AutoPose or regenerate."


class ClipTools(QObject):
    def __init__(
        self,
        context: Context,
        briefing: Briefing,
        posing: Posing,
        takes: Takes,
        generating: Generating,
        playback: Playback,
        window: QWidget,
    ) -> None:
        super().__init__(context)
        self._context, self._briefing, self._posing, self._takes = context, briefing, posing, takes
        self._generating, self._playback, self._window = generating, playback, window

    def redo(self) -> None:
        last_s = (len(self._takes.chosen.pose.clip) - 1) / soma.FPS if self._takes.chosen else MAX_SECONDS
        from_s = max(min(self._playback.frame / soma.FPS, last_s - 1), 0)
        clip, start, end, prompt = self._clip(), _time(from_s), _time(min(from_s + 1, last_s)), _prompt()

        def prepare() -> Callable[[], Request]:
            read, start_s, end_s, text = clip.reader(), start.value(), end.value(), prompt.text()
            return lambda: clip_edits.redo(read(), start_s, end_s, prompt=text)

        about = "The range is made anew. Every other frame stays as it is."
        self._edit("Redo a Range", about, {"Clip": clip, "From": start, "To": end, "Prompt": prompt}, prepare)

    def extend(self) -> None:
        clip, length, prompt = self._clip(), _time(2, MIN_SECONDS), _prompt()

        def prepare() -> Callable[[], Request]:
            read, seconds, text = clip.reader(), length.value(), prompt.text()
            return lambda: clip_edits.extend(read(), seconds, prompt=text)

        self._edit(
            "Extend", "The clip goes on from its last frame.", {"Clip": clip, "By": length, "Prompt": prompt}, prepare
        )

    def bridge(self) -> None:
        first, second, length, prompt = self._clip(), self._clip(), _time(1, MIN_SECONDS), _prompt()

        def prepare() -> Callable[[], Request]:
            read_first, read_second, seconds, text = first.reader(), second.reader(), length.value(), prompt.text()
            return lambda: clip_edits.bridge(read_first(), read_second(), seconds, prompt=text)

        fields = {"From": first, "To": second, "Length": length, "Prompt": prompt}
        self._edit("Bridge Two Clips", "New motion leads from the end of one clip into the other.", fields, prepare)

    def start_on_pose(self) -> None:
        self._pose("Start on a Pose", "start_pose")

    def end_on_pose(self) -> None:
        self._pose("End on a Pose", "end_pose")

    def _pose(self, title: str, field: str) -> None:
        clip, at = self._clip(), _time(self._playback.frame / soma.FPS)

        def prepare() -> Callable[[], dict[str, Any]]:
            read, time_s = clip.reader(), at.value()
            return lambda: {field: clip_edits.pose_of(read(), time_s), "edit": None, "travel": None}

        about = "The next takes meet this pose exactly, so they blend with its clip without a pop."
        form = Form(title, about, "Use Pose", {"Clip": clip, "At": at}, self._window)
        self._ask(form, prepare, lambda changes: self._briefing.edit(title, lambda brief: replace(brief, **changes)))

    def _edit(
        self, title: str, about: str, fields: dict[str, Any], prepare: Callable[[], Callable[[], Request]]
    ) -> None:
        def generate(request: Request) -> None:
            self._briefing.restore(title, self._briefing.brief.editing(request))
            self._generating.generate()

        self._ask(Form(title, about, "Generate", fields, self._window), prepare, generate)
        fields["Prompt"].setFocus()

    def _ask(self, form: Form, prepare: Callable[[], Callable[[], T]], then: Callable[[T], None]) -> None:
        """`prepare` reads the form, and gives the work for a thread."""
        closed: list[int] = []
        form.finished.connect(closed.append)
        if self._posing.has_unapplied_keys:
            form.problem.setText(_UNAPPLIED)

        def done(result: T) -> None:
            if not closed:
                form.accept()
                then(result)

        form.ask(
            lambda: self._context.background.run(prepare(), done, lambda why: None if closed else form.refuse(why))
        )

    def _clip(self) -> ClipChoice:
        return ClipChoice(self._context, self._takes)


def _time(seconds: float, least_s: float = 0.0) -> Number:
    number = Number(least_s, MAX_SECONDS, "", decimals=2, suffix=" s")
    number.setValue(seconds)
    return number


def _prompt() -> QLineEdit:
    return QLineEdit(
        placeholderText="What happens there. Empty leaves it to the model.", maxLength=MAX_PROMPT_CHARACTERS
    )
