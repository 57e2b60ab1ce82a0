"""The worker's loaded models. torch is imported only on the job thread, so that HTTP answers meanwhile."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from pydantic import BaseModel

from mocara import __version__
from mocara.authoring.request import Request
from mocara.engine import store
from mocara.engine.config import read_config
from mocara.runtime.errors import InputError
from mocara.runtime.manifest import load_manifest
from mocara.worker.jobs import explain

if TYPE_CHECKING:
    from mocara.engine.model import MotionModel
    from mocara.engine.text import TextEncoder


class Health(BaseModel):
    """What `GET /health` answers."""

    version: str = __version__
    instance: str = ""
    ready: bool = False
    loading: bool = False
    error: str | None = None
    bad_input: bool = False
    model: str
    verification: Literal["pending", "verifying", "verified", "unverified", "failed"] = "pending"
    model_digest: str | None = None
    cuda: bool | None = None
    device: str | None = None
    backend: str | None = None
    text_encoder_device: str | None = None
    text_encoder_precision: str | None = None


class Models:
    """Holds one motion model and one text encoder, and swaps them when a request names another model."""

    def __init__(self, model: str | None, encoder: str | None) -> None:
        model = model or store.default_model()
        self._launch_model = store.model_name(model) or model
        self._launch_encoder = encoder
        self._motion: tuple[str, MotionModel] | None = None
        self._encoder: tuple[str, TextEncoder] | None = None
        self.health = Health(model=Path(self._launch_model).name)

    def check(self, request: Request) -> None:
        """Refuse what can be known to fail, before a job exists. Safe on any thread."""
        source = self._source(request.model)
        if request.embeddings is not None:
            files = store.locate_model(source)
            width = read_config(files.folders["model"])[0].text_width
            if wrong := [len(row) for row in request.embeddings if len(row) != width]:
                raise InputError(f"embeddings: the model {files.name} takes rows of {width} numbers, not {wrong[0]}.")

    def load_ahead(self) -> None:
        """A failure shows in `health`, and again in the job that needs the model."""
        try:
            with self._loading():
                self._load(self._launch_model)
                self.encoder().warm_up()
        except Exception as error:
            explain(error)

    def motion_model(self, requested: str | None) -> "MotionModel":
        source = self._source(requested)
        if self._motion is None or self._motion[0] != source:
            with self._loading():
                return self._load(source)
        return self._motion[1]

    def encoder(self, requested_model: str | None = None) -> "TextEncoder":
        """The encoder that the model was trained with, unless the worker was launched with another."""
        from mocara.engine.model import chosen_device
        from mocara.engine.text import open_encoder

        model = self._source(requested_model)
        own = self._launch_encoder if model == self._launch_model else None
        source = own or read_config(store.locate_model(model).folders["model"])[1]
        if self._encoder is None or self._encoder[0] != source:
            self._encoder = source, (encoder := open_encoder(source, chosen_device()))
            self._report(text_encoder_device=str(encoder.device), text_encoder_precision=encoder.precision)
        return self._encoder[1]

    def _source(self, requested: str | None) -> str:
        """The name or folder to load. A request gives only names, so it can never choose a folder."""
        if requested is None:
            return self._launch_model
        if name := store.model_name(requested):
            if not store.is_installed(name):
                raise InputError(f"model: {name} is not installed. Run `mocara setup --model {name}`.")
            return name
        if requested != Path(self._launch_model).name:
            raise InputError(f"model: there is no {requested!r}. Choose from {', '.join(load_manifest().models)}.")
        return self._launch_model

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
        self._motion = None  # frees its memory before the next one takes any
        self._report(model=Path(source).name, verification="verifying", model_digest=None)
        files = store.locate_model(source)
        self._report(verification="verified" if files.verified else "unverified", model_digest=files.digest)

        from mocara.engine.model import MotionModel

        model = MotionModel(files)
        self._report(cuda=model.device.type == "cuda", device=model.device_name, backend=model.backend)
        self._motion = source, model
        return model

    def _report(self, **changes: object) -> None:
        self.health = self.health.model_copy(update=changes)
