"""Sync markers, footstep notifies, curves and provenance on a sequence of ours, read back after they are written."""

from collections.abc import Mapping, Sequence
from functools import partial

import numpy as np
import unreal

from mocara.editor import animation, assets, log
from mocara.editor.dispatcher import Steps, explained, in_background
from mocara.motion.clip import Clip
from mocara.motion.gameplay_data import MARKERS, NOTIFIES, GameplayData, gameplay_data
from mocara.motion.resample import resample
from mocara.motion.step_events import Foot
from mocara.retarget.character import Humanoid
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import Settings

MARKER_TRACK, NOTIFY_TRACK = "Mocara Foot Sync", "Mocara Footsteps"
_TIME_TOLERANCE_S = 1e-3


def write_gameplay_data(
    sequence: unreal.AnimSequence,
    clip: Clip,
    humanoid: Humanoid,
    tags: Mapping[str, str],
    settings: Settings,
    saver: assets.Saver,
) -> Steps[None]:
    """`clip` is what the sequence holds, and `tags` the provenance of its take, if any. The sequence is not saved.

    The take's record says whether it loops, or else the clip's own ends do. A failure here never loses the clip.
    """
    fps = animation.frame_rate(sequence)
    loop = tags["Loop"] == str(True) if "Loop" in tags else None
    data = yield from in_background(
        lambda _: gameplay_data(resample(clip, fps), humanoid.body, root=humanoid.root, loop=loop)
    )
    stale = {"Rank": ""} if assets.tag(sequence, "Rank") else {}  # on the copy of an earlier take
    assets.set_tags(sequence, {**stale, **tags, "Loop": str(data.loop), "InPlace": str(data.in_place)})
    faults = []
    notifies = partial(_write_notifies, settings=settings, saver=saver)
    for write in (_write_curves, _write_markers, _write_flags, notifies):
        try:
            write(sequence, data)
        except Exception as error:  # Unreal raises bare Exceptions
            faults.append(explained(error))
        yield
    if lost := [name for name, value in tags.items() if assets.tag(sequence, name) != value and name != "Loop"]:
        faults.append(f"The editor did not keep the metadata {', '.join(lost)}.")
    if faults:
        log.warn(f"The gameplay data of {assets.path_of(sequence)} is incomplete. {' '.join(faults)}")


def _write_curves(sequence: unreal.AnimSequence, data: GameplayData) -> None:
    """The retargeter copies the source's curves, which are in SOMA's centimetres, so they are replaced."""
    library, kind = unreal.AnimationLibrary, unreal.RawCurveTrackTypes.RCT_FLOAT
    keys = {unreal.Name(name): data.curve_keys(name) for name in data.curves}
    with animation.bracket(sequence.controller):
        for name, (times_s, values) in keys.items():
            if library.does_curve_exist(sequence, name, kind):
                library.remove_curve(sequence, name)
            library.add_curve(sequence, name)
            library.add_float_curve_keys(
                sequence, name, *(unreal.Array.cast(float, each) for each in (times_s, values))
            )
    for name, written in keys.items():
        read = [list(each) for each in library.get_float_keys(sequence, name)]
        if np.shape(read) != np.shape(written) or not np.allclose(read, written, rtol=1e-5, atol=1e-3):
            raise MocaraError(f"The editor did not keep the curve {name}.")


def _write_markers(sequence: unreal.AnimSequence, data: GameplayData) -> None:
    library, track = unreal.AnimationLibrary, _empty_track(sequence, MARKER_TRACK)
    if len(library.get_animation_sync_markers(sequence)):  # two sets would break its sync group
        log.warn(f"{sequence.get_name()} keeps its original's sync markers. Check them where the motion is new.")
        return
    wanted = [(step.frame / data.fps, MARKERS[step.side]) for step in data.footsteps]
    for time_s, name in wanted:
        library.add_animation_sync_marker(sequence, unreal.Name(name), time_s, track)
    markers = library.get_animation_sync_markers_for_track(sequence, track)
    _require_kept("sync markers", wanted, [(marker.time, str(marker.marker_name)) for marker in markers])


def _write_notifies(sequence: unreal.AnimSequence, data: GameplayData, settings: Settings, saver: assets.Saver) -> None:
    library, track = unreal.AnimationLibrary, _empty_track(sequence, NOTIFY_TRACK)
    kinds = {side: _notify_class(side, settings, saver) for side in sorted({step.side for step in data.footsteps})}
    wanted = [(step.frame / data.fps, kinds[step.side]) for step in data.footsteps]
    for time_s, kind in wanted:
        library.add_animation_notify_event(sequence, track, time_s, kind)
    events = library.get_animation_notify_events_for_track(sequence, track)
    _require_kept(
        "footstep notifies",
        [(time_s, kind.get_name()) for time_s, kind in wanted],
        [(library.get_anim_notify_event_trigger_time(each), each.notify.get_class().get_name()) for each in events],
    )


def _write_flags(sequence: unreal.AnimSequence, data: GameplayData) -> None:
    sequence.set_editor_property("loop", data.loop)
    if sequence.get_editor_property("loop") != data.loop:
        raise MocaraError("The editor did not set Loop.")


def _empty_track(sequence: unreal.AnimSequence, name: str) -> unreal.Name:
    library, track = unreal.AnimationLibrary, unreal.Name(name)
    if library.is_valid_anim_notify_track_name(sequence, track):
        library.remove_animation_sync_markers_by_track(sequence, track)
        library.remove_animation_notify_events_by_track(sequence, track)
    else:
        library.add_animation_notify_track(sequence, track)
    return track


def _notify_class(side: Foot, settings: Settings, saver: assets.Saver) -> unreal.Class:
    """Python cannot add a notify that has only a name. So each foot has a Blueprint for the project to fill in."""
    folder, name = f"{settings.generated_path}/Notifies", f"AN_{NOTIFIES[side]}"
    blueprint = assets.load(unreal.Blueprint, f"{folder}/{name}")
    if blueprint is None:
        if unreal.EditorAssetLibrary.does_asset_exist(f"{folder}/{name}"):
            raise MocaraError(f"{folder}/{name} is not a Blueprint. Move it, so that the notify can be made there.")
        factory = unreal.BlueprintFactory()
        factory.set_editor_property("parent_class", unreal.AnimNotify)
        with assets.building(unreal.Blueprint, factory, folder, name) as made:
            blueprint = made
        saver.save(made)
    return blueprint.generated_class()


def _require_kept(what: str, wanted: Sequence[tuple[float, str]], read: Sequence[tuple[float, str]]) -> None:
    def by_name(events: Sequence[tuple[float, str]]) -> list[tuple[str, float]]:
        return sorted((name.lower(), time_s) for time_s, name in events)  # a Name keeps the case that it first had

    pairs = zip(by_name(wanted), by_name(read), strict=False)
    if len(read) != len(wanted) or any(a[0] != b[0] or abs(a[1] - b[1]) > _TIME_TOLERANCE_S for a, b in pairs):
        raise MocaraError(f"The editor did not keep the {what}.")
