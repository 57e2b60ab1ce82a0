"""Takes that are kept: opening them, importing and saving them, stars and deletion."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject

from mocara.authoring.forms.brief import Brief
from mocara.authoring.record import Record, read_record, record_of
from mocara.authoring.records import curation
from mocara.lab.briefing import Briefing
from mocara.lab.context import Context
from mocara.lab.playback import Playback
from mocara.lab.take_ref import OpenTake, TakeRef, take_numbered, takes_of
from mocara.lab.takes import Takes


class Library(QObject):
    def __init__(self, context: Context, briefing: Briefing, takes: Takes, playback: Playback) -> None:
        super().__init__(context)
        self._context, self._briefing, self._takes, self._playback = context, briefing, takes, playback
        self.reading = 0  # records

    def open_record(self, path: Path, index: int | None = None, *, importing: bool = False) -> None:
        """With its beats and controls. Without an index, its best take is chosen."""

        def read() -> tuple[Record, list[TakeRef], TakeRef]:
            record = read_record(path)
            refs = takes_of(record, path.parent, record.request.seed)
            return record, refs, refs[0] if index is None else take_numbered(refs, index)

        def offer(found: tuple[Record, list[TakeRef], TakeRef]) -> None:
            record, refs, chosen = found
            self.reading -= 1

            def shown(take: OpenTake) -> None:
                self._briefing.restore("Load Saved", Brief.of(record.request))
                self._playback.stop()
                (self.load if importing else self._announce)(take)

            self._takes.offer(refs, chosen, then=shown)

        def failed(why: str) -> None:
            self.reading -= 1
            self._context.fail(why)

        self.reading += 1
        self._context.background.run(read, offer, failed)

    def open_file(self, path: Path) -> None:
        if record := record_of(path):
            is_shot = record == path.with_suffix(".json")  # whose record holds its one take
            self.open_record(record, None if is_shot else int(path.stem[-2:]) - 1)
        else:
            ref = TakeRef(path)
            self._takes.offer([ref], ref, then=self._announce)

    def load(self, take: OpenTake, notes: Sequence[str] = ()) -> None:
        self._announce(take, notes)
        if self._context.in_editor:
            importing = self._context.host.import_take(take.export)
            self._context.background.watch(importing, lambda line: self._announce(take, notes, line))

    def save_as(self, take: OpenTake, destination: str, remark: str) -> None:
        self._context.say("Saving")
        self._context.background.watch(
            self._context.host.save_as(take.export, destination), partial(self._saved, remark)
        )

    def export_fbx(self, take: OpenTake, path: Path, remark: str) -> None:
        self._context.background.watch(self._context.host.export_fbx(take.export, path), partial(self._saved, remark))

    def is_starred(self, ref: TakeRef) -> bool:
        return ref.record is not None and ref.index in curation.read_stars(ref.file.parent, ref.record.job_id)

    def set_star(self, ref: TakeRef, starred: bool) -> None:
        def done(_: None) -> None:
            self._takes.changed.emit()
            self._context.history_changed.emit()

        if record := ref.record:
            folder = ref.file.parent
            self._context.background.run(lambda: curation.set_star(folder, record.job_id, ref.index, starred), done)

    def delete(self, ref: TakeRef) -> None:
        if record := ref.record:
            folder = ref.file.parent
            self._delete(lambda: curation.delete_take(folder, record.job_id, ref.index), f"Deleted {ref.title}.")

    def delete_generation(self, job_id: str) -> None:
        folder = self._context.host.output_dir
        self._delete(lambda: curation.delete_generation(folder, job_id), "Deleted the generation.")

    def _delete(self, work: Callable[[], object], done: str) -> None:
        def ended(say: Callable[[str], None], line: str) -> None:
            self._takes.forget(lambda ref: not ref.file.exists())
            self._context.history_changed.emit()
            say(line)

        context = self._context
        context.background.run(work, lambda _: ended(context.say, done), lambda why: ended(context.fail, why))

    def _saved(self, remark: str, line: str) -> None:
        (self._context.warn if remark else self._context.say)(f"{line.rstrip('.')}. {remark}" if remark else line)

    def _announce(self, take: OpenTake, notes: Sequence[str] = (), imported: str = "") -> None:
        missed = [str(error) for error in take.metrics.pins if not error.met]
        problems = [*filter(None, [take.warning]), *missed, *notes]
        line = imported or f"{take.ref.title} is loaded. Space plays it, and Save As keeps it under your own name."
        (self._context.warn if problems else self._context.say)(" ".join([*problems, line]))
