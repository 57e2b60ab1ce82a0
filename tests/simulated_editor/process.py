"""Which editor is running, and the rules that hold for every call into it."""

import threading

VERSIONS = ("5.6", "5.7", "5.8")

editor = None  # the running SimulatedEditor


def check_thread():
    if threading.get_ident() != editor.game_thread:
        editor.faults.append("unreal was used from another thread")
        raise RuntimeError("Attempted to access Unreal API from outside the main game thread")


def at_least(version):
    return VERSIONS.index(editor.version) >= VERSIONS.index(version)


def since(version):
    """Marks a class or method that earlier versions lack."""

    def mark(member):
        getattr(member, "__func__", member)._since = version
        return member

    return mark


def has(member):
    return at_least(getattr(member, "_since", VERSIONS[0]))
