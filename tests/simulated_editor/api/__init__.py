"""The simulated `unreal` module. Each part lists what it adds in `__all__`."""

from importlib import import_module
from types import ModuleType

from tests.simulated_editor import process

# Loaded in this order and only as far as needed, so that start-up can be tested where NumPy is not installed.
PARTS = (
    *("shell", "values", "objects", "structs", "undo", "assets", "menus"),
    *("meshes", "animation", "importer", "ik_rig", "retarget_ops", "retargeter", "batch", "exporter", "sequencer"),
)


def members():
    """Every name of the module, in any version, with its value."""
    for part in PARTS:
        module = import_module(f"{__name__}.{part}")
        yield from ((name, getattr(module, name)) for name in module.__all__)


class Unreal(ModuleType):
    def __getattr__(self, name):
        if not name.startswith("_"):
            process.check_thread()
            for known, member in members():
                if known == name and process.has(member):
                    return member
        raise AttributeError(f"module 'unreal' has no attribute '{name}'")
