"""The self-test's row of the action table."""

from mocara.editor.action import Action, Place
from mocara.editor.dispatcher import Steps


def _self_test() -> Steps[None]:
    from mocara.editor.self_test.running import self_test

    return self_test()


ACTIONS = [
    Action(
        "SelfTest",
        "Self-Test",
        "Try what Mocara relies on in this editor, on scratch assets, and write a report to attach to a bug.",
        _self_test,
        submenu="Mocara Tools",
        places=frozenset({Place.WINDOW}),
    )
]
