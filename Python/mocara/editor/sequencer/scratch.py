"""The animation that sampled poses pass through. It is used again, since deleting one can clear the undo history."""

from collections.abc import Iterator
from contextlib import contextmanager

import unreal

from mocara.editor import animation, assets

_spare: dict[str, list[str]] = {}  # by their mesh's path


@contextmanager
def scratch_sequence(mesh: unreal.SkeletalMesh) -> Iterator[unreal.AnimSequence]:
    spare = _spare.setdefault(assets.path_of(mesh), [])
    sequence = assets.load(unreal.AnimSequence, spare.pop()) if spare else None
    if sequence is None:
        name = f"AS_Poses_{mesh.get_name()}"
        with assets.building(unreal.AnimSequence, animation.factory_for(mesh), assets.SCRATCH, name) as sequence:
            pass
    path = assets.path_of(sequence)
    try:
        with assets.completing(sequence):
            yield sequence
    finally:
        spare.append(path)
