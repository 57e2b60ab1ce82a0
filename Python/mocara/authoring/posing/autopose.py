"""AutoPose: the keys baked into the clip without the model, and kept as a new take."""

import secrets
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np

from mocara import __version__
from mocara.authoring.posing.baked import baked_bytes, baked_path
from mocara.authoring.posing.edits import Edits, edits_path, write_edits
from mocara.authoring.posing.refining import pinned_keys
from mocara.authoring.posing.take import PoseTake, turns_between
from mocara.authoring.record import Candidate, ModelIdentity, Record, candidate_name
from mocara.authoring.request import MAX_SECONDS, MIN_SECONDS, Beat, Request, parse_request
from mocara.motion.arrays import Floats, Ints
from mocara.motion.clip import Clip
from mocara.motion.files.bvh import bvh_bytes
from mocara.motion.files.npz import npz_bytes
from mocara.motion.in_place import with_travel
from mocara.motion.quality.metrics import measure
from mocara.retarget.root_motion import with_ik_bones
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import transfer
from mocara.runtime import take_folder
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_atomically, write_new

_MARK = " (AutoPose)"


def autopose(take: PoseTake, edits: Edits) -> Clip:
    """The clip on the character under its keys. Frames that no key touches stay as they are, bit for bit."""
    if not len(frames := _touched(take, edits)):
        return take.clip
    posed = with_ik_bones(take.twisted(take.posed(edits, frames), frames), take.humanoid.body)
    return _spliced(take.clip, frames, posed.local_rotations, posed.local_translations_m)


def save_autopose(take: PoseTake, edits: Edits, output_dir: Path) -> Path:
    """Write it as a generation of its own, whole or not at all, and return the record's path."""
    if not len(frames := _touched(take, edits)):
        raise InputError("There is no key to apply. Key a pose first.")
    clip, job_id = autopose(take, edits), secrets.token_hex(6)
    on_soma = _on_soma(take, clip.poses_at(frames), frames)
    request = _request(take, edits)
    npz_name = candidate_name(job_id, 0, "npz")
    files = {
        "bvh": (candidate_name(job_id, 0, "bvh"), bvh_bytes(on_soma, standard_tpose=request.bvh_standard_tpose)),
        "npz": (npz_name, npz_bytes(on_soma)),
        "posed.npz": (baked_path(Path(npz_name), take.humanoid).name, baked_bytes(clip, take.humanoid)),
    }
    record = _record(take, job_id, request, {suffix: name for suffix, (name, _) in files.items()}, on_soma)
    with take_folder.open_staging(output_dir, job_id) as staging:
        try:
            for name, data in files.values():
                write_new(staging / name, data)
            if edits.waypoints:
                write_edits(edits_path(staging, job_id, take.humanoid), Edits(waypoints=edits.waypoints))
            write_atomically(staging / take_folder.record_name(job_id), record.to_bytes())
            take_folder.publish(output_dir, job_id)
        except OSError as error:
            raise InputError(f"Cannot write the take to {output_dir}: {error.strerror}.") from error
    return output_dir / take_folder.record_name(job_id)


def _touched(take: PoseTake, edits: Edits) -> Ints:
    touched = np.zeros(len(take.clip), dtype=bool)
    for key in edits.keys:
        touched[max(key.touched.start, 0) : key.touched.stop] |= key.bone in take.bones
    return np.flatnonzero(touched)


def _spliced(clip: Clip, frames: Ints, local_rotations: Floats, translations_m: Floats) -> Clip:
    whole = replace(
        clip, local_rotations=clip.local_rotations.copy(), local_translations_m=clip.local_translations_m.copy()
    )
    whole.local_rotations[frames], whole.local_translations_m[frames] = local_rotations, translations_m
    return whole


def _on_soma(take: PoseTake, posed: Clip, frames: Ints) -> Clip:
    """The same change on SOMA, for other characters. Only the change is carried back, so no edge of a key jumps."""
    before, after = (transfer(each, take.humanoid, SOMA) for each in (take.clip.poses_at(frames), posed))
    own = take.soma_clip.poses_at(frames)
    translations_m = own.local_translations_m + after.local_translations_m - before.local_translations_m
    spliced = _spliced(take.soma_clip, frames, own.local_rotations @ turns_between(before, after), translations_m)
    return replace(spliced, heading_cos_sin=None)


def _request(take: PoseTake, edits: Edits) -> Request:
    """The keys become the take's pins, so that finishing on another character, or regenerating, keeps their poses."""
    if take.record is None:
        seconds = min(max(len(take.clip) / take.clip.fps, MIN_SECONDS), MAX_SECONDS)
        return Request(segments=[Beat(prompt="A clip from a file", duration=seconds)], seed=0)
    body = take.record.request.model_dump(mode="json") | {"seed": _original(take).seed, "candidate_count": 1}
    if take.generated and take.record.request.travel is None:  # a loop of a given speed can have no pins
        pins = pinned_keys(take, replace(edits, waypoints=()), len(take.clip), take.record.request.new_frames).fields
        body |= pins if pins["constraints"] else {}
    return parse_request(body | {"keep": True, "preview": None})


def _original(take: PoseTake) -> Candidate:
    assert take.record
    return next(candidate for candidate in take.record.candidates if candidate.index == take.candidate)


def _record(take: PoseTake, job_id: str, request: Request, files: dict[str, str], on_soma: Clip) -> Record:
    candidate = Candidate(
        index=0,
        seed=request.seed or 0,
        files=files,
        arithmetic=_original(take).arithmetic if take.record else "float32",
        metrics=measure(with_travel(on_soma), SOMA.body),
    )
    own = {
        "mocara_version": __version__,
        "job_id": job_id,
        "created_utc": datetime.now(UTC),
        "prompt": (take.record.prompt.removesuffix(_MARK) if take.record else request.beats[0].prompt) + _MARK,
        "request": request,
        "constraint_count": len(request.constraints),
        "candidates": [candidate],
    }
    if take.record:
        origin = {"autopose_of": take.record.job_id, "replay_of": None, "character": None, "shot": None}
        return take.record.model_copy(update=own | origin)
    no_model = {
        "cleaned_prompts": [],
        "fps": round(on_soma.fps),
        "frame_count": len(on_soma),
        "model": ModelIdentity(name="none", verified=False, digest=""),
        "draft": False,
        "text_encoder": None,
        "text_encoder_precision": None,
        "bundle_digest": "",
        "backend": "",
        "device": "",
        "embeddings": [],
    }
    return Record.model_validate(own | no_model)
