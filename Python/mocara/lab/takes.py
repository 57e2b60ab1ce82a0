"""The listed takes, and which of them the viewport shows."""

from collections.abc import Callable, Sequence

from PySide6.QtCore import QObject, Signal

from mocara.authoring.posing.autopose import autopose
from mocara.authoring.posing.refining import Refinement
from mocara.lab.context import Context
from mocara.lab.playback import Playback
from mocara.lab.posing import Posing
from mocara.lab.take_ref import OpenTake, TakeRef, open_take
from mocara.lab.viewport.scene import MAX_TAKES
from mocara.lab.viewport.take import Take
from mocara.lab.viewport.widget import Viewport
from mocara.motion.clip import Clip

_VISITED = 12
Then = Callable[[OpenTake], object]


class Takes(QObject):
    """Nothing changes until the takes that a change needs are open, so one that fails leaves all as it was."""

    changed = Signal()
    offered = Signal()  # another list of takes is on screen

    def __init__(self, context: Context, viewport: Viewport, posing: Posing, playback: Playback) -> None:
        super().__init__(context)
        self._context, self._viewport, self._posing, self._playback = context, viewport, posing, playback
        self.listed: list[TakeRef] = []
        self.before: TakeRef | None = None  # the listed take of an earlier generation that the others refine
        self.shown: list[OpenTake] = []
        self.chosen: OpenTake | None = None
        self.comparing = False
        self.visited: list[TakeRef] = []  # the last few kept takes that were chosen, newest first
        self._recent: dict[TakeRef, OpenTake] = {}
        self._latest = object()  # the change that is on its way
        self._coming: Callable[[], None] | None = None
        self._posed = object()  # the clip that is on its way to the real character
        posing.edited.connect(self._show_on_character)
        viewport.take_chosen.connect(lambda place: self.choose(self.shown[place].ref))

    @property
    def opening(self) -> bool:
        return self._coming is not None

    def title(self, ref: TakeRef) -> str:
        return f"Before: {ref.title}" if ref is self.before else ref.title

    def offer(
        self,
        refs: Sequence[TakeRef],
        chosen: TakeRef,
        *,
        before: TakeRef | None = None,
        made_by: Refinement | None = None,
        then: Then = lambda _: None,
    ) -> None:
        listed = [*refs, *([before] if before else [])]
        self._change(
            listed, before, chosen, _first_few(listed, chosen, before) if self.comparing else None, made_by, then
        )

    def choose(self, ref: TakeRef, then: Then = lambda _: None, *, alone: bool = False) -> None:
        """In a comparison that lacks it, it joins, or else takes the chosen one's place."""
        compared = None
        if self.comparing and self.chosen and not alone:
            compared = [take.ref for take in self.shown]
            if ref not in compared:
                compared = [
                    *(each for each in compared if len(compared) < MAX_TAKES or each is not self.chosen.ref),
                    ref,
                ]
        self._change(self.listed, self.before, ref, compared, None, then)

    def compare(self, on: bool) -> None:
        if self.chosen:
            chosen = self.chosen.ref
            self._change(self.listed, self.before, chosen, _first_few(self.listed, chosen, self.before) if on else None)

    def set_compared(self, ref: TakeRef, on: bool) -> None:
        compared = [take.ref for take in self.shown if take.ref is not ref] + [ref] * on
        if self.chosen and 0 < len(compared) <= MAX_TAKES:
            chosen = self.chosen.ref if self.chosen.ref in compared else compared[0]
            self._change(self.listed, self.before, chosen, compared)
        else:
            self._context.warn(f"From 1 to {MAX_TAKES} takes play side by side.")
            self.changed.emit()

    def forget(self, is_gone: Callable[[TakeRef], bool]) -> None:
        self.visited = [ref for ref in self.visited if not is_gone(ref)]
        listed = [ref for ref in self.listed if not is_gone(ref)]
        if listed and self.chosen:
            chosen = self.chosen.ref if self.chosen.ref in listed else listed[0]
            compared = [take.ref for take in self.shown if take.ref in listed] if self.comparing else None
            self._change(listed, self.before if self.before in listed else None, chosen, compared)
        elif self.listed:
            self._latest, self._coming = object(), None
            self.listed, self.before, self.comparing = [], None, False
            self._show([], None, None)

    def reopen(self) -> None:
        """On another character, or with other settings."""
        self._recent = {}
        if self._coming:
            self._coming()
        elif self.chosen:
            self.choose(self.chosen.ref)

    def _change(
        self,
        listed: Sequence[TakeRef],
        before: TakeRef | None,
        chosen: TakeRef,
        compared: Sequence[TakeRef] | None,
        made_by: Refinement | None = None,
        then: Then = lambda _: None,
    ) -> None:
        context, recent = self._context, dict(self._recent)
        wanted = [ref for ref in listed if ref is chosen or ref in (compared or ())]
        self._latest = change = object()
        self._coming = lambda: self._change(listed, before, chosen, compared, made_by, then)

        def open_all() -> list[OpenTake]:
            humanoid, planting = context.wait_for_character().humanoid, context.settings().foot_planting_strength
            return [recent.get(ref) or open_take(ref, humanoid, planting, context.host.output_dir) for ref in wanted]

        def opened(takes: list[OpenTake]) -> None:
            if change is self._latest:
                is_new = not set(listed) <= set(self.listed)
                self._coming, self.listed, self.before = None, [*listed], before
                self.comparing = compared is not None
                self._show(takes, take := takes[wanted.index(chosen)], made_by)
                if is_new:
                    self.offered.emit()
                then(take)

        def failed(why: str) -> None:
            if change is self._latest:
                self._coming = None
                context.fail(why)
                self.changed.emit()

        if all(ref in recent for ref in wanted):
            opened([recent[ref] for ref in wanted])
        else:
            context.background.run(open_all, opened, failed)

    def _show(self, takes: Sequence[OpenTake], chosen: OpenTake | None, made_by: Refinement | None) -> None:
        # A long take on a large skeleton holds hundreds of megabytes, so few are kept.
        others = [take for take in self._recent.values() if take.ref in self.listed and take not in takes]
        self._recent = {take.ref: take for take in [*others, *takes][-MAX_TAKES:]}
        is_new, self.shown, self.chosen = chosen is not self.chosen, [*takes], chosen
        figures = [Take(take.pose.clip, take.pose.humanoid, self.title(take.ref)) for take in takes]
        self._viewport.set_takes(figures, takes.index(chosen) if chosen else 0)
        if chosen and not chosen.ref.is_preview:
            self.visited = [chosen.ref, *(ref for ref in self.visited if ref.file != chosen.ref.file)][:_VISITED]
        if is_new:
            self._posing.show_take(chosen.pose if chosen else None, made_by)
            self._show_on_character()
        self._playback.set_length(max((len(take.pose.clip) for take in takes), default=0))
        self.changed.emit()

    def _show_on_character(self) -> None:
        context, take, edits = self._context, self._posing.take, self._posing.edits
        self._posed = posed = object()

        def show(clip: Clip) -> None:
            if posed is self._posed:
                context.host.show(clip)

        if take and context.in_editor and self._posing.has_unapplied_keys:
            context.background.run(lambda: autopose(take, edits), show)
        else:
            context.host.show(take.clip if take else None)


def _first_few(listed: Sequence[TakeRef], chosen: TakeRef, before: TakeRef | None) -> list[TakeRef]:
    return [*dict.fromkeys(filter(None, [chosen, before, *listed]))][:MAX_TAKES]
