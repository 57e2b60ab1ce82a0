"""The pose on a frame where a section or a sub-sequence ends, and so no longer plays.

A bake has only whole frames, of which the last good one is a frame early. So the body is read a moment before the end.
"""

import math
from collections.abc import Iterable

import numpy as np
import unreal

from mocara.editor import meshes
from mocara.editor.meshes import Character
from mocara.editor.sequencer import carriers
from mocara.editor.sequencer.body import Body
from mocara.motion.clip import Clip
from mocara.motion.frames import cut
from mocara.motion.unreal_space import keys_without_scale
from mocara.retarget.engine_result import EngineKeys

NO_SOCKET = "MocaraNoSuchSocket"  # gives the component's own transform. With no name it may be the actor's
_MOMENT_S = 0.00025  # more than the error of the editor's seconds, and 1 mm at 4 m/s
_AGREES_M = 0.001


class EndPose:
    def __init__(self, body: Body, character: Character, frame: int, ends_s: Iterable[float]) -> None:
        """Evaluates the sequence as it is now. Any of `ends_s` may fall just short of the frame."""
        rate, ticks = carriers.display_rate(body.sequence), body.sequence.get_tick_resolution()
        end_s = min(each for each in (*ends_s, float(frame / rate)) if round(each * rate) == frame)
        ticks_s = ticks.numerator / ticks.denominator
        moments = round((frame - 1) / rate * ticks_s), math.floor((end_s - _MOMENT_S) * ticks_s)
        times = unreal.Array.cast(unreal.FrameNumber, list(map(unreal.FrameNumber, moments)))
        read = unreal.ControlRigSequencerLibrary.get_skeletal_mesh_component_world_transforms
        component, unit = body.spawned()[0], unreal.MovieSceneTimeUnit.TICK_RESOLUTION
        self._character = character
        self._component = list(read(body.sequence, component, times, unit, unreal.Name(NO_SOCKET)))
        self._bones = {
            joint: list(read(body.sequence, component, times, unit, character.bone(joint)))
            for joint in character.body_joints
        }

    def after(self, baked: Clip) -> Clip | None:
        """`baked` is the frame before, which gives the fingers. None unless the bones read the same there."""
        if any(len(found) != 2 for found in (self._component, *self._bones.values())):
            return None
        joints, parents, rows = list(self._bones), baked.skeleton.parents, []
        for moment, component in enumerate(self._component):
            placed = {joint: world[moment].make_relative(component) for joint, world in self._bones.items()}
            placed[-1] = unreal.Transform()
            rows.append([meshes.numbers(placed[joint].make_relative(placed[parents[joint]])) for joint in joints])
        keys = keys_without_scale(np.array(rows), joints, parents, self._character.scales)
        both = EngineKeys(joints, keys).over(baked)
        return cut(both, [1]) if np.abs(both.positions_m[0] - baked.positions_m[0]).max() < _AGREES_M else None
