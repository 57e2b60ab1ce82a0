"""The Clip menu: redoing, extending, bridging and looping clips, and a pose to start or end on.

Each only fills in the brief, so Generate tries it again with another prompt or seed.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mocara.authoring.clip_edits import pose_of
from mocara.authoring.forms.edit_requests import edit_request
from mocara.authoring.forms.game_forms import END_ON_POSE, REDO, START_ON_POSE, Form, Values
from mocara.authoring.game.originals import Original
from mocara.authoring.request import MAX_SECONDS, Request
from mocara.lab.briefing import Briefing
from mocara.lab.clip_choice import ClipChoice
from mocara.lab.context import Context
from mocara.lab.dialogs.game_form import GameForm
from mocara.lab.generating import Generating
from mocara.lab.playback import Playback
from mocara.lab.posing import Posing
from mocara.lab.takes import Takes
from mocara.motion import soma

T = TypeVar("T")
_CHOSEN_ELSEWHERE = "seed", "takes", "mesh", "swap"  # in the window, or by the choice of clips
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

    def edit(self, form: Form) -> None:
        def generate(request: Request) -> None:
            self._briefing.restore(form.title, self._briefing.brief.editing(request))
            self._generating.generate()

        values = self._second_at_playhead() if form is REDO else {}
        self._ask(form, values, "Generate", partial(edit_request, form), generate)

    def start_on_pose(self) -> None:
        self._pose(START_ON_POSE, "start_pose")

    def end_on_pose(self) -> None:
        self._pose(END_ON_POSE, "end_pose")

    def _second_at_playhead(self) -> Values:
        last_s = (len(self._takes.chosen.pose.clip) - 1) / soma.FPS if self._takes.chosen else MAX_SECONDS
        start_s = max(min(self._playback.frame / soma.FPS, last_s - 1), 0)
        return {"start": start_s, "end": min(start_s + 1, last_s)}

    def _pose(self, form: Form, field: str) -> None:
        def read(clips: list[Original], values: Values) -> dict[str, Any]:
            return {field: pose_of(clips[0], values["pose_time"]), "edit": None, "travel": None}

        def use(changes: dict[str, Any]) -> None:
            self._briefing.edit(form.title, lambda brief: replace(brief, **changes))

        self._ask(form, {"pose_time": self._playback.frame / soma.FPS}, "Use Pose", read, use)

    def _ask(
        self,
        form: Form,
        values: Values,
        verb: str,
        work: Callable[[list[Original], Values], T],
        then: Callable[[T], None],
    ) -> None:
        """`work` gets the chosen clips and the form's values, on a thread."""
        form = form.without(*_CHOSEN_ELSEWHERE)
        choosers = {each.name: ClipChoice(self._context, self._takes) for each in form.fields if each.kind == "asset"}
        for place, chooser in enumerate(choosers.values()):  # a bridge starts with two different clips
            chooser.setCurrentIndex(min(place, chooser.count() - 1))
        dialog = GameForm(form, form.defaults | values, self._window, verb=verb, choosers=choosers)
        closed: list[int] = []
        dialog.finished.connect(closed.append)
        if self._posing.has_unapplied_keys:
            dialog.problem.setText(_UNAPPLIED)

        def submitted() -> None:
            readers, typed = [chooser.reader() for chooser in choosers.values()], dialog.values
            self._context.background.run(
                lambda: work([read() for read in readers], typed),
                done,
                lambda why: None if closed else dialog.refuse(why),
            )

        def done(result: T) -> None:
            if not closed:
                dialog.accept()
                then(result)

        dialog.controls.get("prompt", dialog.controls["clip"]).setFocus()
        dialog.ask(submitted)
