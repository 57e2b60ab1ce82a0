"""The simulated `unreal` module. Each part lists what it adds in `__all__`."""

from functools import cache
from importlib import import_module
from pkgutil import iter_modules
from types import ModuleType

from tests.simulated_editor import process

# Parts are loaded only as far as needed, and these first, so that start-up can be tested where NumPy is not installed.
WITHOUT_NUMPY = ("shell", "values", "objects", "structs", "undo", "assets", "ui", "menus")
PARTS = (*WITHOUT_NUMPY, *(part.name for part in iter_modules(__path__) if part.name not in WITHOUT_NUMPY))


def members():
    """Every name of the module, in any version, with its value."""
    for part in PARTS:
        module = import_module(f"{__name__}.{part}")
        yield from ((name, getattr(module, name)) for name in getattr(module, "__all__", ()))


@cache
def _member(name):
    return next((member for known, member in members() if known == name), None)


class Unreal(ModuleType):
    def __getattr__(self, name):
        if not name.startswith("_"):
            process.check_thread()
            if (member := _member(name)) is not None and process.has(member):
                return member
        raise AttributeError(f"module 'unreal' has no attribute '{name}'")
