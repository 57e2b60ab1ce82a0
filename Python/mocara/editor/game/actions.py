"""The rows for game-ready clips. With arguments a command runs at once, and without them it opens its form."""

import os
from collections.abc import Callable

import unreal

from mocara.authoring.forms import game_forms
from mocara.authoring.forms.game_forms import Form, Values
from mocara.editor import browser, job_list
from mocara.editor.action import Action, Place, in_project
from mocara.editor.dispatcher import Steps
from mocara.runtime.errors import InputError

_SUBMENU = "Mocara Game Clips"
_ON_A_CLIP, _ON_A_CHARACTER = frozenset({Place.ANIM_SEQUENCE}), frozenset({Place.SKELETAL_MESH, Place.WINDOW})
_ANY = 'seed=7, takes=4, mesh="/Game/Hero/SK_Hero"'


def _typed(form: Form) -> Callable[..., Steps[None]]:
    def make_task(*arguments: object, **keywords: object) -> Steps[None]:
        values = form.bind(tuple(map(_plain, arguments)), {name: _plain(value) for name, value in keywords.items()})
        return _run(form, values)

    return make_task


def _run(form: Form, values: Values) -> Steps[None]:
    """Listed before the project opens, so that Cancel reaches it at any moment."""
    from mocara.authoring.forms.job_row import JobRow  # too slow to import for start-up

    with job_list.listed(JobRow("", values.get("prompt") or form.title)) as row:
        yield from in_project("game.commands", "run", form, values, row)


def _plain(value: object) -> object:
    if isinstance(value, unreal.Object):
        return value.get_path_name()
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _selection(form: Form) -> Values:
    """Its animations in the order that they were selected, and a mesh if one is selected too."""
    wanted = [field.name for field in form.fields if field.kind == "asset" and field.name != "mesh"]
    clips = browser.selected(unreal.AnimSequence) if wanted else []
    if len(clips) != len(wanted):
        count = "two animations" if len(wanted) == 2 else "one animation"
        raise InputError(f"{form.title} needs {count} selected in the Content Browser, not {len(clips)}.")
    chosen = [*zip(wanted, clips, strict=True), *(("mesh", mesh) for mesh in browser.selected(unreal.SkeletalMesh)[:1])]
    return form.defaults | {name: asset.get_path_name() for name, asset in chosen}


def _row(name: str, form: Form, places: frozenset[Place], example: str) -> Action:
    def make_task(*arguments: object, **keywords: object) -> Steps[None]:
        if arguments or keywords:
            return _typed(form)(*arguments, **keywords)
        return in_project("game.commands", "ask_and_run", form, _selection(form))

    usage = f"py Mocara.{name}({example}), or with no arguments for its form"
    return Action(name, f"{form.title}…", form.about, make_task, usage, submenu=_SUBMENU, places=places)


ACTIONS = (
    Action(
        "Generate",
        "Generate",
        "Make an animation from a prompt.",
        _typed(game_forms.GENERATE),
        'py Mocara.Generate("A person waves", seconds=3, seed=7, in_place=False, loop=False, takes=1, '
        'left_hand="fist", right_hand="open", mesh="/Game/Hero/SK_Hero"), where only the prompt is needed',
    ),
    _row("GenerateClip", game_forms.GENERATE, _ON_A_CHARACTER, '"A person waves", as for Generate'),
    _row("Redo", game_forms.REDO, _ON_A_CLIP, f'"/Game/AS_Walk", 1.0, 2.5, prompt="A person trips", {_ANY}'),
    _row("Extend", game_forms.EXTEND, _ON_A_CLIP, f'"/Game/AS_Walk", seconds=2, prompt="A person sits", {_ANY}'),
    _row("Bridge", game_forms.BRIDGE, _ON_A_CLIP, f'"/Game/AS_Walk", "/Game/AS_Idle", seconds=1, {_ANY}'),
    _row("MakeLoop", game_forms.MAKE_LOOP, _ON_A_CLIP, f'"/Game/AS_Walk", seconds=1, {_ANY}'),
    _row(
        "FromPose",
        game_forms.FROM_POSE,
        _ON_A_CLIP,
        f'"/Game/AS_Idle", "A person waves", seconds=3, meet="both" or "start" or "end", pose_time=0, {_ANY}',
    ),
    _row(
        "Locomotion",
        game_forms.LOCOMOTION,
        _ON_A_CHARACTER,
        f'"like a zombie", speeds=[140, 350], directions=[0, 90, 180, -90], name="Move", {_ANY}',
    ),
    _row("ShotList", game_forms.SHOT_LIST, _ON_A_CHARACTER, '"shots.csv", mesh="/Game/Hero/SK_Hero"'),
)
