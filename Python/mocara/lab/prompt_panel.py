"""The beats, the controls of a generation, and the button that starts it."""

import secrets
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QTimer, Signal
from PySide6.QtWidgets import QCheckBox, QGridLayout, QProgressBar, QWidget

from mocara.authoring.request import MAX_CANDIDATES, MAX_TRANSITION_FRAMES, SEED_COUNT
from mocara.lab import theme
from mocara.lab.beat_list import BeatList
from mocara.lab.briefing import Briefing
from mocara.lab.widgets import Number, Section, button, check_box, column, icon_button, panel, row, scrolling

PROMPT_HELP = (
    "Describe the body, not the camera or the scene, and one clear run of action at a time. Five things help: the "
    "action, its direction, its timing, how the body moves, and the intent, where it shows in the movement.\n\n"
    "“A person steps back slowly, leaning away, as if wary.”\n\n"
    "For an exact contact or pose, use a constraint: key the pose, then press Regenerate with constraints."
)
_TRANSITION_TIP = (
    "Frames that blend one beat into the next. More suit very different neighbours, but can flatten the later prompt."
)
_TRACK_HELP = (
    "Drag its sections below, or double-click one for its prompt. Generate tries the prompts without the track's pins. "
    "For those, right-click the timeline and choose Generate with Kimodo."
)


class _Condition(QWidget):
    """Something from the Clip menu that the next take must meet."""

    def __init__(self, briefing: Briefing, field: str) -> None:
        super().__init__()
        cleared: dict[str, Any] = {field: None}
        self.text = theme.label(wrap=True)
        self.remove = icon_button("close", "Remove", lambda: briefing.edit("Remove", lambda b: replace(b, **cleared)))
        self.setLayout(layout := row(self.text, self.remove))
        layout.setContentsMargins(8, 2, 2, 2)
        theme.set_role(self, "notice")


class PromptPanel(QWidget):
    generate_clicked = Signal()
    cancel_clicked = Signal()
    beats_wanted = Signal()  # in place of a Sequencer track

    def __init__(self, briefing: Briefing) -> None:
        super().__init__()
        self._briefing = briefing
        self._showing = False
        self.beat_list = BeatList(briefing)
        self.beat_list.entered.connect(self.generate_clicked)
        self.beat_list.selected.connect(self._scroll_to)
        self.beats = self.beat_list.editors
        self.track_name = theme.label(wrap=True)
        self.back = button("Back to Beats", "Stop showing the Sequencer track.", self.beats_wanted.emit)
        self._track = panel(column(self.track_name, theme.label(_TRACK_HELP, "dim", wrap=True), row(self.back, None)))

        self.conditions = {field: _Condition(briefing, field) for field in ("edit", "start_pose", "end_pose", "travel")}
        self.seed_is_fixed = check_box("Seed", "The same seed gives the same takes. Unticked, one is drawn.")
        self.seed = Number(0, SEED_COUNT - 1, "Take 1 has this seed, take 2 the next, and so on.")
        self.seed.setButtonSymbols(Number.ButtonSymbols.NoButtons)
        self.seed.setMinimumWidth(50)
        self.new_seed = icon_button("refresh", "Another seed", lambda: self.seed.setValue(secrets.randbelow(10**6)))
        self.variations = Number(1, MAX_CANDIDATES, "How many takes to make.")
        self.in_place = check_box("In-place", "Remove travel across the floor, and keep height.")
        self.loop = check_box("Loop", "End on the first frame's pose, so that the clip cycles.")
        self.text_guidance = Number(0, 10, "How strongly the model follows the prompt.", decimals=1)
        self.constraint_guidance = Number(0, 10, "How strongly it follows keys and waypoints.", decimals=1)
        self.transition = Number(0, MAX_TRANSITION_FRAMES, _TRANSITION_TIP)
        self._controls: dict[str, tuple[str, QCheckBox | Number]] = {
            "seed_is_fixed": ("Seed", self.seed_is_fixed),
            "seed": ("Seed", self.seed),
            "candidate_count": ("Variations", self.variations),
            "in_place": ("In-place", self.in_place),
            "loop": ("Loop", self.loop),
            "text_guidance": ("Text Guidance", self.text_guidance),
            "constraint_guidance": ("Constraint Guidance", self.constraint_guidance),
            "transition_frames": ("Transition", self.transition),
        }
        for name, (_, control) in self._controls.items():
            changed = control.toggled if isinstance(control, QCheckBox) else control.valueChanged
            changed.connect(lambda value, name=name: self._set(name, value))

        self.generate = button(
            "Generate", "Make takes from the beats (Ctrl+Enter).", self.generate_clicked.emit, "primary"
        )
        self.generate.setMinimumHeight(30)
        self.cancel = button("Cancel", "Stop the job.", self.cancel_clicked.emit)
        self.cancel.setMinimumHeight(30)
        self.progress = QProgressBar(maximum=1000, textVisible=False)
        self.progress.setFixedHeight(4)
        (policy := self.progress.sizePolicy()).setRetainSizeWhenHidden(True)
        self.progress.setSizePolicy(policy)
        self._lay_out()
        self.show_job(False, False)
        briefing.changed.connect(self._show)
        self._show()

    def show_job(self, running: bool, busy: bool) -> None:
        self.generate.setEnabled(not busy)
        self.cancel.setVisible(busy)
        self.progress.setVisible(running)
        if not running:
            self.progress.setValue(0)

    def show_help(self) -> None:
        self.help.fold(False)
        self._scroll_to(self.help)

    def _lay_out(self) -> None:
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        named = {"Text": self.text_guidance, "Constraint": self.constraint_guidance, "Transition": self.transition}
        for place, (name, number) in enumerate(named.items()):
            grid.addWidget(theme.label(name), 0, place)
            grid.addWidget(number, 1, place)
        seed = row(self.seed_is_fixed, self.seed, self.new_seed, theme.label("Variations"), self.variations)
        seed.setStretch(1, 1)
        switches = row(self.in_place, self.loop, None)
        main = column(*self.conditions.values(), self.beat_list, self._track, seed, switches, margin_px=8)
        self.guidance = Section("Guidance and transition", panel(column(grid, margin_px=8)), folded=True)
        help_text = panel(column(theme.label(PROMPT_HELP, "dim", wrap=True), margin_px=8))
        self.help = Section("How to write a prompt", help_text, folded=True)
        content = column(main, self.guidance, self.help, None)
        content.setSpacing(1)
        self._scroll = scrolling(panel(content))
        buttons = row(self.generate, self.cancel)
        buttons.setStretch(0, 1)
        footer = column(buttons, self.progress, margin_px=8)
        footer.setSpacing(3)
        footer.setContentsMargins(8, 6, 8, 2)
        self.setLayout(layout := column(theme.label("Prompt", "header"), self._scroll, footer))
        layout.setSpacing(0)
        theme.set_role(self, "panel")

    def _set(self, name: str, value: Any) -> None:
        label, control = self._controls[name]
        if isinstance(control, Number) and not control.decimals():
            value = round(control.value())
        if not self._showing:
            merge = name if isinstance(control, Number) else None
            self._briefing.edit(label, lambda brief: replace(brief, **{name: value}), merge)

    def _show(self) -> None:
        brief, track = self._briefing.brief, self._briefing.track
        self._showing = True
        for name, (_, control) in self._controls.items():
            (control.setChecked if isinstance(control, QCheckBox) else control.show_value)(getattr(brief, name))
        for field, condition in self.conditions.items():
            condition.text.setText(brief.conditions.get(field, ""))
            condition.setVisible(field in brief.conditions)
        for fixed in (self.in_place, self.loop):
            fixed.setEnabled(brief.edit is None)
        self.seed.setEnabled(brief.seed_is_fixed)
        self.new_seed.setEnabled(brief.seed_is_fixed)
        self.track_name.setText(f"Sequencer track: {track.label}" if track else "")
        self._track.setVisible(track is not None)
        self.beat_list.setVisible(track is None)
        self._showing = False

    def _scroll_to(self, part: QWidget) -> None:
        QTimer.singleShot(20, part, lambda: self._scroll.ensureWidgetVisible(part, 0, 30))  # once it is laid out
