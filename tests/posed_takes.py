"""Takes to pose, made without a worker."""

from dataclasses import replace
from functools import cache

from mocara.authoring.character_files import open_character
from mocara.authoring.posing.take import PoseTake
from mocara.authoring.record import read_record
from mocara.authoring.request import Beat
from mocara.motion.in_place import in_place
from mocara.retarget.finishing import retarget
from mocara.retarget.source import SOMA
from tests.moving_figure import moving_figure
from tests.sample_records import SAMPLE_RECORD


@cache
def rig(shared_data, name):
    return open_character(shared_data / "rigs" / f"{name}.json").humanoid


@cache
def _clips(character, frames, on_the_spot):
    source = in_place(moving_figure(frames)) if on_the_spot else moving_figure(frames)
    return retarget(source, SOMA, character).clip, source


def made_up_take(folder, character=SOMA, frames=60, job=1, **request):
    clip, source = _clips(character, frames, request.get("in_place", False))
    sample = read_record(SAMPLE_RECORD)
    fields = {"segments": [Beat(prompt="walk", duration=frames / 30)], "constraints": [], **request}
    changes = {"job_id": f"{job:012x}", "frame_count": frames, "request": sample.request.model_copy(update=fields)}
    return PoseTake(clip, character, source, folder, sample.model_copy(update=changes))


def made_by(take, refinement, job, **request):
    """The generation that a refinement asks for, with the motion of `take` in place of the model's."""
    body = take.record.request.model_dump(mode="json") | refinement.fields | request
    changes = {"job_id": f"{job:012x}", "request": type(take.record.request).model_validate(body)}
    return replace(take, record=take.record.model_copy(update=changes))
