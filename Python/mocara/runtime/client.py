"""Calls to a running worker. Each blocks, so the editor makes them off its game thread."""

import json
import time
from collections.abc import Callable
from contextlib import closing, suppress
from dataclasses import dataclass, field
from http import HTTPStatus
from http.client import HTTPConnection, HTTPException
from typing import Any
from urllib.parse import urlencode

from mocara.runtime.errors import InputError, MocaraError

HOST = "127.0.0.1"
SECRET_HEADER = "X-Mocara-Client"
_TIMEOUT_S = 120.0  # a worker that is importing torch on a cold disk answers late
_POLL_S = 0.1

Json = dict[str, Any]


class WorkerUnreachableError(MocaraError):
    """The worker has stopped, or never listened."""


class JobCancelledError(MocaraError):
    pass


@dataclass(frozen=True)
class WorkerClient:
    port: int
    secret: str = field(repr=False)

    def health(self, timeout_s: float = _TIMEOUT_S) -> Json:
        return self._call("GET", "/health", timeout_s=timeout_s)

    def backends(self) -> Json:
        return self._call("GET", "/backends")

    def history(self, search: str = "", offset: int = 0, limit: int = 20) -> Json:
        return self._call("GET", f"/history?{urlencode({'search': search, 'offset': offset, 'limit': limit})}")

    def queue(self, path: str, body: Json | None = None) -> Json:
        """Start any kind of job, and return its first state."""
        return self._call("POST", path, body)

    def submit(self, request: Json) -> str:
        """Queue a generation, and return its job's id."""
        return str(self.queue("/generate", request)["job_id"])

    def submit_embedding(self, prompts: list[str]) -> str:
        return str(self.queue("/embed", {"prompts": prompts})["job_id"])

    def submit_verification(self) -> str:
        return str(self.queue("/verify")["job_id"])

    def job(self, job_id: str, wait_s: float = 0.0) -> Json:
        """The job's state, after waiting up to `wait_s` for it to end."""
        return self._call("GET", f"/jobs/{job_id}?wait={wait_s}")

    def cancel(self, job_id: str) -> Json:
        return self._call("DELETE", f"/jobs/{job_id}")

    def shutdown(self) -> None:
        self._call("POST", "/shutdown")

    def wait(self, job_id: str, on_progress: Callable[[Json], None] = lambda job: None) -> Json:
        """The finished job, or its error raised.

        `on_progress` gets its state about ten times a second, and may raise to cancel it.
        """
        try:
            while (job := self.job(job_id, _POLL_S))["status"] in ("queued", "running"):
                on_progress(job)
        except WorkerUnreachableError:
            raise
        except BaseException:
            with suppress(MocaraError):  # a shared worker would go on without us
                self.cancel(job_id)
            raise
        if job["status"] == "cancelled":
            raise JobCancelledError("The job was cancelled.")
        _raise_error_of(job)
        return job

    def wait_until_ready(self) -> Json:
        """The health of a shared worker once it has loaded, or its error raised."""
        while not (health := self.health())["ready"]:
            _raise_error_of(health)
            time.sleep(_POLL_S)
        return health

    def _call(self, method: str, path: str, body: Json | None = None, timeout_s: float = _TIMEOUT_S) -> Json:
        # Not urllib, which would hand prompts and the secret to a system proxy.
        headers = {SECRET_HEADER: self.secret, "Content-Type": "application/json"}
        data = None if body is None else json.dumps(body, separators=(",", ":")).encode()
        try:
            with closing(HTTPConnection(HOST, self.port, timeout=timeout_s)) as connection:
                connection.request(method, path, data, headers)
                response = connection.getresponse()
                answer = response.read()
        except (OSError, HTTPException) as error:
            raise WorkerUnreachableError(f"The worker on port {self.port} does not answer ({error}).") from error
        try:
            reply = dict(json.loads(answer))
        except (ValueError, TypeError):
            raise MocaraError(f"The worker answered {response.status} {response.reason}.") from None
        if response.status >= HTTPStatus.BAD_REQUEST:
            refused = response.status == HTTPStatus.UNPROCESSABLE_ENTITY
            raise (InputError if refused else MocaraError)(reply.get("detail", response.reason))
        return reply


def _raise_error_of(state: Json) -> None:
    if state["error"] is not None:
        raise (InputError if state["bad_input"] else MocaraError)(state["error"])
