"""The parity cases, as the requests that a user would write."""

import json

import numpy as np

from mocara.authoring.request import parse_request
from tests.data_paths import PARITY

_SETTINGS = {path.stem: json.loads(path.read_bytes()) for path in sorted((PARITY / "cases").glob("*.json"))}
SAMPLE_CASES = [name for name, settings in _SETTINGS.items() if settings["kind"] == "sample"]


def load_arrays(name):
    with np.load(PARITY / "cases" / f"{name}.npz") as arrays:
        return dict(arrays)


def request_body(name):
    case = _SETTINGS[name]
    weights = np.atleast_1d(case["cfg_weight"] or []).tolist()
    return {
        "segments": [{"prompt": p, "duration": n / 30} for p, n in zip(case["prompts"], case["frames"], strict=True)],
        "diffusion_steps": case["steps"],
        "guidance": case["cfg_type"].replace("nocfg", "none"),
        "cleanup": False,
        **dict(zip(("text_guidance", "constraint_guidance"), weights, strict=False)),
        **{key: case[key] for key in ("seed", "first_heading", "transition_frames", "constraints")},
    }


def load_request(name):
    return parse_request(request_body(name))


def assert_within(actual, expected, tolerance):
    np.testing.assert_allclose(actual, expected, rtol=0, atol=tolerance, equal_nan=False)
