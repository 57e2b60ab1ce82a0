"""A generation's files. They gather out of sight and appear together, the record last."""

from collections.abc import Iterator
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

from mocara.authoring.record import Record, candidate_name
from mocara.authoring.request import Request
from mocara.motion.clip import Clip
from mocara.motion.files.bvh import bvh_bytes
from mocara.motion.files.npz import npz_bytes
from mocara.runtime import take_folder
from mocara.runtime.errors import MocaraError
from mocara.runtime.files import write_atomically, write_new


class TakeFiles:
    def __init__(self, staging_dir: Path, job_id: str, writers: Executor) -> None:
        self._staging_dir = staging_dir
        self._job_id = job_id
        self._writers = writers
        self._writes: list[Future[None]] = []

    def add_candidate(self, index: int, clip: Clip, request: Request, caption: str) -> dict[str, str]:
        """Start writing one candidate, and return its file names by suffix. Work goes on while the disk flushes."""
        self._await_writes()
        suffixes = ["bvh", "npz", *([request.preview] if request.preview else [])]
        names = {suffix: candidate_name(self._job_id, index, suffix) for suffix in suffixes}
        self._write(names["npz"], npz_bytes(clip))
        self._write(names["bvh"], bvh_bytes(clip, standard_tpose=request.bvh_standard_tpose))
        if request.preview:
            from mocara.motion.pictures.preview import gif_bytes, sheet_bytes

            self._write(names[request.preview], (gif_bytes if request.preview == "gif" else sheet_bytes)(clip, caption))
        return names

    def publish(self, record: Record) -> None:
        data = record.to_bytes()
        self._await_writes()
        with self._explaining_failure():  # whatever may find the disk full comes before the first file shows
            write_atomically(self._staging_dir / take_folder.record_name(self._job_id), data)
        with self._explaining_failure(" It is kept, and appears with the next `mocara history` or the next worker."):
            take_folder.publish(self._staging_dir.parent, self._job_id)

    def _write(self, name: str, data: bytes) -> None:
        self._writes.append(self._writers.submit(write_new, self._staging_dir / name, data))

    def _await_writes(self) -> None:
        with self._explaining_failure():
            while self._writes:
                self._writes.pop().result()

    @contextmanager
    def _explaining_failure(self, outlook: str = "") -> Iterator[None]:
        try:
            yield
        except OSError as error:
            folder = self._staging_dir.parent
            raise MocaraError(f"Cannot write the take to {folder}: {error.strerror}.{outlook}") from error


@contextmanager
def open_take_files(output_dir: Path, job_id: str) -> Iterator[TakeFiles]:
    """Whatever is unfinished when the block ends is removed."""
    with take_folder.open_staging(output_dir, job_id) as staging_dir, ThreadPoolExecutor(2) as writers:
        yield TakeFiles(staging_dir, job_id, writers)
