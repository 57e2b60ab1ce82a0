"""A take as the Lab lists it, and opening it on a character."""

from dataclasses import dataclass
from pathlib import Path

from mocara.authoring.forms.typed_names import sequence_name
from mocara.authoring.posing.take import PoseTake
from mocara.authoring.record import Candidate, Record, candidate_name
from mocara.authoring.records.source_motion import read_source_motion
from mocara.authoring.records.take_review import best_first
from mocara.lab.host import Export
from mocara.motion import soma
from mocara.motion.quality.figures import Metrics
from mocara.retarget.character import Humanoid
from mocara.runtime.errors import InputError


@dataclass(frozen=True, eq=False)
class TakeRef:
    file: Path
    record: Record | None = None  # None for a file that the user opened
    candidate: Candidate | None = None
    typed_seed: int | None = None  # what the Seed box held when it was made

    @property
    def is_preview(self) -> bool:
        return self.record is not None and not self.record.request.keep

    @property
    def is_in_history(self) -> bool:
        """Only such a take can be starred or deleted. A shot has a record too, but its files are its list's."""
        if self.record is None or self.is_preview:
            return False
        return self.file.name == candidate_name(self.record.job_id, self.index, "npz")

    @property
    def index(self) -> int:
        return self.candidate.index if self.candidate else 0

    @property
    def title(self) -> str:
        if self.record is None:
            return self.file.name
        return "Live preview" if self.is_preview else f"Take {self.index + 1}"

    @property
    def full_title(self) -> str:
        """Tells it from the takes of other generations."""
        return f"{self.title} of “{self.record.prompt[:40]}”" if self.record else self.title

    @property
    def asset_name(self) -> str:
        return self.record.asset_name(self.index) if self.record else sequence_name(self.file)


@dataclass(frozen=True, eq=False)
class OpenTake:
    ref: TakeRef
    pose: PoseTake
    metrics: Metrics  # on the character
    warning: str | None

    @property
    def export(self) -> Export:
        return Export(self.ref.asset_name, self.ref.file, self.pose.clip)


def takes_of(record: Record, folder: Path, typed_seed: int | None) -> list[TakeRef]:
    """Best first."""
    if any("npz" not in candidate.files for candidate in record.candidates):
        raise InputError(f"The record of job {record.job_id} names no .npz file. Make it again with mocara replay.")
    return [TakeRef(folder / each.files["npz"], record, each, typed_seed) for each in best_first(record)]


def take_numbered(refs: list[TakeRef], index: int) -> TakeRef:
    for ref in refs:
        if ref.index == index:
            return ref
    numbers = ", ".join(str(number) for number in sorted(ref.index + 1 for ref in refs))
    raise InputError(f"This generation has no take {index + 1}. It has {numbers}.")


def open_take(ref: TakeRef, humanoid: Humanoid, foot_planting: float, output_dir: Path) -> OpenTake:
    """Blocks."""
    source = read_source_motion(ref.file).at_rate(soma.FPS)
    finished = source.one_lap(source.on(humanoid, foot_planting))
    folder = ref.file.parent if ref.record else output_dir
    pose = PoseTake(finished.clip, humanoid, source.clip, folder, ref.record, ref.index)
    return OpenTake(ref, pose, finished.metrics, source.warning)
