"""What a take gets beyond the model's motion: its hands, its footsteps, and its rank among the others."""

import re
from collections.abc import Sequence

from mocara.authoring.record import Candidate, Record
from mocara.authoring.request import Request
from mocara.motion import soma
from mocara.motion.body import soma_body
from mocara.motion.clip import Clip
from mocara.motion.gameplay_data import gameplay_data
from mocara.motion.hands import HandSpan, with_hands
from mocara.motion.quality.figures import Metrics
from mocara.motion.quality.ranking import TakeFigures, rank
from mocara.motion.quality.take_figures import take_figures
from mocara.motion.step_events import Footstep

_BODY = soma_body(soma.SOMA77)
_IDLE_WORDS = re.compile(
    r"\b(idl(e|es|ing)|still|motionless|breath\w*|wait\w*|rest(s|ing)?|sleep\w*|meditat\w*|relax\w*|calmly|quietly)\b"
    r"|^\W*(an? \w+ |someone )?(is )?(stand|sit|l[iy]e?)(s|t?ing)?( there| in place| around)?\W*$",
    re.IGNORECASE,
)


def with_requested_hands(clip: Clip, request: Request) -> Clip:
    """`clip` is on SOMA77, with relaxed hands."""
    spans = [
        HandSpan(beat.frame_count, beat.left_hand or request.left_hand, beat.right_hand or request.right_hand)
        for beat in request.beats
    ]
    relaxed = all(span.left == span.right == "relaxed" for span in spans)
    return clip if relaxed else with_hands(clip, spans, request.loop)


class TakeReview:
    """Is shown each candidate as it is made, and keeps only figures, since sixteen long clips are large."""

    def __init__(self, request: Request) -> None:
        self._request = request
        self._figures: list[TakeFigures] = []
        self._footsteps: list[list[Footstep]] = []

    def add(self, clip: Clip, metrics: Metrics) -> None:
        self._footsteps.append(gameplay_data(clip, _BODY, loop=self._request.loop).footsteps)
        if self._request.candidate_count > 1:
            self._figures.append(take_figures(clip, _BODY, metrics))

    def finish(self, candidates: Sequence[Candidate]) -> list[Candidate]:
        stepped = [
            candidate.model_copy(update={"footsteps": footsteps})
            for candidate, footsteps in zip(candidates, self._footsteps, strict=True)
        ]
        return with_ranks(stepped, self._figures, self._request, "SOMA")


def with_ranks(
    candidates: Sequence[Candidate], figures: Sequence[TakeFigures], request: Request, on: str
) -> list[Candidate]:
    """In the same order. A lone take has no rank."""
    if len(candidates) < 2:
        return list(candidates)
    prompts = [beat.prompt for beat in request.beats if beat.prompt.strip()]
    ranks = rank(figures, on, idle_prompt=all(map(_IDLE_WORDS.search, prompts)))
    return [candidate.model_copy(update={"rank": each}) for candidate, each in zip(candidates, ranks, strict=True)]


def best_first(record: Record) -> list[Candidate]:
    return sorted(record.candidates, key=lambda candidate: candidate.rank.place if candidate.rank else 0)


def rank_lines(record: Record) -> list[str]:
    """A line for each ranked take, best first, under one that names the character."""
    ranks = {candidate.rank.place: (candidate, candidate.rank) for candidate in record.candidates if candidate.rank}
    lines = [
        f"{place:2}. {candidate.files['npz']}, seed {candidate.seed}. {rank.why}"
        for place, (candidate, rank) in sorted(ranks.items())
    ]
    return [f"Ranked on {ranks[min(ranks)][1].on}:", *lines] if ranks else []
