"""The Retarget Wizard's rows of the action table."""

import unreal

from mocara.editor import browser
from mocara.editor.action import Action, Place, in_project, typed_text
from mocara.editor.dispatcher import Steps
from mocara.runtime.errors import InputError

_LABEL = "Retarget Wizard…"
_TIP = "Check and correct which bone of this character plays which part, and build its two retargeters."
_EXAMPLE = 'py Mocara.RetargetWizard("/Game/Hero/SK_Hero")'


def _for_character(mesh: object = None) -> Steps[None]:
    from mocara.editor.sequencer import selection

    mesh = selection.selected_mesh() if mesh is None else mesh
    if mesh is None:
        return _for_asset()
    path = mesh.get_path_name() if isinstance(mesh, unreal.Object) else typed_text(mesh)
    return in_project("wizard", "run_wizard", path)


def _for_asset() -> Steps[None]:
    if len(meshes := browser.selected(unreal.SkeletalMesh)) != 1:
        raise InputError(f"Select a character, or one skeletal mesh in the Content Browser. Or run: {_EXAMPLE}")
    return _for_character(meshes[0])


ACTIONS = (
    Action(
        "RetargetWizard",
        _LABEL,
        _TIP,
        _for_character,
        f"{_EXAMPLE}, or with no mesh for the selected character",
        group="Windows",
        places=frozenset({Place.SEQUENCER, Place.ACTOR, Place.WINDOW}),
    ),
    # An actor is often still selected when a mesh is right-clicked.
    Action("RetargetWizardForAsset", _LABEL, _TIP, _for_asset, places=frozenset({Place.SKELETAL_MESH})),
)
