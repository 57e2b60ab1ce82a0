"""Names, texts, containers and enums. None of them is the Python type that it resembles."""

import enum
from collections.abc import MutableMapping, MutableSequence
from types import GenericAlias

from tests.simulated_editor.boundary import convert

__all__ = ["Array", "Map", "Name", "Text"]


class _Words:
    def __str__(self):
        return self._text

    def __repr__(self):
        return f'{type(self).__name__}("{self}")'

    @classmethod
    def _convert(cls, value):
        return cls(value) if isinstance(value, str | cls) else NotImplemented


class Name(_Words):
    def __init__(self, value="None"):
        self._text = str(value) or "None"

    def __eq__(self, other):
        return isinstance(other, str | Name) and self._text.lower() == str(Name(other)).lower()

    def __hash__(self):
        return hash((Name, self._text.lower()))  # so a str does not find a Name in a set

    def is_none(self):
        return self == "None"


class Text(_Words):
    def __init__(self, value=""):
        self._text = str(value)


class Array(MutableSequence):
    __class_getitem__ = classmethod(GenericAlias)

    def __init__(self, type):
        self._kind, self._items = type, []

    @classmethod
    def cast(cls, type, obj):
        return convert(obj, Array[type])

    @classmethod
    def _convert(cls, value, kind):
        if not isinstance(value, list | tuple | Array):
            return NotImplemented
        array = cls(kind)
        array._items = [convert(item, kind) for item in getattr(value, "_items", value)]
        return array

    def __len__(self):
        return len(self._items)

    def __getitem__(self, index):
        return convert(self._items[index], self._kind)

    def __setitem__(self, index, value):
        self._items[index] = convert(value, self._kind)

    def __delitem__(self, index):
        del self._items[index]

    def insert(self, index, value):
        self._items.insert(index, convert(value, self._kind))


class Map(MutableMapping):
    __class_getitem__ = classmethod(GenericAlias)

    def __init__(self, key, value):
        self._key_kind, self._value_kind, self._items = key, value, {}

    @classmethod
    def _convert(cls, value, key_kind, value_kind):
        if not isinstance(value, dict | Map):
            return NotImplemented
        converted = cls(key_kind, value_kind)
        converted.update(value)
        return converted

    def __len__(self):
        return len(self._items)

    def __iter__(self):
        return iter(self._items)

    def __getitem__(self, key):
        return convert(self._items[convert(key, self._key_kind)], self._value_kind)

    def __setitem__(self, key, value):
        self._items[convert(key, self._key_kind)] = convert(value, self._value_kind)

    def __delitem__(self, key):
        del self._items[convert(key, self._key_kind)]


class EnumBase(enum.Enum):
    @classmethod
    def _convert(cls, value):
        return value if isinstance(value, cls) else NotImplemented
