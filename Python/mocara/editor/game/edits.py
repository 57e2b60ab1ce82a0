"""`Mocara.Redo`, `Extend`, `Bridge` and `MakeLoop`. Each makes a copy, and leaves the original as it is.

The copy keeps the original's frame rate, settings, curves and notifies. Unreal's retargeter plays no part, since kept
frames must not change.
"""

from dataclasses import replace

import numpy as np
import unreal

from mocara.authoring import clip_edits
from mocara.authoring.forms.edit_requests import edit_request
from mocara.authoring.forms.game_forms import BRIDGE, EXTEND, MAKE_LOOP, REDO, Form, Values
from mocara.authoring.forms.job_row import JobRow
from mocara.authoring.forms.typed_names import referenced_path
from mocara.authoring.records.provenance_tags import provenance_tags
from mocara.authoring.request import Request
from mocara.editor import animation, assets
from mocara.editor.clip_import import announce, keep
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.game.originals import SequenceClip, load_sequence, read_sequence
from mocara.editor.gameplay_data import write_gameplay_data
from mocara.editor.generate import Work, announce_take, run_job
from mocara.editor.project import Project
from mocara.motion.arrays import Floats
from mocara.motion.clip import Clip
from mocara.motion.frames import ease
from mocara.motion.unreal_space import UnrealTrack, tracks_to_unreal
from mocara.retarget.keys import changed_joints
from mocara.runtime.errors import MocaraError

_SUFFIXES = {REDO: "Redo", EXTEND: "Extended", BRIDGE: "To_{}", MAKE_LOOP: "Loop"}


def edit(form: Form, project: Project, values: Values) -> Steps[Work]:
    paths = [values[name] for name in ("clip", "second") if name in values][:: -1 if values.get("swap") else 1]
    clips = [first := (yield from read_sequence(project, paths[0], values["mesh"]))]
    for path in paths[1:]:
        shared = load_sequence(referenced_path(path)).get_skeleton() == first.character.mesh.skeleton
        clips.append(
            (yield from read_sequence(project, path, assets.path_of(first.character.mesh) if shared else None))
        )
    request = yield from in_background(lambda _: edit_request(form, [each.original for each in clips], values))
    suffix = _SUFFIXES[form].format(clips[-1].original.name.removeprefix("AS_"))
    return _work(project, first, request, suffix, clips[-1] if form in (BRIDGE, MAKE_LOOP) else None)


def _work(
    project: Project, source: SequenceClip, request: Request, suffix: str, then: SequenceClip | None = None
) -> Work:
    """`then` is the clip that the new motion leads into, if it is added to the end."""
    settings, target = project.settings, source.character

    def work(row: JobRow) -> Steps[None]:
        row.character, row.mesh_path = target.name, assets.path_of(target.mesh)
        made = yield from run_job(project, request, row, target)
        file, fps = made.best_file, source.original.clip.fps
        announce_take(made, row)
        finished = yield from in_background(
            lambda _: clip_edits.final_clip(file, target.humanoid, fps, settings.foot_planting_strength)
        )
        clip, tags = finished.clip, (yield from in_background(lambda _: provenance_tags(file)))
        with assets.saving(settings.auto_save_generated) as saver:
            copy = _copy(source, settings.generated_path, f"{source.original.name}_{suffix}")
            with assets.completing(copy):
                yield from _rewrite(copy, clip, source, _scale_keys(source, request, then, len(clip)))
            yield from write_gameplay_data(copy, clip, target.humanoid, tags, settings, saver)
            keep(project, saver, {"EditOf": source.path, "RetargetedBy": "Mocara"}, copy)
        announce(copy, saver)
        row.stage = f"Made {copy.get_name()}"

    return work


def _copy(source: SequenceClip, folder: str, name: str) -> unreal.AnimSequence:
    path = f"{folder}/{assets.free_name(name, folder)}"
    copy = unreal.EditorAssetLibrary.duplicate_loaded_asset(load_sequence(source.path), path)
    if not isinstance(copy, unreal.AnimSequence):
        raise MocaraError(
            f"The editor could not copy {source.path} to {path}. Check the folders in Config/Mocara.json."
        )
    return copy


def _scale_keys(source: SequenceClip, request: Request, then: SequenceClip | None, count: int) -> dict[str, Floats]:
    """`[count, 3]` by bone. A redo keeps them, an extension holds them, and a bridge or a loop eases to `then`'s."""
    assert request.edit
    gap, skeleton, frames = request.edit.own or request.edit.soma, source.original.clip.skeleton, np.arange(count)
    at_rest = source.character.scales
    later = then.scale_keys if then and then.character.mesh == source.character.mesh else {}

    def track(bone: str) -> Floats:
        unkeyed = np.ones((1, 3)) if at_rest is None else at_rest[[skeleton.index(bone)]]
        keys = source.scale_keys.get(bone, unkeyed)
        if then is None:
            return keys.take(frames, axis=0, mode="clip")
        # Counted from the gap, as a first frame that is a T-pose may have been left out.
        before = keys.take(frames + len(source.original.clip) - gap.start, axis=0, mode="clip")
        step = then.original.clip.fps / source.original.clip.fps
        after = later.get(bone, unkeyed).take(np.rint((frames - gap.stop) * step).astype(int), axis=0, mode="clip")
        return before + ease((frames - gap.start + 1) / (gap.stop - gap.start + 1))[:, None] * (after - before)

    return {bone: track(bone) for bone in source.scale_keys | later}


def _rewrite(copy: unreal.AnimSequence, clip: Clip, source: SequenceClip, scales: dict[str, Floats]) -> Steps[None]:
    """At the same length only the bones that changed are written."""
    before, target = source.original.clip, source.character
    same_length = len(clip) == len(before) == unreal.AnimationLibrary.get_num_keys(copy)

    def tracks() -> list[UnrealTrack]:
        joints = {*changed_joints(clip, before if same_length else None), *clip.skeleton.indices(scales)}
        unscaled = tracks_to_unreal(clip, sorted(joints), target.scales)
        return [replace(track, scale=scales.get(track.bone, track.scale)) for track in unscaled]

    made = yield from in_background(lambda _: tracks())
    yield from animation.write_tracks(copy, target, made, len(clip), keep_others=same_length)
