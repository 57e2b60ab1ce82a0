"""A clip that new motion is joined to, as it is on its own skeleton and on SOMA."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from mocara.authoring.game.joining import is_same_rig
from mocara.authoring.records.source_motion import read_source_motion
from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.motion.contacts import contacts_of
from mocara.motion.files.rules import as_soma
from mocara.motion.formats import read_clip
from mocara.motion.frames import cut
from mocara.motion.in_place import with_travel, without_travel
from mocara.motion.treadmill import with_treadmill_travel
from mocara.retarget.character import Humanoid
from mocara.retarget.clip_recognition import recognise_clip
from mocara.retarget.source import SOMA
from mocara.retarget.transfer import size_ratio, transfer
from mocara.runtime.errors import InputError

_SETTLING_S, _RINGING = 0.1, 2  # a filtered jump rings on for so long, at over this many times any later step
_JUMP, _JUMP_LEGS = 5, 0.1  # times any later step, and in leg lengths


@dataclass(frozen=True, eq=False)
class Original:
    clip: Clip  # as it plays, at any rate
    character: Humanoid | None = None  # whose skeleton it is on; by default it is recognised from the clip
    name: str = ""
    take: Clip | None = None  # on SOMA77, if `clip` is that take on the character

    @property
    def seconds(self) -> float:
        return (len(self.clip) - 1) / self.clip.fps

    @cached_property
    def humanoid(self) -> Humanoid:
        if self.character and not is_same_rig(self.character.skeleton, self.clip.skeleton):
            raise InputError(f"{self.name or 'The clip'} is not on the character's skeleton. Retarget it first.")
        return self.character or recognise_clip(self.clip)

    @cached_property
    def own(self) -> Clip:
        """The same keys, with their contacts, and with their travel if they play in place."""
        body = self.humanoid.body
        clip = with_treadmill_travel(cut(self.clip, slice(None)), body)
        return replace(clip, foot_contacts=contacts_of(with_travel(clip), body))

    @cached_property
    def on_soma(self) -> Clip:
        """On SOMA77, at the take's rate or else the clip's."""
        if self.take is not None:
            return Original(self.take).own
        own = self.own
        if skeleton := as_soma(own.skeleton):
            return replace(own, skeleton=skeleton) if skeleton is soma.SOMA77 else soma.to_soma77(own)
        clip = transfer(replace(with_travel(own), foot_contacts=own.foot_contacts), self.humanoid, SOMA)
        if own.removed_travel_m is None:
            return clip
        return without_travel(clip, size_ratio(self.humanoid, SOMA) * own.removed_travel_m)

    @property
    def is_on_soma(self) -> bool:
        """Whether SOMA's version is all that there is to keep."""
        return as_soma(self.clip.skeleton) is soma.SOMA77 and bool(np.isclose(self.clip.fps, soma.FPS, rtol=1e-4))

    def without_rest_frame(self) -> "Original":
        """Many capture files start with a T-pose and jump out of it. No motion should lead into that."""
        settled = max(round(_SETTLING_S * self.clip.fps), 1)
        if len(self.clip) < settled + 4 or (self.take is not None and len(self.take) != len(self.clip)):
            return self
        joints_m = cut(self.clip, slice(2 * settled + 3)).positions_of_m(self.humanoid.body.main_joints)
        steps_m = np.linalg.norm(np.diff(joints_m, axis=0), axis=-1).mean(axis=1)
        usual_m = steps_m[settled:].max()
        if steps_m[0] < max(_JUMP * usual_m, _JUMP_LEGS * self.humanoid.leg_length_m):
            return self
        rest = slice(np.flatnonzero(steps_m > _RINGING * usual_m)[-1] + 1, None)
        return Original(cut(self.clip, rest), self.humanoid, self.name, self.take and cut(self.take, rest))


def open_original(path: Path, character: Humanoid | None = None, fps: float | None = None) -> Original:
    """The clip in a file. Given a character that it is not on, it is that clip as Mocara finishes it there."""
    clip = read_clip(path)
    if character is None or is_same_rig(character.skeleton, clip.skeleton):
        return Original(clip, character, path.name)
    motion = read_source_motion(path)
    finished = (motion.at_rate(fps) if fps else motion).on(character)
    return Original(finished.clip, character, path.name, motion.clip)
