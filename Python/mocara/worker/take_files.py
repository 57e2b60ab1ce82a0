"""A generation's files. They gather out of sight and appear together, the record last."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mocara.authoring.records.record import Record, candidate_name
from mocara.authoring.request import Request
from mocara.motion.clip import Clip
from mocara.motion.files.bvh import bvh_bytes
from mocara.motion.files.npz import npz_bytes
from mocara.runtime import take_folder
from mocara.runtime.errors import MocaraError
from mocara.runtime.files import write_atomically, write_new


class TakeFiles:
    def __init__(self, staging_dir: Path, job_id: str) -> None:
        self._staging_dir = staging_dir
        self._job_id = job_id

    def add_candidate(self, index: int, clip: Clip, request: Request, caption: str) -> dict[str, str]:
        """Write one candidate, and return its file names by suffix."""
        contents = {"bvh": bvh_bytes(clip, standard_tpose=request.bvh_standard_tpose), "npz": npz_bytes(clip)}
        if request.preview:
            from mocara.motion.pictures.preview import gif_bytes, sheet_bytes

            contents[request.preview] = (gif_bytes if request.preview == "gif" else sheet_bytes)(clip, caption)
        names = {suffix: candidate_name(self._job_id, index, suffix) for suffix in contents}
        with self._explaining_failure():
            for suffix, data in contents.items():
                write_new(self._staging_dir / names[suffix], data)
        return names

    def publish(self, record: Record) -> None:
        with self._explaining_failure():  # whatever may find the disk full comes before the first file shows
            write_atomically(self._staging_dir / take_folder.record_name(self._job_id), record.to_bytes())
        with self._explaining_failure(" It is kept, and appears with the next `mocara history` or the next worker."):
            take_folder.publish(self._staging_dir.parent, self._job_id)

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
    with take_folder.open_staging(output_dir, job_id) as staging_dir:
        yield TakeFiles(staging_dir, job_id)
