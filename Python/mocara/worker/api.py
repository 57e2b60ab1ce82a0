"""The worker's HTTP interface. `docs/worker.md` describes it."""

import secrets
import threading
from collections.abc import Awaitable, Callable
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Annotated

import fastapi
from fastapi import Depends, FastAPI, HTTPException, Query, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from mocara import __version__
from mocara.authoring.request import MAX_REQUEST_BYTES, EmbedRequest, Request
from mocara.authoring.validation import describe
from mocara.runtime.client import HOST, SECRET_HEADER
from mocara.runtime.errors import InputError
from mocara.runtime.launcher import Announcement
from mocara.worker.generation import embed, generate, verify
from mocara.worker.jobs import Job, JobQueue, JobState, QueueFullError, Work
from mocara.worker.models import Health, Models


def create_app(models: Models, jobs: JobQueue, output_dir: Path, me: Announcement, stop: threading.Event) -> FastAPI:
    app = FastAPI(
        title="Mocara worker",
        version=__version__,
        docs_url=None,
        redoc_url=None,
        max_body_size=MAX_REQUEST_BYTES,
        telemetry={"auto_configure": False},  # prompts stay on this machine, whatever the environment says
    )

    @app.middleware("http")
    async def admit(request: fastapi.Request, answer: Callable[[fastapi.Request], Awaitable[Response]]) -> Response:
        """Runs before a body is read. The Host check stops web pages that point their own name at this machine."""
        if request.headers.get("host", "").lower() not in (f"{HOST}:{me.port}", f"localhost:{me.port}"):
            return _refusal(HTTPStatus.FORBIDDEN, f"The Host header must be {HOST}:{me.port}.")
        secret = request.headers.get(SECRET_HEADER, "")
        if request.scope["path"] != "/health" and not secrets.compare_digest(secret.encode(), me.secret.encode()):
            return _refusal(HTTPStatus.FORBIDDEN, f"{SECRET_HEADER} must hold the secret from the worker's pid file.")
        return await answer(request)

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

    def submit(work: Work) -> JobState:
        return jobs.submit(lambda job: models.with_room(partial(work, job)))

    def known_job(job_id: str) -> Job:
        if job := jobs.get(job_id):
            return job
        raise HTTPException(HTTPStatus.NOT_FOUND, "There is no such job.")

    @app.get("/health")
    async def health() -> Health:
        return models.health.model_copy(update={"instance": me.instance})

    @app.post("/generate")
    def post_generate(request: Request) -> JobState:
        models.check(request)
        return submit(partial(generate, request, models, output_dir))

    @app.post("/embed")
    def post_embed(request: EmbedRequest) -> JobState:
        return submit(partial(embed, request, models))

    @app.post("/verify")
    def post_verify() -> JobState:
        return submit(partial(verify, models))

    @app.get("/jobs/{job_id}")
    def get_job(job: Annotated[Job, Depends(known_job)], wait: Annotated[float, Query(ge=0, le=5)] = 0) -> JobState:
        job.ended.wait(wait)
        return job.state

    @app.delete("/jobs/{job_id}")
    def delete_job(job: Annotated[Job, Depends(known_job)]) -> JobState:
        jobs.cancel(job)
        return job.state

    @app.post("/shutdown")
    async def shutdown() -> dict[str, str]:
        stop.set()  # the server finishes this answer before it exits
        return {"status": "stopping"}

    return app


def _refusal(status: HTTPStatus, message: str) -> Response:
    # A message may quote a field name that is not valid Unicode.
    return JSONResponse({"detail": message.encode(errors="replace").decode()}, status)
