"""The Retarget Wizard in the editor: its window, and then the two retargeters."""

from functools import partial
from typing import TYPE_CHECKING

import unreal

from mocara.authoring import project_mappings
from mocara.editor import assets, log, meshes, qt_host, retargeter_pair
from mocara.editor.dispatcher import Steps, in_background
from mocara.editor.project import Project
from mocara.editor.target_mesh import character_of, find_mesh
from mocara.retarget.recognition import is_soma
from mocara.runtime.errors import InputError

if TYPE_CHECKING:
    from mocara.lab.wizard.window import WizardWindow

_windows: "dict[str, WizardWindow]" = {}  # by mesh


def run_wizard(project: Project, named: str) -> Steps[None]:
    mesh = yield from find_mesh(project, named)
    path, name, (skeleton, _) = assets.path_of(mesh), mesh.get_name(), meshes.read_skeleton(mesh)
    if is_soma(skeleton):
        raise InputError(f"{path} has Mocara's own skeleton, which needs no retargeter. Choose your character's mesh.")
    if unreal.SystemLibrary.is_unattended() or not (yield from qt_host.load()):
        raise InputError(f'The wizard cannot open its window. Run py Mocara.SaveMapping("{path}") and edit that file.')
    yield from qt_host.require("lab.wizard.window")
    from mocara.lab.wizard.window import WizardWindow

    draft, origin = yield from in_background(lambda _: project_mappings.open_draft(project.folder, path, skeleton))
    if qt_host.is_open(_windows.get(path)):
        qt_host.show(_windows[path])
        return
    save = partial(project_mappings.replace_mapping, project.folder, path)
    _windows[path] = window = WizardWindow(name, draft, origin, save)
    try:
        qt_host.show(window)
        yield from qt_host.until_closed(window)
    finally:
        _windows.pop(path, None)
    if window.result() == window.DialogCode.Accepted:
        log.say(f"The mapping of {name} is in {project_mappings.mapping_path(project.folder, path)}.")
        yield from _build(project, path)


def _build(project: Project, path: str) -> Steps[None]:
    """From the saved file, as every take reads it. The mesh may have been imported again while the window was open."""
    settings = project.settings
    target = yield from character_of(project, (yield from find_mesh(project, path)))
    with assets.saving(settings.auto_save_generated) as saver:
        folder = retargeter_pair.wizard_folder(target, settings)
        pair = yield from retargeter_pair.build_pair(target, folder, settings, saver)
    paths = " and ".join(assets.path_of(asset) for asset in pair if asset)
    if target.humanoid.root != 0:
        log.say(f"{target.name} has no root bone at the top of its skeleton, so its clips will have no root motion.")
    log.say(
        f"{target.name} now uses {paths}. On a track that it already has, use Re-Detect Retargeters.\n"
        f'For a clip on it, use Open in Mocara Lab, or: py Mocara.Generate("A person waves", mesh="{path}")'
    )
