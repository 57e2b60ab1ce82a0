"""Any humanoid's clip, cleaned and measured on its own skeleton."""

from collections.abc import Sequence

from mocara.motion.body import Body, soma_body
from mocara.motion.cleanup.clean import clean
from mocara.motion.clip import Clip
from mocara.motion.files.rules import as_soma
from mocara.motion.pins import Pin
from mocara.motion.quality.metrics import measure
from mocara.retarget.clip_recognition import recognise_clip
from mocara.retarget.finishing import Finished
from mocara.retarget.root_motion import with_ik_bones


def body_of(clip: Clip) -> Body:
    return soma_body(clip.skeleton) if as_soma(clip.skeleton) else recognise_clip(clip).body


def clean_any(clip: Clip, pins: Sequence[Pin]) -> Finished:
    body = body_of(clip)
    cleaned = with_ik_bones(clean(clip, body, pins), body)
    return Finished(cleaned, measure(cleaned, body, pins))
