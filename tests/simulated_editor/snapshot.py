"""The whole state of a sequence, track or section as plain values, to compare before and after."""

import inspect

import numpy as np

from tests.simulated_editor.api.values import Array, Map, Name, Text
from tests.simulated_editor.boundary import Property, Wrapper

_NOT_CONTENT = {"_outer", "_parent", "_names", "_values", "_selected_ticks"}


def snapshot(owner):
    properties = inspect.getmembers(type(owner), lambda member: isinstance(member, Property))
    state = {name: value for name, value in vars(owner).items() if name not in _NOT_CONTENT}
    return {"class": type(owner).__name__} | _plain(state | {name: each.read(owner) for name, each in properties})


def _plain(value):
    if isinstance(value, Wrapper):
        return getattr(value, "_package", None) or snapshot(value)
    if isinstance(value, dict | Map):
        return {_plain(key): _plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple | Array):
        return [_plain(each) for each in value]
    if isinstance(value, np.ndarray):
        return value.tolist()
    return str(value) if isinstance(value, Name | Text) else value
