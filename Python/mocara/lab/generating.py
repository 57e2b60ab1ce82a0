"""Generate, the three ways to refine a take, and Live preview."""

from collections.abc import Callable
from dataclasses import dataclass

from PySide6.QtCore import QObject, QTimer

from mocara.authoring.forms.brief import Brief
from mocara.authoring.job import Job
from mocara.authoring.posing import refining
from mocara.authoring.posing.autopose import save_autopose
from mocara.authoring.posing.refining import Refinement
from mocara.authoring.record import read_record
from mocara.authoring.request import Request, parse_request
from mocara.lab.briefing import Briefing
from mocara.lab.context import Context
from mocara.lab.jobs import Jobs
from mocara.lab.library import Library
from mocara.lab.playback import Playback
from mocara.lab.posing import Posing
from mocara.lab.take_ref import OpenTake, TakeRef, takes_of
from mocara.lab.takes import Takes
from mocara.retarget.character import Humanoid
from mocara.runtime.client import Json
from mocara.runtime.errors import InputError

_TYPING_PAUSE_MS = 450
_PREVIEW: Json = {"quality": "preview", "keep": False, "candidate_count": 1}
Refine = Callable[[Humanoid, Request], Refinement]  # given the character, and the request without its pins


@dataclass(frozen=True, eq=False)
class Made:
    refs: list[TakeRef]
    refinement: Refinement | None = None


class Generating(QObject):
    def __init__(
        self,
        context: Context,
        jobs: Jobs,
        briefing: Briefing,
        posing: Posing,
        takes: Takes,
        library: Library,
        playback: Playback,
    ) -> None:
        super().__init__(context)
        self._context, self._jobs, self._briefing, self._posing = context, jobs, briefing, posing
        self._takes, self._library, self._playback = takes, library, playback
        self.live = False
        self._held = False  # a preview is owed, once the drag that stopped it ends
        self._pause = QTimer(self, singleShot=True)
        self._pause.timeout.connect(self._preview)
        briefing.motion_changed.connect(lambda: self._preview_after(_TYPING_PAUSE_MS))
        posing.edited.connect(lambda: self._preview_after(0))

    def generate(self) -> None:
        edits = self._posing.edits
        self._start(lambda humanoid, plain: refining.fresh(edits, humanoid, plain.frame_count), {}, self._show_new)

    def regenerate(self) -> None:
        self._refine(refining.regeneration)

    def grip(self) -> None:
        self._refine(refining.grip)

    def _show_new(self, made: Made) -> None:
        def shown(take: OpenTake) -> None:
            self._playback.stop()
            self._load(take, made)

        before = self._kept() if self._briefing.brief.edit else None
        self._takes.offer(made.refs, made.refs[0], before=before, made_by=made.refinement, then=shown)

    def autopose(self) -> None:
        take, edits, folder = self._takes.chosen, self._posing.edits, self._context.host.output_dir
        if take is None or self._jobs.busy:
            return
        if take.ref.is_preview:
            self._context.warn("A live preview is not kept. Choose a take to apply the keys to, or regenerate.")
            return

        def bake(job: Job) -> Made:
            job.report("Applying the keys")
            path = save_autopose(take.pose, edits, folder)
            return Made(takes_of(read_record(path), path.parent, take.ref.typed_seed))

        self._pause.stop()
        self._jobs.start(bake, self._show_refined)

    def set_live(self, on: bool) -> None:
        self.live = on
        if on:
            self._context.say("Live preview is on: each edit makes a quick, rough take that is not kept.")
        else:
            self.hold_preview()
            self._context.say("")

    def hold_preview(self) -> None:
        """A take that arrived during a drag would change the pose under the cursor."""
        self._held = self._pause.isActive() or (self._jobs.current is not None and not self._jobs.busy)
        self._pause.stop()
        self._jobs.cancel_preview()

    def release_preview(self) -> None:
        if self._held:
            self._preview_after(0)

    def _refine(self, how: Callable[..., Refinement]) -> None:
        if take := self._takes.chosen:
            edits, brief = self._posing.edits, self._briefing.brief
            seed = _own_seed(take.ref, brief) if brief.seed_is_fixed else {}
            self._start(
                lambda _, plain: how(take.pose, edits, plain.frame_count, plain.new_frames), seed, self._show_refined
            )

    def _show_refined(self, made: Made) -> None:
        first = min(made.refs, key=lambda ref: ref.index)  # which has the seed of the take that was refined
        self._takes.offer(
            made.refs, first, before=self._kept(), made_by=made.refinement, then=lambda take: self._load(take, made)
        )

    def _load(self, take: OpenTake, made: Made) -> None:
        self._library.load(take, made.refinement.notes if made.refinement else ())

    def _preview_after(self, wait_ms: int) -> None:
        self._held = False
        if self.live and not self._jobs.busy:
            self._jobs.cancel_preview()
            self._pause.start(wait_ms)

    def _preview(self) -> None:
        take, edits = self._takes.chosen, self._posing.edits

        def refine(humanoid: Humanoid, plain: Request) -> Refinement:
            if take and edits.keys:
                return refining.regeneration(take.pose, edits, plain.frame_count, plain.new_frames)
            return refining.fresh(edits, humanoid, plain.frame_count)

        def show(made: Made) -> None:
            kept = [ref for ref in self._takes.listed if not ref.is_preview and ref is not self._takes.before]
            keep = "Regenerate with constraints" if edits.keys else "Generate"
            self._takes.offer(
                [*made.refs, *kept],
                made.refs[0],
                before=self._takes.before,
                made_by=made.refinement,
                then=lambda _: self._context.say(f"This is a live preview. {keep} makes a take to keep."),
            )

        if self._briefing.has_prompt:
            self._start(refine, _PREVIEW | (_own_seed(take.ref, self._briefing.brief) if take else {}), show)

    def _start(self, refine: Refine, fields: Json, then: Callable[[Made], None]) -> None:
        if self._jobs.busy:
            return
        self._pause.stop()
        brief, source, has_prompt = self._briefing.brief, self._briefing.source(), self._briefing.has_prompt

        def work(job: Job) -> Made:
            body, character = source() | fields, self._context.wait_for_character()
            refinement = refine(character.humanoid, plain := _plain(body))
            body |= refinement.fields
            body["segments"] = refining.arriving_at(refinement.edits.waypoints, plain, body["segments"])
            if not (has_prompt or any(body.get(name) for name in ("constraints", "edit", "start_pose", "end_pose"))):
                raise InputError("Describe the motion first, such as: A person waves.")
            made = job.rank(job.generate(parse_request(body)), character.humanoid, character.name)
            return Made(takes_of(made.record, made.folder, brief.seed), refinement)

        self._jobs.start(work, then, is_preview=not fields.get("keep", True))

    def _kept(self) -> TakeRef | None:
        """The take that the user started from, which a preview may have stood in for."""
        chosen = [self._takes.chosen.ref] if self._takes.chosen else []
        kept = [ref for ref in [*chosen, *self._takes.listed] if not ref.is_preview]
        seed = chosen[0].candidate.seed if chosen and chosen[0].candidate else None
        return min(kept, key=lambda ref: ref.candidate is not None and ref.candidate.seed != seed, default=None)


def _own_seed(ref: TakeRef, brief: Brief) -> Json:
    """Until the user types another seed, a take is refined with its own, so the rest of its motion stays."""
    return {"seed": ref.candidate.seed} if ref.candidate and ref.typed_seed == brief.seed else {}


def _plain(body: Json) -> Request:
    spoken = [beat | {"prompt": "Any"} for beat in body["segments"]]  # pins may yet make up for empty prompts
    return parse_request(body | {"segments": spoken})
