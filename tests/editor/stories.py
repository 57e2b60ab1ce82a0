"""Steps that the editor's tests share."""

import json
from importlib import import_module
from pathlib import Path

import numpy as np

from mocara.runtime.settings import load_settings, settings_path
from tests.simulated_editor.characters import MANNEQUINS, played

PLUGIN = Path(__file__).resolve().parents[2]
MANNY = f"{MANNEQUINS}/SKM_Manny"
GENERATED, RETARGET = "/Game/Mocara/Generated", "/Game/Mocara/Retarget"
SCRATCH = "/Game/MocaraScratch"
RETARGETER = f"{RETARGET}/RTG_SomaTo_SKM_Manny"
REVERSE = f"{RETARGET}/RTG_SKM_Manny_ToSoma"
SOURCE_MESH = f"{RETARGET}/SOMA_v1/SKM_SOMA/SkeletalMeshes/SKM_SOMA"

# Written out here, so that a mistake in Mocara's own tables cannot hide itself.
LIMBS = [
    ((f"{side}{soma[0]}", f"{side}{soma[1]}"), (f"{ours[0]}_{s}", f"{ours[1]}_{s}"))
    for side, s in (("Left", "l"), ("Right", "r"))
    for soma, ours in [
        (("Arm", "ForeArm"), ("upperarm", "lowerarm")),
        (("ForeArm", "Hand"), ("lowerarm", "hand")),
        (("Leg", "Shin"), ("thigh", "calf")),
        (("Shin", "Foot"), ("calf", "foot")),
    ]
]


def start_import(editor, clip_file, name="AS_Take"):
    """What Generate does once the worker has made a take."""
    project = import_module("mocara.editor.project").Project(editor.project_dir, load_settings(editor.project_dir))
    task = import_module("mocara.editor.clip_import").import_clip(project, clip_file, name, {"Seed": "7"})
    import_module("mocara.editor.dispatcher").start(task)


def import_take(editor, clip_file, name="AS_Take", target="SKM_Manny"):
    """The retargeted sequence, or None."""
    start_import(editor, clip_file, name)
    editor.run_until_idle()
    return editor.content.find(f"{GENERATED}/{name}_{target}")


def answer(editor, line):
    """What the log says to a line typed in the console."""
    editor.log.clear()
    editor.console(line)
    editor.run_until_idle()
    return editor.logged()


def retargeted_by(editor, sequence):
    return editor.unreal.EditorAssetLibrary.get_metadata_tag(sequence, "Mocara.RetargetedBy")


def run_retargeter(editor, retargeter, sequence):
    """As an animator would, so without Mocara's check or finishing."""
    unreal, asset = editor.unreal, editor.content.find(retargeter)
    meshes = map(unreal.IKRetargeterController.get_controller(asset).get_preview_mesh, unreal.RetargetSourceOrTarget)
    data = unreal.EditorAssetLibrary.find_asset_data(sequence._package)
    (result,) = unreal.IKRetargetBatchOperation.duplicate_and_retarget([data], *meshes, asset, suffix="_ByHand")
    return result.get_asset()


def write_settings(editor, **settings):
    settings_path(editor.project_dir).write_text(json.dumps(settings))


def packages(editor, folder="/Game/Mocara"):
    return [asset._package for asset in editor.content.under(folder)]


def sequences(editor):
    """Those outside the scratch folder."""
    return [package for package in packages(editor, "/Game") if "/AS_" in package and not package.startswith(SCRATCH)]


def engine_dialogs(editor):
    """Those of the importer and the retargeter, without Mocara's own progress."""
    return [title for title in editor.dialogs if not title.startswith("Mocara: ")]


def problems(editor):
    return editor.logged("warning", "error")


def in_unreal_cm(clip, joint):
    x, y, z = clip.positions_m[:, clip.skeleton.index(joint)].T
    return 100 * np.stack([x, z, y], axis=-1)


def direction_errors_deg(clip, sequence, mesh, spans=LIMBS):
    """The mean angle between each span of the sequence as it plays on `mesh`, and the same span of `clip`."""
    positions, errors = played(sequence, mesh), {}
    for (source_start, source_end), (start, end) in spans:
        wanted, got = (
            in_unreal_cm(clip, source_end) - in_unreal_cm(clip, source_start),
            positions[end] - positions[start],
        )
        angles = np.arctan2(np.linalg.norm(np.cross(wanted, got), axis=-1), np.sum(wanted * got, axis=-1))
        errors[start] = np.degrees(angles).mean()
    return errors
