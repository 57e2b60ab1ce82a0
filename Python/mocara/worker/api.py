"""The worker's HTTP interface. `docs/worker.md` describes it."""

import secrets
import threading
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import Depends, FastAPI, HTTPException, Query, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel
from starlette.datastructures import Headers
from starlette.types import ASGIApp, Receive, Scope, Send

from mocara import __version__
from mocara.authoring.history import MAX_PAGE, Page, read_history
from mocara.authoring.records.replay import Replay
from mocara.authoring.request import MAX_REQUEST_BYTES, EmbedRequest, Request
from mocara.authoring.validation import describe
from mocara.runtime.client import HOST, SECRET_HEADER
from mocara.runtime.errors import InputError
from mocara.runtime.launcher import Announcement
from mocara.worker.backends import Backends, describe_backends
from mocara.worker.generation import embed, generate, verify
from mocara.worker.jobs import Job, JobQueue, JobState, QueueFullError, Work
from mocara.worker.models import Health, Models


class Refusal(BaseModel):
    detail: str


@dataclass
class _Admission:
    """Runs before a body is read. The Host check stops web pages that point their own name at this machine."""

    app: ASGIApp
    me: Announcement

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else self._refusal(Headers(scope=scope), scope["path"])
        await (refusal or self.app)(scope, receive, send)

    def _refusal(self, headers: Headers, path: str) -> Response | None:
        port, secret = self.me.port, headers.get(SECRET_HEADER, "")
        if headers.get("host", "").lower() not in (f"{HOST}:{port}", f"localhost:{port}"):
            return _refusal(HTTPStatus.FORBIDDEN, f"The Host header must be {HOST}:{port}.")
        if path != "/health" and not secrets.compare_digest(secret.encode(), self.me.secret.encode()):
            return _refusal(HTTPStatus.FORBIDDEN, f"{SECRET_HEADER} must hold the secret from the worker's pid file.")
        return None


def create_app(models: Models, jobs: JobQueue, output_dir: Path, me: Announcement, stop: threading.Event) -> FastAPI:
    app = FastAPI(
        title="Mocara worker",
        version=__version__,
        responses={status: {"model": Refusal} for status in (400, 403, 404, 413, 422, 429)},
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_REQUEST_BYTES,
        telemetry={"auto_configure": False},  # prompts stay on this machine, whatever the environment says
    )

    app.add_middleware(_Admission, me=me)

    @app.exception_handler(RequestValidationError)
    def refuse_fields(_: fastapi.Request, error: RequestValidationError) -> Response:
        errors = [{**each, "loc": each["loc"][1:]} for each in error.errors()]  # the first part says body or query
        if errors[0]["type"] == "json_invalid":
            return _refusal(HTTPStatus.UNPROCESSABLE_ENTITY, f"The body is not JSON: {errors[0]['ctx']['error']}.")
        if not isinstance(error.body, dict) and not errors[0]["loc"]:
            return _refusal(
                HTTPStatus.UNPROCESSABLE_ENTITY, "The body must be a JSON object, sent as application/json."
            )
        return _refusal(HTTPStatus.UNPROCESSABLE_ENTITY, describe(errors))

    @app.exception_handler(InputError)
    def refuse_input(_: fastapi.Request, error: InputError) -> Response:
        return _refusal(HTTPStatus.UNPROCESSABLE_ENTITY, str(error))

    @app.exception_handler(QueueFullError)
    def refuse_more(_: fastapi.Request, error: QueueFullError) -> Response:
        return _refusal(HTTPStatus.TOO_MANY_REQUESTS, str(error))

    def submit(work: Work, seed: int | None = None) -> JobState:
        return jobs.submit(lambda job: models.with_room(partial(work, job)), seed)

    def submit_generation(request: Request, replay: Replay | None) -> JobState:
        models.check(request)
        request = request.seeded()  # at once, so that a client can repeat a job that a crash loses
        return submit(partial(generate, request, replay, models, output_dir), request.seed)

    async def known_job(job_id: str) -> Job:
        if job := jobs.get(job_id):
            return job
        raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such job.")

    @app.get("/health")
    async def health() -> Health:
        return models.health.model_copy(update={"instance": me.instance})

    @app.get("/backends")
    def get_backends() -> Backends:
        return describe_backends(models.health)

    @app.get("/history")
    def get_history(
        search: Annotated[str, Query(max_length=1000)] = "",
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=1, le=MAX_PAGE)] = 20,
    ) -> Page:
        return read_history(output_dir, search, offset, limit)

    @app.post("/generate")
    def post_generate(request: Request) -> JobState:
        return submit_generation(request, None)

    @app.post("/replay")
    def post_replay(replay: Replay) -> JobState:
        return submit_generation(replay.request, replay)

    @app.post("/embed")
    def post_embed(request: EmbedRequest) -> JobState:
        return submit(partial(embed, request, models))

    @app.post("/verify")
    def post_verify() -> JobState:
        return submit(partial(verify, models))

    @app.get("/jobs/{job_id}")
    def get_job(job: Annotated[Job, Depends(known_job)], wait: Annotated[float, Query(ge=0, le=5)] = 0) -> JobState:
        job.ended.wait(wait)
        return job.view()

    @app.delete("/jobs/{job_id}")
    def delete_job(job: Annotated[Job, Depends(known_job)]) -> JobState:
        jobs.cancel(job)
        return job.view()

    @app.post("/shutdown")
    async def shutdown() -> dict[str, str]:
        stop.set()  # the server finishes this answer before it exits
        return {"status": "stopping"}

    return app


def _refusal(status: HTTPStatus, message: str) -> Response:
    # A message may quote a field name that is not valid Unicode.
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status)
