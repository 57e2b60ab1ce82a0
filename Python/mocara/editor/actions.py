"""The one table of what Mocara does in the editor, in the order of its menus."""

import unreal

from mocara.editor import job_list, wizard_actions
from mocara.editor.action import Action, Place, in_project, typed_text
from mocara.editor.dispatcher import Steps
from mocara.editor.game import actions as game
from mocara.editor.lab import actions as lab
from mocara.editor.self_test import actions as self_test
from mocara.editor.sequencer import actions as sequencer


def _mesh(value: object) -> str | None:
    return None if value is None else value.get_path_name() if isinstance(value, unreal.Object) else typed_text(value)


def _set_up(model: str | None = None, yes: bool = False) -> Steps[None]:
    from mocara.editor.setup import set_up

    if not isinstance(yes, bool):
        raise TypeError
    return set_up(None if model is None else typed_text(model), yes)


def _doctor() -> Steps[None]:
    from mocara.editor.doctor import diagnose

    return diagnose()


_PATHS = 'Paths start in the project\'s folder; type backslashes as r"C:\\takes\\walk.bvh"'
_WINDOW, _TOOLS = frozenset({Place.WINDOW}), "Mocara Tools"

_WINDOWS = (
    Action(
        "Monitor",
        "Mocara Monitor",
        "List this editor's generations, with their progress, seeds and pins.",
        lambda: in_project("dialogs", "open_monitor"),
        group="Windows",
        places=_WINDOW | {Place.SEQUENCER},
    ),
)
_COMMANDS = (
    Action(
        "Cancel",
        "Cancel Generating",
        "Cancel the takes that are being generated.",
        job_list.cancel,
        group="Jobs",
        places=_WINDOW | {Place.SEQUENCER},
        is_offered=lambda: bool(job_list.generating()),
    ),
    Action(
        "LoadClip",
        "Load Clip",
        "Import a BVH or NPZ file onto your character.",
        lambda file: lab.command("load_clip", typed_text(file)),
        f'py Mocara.LoadClip("walk.bvh"), for a .bvh or .npz file. {_PATHS}',
    ),
    Action(
        "VerifyRetarget",
        "Verify Retarget",
        "Log the retargeter's chains and its angle errors on a file.",
        lambda file, mesh=None: in_project("inspection", "verify_retarget", typed_text(file), _mesh(mesh)),
        f'py Mocara.VerifyRetarget("walk.bvh", mesh="/Game/Hero/SK_Hero"), where mesh is optional. {_PATHS}',
    ),
    Action(
        "SaveMapping",
        "Save Mapping",
        "Write which bone of your character plays which part, to correct it.",
        lambda mesh=None: in_project("target_mesh", "save_mapping", _mesh(mesh)),
        'py Mocara.SaveMapping("/Game/Hero/SK_Hero"), or with no mesh for the usual target',
    ),
    Action(
        "ExportPoseCsv",
        "Export Pose CSV",
        "Write both skeletons' joint positions for a file.",
        lambda file, out: in_project("inspection", "export_pose_csv", typed_text(file), typed_text(out)),
        f'py Mocara.ExportPoseCsv("walk.bvh", "Saved/poses.csv"). {_PATHS}',
    ),
    Action(
        "ExportFbx",
        "Export FBX",
        "Export the newest clip as FBX.",
        lambda out: in_project("fbx_export", "export_fbx", typed_text(out)),
        f'py Mocara.ExportFbx("Saved/clip.fbx"), which exports the newest clip. {_PATHS}',
    ),
    Action(
        "Doctor",
        "Doctor",
        "Check this computer and say in the Output Log how to fix what is wrong. Installs nothing.",
        _doctor,
        submenu=_TOOLS,
        places=_WINDOW,
    ),
    Action(
        "Setup",
        "Setup",
        "Install or repair what Mocara needs. The Output Log shows its progress.",
        _set_up,
        'py Mocara.Setup, or py Mocara.Setup("Kimodo-SOMA-RP-v1.1") to see that model\'s sizes and licences',
        submenu=_TOOLS,
        places=_WINDOW,
    ),
)

ACTIONS = (
    *sequencer.ACTIONS,
    *lab.ACTIONS,
    *wizard_actions.ACTIONS,
    *_WINDOWS,
    *game.ACTIONS,
    *_COMMANDS,
    *self_test.ACTIONS,
)
