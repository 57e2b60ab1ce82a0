"""What the worker's jobs do: a request in, takes and their record out."""

import logging
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import scipy

from mocara import __version__
from mocara.authoring.pins.thinning import thinned
from mocara.authoring.prompts import clean_prompt
from mocara.authoring.record import Candidate, ModelIdentity, Record, read_record
from mocara.authoring.records.replay import Replay
from mocara.authoring.records.take_review import TakeReview
from mocara.authoring.request import ArithmeticName, EmbedRequest, Request, candidate_seed
from mocara.engine.plan import Plan, plan_of
from mocara.engine.store import ModelFiles
from mocara.motion import soma
from mocara.motion.arrays import Floats
from mocara.motion.body import soma_body
from mocara.motion.clip import Clip
from mocara.motion.quality.metrics import measure
from mocara.runtime.take_folder import prune_scratch, record_name, scratch_dir
from mocara.worker.jobs import Job
from mocara.worker.models import Models, digest_of_bundle
from mocara.worker.overlap import in_two_stages
from mocara.worker.shaping import Take, sampled_take
from mocara.worker.take_files import open_take_files

if TYPE_CHECKING:
    from mocara.engine.model import MotionModel
    from mocara.engine.text import TextEncoder

log = logging.getLogger(__name__)
_BODY = soma_body(soma.SOMA77)


def generate(request: Request, replay: Replay | None, models: Models, output_dir: Path, job: Job) -> dict[str, object]:
    job_id, seed = job.state.job_id, request.seed
    assert seed is not None
    log.info("Job %s: seed %d, %d frames", job_id, seed, request.frame_count)
    prompts = [clean_prompt(beat.prompt) for beat in request.beats]
    one_line = " | ".join(" ".join(beat.prompt.split()) for beat in request.beats)
    if request.edit and not any(prompts):
        one_line = " ".join(f"{request.edit.kind.capitalize()} {' and '.join(request.edit.originals)}".split())
    if not request.keep:
        prune_scratch(output_dir)
        output_dir = scratch_dir(output_dir)
    with open_take_files(output_dir, job_id) as files:
        job.report(fps=soma.FPS, frame_count=request.frame_count, candidates_finished=0)
        embeddings, encoder = _embeddings(request, prompts, models, job)
        job.report(stage="Loading the model", progress=0.0)
        model = models.motion_model(request.model)
        plan = plan_of(request, embeddings, model.draft)
        plan = replace(plan, arithmetic=request.arithmetic or model.arithmetic_for(plan.guidance))
        review, frame_counts = TakeReview(request), []

        def finish(index: int, shape: Callable[[], Take], arithmetic: ArithmeticName) -> Candidate:
            take, own_seed = shape(), candidate_seed(seed, index)
            caption = f"{'Draft model' if model.draft else model.files.name}, seed {own_seed}: {one_line}"
            names = files.add_candidate(index, take.as_played, request, caption)
            metrics = measure(take.travelling, _BODY, plan.pins)
            review.add(take.as_played, metrics)
            frame_counts.append(len(take.as_played))  # a gait cycle takes as long as the model makes it
            job.report(candidates_finished=index + 1)
            return Candidate(index=index, seed=own_seed, files=names, metrics=metrics, arithmetic=arithmetic)

        def sample(index: int) -> Callable[[], Candidate]:
            if replay:
                model.forget()
            own_plan = replace(plan, arithmetic=replay.arithmetics[index]) if replay else plan
            return partial(
                finish, index, *_sample_candidate(request, own_plan, model, candidate_seed(seed, index), index, job)
            )

        # On a CPU the model has every core to itself.
        candidates = review.finish(in_two_stages(sample, request.candidate_count, overlap=model.device.type == "cuda"))
        resolved = {
            "diffusion_steps": plan.steps,
            "first_heading": plan.first_heading_rad,
            "segments": request.beats,
        }
        record = Record(
            mocara_version=__version__,
            job_id=job_id,
            created_utc=datetime.now(UTC),
            prompt=one_line,
            request=request.model_copy(update=resolved | {"prompt": None, "duration": None, "embeddings": None}),
            cleaned_prompts=prompts,
            constraint_count=len(request.constraints),
            fps=soma.FPS,
            frame_count=frame_counts[0],
            candidates=candidates,
            model=_identity(model.files),
            draft=model.draft,
            text_encoder=_identity(encoder.files) if encoder else None,
            text_encoder_precision=encoder.precision if encoder else None,
            bundle_digest=digest_of_bundle(model, encoder),
            backend=model.backend,
            device=model.device_name,
            libraries=f"numpy {np.__version__}, scipy {scipy.__version__}, {model.kernels}",
            embeddings=[segment.text.astype("<f4").tobytes() for segment in plan.segments],
            replay_of=replay.replay_of if replay else None,
        )
        files.publish(record)
    log.info("Job %s is done, with the model %s", job_id, model.files.name)
    return {"candidates": candidates, "provenance": partial(read_record, output_dir / record_name(job_id))}


def embed(request: EmbedRequest, models: Models, job: Job) -> dict[str, object]:
    job.report(stage="Loading the text encoder")
    prompts = [clean_prompt(prompt) for prompt in request.prompts]
    rows = _encode(models.encoder(request.model), prompts, job)
    return {} if request.cache_only else {"embeddings": rows.tolist}


def verify(models: Models, job: Job) -> dict[str, object]:
    from mocara.engine.verification import PROMPTS

    job.report(stage="Loading the text encoder")
    embeddings = _encode(models.fitting_encoder(None), list(PROMPTS), job)
    job.report(stage="Comparing", progress=0.0)
    verdict = models.motion_model(None).verify(embeddings, lambda done: job.report(progress=done))
    models.plan_chores()
    return {"verdict": verdict}


def _embeddings(request: Request, prompts: list[str], models: Models, job: Job) -> tuple[Floats, "TextEncoder | None"]:
    if request.embeddings is not None:
        return np.array(request.embeddings, dtype=np.float32), None
    if not any(prompts):
        return np.zeros((len(prompts), models.config(request.model)[0].text_width), dtype=np.float32), None
    job.report(stage="Loading the text encoder")
    encoder = models.fitting_encoder(request.model)
    return _encode(encoder, prompts, job), encoder


def _encode(encoder: "TextEncoder", prompts: list[str], job: Job) -> Floats:
    job.report(stage="Reading the prompt", progress=0.0)
    return encoder.encode(prompts, lambda done: job.report(progress=done))


def _sample_candidate(
    request: Request, plan: Plan, model: "MotionModel", seed: int, index: int, job: Job
) -> tuple[Callable[[], Take], ArithmeticName]:
    count = request.candidate_count
    job.report(stage="Generating" if count == 1 else f"Generating {index + 1} of {count}", progress=index / count)
    arithmetics = []

    def sample(asked: Plan, start: float, end: float) -> Clip:
        shown = thinned(asked.pins, [each.frame_count for each in asked.passes()]) if request.thin_pins else asked.pins
        raw, arithmetic = model.sample(
            replace(asked, pins=shown),
            seed,
            lambda done: job.report(progress=(index + start + (end - start) * done) / count),
        )
        job.report()  # a take whose segments were all remembered has had no step at which to stop
        arithmetics.append(arithmetic)
        return soma.to_soma77(raw)

    shape = sampled_take(request, plan, sample)
    if len(set(arithmetics)) > 1:  # one pass overflowed, and a record can only replay all of them in one arithmetic
        return _sample_candidate(request, replace(plan, arithmetic="float32"), model, seed, index, job)
    return shape, arithmetics[0]


def _identity(files: ModelFiles) -> ModelIdentity:
    return ModelIdentity(name=files.name, verified=files.verified, digest=files.digest)
