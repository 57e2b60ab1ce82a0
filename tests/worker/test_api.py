"""The HTTP contract, against a real worker on loopback."""

import json
import re
from contextlib import closing
from http.client import HTTPConnection

import pytest

from mocara.authoring.request import MAX_REQUEST_BYTES
from tests.data_paths import PARITY

VALID = {"prompt": "walk", "duration": 0.2, "diffusion_steps": 2, "embeddings": [[0.5] * 4096]}


@pytest.fixture
def call(worker):
    def send(method, path, body=None, **headers):
        headers = {"X-Mocara-Client": worker.client.secret, "Content-Type": "application/json"} | {
            name.replace("_", "-"): value for name, value in headers.items()
        }
        with closing(HTTPConnection("127.0.0.1", worker.client.port, timeout=120)) as connection:
            data = json.dumps(body) if isinstance(body, dict) else body
            connection.request(method, path, data, {name: value for name, value in headers.items() if value})
            response = connection.getresponse()
            return response.status, response.read().decode()

    return send


def test_a_job_is_queued_under_an_id_of_twelve_hex_digits(call):
    status, answer = call("POST", "/generate", VALID)
    assert (status, json.loads(answer)["status"]) == (200, "queued")
    assert re.fullmatch("[0-9a-f]{12}", json.loads(answer)["job_id"])


@pytest.mark.parametrize(
    ("body", "named"),
    [
        (VALID | {"duration": 999}, "duration"),
        (VALID | {"output_dir": "elsewhere"}, "output_dir: unknown field"),
        (VALID | {"embeddings": [[1.0] * 384]}, "embeddings: .*4096 numbers, not 384"),
        (VALID | {"model": "Kimodo-SOMA-RP-v1.2"}, "model: .*not installed"),
        (VALID | {"model": str(PARITY / "checkpoint")[-128:]}, "model: there is no"),
        (VALID | {"prompt": "\ud800"}, "prompt"),
        ('{"prompt": "walk", "duration": NaN}', "duration"),
        ('{"prompt": ', "not JSON"),
        ("", "body"),
    ],
)
def test_a_bad_request_gets_422_and_names_the_field(call, body, named):
    status, answer = call("POST", "/generate", body)
    assert status == 422
    assert re.search(named, json.loads(answer)["detail"])


def test_health_is_open_and_holds_no_secret(call, worker):
    status, answer = call("GET", "/health", X_Mocara_Client=None)
    assert (status, json.loads(answer)["model"]) == (200, "checkpoint")
    assert worker.client.secret not in answer


@pytest.mark.parametrize("secret", [None, "wrong", "é"])
@pytest.mark.parametrize(
    ("method", "path"),
    [("POST", "/generate"), ("GET", "/jobs/0"), ("GET", "/history"), ("GET", "/backends"), ("POST", "/shutdown")],
)
def test_everything_else_needs_the_secret(call, method, path, secret):
    assert call(method, path, X_Mocara_Client=secret)[0] == 403


def test_a_foreign_host_and_a_preflight_are_refused(call):
    assert call("GET", "/health", Host="example.invalid")[0] == 403
    preflight = {"Origin": "http://example.invalid", "Access_Control_Request_Method": "POST", "X_Mocara_Client": None}
    assert call("OPTIONS", "/generate", **preflight)[0] == 403


def test_an_oversized_body_is_refused_before_it_is_sent(call):
    assert call("POST", "/generate", Content_Length=str(MAX_REQUEST_BYTES + 1))[0] == 413


@pytest.mark.parametrize("method", ["GET", "DELETE"])
def test_an_unknown_job_gets_404(call, method):
    assert call(method, "/jobs/0123456789ab")[0] == 404


def test_a_body_of_undeclared_length_is_cut_off_at_the_limit(call):
    assert call("POST", "/generate", iter([b" " * MAX_REQUEST_BYTES, b"{}"]))[0] == 413


def test_history_lists_finished_takes_in_pages(call, worker):
    first, second = (worker.run("/generate", VALID | {"prompt": f"Tänzer & {n}"})["job_id"] for n in (1, 2))
    page = worker.client.history("tänzer &", limit=1)
    assert ([take["job_id"] for take in page["takes"]], page["total"]) == ([second], 2)
    assert worker.client.history("tänzer &", page["next_offset"])["takes"][0]["job_id"] == first
    assert [call("GET", f"/history?limit={limit}")[0] for limit in (0, 50, 51)] == [422, 200, 422]


def test_backends_say_what_blocks_them_and_name_no_path(worker):
    worker.run("/generate", VALID)
    answer = worker.client.backends()
    [used] = [backend for backend in answer["backends"] if backend["in_use"]]
    assert (used["name"], used["blockers"]) == (worker.client.health()["backend"], [])
    assert len(used["capabilities"]["constraint_types"]) == 7
    models = {model["name"]: model for model in answer["models"]}
    assert models["checkpoint"]["in_use"]
    assert "not installed" in models["Kimodo-SOMA-RP-v1.2"]["blockers"][0]
    assert not re.search(r"\w[/\\]\w", json.dumps(answer))
