"""A finished generation, as each interface gets it from the worker."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from mocara.authoring.record import Candidate, Record
from mocara.authoring.records.take_review import best_first
from mocara.motion.soma import SOMA77
from mocara.runtime.client import Json
from mocara.runtime.take_folder import record_name, scratch_dir

if TYPE_CHECKING:
    from mocara.retarget.character import Humanoid


class Generation(NamedTuple):
    record: Record
    folder: Path  # of the record and its takes

    @classmethod
    def of_job(cls, job: Json, output_dir: Path) -> "Generation":
        record = Record.from_job(job)
        return cls(record, output_dir if record.request.keep else scratch_dir(output_dir))

    @property
    def record_file(self) -> Path:
        return self.folder / record_name(self.record.job_id)

    @property
    def best(self) -> Candidate:
        return best_first(self.record)[0]

    @property
    def best_file(self) -> Path:
        return self.folder / self.best.files["npz"]

    def ranked_on(
        self,
        character: "Humanoid",
        name: str,
        foot_planting: float = 1.0,
        on_progress: Callable[[float], None] = lambda done: None,
    ) -> "Generation":
        """`on_progress` may raise to stop. A lone take has no rank, and the worker has ranked on SOMA."""
        from mocara.authoring.character_ranking import rank_on  # a plain `generate` loads no retargeting

        if (count := len(self.record.candidates)) == 1 or character.skeleton is SOMA77:
            return self

        def counted(candidate: Candidate, _: object) -> Candidate:
            on_progress((candidate.index + 1) / count)
            return candidate

        on_progress(0.0)
        return self._replace(record=rank_on(self.record, self.folder, character, name, foot_planting, counted))
