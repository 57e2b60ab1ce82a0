"""The body of any clip, for cleaning and measuring it on its own skeleton."""

from mocara.motion.body import Body, soma_body
from mocara.motion.clip import Clip
from mocara.motion.file_rules import as_soma
from mocara.retarget.clip_recognition import recognise_clip


def body_of(clip: Clip) -> Body:
    return soma_body(clip.skeleton) if as_soma(clip.skeleton) else recognise_clip(clip).body
