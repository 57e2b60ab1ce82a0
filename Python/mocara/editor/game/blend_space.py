"""A Blend Space over direction and speed."""

from collections.abc import Sequence
from typing import Any

import unreal

from mocara.editor import assets, log
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import Settings

Sample = tuple[unreal.AnimSequence, float, float]  # with its direction in degrees and its speed in cm/s


def build_blend_space(
    name: str, mesh: unreal.SkeletalMesh, samples: Sequence[Sample], settings: Settings
) -> unreal.BlendSpace:
    factory = unreal.BlendSpaceFactoryNew()
    factory.target_skeleton, factory.preview_skeletal_mesh = mesh.skeleton, mesh
    with assets.saving(settings.auto_save_generated) as saver:
        try:
            with assets.building(unreal.BlendSpace, factory, settings.generated_path, name) as space:
                fill(space, samples)
        except Exception as error:  # Unreal raises bare Exceptions
            raise MocaraError(
                f"The clips are made, but not their Blend Space ({str(error).rstrip('.')}). Make one with the axes "
                "Direction and Speed, and place each clip as its name says."
            ) from error
        opened = _open(space)
        saver.save(space)
    assets.show(space)
    if opened:
        log.say(f"Made {assets.path_of(space)}")
    else:
        log.warn(f"Made {assets.path_of(space)}. Open it once and save it: only its own editor joins up the samples.")
    return space


def _open(space: unreal.BlendSpace) -> bool:
    """Until its editor has opened, it plays the reference pose. That stays open, as closing it in a tick can crash."""
    editors = unreal.get_editor_subsystem(unreal.AssetEditorSubsystem)
    return editors is not None and editors.open_editor_for_assets(unreal.Array.cast(unreal.Object, [space]))


def fill(space: unreal.BlendSpace, samples: Sequence[Sample]) -> None:
    fastest_cm_s = max(speed_cm_s for _, _, speed_cm_s in samples)
    axes = [
        _with(unreal.BlendParameter(), display_name="Direction", min=-180.0, max=180.0),
        _with(unreal.BlendParameter(), display_name="Speed", min=0.0, max=fastest_cm_s),
        unreal.BlendParameter(),
    ]
    space.set_editor_property("blend_parameters", axes)  # first, as samples are held within the axes
    placed = [
        _with(unreal.BlendSample(), animation=sequence, sample_value=unreal.Vector(direction_deg, speed_cm_s, 0))
        for sequence, direction_deg, speed_cm_s in samples
    ]
    space.set_editor_property("sample_data", placed)

    kept, top_cm_s = list(_read(space, "sample_data")), _read(_read(space, "blend_parameters")[1], "max")
    if len(kept) != len(samples) or abs(top_cm_s - fastest_cm_s) > 0.01 or not all(map(_is_kept, kept, samples)):
        raise MocaraError("the editor did not keep its axes and samples")


def _is_kept(read: unreal.BlendSample, sample: Sample) -> bool:
    place = _read(read, "sample_value")
    off = max(abs(place.x - sample[1]), abs(place.y - sample[2]))
    return bool(read.get_editor_property("animation") == sample[0] and off < 0.01)


def _read(owner: unreal.Object | unreal.StructBase, name: str) -> Any:
    return owner.get_editor_property(name)


def _with(struct: unreal.StructBase, **properties: object) -> unreal.StructBase:
    for name, value in properties.items():
        struct.set_editor_property(name, value)
    return struct
