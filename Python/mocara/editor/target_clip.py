"""A source sequence becomes a finished clip on the target: by the engine if its result holds up, or else by us."""

from dataclasses import dataclass

import unreal

from mocara.editor import animation, assets, log, retargeter
from mocara.editor.batch_retarget import run_retargeter
from mocara.editor.dispatcher import CancelledError, Steps, explained, in_background
from mocara.editor.meshes import Character
from mocara.editor.retargeter import Side
from mocara.editor.retargeter_pair import forward_for
from mocara.editor.source_clip import SourceClip
from mocara.motion.clip import Clip
from mocara.motion.quality.figures import PinError
from mocara.motion.resample import resample
from mocara.motion.unreal_space import tracks_to_unreal
from mocara.retarget import check, engine_result
from mocara.retarget.engine_result import EngineKeys
from mocara.retarget.keys import changed_joints
from mocara.retarget.rig_setup import is_scaled
from mocara.runtime.errors import MocaraError
from mocara.runtime.settings import Settings


@dataclass(frozen=True, eq=False)
class TargetClip:
    clip: Clip  # finished
    pins: tuple[PinError, ...] = ()
    sequence: unreal.AnimSequence | None = None  # the engine's, unsaved, even if what it holds was rejected
    engine_keys: Clip | None = None  # what that holds, unless the clip was made from our own transfer


def read_result(sequence: unreal.AnimSequence, target: Character, own: Clip) -> Steps[Clip]:
    """What the engine made. `own` is our transfer of the same motion, which tells what should move."""
    humanoid = target.humanoid

    def read(joints: list[int], frames: list[int], pose: Clip) -> Steps[Clip]:
        cm_xyzw = yield from animation.read_keys(sequence, target.mesh, list(map(target.bone, joints)), frames)
        return (yield from in_background(lambda _: EngineKeys(joints, cm_xyzw).over(pose)))

    if (count := unreal.AnimationLibrary.get_num_keys(sequence)) != len(own):
        raise MocaraError(f"The retargeted clip has {count} keys, not {len(own)}. Please report this.")
    rest = engine_result.rest_clip(humanoid, own.fps)
    probes = yield from read(engine_result.joints_to_probe(humanoid), engine_result.frames_to_probe(count), rest)
    moving = yield from in_background(lambda _: engine_result.joints_to_read(probes, own, humanoid))
    return (yield from read(moving, list(range(count)), probes))


def retarget(
    source: SourceClip,
    target: Character,
    settings: Settings,
    saver: assets.Saver,
    asset: unreal.IKRetargeter | None = None,
) -> Steps[TargetClip]:
    """The engine's sequence is made beside the source's, and stays unfinished until `write`."""
    motion, humanoid, sequence, keys = source.motion, target.humanoid, None, None
    result = yield from in_background(lambda _: motion.transferred(humanoid))
    try:
        asset = asset or (yield from forward_for(source.character, target, settings, saver))
        refuse_scaled(target)
        yield
        sequence = run_retargeter(asset, source.sequence, source.character, target)
        keys, result = yield from _checked(asset, sequence, source, target, result)
    except CancelledError:
        raise
    except Exception as error:  # the IK calls change with each engine version, and Unreal raises bare Exceptions
        log.warn(f"Falling back to Mocara's own transfer. {explained(error)}")
    with assets.set_aside_on_error(*([sequence] if sequence else [])):
        finished = yield from in_background(
            lambda _: motion.one_lap(motion.finished(result, humanoid, settings.foot_planting_strength))
        )
    return TargetClip(finished.clip, finished.metrics.pins, sequence, keys)


def write(made: TargetClip, target: Character, path: str, root_motion: bool) -> Steps[unreal.AnimSequence]:
    """An unsaved sequence: the engine's, or else a new one at `path`.

    If the engine's keys were used, only the bones that finishing changed are written again.
    """
    if made.sequence:
        building = assets.completing(made.sequence)
    else:
        folder, _, name = path.rpartition("/")
        building = assets.building(unreal.AnimSequence, animation.factory_for(target.mesh), folder, name)
    with building as sequence:
        fps, before = animation.frame_rate(sequence), made.engine_keys
        clip = yield from in_background(lambda _: resample(made.clip, fps))
        before = before if before and len(before) == len(clip) else None  # a loop's second lap is cut off
        tracks = yield from in_background(
            lambda _: list(tracks_to_unreal(clip, changed_joints(clip, before), target.scales))
        )
        yield from animation.write_tracks(sequence, target, tracks, len(clip), keep_others=before is not None)
        animation.set_mesh(sequence, target.mesh)
        assets.set_tags(sequence, {"Mesh": assets.path_of(target.mesh)})
        # Unreal takes root motion from the first bone, and would lock that one in place even if it were the hips.
        animation.set_root_motion(sequence, root_motion and target.humanoid.root == 0)
    return sequence


def refuse_scaled(character: Character) -> None:
    if character.scales is not None and is_scaled(character.humanoid, character.scales):
        raise MocaraError(f"{character.name} has scaled bones, and Unreal's retargeter discards scale.")


def check_result(
    asset: unreal.IKRetargeter, result: Clip, own: Clip, source: Character, target: Character
) -> Steps[None]:
    """It is an error if what the retargeter made cannot be used. `own` is our transfer of the same frames."""
    path, sides = assets.path_of(asset), ((Side.SOURCE, source), (Side.TARGET, target))
    poses = [(each.humanoid, retargeter.pose_offsets(asset, side, each)) for side, each in sides]
    found = yield from in_background(lambda _: check.compare(result, own, target.humanoid, check.tuning_deg(*poses)))
    fix = "Correct it, or delete it and its IK Rigs to have them built again."
    if found.faults:
        raise MocaraError(f"What {path} made is wrong: {', '.join(found.faults)}. {fix}")
    if found.doubts:
        log.warn(f"What {path} made is kept, but {', '.join(found.doubts)}. Unless that is meant: {fix}")


def _checked(
    asset: unreal.IKRetargeter, sequence: unreal.AnimSequence, source: SourceClip, target: Character, own: Clip
) -> Steps[tuple[Clip, Clip]]:
    """The engine's keys, and those as a clip to finish."""
    keys = yield from read_result(sequence, target, own)
    result = yield from in_background(lambda _: engine_result.as_transferred(keys, source.motion.clip, target.humanoid))
    yield from check_result(asset, result, own, source.character, target)
    return keys, result
