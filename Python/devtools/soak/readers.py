"""Feeds damaged files to the readers, and to what first uses their results. Each must work or refuse in one line.

python -m devtools.soak.readers 20000
"""

import argparse
import copy
import faulthandler
import io
import json
import random
import re
import shutil
import struct
import time
import warnings
from collections import Counter
from collections.abc import Callable
from pathlib import Path
from tempfile import mkdtemp
from typing import Any

import numpy as np

from devtools.soak.trial import CHECKPOINT, require
from mocara.authoring.history import read_history
from mocara.authoring.pins.pinning import read_pins
from mocara.authoring.record import read_record
from mocara.authoring.records.replay import replay_of
from mocara.authoring.request_file import assemble_request
from mocara.motion import soma, unreal_space
from mocara.motion.files.bvh import bvh_bytes
from mocara.motion.files.gltf import figure_glb
from mocara.motion.files.npz import npz_bytes
from mocara.motion.formats import read_clip
from mocara.motion.rig_files import read_rig
from mocara.retarget.mapping import mapping_bytes, read_mapping
from mocara.retarget.recognition import recognise
from mocara.runtime.errors import InputError

_HANG_S = 60
_DATA = CHECKPOINT.parents[1]
_NUMBERS = [0, -1, 1, 2, 0.5, 255, 2**31, 2**64, -(2**63), 1e-320, 1e30, 1e308, float("nan"), float("inf"), 10**400]
_VALUES: list[object] = [
    *_NUMBERS,
    None,
    True,
    "",
    "Hips",
    "舞\n",
    "\ud800",
    "x" * 5000,
    [],
    [[]],
    [0] * 3,
    {},
    {"type": []},
]
_WORDS = [
    *(str(number).encode() for number in _NUMBERS),
    *b"{ } ROOT JOINT End Site OFFSET CHANNELS MOTION Frames: Xposition Zrotation \xff \0 1e999999999 - 1,5".split(),
    b"JOINT a { OFFSET 0 0 0 CHANNELS 0 " * 3000,
    b"",
]

Damage = Callable[[bytes, random.Random], bytes]


def _damage_bytes(data: bytes, rng: random.Random) -> bytes:
    start = rng.randrange(len(data) + 1)
    end = start + rng.choice([0, 1, 4, 100, len(data)])
    return (
        data[:start] + rng.choice([b"", rng.randbytes(4), b"\xff" * 4, data[start:end] * 2, b"[" * 3000]) + data[end:]
    )


def _damage_words(data: bytes, rng: random.Random) -> bytes:
    parts = re.split(rb"(\s+)", data)
    for _ in range(rng.randint(1, 3)):
        near_motion = parts.index(b"MOTION") + rng.randrange(12) if b"MOTION" in parts else 0
        parts[rng.choice([rng.randrange(len(parts)), rng.randrange(40), near_motion]) // 2 * 2] = rng.choice(_WORDS)
    return b"".join(parts)


def _damage_json(data: bytes, rng: random.Random) -> bytes:
    root = [json.loads(data)]
    for _ in range(rng.randint(1, 2)):
        holder: Any = root
        key: Any = 0
        while isinstance(inner := holder[key], dict | list) and inner and (holder is root or rng.random() < 0.85):
            holder, key = inner, rng.choice(list(inner) if isinstance(inner, dict) else range(len(inner)))
        sibling = rng.choice(list(holder.values()) if isinstance(holder, dict) else holder)
        holder[key] = copy.deepcopy(rng.choice([sibling, rng.randrange(80), rng.choice(_VALUES), rng.choice(_VALUES)]))
        if holder is not root and rng.random() < 0.15:
            del holder[key]
    return json.dumps(root[0]).encode()


def _damage_glb(data: bytes, rng: random.Random) -> bytes:
    end = 20 + int.from_bytes(data[12:16], "little")
    text = _damage_json(data[20:end], rng)
    text += b" " * (-len(text) % 4)
    return data[:8] + struct.pack("<II4s", len(data) - end + 20 + len(text), len(text), b"JSON") + text + data[end:]


def _damage_arrays(data: bytes, rng: random.Random) -> bytes:
    arrays = dict(np.load(io.BytesIO(data)))
    for name in rng.sample(sorted(arrays), rng.randint(1, 2)):
        array = arrays.pop(name)
        spoilt = np.array(array, dtype=float if array.dtype.kind != "U" else None)
        spoilt.flat[rng.randrange(array.size)] = rng.choice(_NUMBERS[:-1])
        flat = array.ravel()
        others = [np.zeros_like(array), flat, flat[:0], array[None], array.T, array.astype(str), np.array([None])]
        if rng.random() < 0.9:
            arrays[name] = spoilt if rng.random() < 0.4 else rng.choice(others)
    np.savez(file := io.BytesIO(), **arrays)
    return file.getvalue()


def _targets() -> dict[str, tuple[bytes, Damage, Callable[[Path], object]]]:
    """By file name: a sound file, the damage that knows its format, and its use."""
    clip = read_clip(_DATA / "parity" / "cases" / "decode_tpose.bvh")
    pose = {"local_joints_rot": [[[0.1, 0, 0]] * 30], "root_positions": [[0, 1, 0]], "frame_indices": [1]}
    pins = [
        {"type": "root2d", "frame_indices": [0], "smooth_root_2d": [[0, 1]], "global_root_heading": [[1, 0]]},
        {"type": "fullbody", **pose},
        {"type": "end-effector", "joint_names": ["LeftHand"], **pose},
    ]
    request = {"segments": [{"prompt": "walk", "duration": 1}], "seed": 1, "constraints": pins, "embeddings": [[1.0]]}
    offsets_cm = unreal_space.positions_to_unreal_cm(soma.SOMA30.rest_offsets_m).tolist()
    bones = [
        {"name": name, "parent": parent, "translation": offset_cm, "rotation": [0, 0, 0, 1], "scale": [1, 1, 1]}
        for name, parent, offset_cm in zip(soma.SOMA30.joint_names, soma.SOMA30.parents, offsets_cm, strict=True)
    ]

    def use_clip(path: Path) -> None:
        require(np.isfinite(read_clip(path).positions_m).all(), "a clip that was accepted is not finite")

    def use_record(path: Path) -> None:
        page = read_history(path.parent)
        require(page["total"] + page["skipped"] == 1 and json.dumps(page, allow_nan=False), "it is not counted")
        record = read_record(path)
        replay_of(record, record.candidates)

    return {
        "clip.bvh": (bvh_bytes(clip), _damage_words, use_clip),
        "clip.npz": (npz_bytes(clip), _damage_arrays, use_clip),
        "rig.json": (json.dumps({"bones": bones}).encode(), _damage_json, lambda path: recognise(read_rig(path))),
        "rig.glb": (figure_glb(soma.SOMA30), _damage_glb, lambda path: recognise(read_rig(path))),
        "mapping.json": (mapping_bytes(recognise(soma.SOMA77)), _damage_json, lambda p: read_mapping(p, soma.SOMA77)),
        "constraints.json": (json.dumps(pins).encode(), _damage_json, lambda path: read_pins(path, clip)),
        "request.json": (json.dumps(request).encode(), _damage_json, lambda path: assemble_request(path, [], [], {})),
        "mocara_record.json": ((_DATA / "record-1.json").read_bytes(), _damage_json, use_record),
    }


def run(cases: int, seed: int) -> tuple[dict[str, Counter[str]], list[str]]:
    """Each reader's outcomes, and a line for each kind of failure, which names a file that shows it."""
    scratch, outcomes, failures = Path(mkdtemp()), {}, {}
    for name, (sound, damage, use) in _targets().items():
        path, rng, outcomes[name] = scratch / name, random.Random(f"{seed} {name}"), Counter[str]()
        path.write_bytes(sound)
        use(path)
        for case in range(cases):
            path.write_bytes((damage if rng.random() < 0.75 else _damage_bytes)(sound, rng))
            started_s = time.process_time()
            outcome = _outcome(use, path)
            outcomes[name]["slowest_ms"] = max(
                outcomes[name]["slowest_ms"], int(1e3 * (time.process_time() - started_s))
            )
            outcomes[name][outcome if outcome in ("read", "refused") else "FAILED"] += 1
            if outcome not in ("read", "refused") and (name, outcome[:40]) not in failures:
                failures[name, outcome[:40]] = f"{path.rename(scratch / f'{case}-{name}')}: {outcome}"
    if not failures:
        shutil.rmtree(scratch)
    return outcomes, list(failures.values())


def _outcome(use: Callable[[Path], object], path: Path) -> str:
    faulthandler.dump_traceback_later(_HANG_S, exit=True, file=2)
    try:
        with warnings.catch_warnings(action="error"):  # a warning would be a second line on standard error
            use(path)
    except InputError as error:
        return "refused" if len(str(error)) < 20_000 else "a refusal that is too long to read"
    except Exception as error:
        return f"{type(error).__name__}: {str(error)[:200]}"
    finally:
        faulthandler.cancel_dump_traceback_later()
    return "read"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", type=int, help="for each reader")
    parser.add_argument("--seed", type=int, default=0)
    given = parser.parse_args()
    counts, failed = run(given.cases, given.seed)
    print(*(f"{name:20} {dict(sorted(count.items()))}" for name, count in counts.items()), *failed, sep="\n")
    raise SystemExit(bool(failed))
