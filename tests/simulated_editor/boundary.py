"""What crossing from Python into the engine does: arguments and results are checked, converted and copied."""

import inspect
import time
from functools import cache, wraps
from types import UnionType
from typing import Any, get_args, get_origin, get_type_hints

from tests.simulated_editor import process

_PLAIN = {bool: (bool,), int: (int,), float: (int, float), str: (str,)}


def convert(value, kind):
    """`value` as the engine's type `kind`, or a TypeError."""
    if kind in _PLAIN:
        if isinstance(value, _PLAIN[kind]):
            return kind(value)
    elif hasattr(origin := get_origin(kind) or kind, "_convert"):
        if (converted := origin._convert(value, *get_args(kind))) is not NotImplemented:
            return converted
    elif origin is UnionType:
        return None if value is None else convert(value, get_args(kind)[0])
    else:
        assert kind in (Any, type(None)), f"the simulation cannot convert to {kind}"
        return value
    raise TypeError(f"Cannot nativize '{type(value).__name__}' as '{getattr(kind, '__name__', kind)}'")


def exposed(function):
    """An engine function. Its annotations say how to convert what goes in and comes out."""
    signature = inspect.signature(function)
    kinds = cache(lambda: get_type_hints(function))

    @wraps(function)
    def call(*args, **keywords):
        process.check_thread()
        process.editor.calls[function.__name__] += 1
        if (fault := process.editor.broken.get(function.__name__)) is not None:
            return fault()
        if args and getattr(args[0], "_destroyed", False):
            raise Exception(f"{type(args[0]).__name__}: Internal Error - ObjectInstance is null!")
        started, spent_s = time.thread_time(), process.editor.call_seconds
        bound = signature.bind(*args, **keywords)
        bound.apply_defaults()
        for name, value in bound.arguments.items():
            bound.arguments[name] = convert(value, kinds().get(name, Any))
        result = convert(function(*bound.args, **bound.kwargs), kinds().get("return", Any))
        spent_s[function.__name__] += time.thread_time() - started
        return result

    return call


class Method:
    """A method that only some versions have."""

    def __init__(self, member):
        self.member = member

    def __get__(self, instance, owner):
        method = self.member.__get__(instance, owner)
        if not process.has(method):
            raise AttributeError(f"'{owner.__name__}' object has no attribute '{method.__name__}'")
        return method


class Property:
    """An engine property. An `editor_only` one is reached through `get_editor_property` and `set_editor_property`."""

    def __init__(self, kind, default=None, *, editor_only=False, read_only=False, since="5.6"):
        self.kind, self.default, self.editor_only, self.read_only = kind, default, editor_only, read_only
        self._since = since

    def __set_name__(self, owner, name):
        self.name = name

    def read(self, instance):
        process.check_thread()
        if self.name not in instance._values:
            instance._values[self.name] = self.default() if callable(self.default) else self.default
        return convert(instance._values[self.name], self.kind)

    def write(self, instance, value):
        process.check_thread()
        if self.read_only:
            raise Exception(f"Property '{self.name}' is read-only and cannot be set")
        instance._values[self.name] = convert(value, self.kind)

    def __get__(self, instance, owner):
        return self if instance is None else self._as_attribute(instance).read(instance)

    def __set__(self, instance, value):
        self._as_attribute(instance).write(instance, value)

    def _as_attribute(self, instance):
        if self.editor_only or not process.has(self):
            raise AttributeError(f"'{type(instance).__name__}' object has no attribute '{self.name}'")
        return self


class Wrapper:
    """Base of objects and structs: public methods are exposed, and there are no attributes but the declared ones."""

    def __init_subclass__(cls):
        for name, member in list(vars(cls).items()):
            if name.startswith("_") or isinstance(member, Property):
                continue
            is_static = isinstance(member, classmethod)
            setattr(cls, name, Method(classmethod(exposed(member.__func__)) if is_static else exposed(member)))

    def __setattr__(self, name, value):
        if not name.startswith("_") and not isinstance(inspect.getattr_static(self, name, None), Property):
            raise AttributeError(f"'{type(self).__name__}' object has no attribute '{name}'")
        super().__setattr__(name, value)

    def _property(self, name):
        found = inspect.getattr_static(self, str(name), None)
        if not isinstance(found, Property) or not process.has(found):
            raise Exception(f"{type(self).__name__}: Failed to find property '{name}'")
        return found
