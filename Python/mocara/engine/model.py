"""A motion model, loaded on this machine's best device and ready to sample."""

import hashlib
import logging
from collections.abc import Callable, Generator, Iterator
from contextlib import suppress
from dataclasses import replace

import torch

from mocara import __version__
from mocara.authoring.request import ArithmeticName
from mocara.authoring.verdict import Verdict
from mocara.engine import features
from mocara.engine.checkpoint import FILES, load_checkpoint
from mocara.engine.denoiser import Denoiser
from mocara.engine.device import chosen_device, give_back_memory
from mocara.engine.guidance import Guidance
from mocara.engine.plan import Plan
from mocara.engine.sampler import Sampler
from mocara.engine.sequence import NotFiniteError, sample_features
from mocara.engine.store import DRAFT, ModelFiles
from mocara.engine.verification import MAX_VERIFIED_GUIDANCE, try_arithmetics
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.runtime.errors import MocaraError
from mocara.runtime.files import write_atomically
from mocara.runtime.manifest import load_manifest
from mocara.runtime.paths import cache_dir

_REMEMBERED_SEGMENTS = 128  # at most 68 MB

log = logging.getLogger(__name__)


class MotionModel:
    def __init__(self, files: ModelFiles) -> None:
        self.files = files
        self.device = chosen_device()
        self._files_stamp = self._stamp()
        self._segments: dict[bytes, Floats] = {}
        draft = load_manifest().models.get(DRAFT)
        self.draft = draft is not None and draft.digest == files.digest  # by content, so a copy is still called one
        cuda = self.device.type == "cuda"
        self.backend = "cuda-graph" if cuda else "cpu"
        self.device_name = torch.cuda.get_device_name(self.device) if cuda else "CPU"
        self.kernels = f"torch {torch.__version__}" + ("" if cuda else f", threads: {torch.get_num_threads()}")
        # A verdict holds for these weights, this kind of GPU, these kernels and this code.
        subject = repr((files.digest, self.device_name, torch.__version__, __version__))
        self._verdict_path = cache_dir() / "verdicts" / f"{hashlib.sha256(subject.encode()).hexdigest()[:32]}.json"
        self._held: Sampler | None = Sampler(self._load())
        self._rehearsal: Generator[None, None, None] | None = None

    def _load(self) -> Denoiser:
        denoiser = load_checkpoint(self.files.folders["model"], self.device).denoiser
        if self.replaced_on_disk:  # or other weights would go by this digest, in a record or a verdict
            raise MocaraError(f"The files of the model {self.files.name} changed while it was in use. Try again.")
        return denoiser

    def _sampler(self, arithmetic: ArithmeticName) -> Sampler:
        """Only one arithmetic's weights are held, so leaving a rounded one reads the file again."""
        if self._held is None or self._held.arithmetic != arithmetic:
            whole = self._held.denoiser if self._held and self._held.arithmetic == "float32" else None
            if self._rehearsal:
                self._rehearsal.close()
            self._held = None
            give_back_memory()
            self._held = Sampler(whole or self._load(), arithmetic)
        return self._held

    @property
    def verified_arithmetic(self) -> ArithmeticName:
        """Read each time, since `mocara verify` may have run in another process."""
        try:
            return Verdict.model_validate_json(self._verdict_path.read_bytes()).arithmetic
        except (OSError, ValueError):
            return "float32"

    @property
    def replaced_on_disk(self) -> bool:
        return self._stamp() != self._files_stamp

    def _stamp(self) -> list[tuple[int, int]] | None:
        with suppress(OSError):
            statuses = [(self.files.folders["model"] / name).stat() for name in FILES]
            return [(status.st_size, status.st_mtime_ns) for status in statuses]
        return None

    def arithmetic_for(self, guidance: Guidance) -> ArithmeticName:
        """A verdict says nothing of stronger guidance than it tried."""
        strongest = max(guidance.text_weight, guidance.constraint_weight)
        return self.verified_arithmetic if strongest <= MAX_VERIFIED_GUIDANCE else "float32"

    def sample(self, plan: Plan, seed: int, on_step: Callable[[float], None]) -> tuple[Clip, ArithmeticName]:
        """The network's raw take on SOMA30, and its arithmetic: float32 if the plan's overflowed."""
        try:
            sampled = sample_features(self._sampler(plan.arithmetic), plan, seed, on_step, self._segments)
            return features.decode(sampled), plan.arithmetic
        except NotFiniteError:
            if plan.arithmetic == "float32":
                raise
            log.warning("%s overflowed with seed %d, so the take is made again in float32", plan.arithmetic, seed)
        finally:
            while len(self._segments) > _REMEMBERED_SEGMENTS:
                del self._segments[next(iter(self._segments))]
        # Outside the handler, whose traceback holds the other weights.
        return self.sample(replace(plan, arithmetic="float32"), seed, on_step)

    def forget(self) -> None:
        """The next take is computed whole, with no segment of an earlier one."""
        self._segments.clear()

    def rehearse(self) -> Iterator[None]:
        """Of the verified arithmetic. It ends if a request needs another, so as not to hold both."""
        self._rehearsal = self._sampler(self.verified_arithmetic).rehearse()
        yield from self._rehearsal

    def verify(self, embeddings: Floats, on_progress: Callable[[float], None]) -> Verdict:
        """Try each arithmetic, and use the fastest that passes from now on."""
        trials = try_arithmetics(self._sampler, embeddings, on_progress)
        verdict = Verdict(model=self.files.name, device=self.device_name, trials=trials)
        write_atomically(self._verdict_path, verdict.model_dump_json(indent=1).encode())
        return verdict
