"""Where a take came from, in words."""

from mocara.authoring.record import Record
from mocara.lab.take_ref import OpenTake


def model_name(name: str, draft: bool) -> str:
    return "Draft model" if draft else name


def summary(take: OpenTake) -> str:
    record, candidate = take.ref.record, take.ref.candidate
    if record is None or candidate is None:
        return f"From {take.ref.file.name}"
    if not take.pose.generated:
        return "From a file, with AutoPose"
    request = record.request
    return "\n".join(
        [
            f"{_model(record)}, seed {candidate.seed}, take {candidate.index + 1} of {request.candidate_count}",
            f"Guidance: text {request.text_guidance:.1f}, constraint {request.constraint_guidance:.1f}",
            f"Text encoder: {record.text_encoder_precision or 'not used'}{_refinement(take)}",
        ]
    )


def details(take: OpenTake) -> str:
    lines = [str(take.ref.file)]
    if record := take.ref.record:
        lines += [
            record.prompt,
            f"Job {record.job_id}, {record.created_utc.astimezone():%Y-%m-%d %H:%M}, on {record.device}",
            f"{record.frame_count} frames, {record.request.diffusion_steps} steps, bundle {record.bundle_digest[:12]}",
        ]
    return "\n".join([*lines, "", "On this character:", *(" ".join(line.split()) for line in take.metrics.lines())])


def _model(record: Record) -> str:
    return model_name(record.model.name, record.draft) + ("" if record.model.verified else " (unverified)")


def _refinement(take: OpenTake) -> str:
    record = take.ref.record
    assert record
    if record.autopose_of:
        return ", with AutoPose"
    if record.request.constraint_preset:
        return ", two-hand grip"
    if take.metrics.pins:
        return f", pins within {max(error.position_cm for error in take.metrics.pins):.1f} cm"
    return ""
