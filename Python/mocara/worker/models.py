"""The worker's loaded models. torch is imported only on the job thread, so that HTTP answers meanwhile."""

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal, TypeVar

from pydantic import BaseModel

from mocara import __version__
from mocara.authoring.records.replay import remember_model_folder
from mocara.authoring.request import Request
from mocara.engine import store
from mocara.engine.config import DenoiserConfig, read_config
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.launcher import WorkerOptions
from mocara.runtime.manifest import bundle_digest, load_manifest
from mocara.worker.jobs import FatalError, explain

if TYPE_CHECKING:
    from mocara.engine.model import MotionModel
    from mocara.engine.text import TextEncoder


T = TypeVar("T")
log = logging.getLogger(__name__)


class Health(BaseModel):
    """What `GET /health` answers."""

    version: str = __version__
    instance: str = ""
    ready: bool = False
    loading: bool = False
    warm: bool = False  # nothing is left that a job would have to load or prepare
    error: str | None = None
    bad_input: bool = False
    model: str
    verification: Literal["pending", "verifying", "verified", "unverified", "failed"] = "pending"
    model_digest: str | None = None
    bundle_digest: str | None = None  # of the model and its text encoder, as in a record
    cuda: bool | None = None
    device: str | None = None
    backend: str | None = None
    text_encoder_device: str | None = None
    text_encoder_precision: str | None = None


def digest_of_bundle(model: "MotionModel", encoder: "TextEncoder | None") -> str:
    return bundle_digest({"model": model.files.digest, "text_encoder": encoder.files.digest if encoder else ""})


class Models:
    """Holds one motion model and one text encoder, and swaps them when a request names another model."""

    def __init__(self, options: WorkerOptions) -> None:
        self._launch_model = options.model and (store.model_name(options.model) or options.model)
        self._launch_encoder = options.encoder
        self._resident_bytes = round(options.encoder_vram_gb * 1e9)
        self._release_after_s = 60 * options.idle_release_minutes
        self._chores: Iterator[None] = iter(())
        self._configs: dict[str, tuple[DenoiserConfig, str]] = {}
        self._motion: tuple[str, MotionModel] | None = None
        self._encoder: tuple[str, TextEncoder] | None = None
        self.health = Health(model=Path(self._source(None)).name)

    def check(self, request: Request) -> None:
        """Refuse what can be known to fail, before a job exists. Safe on any thread."""
        self._source(request.model)
        if request.embeddings is not None:
            width = self.config(request.model)[0].text_width
            if wrong := [len(row) for row in request.embeddings if len(row) != width]:
                raise InputError(f"embeddings: this model takes rows of {width} numbers, not {wrong[0]}.")

    def config(self, requested: str | None) -> tuple[DenoiserConfig, str]:
        """A model's sizes and the name of its text encoder, without loading it. Safe on any thread."""
        source = self._source(requested)
        if (config := self._configs.get(source)) is None:
            self._configs[source] = config = read_config(store.locate_model(source).folders["model"])
        return config

    def load_ahead(self) -> None:
        """A failure shows in `health`, and again in the job that needs the model."""
        try:
            with self._loading():
                self._load(self._source(None))
                self.encoder()
        except Exception as error:
            explain(error)

    def tend(self, idle_s: float) -> float | None:
        """Between jobs: prepare what the next may need, a little at a time, and later give the GPU back."""
        try:
            for _ in self._chores:
                return 0.0
        except Exception as error:  # the job that needs it will meet it again
            explain(error)
        if not (self._release_after_s and self._on_gpu()):
            return None
        if idle_s < self._release_after_s:
            return self._release_after_s - idle_s
        self._release()
        return None

    def plan_chores(self) -> None:
        def chores() -> Iterator[None]:
            if self._encoder:
                self._encoder[1].warm_up()
                yield
            if self._motion:
                yield from self._motion[1].rehearse()
            self._report(warm=True)

        self._chores = chores()
        self._report(warm=False)

    def with_room(self, work: Callable[[], T]) -> T:
        """If `work` runs out of memory, drop all that is kept and try once more."""
        for _ in range(2):
            try:
                return work()
            except (RuntimeError, MemoryError) as error:
                from mocara.engine.device import is_device_lost, is_out_of_memory

                if not is_out_of_memory(error):
                    if is_device_lost(error):
                        raise FatalError from error
                    raise
                log.warning("Out of memory: %s", str(error))  # a handler that kept the error would keep its tensors
            self._resident_bytes = 0
            self._release()  # outside the handler, whose traceback holds the tensors
        raise MocaraError(
            "Out of memory, also after freeing all that the worker kept. Close other programs that use the GPU, or "
            "set TEXT_ENCODER_DEVICE=cpu to move the text encoder off it, or MOCARA_DEVICE=cpu to move everything."
        )

    def motion_model(self, requested: str | None) -> "MotionModel":
        source = self._source(requested)
        if self._motion is None or self._motion[0] != source or self._motion[1].replaced_on_disk:
            self._configs.pop(source, None)
            with self._loading():
                return self._load(source)
        return self._motion[1]

    def encoder(self, requested_model: str | None = None) -> "TextEncoder":
        """The encoder that the model was trained with, unless the worker was launched with another."""
        from mocara.engine.device import chosen_device
        from mocara.engine.text import open_encoder

        source = self._launch_encoder or self.config(requested_model)[1]
        if self._encoder is None or self._encoder[0] != source:
            self._report(verification="verifying", bundle_digest=None)
            try:
                self._encoder = source, (encoder := open_encoder(source, chosen_device(), self._resident_bytes))
            except Exception:
                self._report(verification="failed")
                raise
            self._report(text_encoder_device=str(encoder.device), text_encoder_precision=encoder.precision)
            self._report_bundle()
        return self._encoder[1]

    def fitting_encoder(self, requested_model: str | None) -> "TextEncoder":
        encoder, width = self.encoder(requested_model), self.config(requested_model)[0].text_width
        if encoder.width != width:
            raise InputError(
                f"The text encoder {encoder.files.name} gives {encoder.width} numbers for a prompt, but the model "
                f"takes {width}. Use the encoder that it was trained with."
            )
        return encoder

    def _on_gpu(self) -> bool:
        return any(held and held[1].device.type == "cuda" for held in (self._motion, self._encoder))

    def _release(self) -> None:
        """The next job loads what it needs again."""
        from mocara.engine.device import give_back_memory

        self._motion = self._encoder = None
        self._chores = iter(())
        give_back_memory()
        self._report(warm=False)

    def _source(self, requested: str | None) -> str:
        """The name or folder to load. A request gives only names, so it can never choose a folder."""
        # The default is found anew each time, since Setup may have installed Kimodo meanwhile.
        if requested is None:
            return self._launch_model or store.model_name(default := store.default_model()) or default
        if name := store.model_name(requested):
            if not store.is_installed(name):
                raise InputError(f"model: {name} is not installed. Run `mocara setup --model {name}`.")
            return name
        if requested != Path(self._source(None)).name:
            raise InputError(f"model: there is no {requested!r}. Choose from {', '.join(load_manifest().models)}.")
        return self._source(None)

    @contextmanager
    def _loading(self) -> Iterator[None]:
        self._report(ready=False, loading=True, error=None, bad_input=False)
        try:
            yield
        except Exception as error:
            failed = "failed" if self.health.verification == "verifying" else self.health.verification
            self._report(loading=False, error=str(error), bad_input=isinstance(error, InputError), verification=failed)
            raise
        self._report(ready=True, loading=False)

    def _load(self, source: str) -> "MotionModel":
        self._motion, self._chores = None, iter(())  # frees its memory before the next one takes any
        self._report(model=Path(source).name, verification="verifying", model_digest=None, bundle_digest=None)
        files = store.locate_model(source)
        self._report(verification="verified" if files.verified else "unverified", model_digest=files.digest)
        if not files.verified:
            remember_model_folder(files.digest, files.folders["model"])

        from mocara.engine.model import MotionModel

        model = MotionModel(files)
        self._report(cuda=model.device.type == "cuda", device=model.device_name, backend=model.backend)
        self._motion = source, model
        self._report_bundle()
        self.plan_chores()
        return model

    def _report_bundle(self) -> None:
        verified = all(held[1].files.verified for held in (self._motion, self._encoder) if held)
        digest = digest_of_bundle(self._motion[1], self._encoder[1]) if self._motion and self._encoder else None
        self._report(verification="verified" if verified else "unverified", bundle_digest=digest)

    def _report(self, **changes: object) -> None:
        self.health = self.health.model_copy(update=changes)
