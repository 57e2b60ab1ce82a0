"""The engine's IK Retargeter, whose calls change with each version. A take falls back to our own transfer."""

import numpy as np
import unreal

from mocara.authoring.character_poses import PinnedPoses
from mocara.editor import animation, assets, log, retargeter, target_clip
from mocara.editor.batch_retarget import run_retargeter
from mocara.editor.dispatcher import Steps
from mocara.editor.self_test.bench import Bench
from mocara.editor.self_test.claims import Claims, SkippedError, expect
from mocara.editor.sequencer.reverse import through_retargeter
from mocara.retarget import engine_result, trial_figure
from mocara.retarget.source import SOMA, source_tracks
from mocara.retarget.transfer import transfer

CLAIMS = Claims[Bench]()


@CLAIMS.that("IK Rigs and both retargeters can be built, and keep their chains, poses and operations.")
def building(bench: Bench) -> Steps[str]:
    with log.warnings() as warned:
        pair = yield from bench.retargeters()
    expect(pair.reverse, " ".join(warned))
    assert pair.forward
    controller = unreal.IKRetargeterController.get_controller(pair.forward)
    ops = [type(controller.get_op_controller(index)).__name__ for index in range(controller.get_num_retarget_ops())]
    return f"{len(retargeter.chain_mapping(pair.forward))} chains. Operations: {', '.join(ops)}."


@CLAIMS.that("Retargeting from SOMA gives the travel, facing and limb directions of Mocara's own transfer.")
def forward(bench: Bench) -> Steps[str]:
    asset, soma, figure = (
        (yield from bench.retargeters()).forward,
        (yield from bench.soma()),
        (yield from bench.figure()),
    )
    assert asset
    with assets.building(unreal.AnimSequence, animation.factory_for(soma.mesh), bench.folder, "AS_Soma") as source:
        clip = trial_figure.marching(animation.frame_rate(source), travelling=True)
        yield from animation.write_tracks(source, soma, source_tracks(clip), len(clip))
    yield
    result, own = run_retargeter(asset, source, soma, figure), transfer(clip, SOMA, figure.humanoid)
    made = engine_result.as_transferred(
        (yield from target_clip.read_result(result, figure, own)), clip, figure.humanoid
    )
    with log.warnings() as warned:
        yield from target_clip.check_result(asset, made, own, soma, figure)
    expect(not warned, " ".join(warned))
    apart_m = np.linalg.norm(made.positions_m - own.positions_m, axis=-1)[:, figure.humanoid.body.main_joints]
    return f"Its trunk and limbs are within {100 * apart_m.max():.1f} cm."


@CLAIMS.that("Poses go back to SOMA through the Reverse Retargeter as they do by Mocara's own transfer.")
def reverse(bench: Bench) -> Steps[str]:
    if (asset := (yield from bench.retargeters()).reverse) is None:
        raise SkippedError("It needs the Reverse Retargeter, which an earlier check could not make.")
    figure, frames = (yield from bench.figure()), np.array([0, 7, 22])
    poses = PinnedPoses(
        frames / 30, trial_figure.marching_figure(figure.humanoid, 30, travelling=True).poses_at(frames)
    )
    with log.warnings() as warned:
        (pinned,) = yield from through_retargeter(bench.project, [poses], figure, asset)
    expect(pinned.on_soma is not None and not warned, " ".join(warned))
    return f"{len(frames)} poses went through it."
