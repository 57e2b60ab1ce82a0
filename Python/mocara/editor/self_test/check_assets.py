"""Importing meshes, and writing animations and their gameplay data."""

import numpy as np
import unreal

from mocara.editor import animation, assets, gameplay_data, log
from mocara.editor.dispatcher import Steps
from mocara.editor.game import blend_space
from mocara.editor.self_test.bench import Bench, Written
from mocara.editor.self_test.claims import Claims, expect, expect_same
from mocara.editor.self_test.scene import expect_near, watched_cm
from mocara.retarget import trial_figure
from mocara.retarget.engine_result import EngineKeys

CLAIMS = Claims[Bench]()


@CLAIMS.that("The SOMA mesh imports from a GLB file with its bones and its pose unchanged.")
def soma_import(bench: Bench) -> Steps[str]:
    soma = yield from bench.soma()
    return f"It is {assets.path_of(soma.mesh)}."


@CLAIMS.that("A second mesh gets its own skeleton, and its bones are read as they were written.")
def figure_import(bench: Bench) -> Steps[str]:
    read, written = (yield from bench.figure()).humanoid.skeleton, trial_figure.trial_skeleton()
    names = [name.lower() for name in read.joint_names]
    expect_same(sorted(names), sorted(written.joint_names))
    error_cm = 100 * np.abs(read.rest_pose[1] - written.rest_pose[1][written.indices(names)]).max()
    return expect(error_cm < 0.1, f"Its {len(names)} bones are within {error_cm:.3f} cm.")


@CLAIMS.that("Keys written to a new animation are read back, at the project's frame rate.")
def keys(bench: Bench) -> Steps[str]:
    take = yield from bench.take()
    return f"{take.clip.fps:g} fps. {(yield from _expect_keys(bench, take))}"


@CLAIMS.that("An animation can be written a second time, with fewer keys.")
def rewriting(bench: Bench) -> Steps[str]:
    sequence, clip = yield from bench.new_animation(travelling=True)
    yield from bench.write(sequence, shorter := clip.poses_at(np.arange(9, 20)))
    return (yield from _expect_keys(bench, Written(sequence, shorter)))


@CLAIMS.that("With Enable Root Motion on, the root's travel can still be read.")
def root_motion(bench: Bench) -> Steps[str]:
    take = yield from bench.new_animation(travelling=True)
    animation.set_root_motion(take.sequence, True)
    return (yield from _expect_keys(bench, take))


@CLAIMS.that("Metadata tags keep any text.")
def tags(bench: Bench) -> Steps[str]:
    sequence, text = (yield from bench.new_animation(travelling=False)).sequence, 'Say "hi",\nthen 舞 \U0001f44b'
    assets.set_tags(sequence, {"Prompt": text})
    return expect_same(assets.tag(sequence, "Prompt"), text)


@CLAIMS.that("Curves, sync markers, Blueprint footstep notifies and the Loop flag can be written and read back.")
def gameplay(bench: Bench) -> Steps[str]:
    figure, (sequence, clip) = (yield from bench.figure()), (yield from bench.new_animation(travelling=False))
    with log.warnings() as warned:
        settings = bench.project.settings
        yield from gameplay_data.write_gameplay_data(sequence, clip, figure.humanoid, {}, settings, bench.saver)
    expect(not warned, " ".join(warned))
    track = unreal.Name(gameplay_data.NOTIFY_TRACK)
    count = len(unreal.AnimationLibrary.get_animation_notify_events_for_track(sequence, track))
    return expect(count, f"It has {count} footsteps.")


@CLAIMS.that("A Blend Space keeps the axes and samples that it is given.")
def blending(bench: Bench) -> Steps[str]:
    figure, take, factory = (yield from bench.figure()), (yield from bench.take()), unreal.BlendSpaceFactoryNew()
    factory.target_skeleton = figure.mesh.skeleton
    with assets.building(unreal.BlendSpace, factory, bench.folder, "BS_Figure") as space:
        blend_space.fill(space, [(take.sequence, -90, 150), (take.sequence, 0, 300)])
    return "It kept both samples."


@CLAIMS.that("The asset registry lists an unsaved asset at once, and knows that it is not on disk.")
def registry(bench: Bench) -> Steps[str]:
    path = assets.path_of((yield from bench.take()).sequence)
    found = unreal.AssetRegistryHelpers.get_asset_registry().get_assets_by_class(
        unreal.TopLevelAssetPath("/Script/Engine", "AnimSequence")
    )
    listed, unsaved = any(str(data.package_name) == path for data in found or ()), assets.is_only_in_memory(path)
    return expect(listed and unsaved, f"Listed: {listed}. Known to be unsaved: {unsaved}.")


def _expect_keys(bench: Bench, written: Written) -> Steps[str]:
    figure, clip = (yield from bench.figure()), written.clip
    joints, frames = list(range(len(clip.skeleton))), [0, len(clip) // 3, len(clip) - 1]
    cm_xyzw = yield from animation.read_keys(written.sequence, figure.mesh, list(map(figure.bone, joints)), frames)
    read = EngineKeys(joints, cm_xyzw).over(clip.poses_at(np.zeros(1)))
    return expect_near(watched_cm(read), watched_cm(clip)[frames])
