"""Spline actors as root paths."""

import numpy as np
import unreal

from mocara.editor import meshes
from mocara.editor.sequencer.selection import spline_of
from mocara.motion.arrays import Floats
from mocara.motion.unreal_space import positions_from_unreal_m
from mocara.runtime.errors import InputError

_STEP_CM, _MOST_POINTS = 10, 1000


def in_level() -> dict[str, unreal.Actor]:
    """By path name."""
    actors = unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    return (
        {actor.get_path_name(): actor for actor in actors.get_all_level_actors() if spline_of(actor)} if actors else {}
    )


def points_m(actor_path: str) -> Floats:
    """`[P, 3]`, in the level, evenly spaced."""
    actor, name = in_level().get(actor_path), actor_path.rpartition(".")[2]
    if actor is None or (spline := spline_of(actor)) is None:
        raise InputError(f"The root path {name} is not in the open level. Choose another, or none, in Track Settings.")
    if (length_cm := spline.get_spline_length()) < _STEP_CM:
        raise InputError(f"The root path {actor.get_actor_label()} has no length. Drag its points apart.")
    distances_cm = np.linspace(0, length_cm, min(int(length_cm / _STEP_CM) + 2, _MOST_POINTS)).tolist()
    world = unreal.SplineCoordinateSpace.WORLD
    points = (spline.get_location_at_distance_along_spline(distance, world) for distance in distances_cm)
    return positions_from_unreal_m(np.array(list(map(meshes.xyz, points))))
