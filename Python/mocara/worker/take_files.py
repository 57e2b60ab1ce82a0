"""A generation's files. They gather out of sight and appear together, the record last."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mocara.authoring.record import Record, candidate_name, record_name
from mocara.authoring.request import Request
from mocara.motion.bvh import bvh_bytes
from mocara.motion.clip import Clip
from mocara.motion.npz import npz_bytes
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.files import write_atomically


class TakeFiles:
    def __init__(self, staging_dir: Path, job_id: str) -> None:
        self._staging_dir = staging_dir
        self._job_id = job_id

    def add_candidate(self, index: int, clip: Clip, request: Request, caption: str) -> dict[str, str]:
        """Write one candidate, and return its file names by suffix."""
        contents = {"bvh": bvh_bytes(clip, standard_tpose=request.bvh_standard_tpose), "npz": npz_bytes(clip)}
        if request.preview:
            from mocara.motion.preview import gif_bytes, sheet_bytes

            contents[request.preview] = (gif_bytes if request.preview == "gif" else sheet_bytes)(clip, caption)
        names = {suffix: candidate_name(self._job_id, index, suffix) for suffix in contents}
        with self._explaining_failure():
            for suffix, data in contents.items():
                (self._staging_dir / names[suffix]).write_bytes(data)
        return names

    def publish(self, record: Record) -> None:
        name = record_name(self._job_id)
        with self._explaining_failure():
            # Whatever may find the disk full comes before the first file shows.
            write_atomically(self._staging_dir / name, record.to_bytes())
            for moved in [*(file for candidate in record.candidates for file in candidate.files.values()), name]:
                (self._staging_dir / moved).rename(self._staging_dir.parent / moved)

    @contextmanager
    def _explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise MocaraError(f"Cannot write the take to {self._staging_dir.parent}: {error.strerror}.") from error


@contextmanager
def open_take_files(output_dir: Path, job_id: str) -> Iterator[TakeFiles]:
    """Whatever has not been published when the block ends is removed."""
    staging_dir = output_dir / f".mocara_{job_id}.partial"
    try:
        staging_dir.mkdir(parents=True)
    except OSError as error:
        raise InputError(f"Cannot write to the folder {output_dir}: {error.strerror}. Choose another.") from error
    try:
        yield TakeFiles(staging_dir, job_id)
    finally:
        shutil.rmtree(staging_dir, ignore_errors=True)
