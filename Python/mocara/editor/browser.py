"""What is selected in the Content Browser."""

from typing import TypeVar

import unreal

A = TypeVar("A", bound=unreal.Object)


def selected(kind: type[A]) -> list[A]:
    """This loads the assets, so it is for a click and not for a menu's predicate."""
    return [asset for asset in unreal.EditorUtilityLibrary.get_selected_assets() if isinstance(asset, kind)]
