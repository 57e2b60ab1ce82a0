"""A stored generation's takes, ranked again: as they play on the user's character, or as they were made."""

from collections.abc import Callable, Sequence
from pathlib import Path

from mocara.authoring.record import Candidate, Record
from mocara.authoring.records.source_motion import read_source_motion
from mocara.authoring.records.take_review import with_ranks
from mocara.motion.body import soma_body
from mocara.motion.formats import read_clip
from mocara.motion.quality.ranking import TakeFigures
from mocara.motion.quality.take_figures import take_figures
from mocara.motion.soma import SOMA77
from mocara.retarget.character import Humanoid
from mocara.retarget.finishing import Finished
from mocara.retarget.source import on_soma
from mocara.runtime.files import write_output
from mocara.runtime.take_folder import record_name


def rank_on(
    record: Record,
    folder: Path,
    character: Humanoid,
    name: str,
    foot_planting: float = 1.0,
    use: Callable[[Candidate, Finished], Candidate] = lambda candidate, finished: candidate,
) -> Record:
    """The record with its takes ranked on the character, which also replaces its file in `folder`.

    `use` is shown each finished clip, which is not kept. It may add to the candidate, or raise to stop.
    """
    candidates, figures = [], []
    for candidate in record.candidates:
        finished = read_source_motion(folder / candidate.files["npz"]).on(character, foot_planting)
        figures.append(take_figures(finished.clip, character.body, finished.metrics))
        candidates.append(use(candidate, finished))
    return _stored(record, folder, candidates, figures, name)


def rank_as_made(record: Record, folder: Path) -> Record:
    """The worker's own ranking, of the files as they are. Finishing them on SOMA would measure other clips."""
    body = soma_body(SOMA77)
    figures = [
        take_figures(on_soma(read_clip(folder / each.files["npz"])), body, each.metrics) for each in record.candidates
    ]
    return _stored(record, folder, record.candidates, figures, "SOMA")


def _stored(
    record: Record, folder: Path, candidates: Sequence[Candidate], figures: Sequence[TakeFigures], name: str
) -> Record:
    record = record.model_copy(update={"candidates": with_ranks(candidates, figures, record.request, name)})
    write_output(folder / record_name(record.job_id), record.to_bytes())
    return record
