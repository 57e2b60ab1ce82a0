"""The bases of the engine's objects, which are shared, and of its structs, which are copied."""

from __future__ import annotations

from collections import Counter
from functools import cache

from tests.simulated_editor import process
from tests.simulated_editor.boundary import Wrapper

__all__ = ["Class", "Object", "StructBase"]


class StructBase(Wrapper):
    def __init__(self):
        self._values = {}

    def _fill(self, **values):
        self._values = {}
        for name, value in values.items():
            getattr(type(self), name).write(self, value)

    @classmethod
    def _convert(cls, value):
        if not isinstance(value, cls):
            return NotImplemented
        copy = object.__new__(cls)
        vars(copy).update(vars(value), _values=dict(value._values))
        return copy

    def __eq__(self, other):
        return type(self) is type(other) and vars(self) == vars(other)

    def get_editor_property(self, name):
        return self._property(name).read(self)

    def set_editor_property(self, name, value):
        self._property(name).write(self, value)


class Object(Wrapper):
    _package = None  # an asset's, such as /Game/Folder/Name
    _outer = _name = _class_path = None
    _destroyed = _deleted = False  # an actor or its component; an asset

    def __init__(self):
        process.check_thread()
        self._values, self._tags = {}, {}

    @classmethod
    def _convert(cls, value):
        return value if value is None or isinstance(value, cls) else NotImplemented

    @classmethod
    def static_class(cls) -> Class:
        return cls

    def get_name(self) -> str:
        return self._package.rpartition("/")[2] if self._package else self._name or type(self).__name__

    def get_outer(self):
        return self._outer

    def get_path_name(self) -> str:
        if self._outer is not None:
            return self._outer.get_path_name() + (":" if self._outer._package else ".") + self.get_name()
        return f"{self._package or '/Engine/Transient'}.{self.get_name()}"

    def get_typed_outer(self, type):
        outer = self._outer
        while outer is not None and not isinstance(outer, type):
            outer = outer._outer
        return outer

    def modify(self, always_mark_dirty: bool = True) -> bool:
        return process.editor.history.record(self)

    def get_editor_property(self, name: str):
        return self._property(name).read(self)

    def set_editor_property(self, name: str, value):
        process.editor.history.record(self)
        self._property(name).write(self, value)


class Names:
    """Names that are unique within one outer only. Undo does not free one."""

    def __init__(self):
        self._used = Counter()

    def adopt(self, outer, child):
        kind = type(child).__name__
        child._outer, child._name = outer, f"{kind}_{self._used[kind]}"
        self._used[kind] += 1
        return child


class Class(Object):
    def __init__(self, python_type):
        self._type = python_type

    @classmethod
    def _convert(cls, value):
        if isinstance(value, type) and issubclass(value, Object):
            return _class_of(value)
        return super()._convert(value)


_class_of = cache(Class)
