"""A project's assets: those in memory, and the saved copies that alone survive a restart."""

import io
import pickle
import re
from copy import deepcopy

from tests.simulated_editor import process


class Content:
    def __init__(self):
        self.assets = {}  # by lower-case package name, since paths ignore case
        self.read_only = ()  # parts of package names that cannot be saved
        self.dirty = set()  # what Save All would write, and quitting would ask about
        self._saved = {}

    def find(self, path):
        return self.assets.get(_key(path))

    def under(self, folder):
        prefix = folder.lower().rstrip("/") + "/"
        return [asset for key, asset in sorted(self.assets.items()) if key.startswith(prefix)]

    def is_free(self, package):
        return bool(re.fullmatch(r"(/[\w+-]+){2,}", package)) and self.find(package) is None

    def add(self, package, asset):
        assert self.is_free(package), f"{package} would be overwritten, which has crashed editors"
        asset._package = package
        self.assets[_key(package)] = asset
        self.dirty.add(asset)
        return asset

    def remove(self, asset):
        del self.assets[_key(asset._package)]
        self.dirty.discard(asset)
        self._saved.pop(_key(asset._package), None)

    def save(self, asset):
        if any(part in asset._package for part in self.read_only):
            return False
        self._saved[_key(asset._package)] = type(asset), _pickled(asset)
        self.dirty.discard(asset)
        return True

    def is_saved(self, asset):
        return self._saved.get(_key(asset._package)) is not None

    def reload(self):
        """As after a restart: what was not saved is gone, and references to it are None."""
        self.dirty = set()
        self.assets = {key: object.__new__(kind) for key, (kind, _) in self._saved.items()}
        for key, (_, data) in self._saved.items():
            reader = _Reader(io.BytesIO(data))
            reader.find = self.find
            self.assets[key].__dict__ = reader.load()


class _Writer(pickle.Pickler):
    def persistent_id(self, value):
        return None if isinstance(value, type) else getattr(value, "_package", None)


class _Reader(pickle.Unpickler):
    def persistent_load(self, package):
        return self.find(package)


def _pickled(asset):
    _Writer(buffer := io.BytesIO()).dump(vars(asset))
    return buffer.getvalue()


def duplicated(original, shared=()):
    """A deep copy, which refers to the same assets and the same `shared` objects."""
    memo = {id(each): each for each in (*process.editor.content.assets.values(), *shared) if each is not original}
    return deepcopy(original, memo)


def _key(path):
    return path.partition(".")[0].lower()
