"""Qt, the dialogs that stand in for it, Sequencer's toolbar and the Lab's preview in the level."""

import numpy as np
import unreal

from mocara.editor import hotkey, menus, qt_host
from mocara.editor.dispatcher import Steps
from mocara.editor.lab import preview
from mocara.editor.self_test import scene
from mocara.editor.self_test.bench import Bench
from mocara.editor.self_test.between_ticks import between_ticks
from mocara.editor.self_test.claims import Claims, SkippedError, comes_true, expect, expect_same
from mocara.retarget import trial_figure

CLAIMS = Claims[Bench]()


@CLAIMS.that("A Qt window opens in front of the editor, is painted, and gets its timers' events.")
def qt(_: Bench) -> Steps[str]:
    yield from qt_host.require("lab.trial_window")
    from mocara.lab.trial_window import TrialWindow

    window = TrialWindow()
    painted, fired, version = False, False, window.qt_version

    def is_done() -> bool:
        nonlocal painted, fired
        if not qt_host.is_open(window):
            raise SkippedError("The window was closed during the check.")
        painted, fired = window.was_painted, not window.timer.isActive()
        return painted and fired

    try:
        qt_host.show(window)
        works = yield from comes_true(is_done)
    finally:
        if qt_host.is_open(window):
            window.close()
    return expect(works, f"Qt {version}. Painted: {painted}. Timer fired: {fired}.")


@CLAIMS.that("The objects that stand in for the dialogs without Qt can be made, and hold their values.")
def native_dialogs(_: Bench) -> str:
    from mocara.editor.native_dialogs import MocaraPrompt, MocaraTrackSettings

    prompt, settings, wanted = MocaraPrompt(), MocaraTrackSettings(), ("Walk,\nthen 舞", 7)
    prompt.set_editor_property("prompt", wanted[0])
    settings.set_editor_property("fixed_seed", wanted[1])
    return expect_same((prompt.get_editor_property("prompt"), settings.get_editor_property("fixed_seed")), wanted)


@CLAIMS.that("Sequencer's toolbar draws the Mocara entry, by asking its Python class.")
def toolbar(bench: Bench) -> Steps[str]:
    drawn = yield from _toolbar_is_drawn(bench)
    if not drawn and unreal.SystemLibrary.is_unattended():
        raise SkippedError("It was not drawn, as can be in an unattended editor.")
    registered = unreal.ToolMenus.get().is_menu_registered(unreal.Name(menus.TOOLBAR.menu))
    return expect(drawn, f"The toolbar is registered: {registered}. The entry was asked: {drawn}.")


@CLAIMS.that("A hotkey can be registered in Sequencer.")
def hotkey_binds(bench: Bench) -> Steps[str]:
    if not hasattr(unreal, "UICommandsScriptingSubsystem"):
        raise SkippedError("The optional Slate Scripting plugin is off.")
    if not (yield from _toolbar_is_drawn(bench)):
        raise SkippedError("It is registered when the toolbar's entry is first drawn, which it was not.")
    return expect((yield from comes_true(lambda: hotkey.is_bound)), hotkey.status)


@CLAIMS.that("The Lab's preview, a transient actor led by a hidden poseable mesh, takes the poses that it is given.")
def level_preview(bench: Bench) -> Steps[str]:
    figure, level = (yield from bench.figure()), unreal.get_editor_subsystem(unreal.EditorActorSubsystem)
    assert level
    pose = trial_figure.marching_figure(figure.humanoid, 30, travelling=True).poses_at(np.array([8]))
    puppet = yield from between_ticks(lambda: preview.spawn(figure.mesh, figure.mesh))
    try:
        puppet.strike(pose, figure)
        yield from scene.settle()
        component = puppet.actor.get_component_by_class(unreal.SkeletalMeshComponent.static_class())
        assert isinstance(component, unreal.SkeletalMeshComponent)
        found_cm = scene.sockets_cm(component)
    except Exception:  # not GeneratorExit: at shutdown nothing can wait for a tick
        yield from between_ticks(lambda: level.destroy_actor(puppet.actor))
        raise
    yield from between_ticks(lambda: level.destroy_actor(puppet.actor))
    return scene.expect_near(found_cm[None], scene.watched_cm(pose))


def _toolbar_is_drawn(bench: Bench) -> Steps[bool]:
    if not hotkey.was_asked:
        yield from bench.workspace.open(scene.new_sequence(bench, scene.RATE, scene.START, scene.END))
    return (yield from comes_true(lambda: hotkey.was_asked))
