"""Runs schemathesis against a worker that this starts on loopback. No answer may be a 5xx, hang or break the schema.

python -m devtools.soak.api 500
"""

import argparse
import time
from collections import Counter
from dataclasses import replace
from typing import Any

import schemathesis
from hypothesis import HealthCheck, given, seed, settings
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import (
    content_type_conformance,
    response_schema_conformance,
    status_code_conformance,
)

from devtools.soak.trial import CHECKPOINT, QUICK, require, require_only_whole_takes, scratch_options
from mocara.runtime.client import HOST, SECRET_HEADER, WorkerClient
from mocara.runtime.launcher import log_file, open_worker

_CHECKS: list[Any] = [
    not_a_server_error,
    status_code_conformance,
    content_type_conformance,
    response_schema_conformance,
]
_JOB_WAIT_S = 0.3


def run(examples: int, random_seed: int) -> Counter[str]:
    """How often each status came back. Each operation gets `examples` valid requests and as many invalid ones."""
    answers = Counter[str]()
    with scratch_options() as options:
        with open_worker(replace(options, encoder=str(CHECKPOINT.parents[1] / "text-parity"))) as worker:
            worker.run("/generate", QUICK)
            headers = {SECRET_HEADER: worker.client.secret}
            schema = schemathesis.openapi.from_url(f"http://{HOST}:{worker.client.port}/openapi.json", headers=headers)
            operations: Any = schema.exclude(path="/shutdown").get_all_operations()
            for result in operations:
                for mode in schemathesis.GenerationMode:
                    _try(result.ok(), mode, examples, random_seed, worker.client, answers)
            worker.run("/generate", QUICK)
        require("Traceback" not in (log := log_file(options.output_dir).read_text("utf-8")), log[-3000:])
        require_only_whole_takes(options.output_dir)
    return answers


def _try(
    operation: Any, mode: Any, examples: int, random_seed: int, client: WorkerClient, answers: Counter[str]
) -> None:
    if mode.is_negative and not (operation.body or operation.query):
        return

    @seed(random_seed)
    @settings(max_examples=examples, deadline=None, database=None, suppress_health_check=list(HealthCheck))
    @given(operation.as_strategy(generation_mode=mode))
    def one_call(case: Any) -> None:
        if operation.path == "/generate" and isinstance(case.body, dict) and len(case.body) % 2:
            case.body = _runnable(case.body)
        response = case.call_and_validate(headers={SECRET_HEADER: client.secret}, checks=_CHECKS, timeout=120)
        answers[str(response.status_code)] += 1
        if response.status_code == 200 and operation.method == "post":
            answers[f"job {_ending(client, response.json()['job_id'])}"] += 1

    one_call()


def _runnable(body: dict[str, Any]) -> dict[str, Any]:
    """The schema cannot say how fields depend on each other, so left alone hardly a request would become a job."""
    return QUICK | {name: value for name, value in body.items() if name not in ("segments", "model", "embeddings")}


def _ending(client: WorkerClient, job_id: str) -> str:
    client.job(job_id, _JOB_WAIT_S)
    client.cancel(job_id)
    deadline = time.monotonic() + 120
    while (job := client.job(job_id, 5))["status"] == "running":
        require(time.monotonic() < deadline, f"the job hangs: {job}")
    return str(job["status"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("examples", type=int)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(dict(sorted(run(arguments.examples, arguments.seed).items())))
