"""The dialogs as objects in the editor's modal details view, for when Qt does not load."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import unreal

from mocara.authoring.forms.dialog_words import PROMPT_HELP, PROMPT_LABEL, TRACK_OPTIONS
from mocara.authoring.request import MAX_PROMPT_CHARACTERS
from mocara.authoring.sequencer.settings import MAX_SEED, MAX_TRANSITION_FRAMES, TrackSettings
from mocara.editor import assets

_SLOTS = ("forward_retargeter", "reverse_retargeter")
_PLAIN = ("transition_frames", "random_seed", "fixed_seed", "use_control_rig")


def _option(kind: type, field: str, **meta: str) -> Any:
    label, tip = TRACK_OPTIONS[field]
    return unreal.uproperty(kind, meta={"Category": "Mocara", "DisplayName": label, "ToolTip": tip, **meta})


@unreal.uclass()
class MocaraPrompt(unreal.Object):
    prompt = unreal.uproperty(str, meta={"Category": PROMPT_LABEL, "ToolTip": PROMPT_HELP, "MultiLine": "true"})


@unreal.uclass()
class MocaraTrackSettings(unreal.Object):
    forward_retargeter = _option(unreal.IKRetargeter, "forward_retargeter")
    reverse_retargeter = _option(unreal.IKRetargeter, "reverse_retargeter")
    transition_frames = _option(int, "transition_frames", ClampMin="0", ClampMax=str(MAX_TRANSITION_FRAMES))
    random_seed = _option(bool, "random_seed", DisplayName="Seed Mode Is Random")
    fixed_seed = _option(int, "fixed_seed", ClampMin="0", EditCondition="!random_seed")
    use_control_rig = _option(bool, "use_control_rig")
    root_path = _option(str, "root_path", DisplayName="Root Path (a spline actor's label)")


def ask_prompt(title: str, text: str) -> str | None:
    shown = MocaraPrompt()
    shown.set_editor_property("prompt", text)
    while unreal.EditorDialog.show_object_details_view(unreal.Text(title), shown):
        # The details view ends a line as Windows does.
        typed = str(shown.get_editor_property("prompt")).replace("\r\n", "\n")
        if len(typed) <= MAX_PROMPT_CHARACTERS:
            return typed
        _tell(title, f"The prompt has {len(typed)} characters, and the limit is {MAX_PROMPT_CHARACTERS}. Shorten it.")
    return None


def edit_track_settings(title: str, settings: TrackSettings, splines: Mapping[str, str]) -> TrackSettings | None:
    loaded = {slot: assets.load(unreal.IKRetargeter, path) for slot in _SLOTS if (path := getattr(settings, slot))}
    label = splines.get(settings.root_path, settings.root_path)
    shown = MocaraTrackSettings()
    for field, value in {**loaded, **{field: getattr(settings, field) for field in _PLAIN}, "root_path": label}.items():
        shown.set_editor_property(field, value)
    path_of = {**{each: path for path, each in splines.items()}, label: settings.root_path, "": ""}
    while unreal.EditorDialog.show_object_details_view(unreal.Text(title), shown):
        if (typed := str(shown.get_editor_property("root_path")).strip()) not in path_of:
            _tell(title, f"No spline actor is labelled {typed}. There are: {', '.join(splines.values()) or 'none'}.")
            continue
        edited: dict[str, Any] = {field: shown.get_editor_property(field) for field in _PLAIN}
        for field, greatest in (("transition_frames", MAX_TRANSITION_FRAMES), ("fixed_seed", MAX_SEED)):
            edited[field] = min(max(edited[field], 0), greatest)
        for slot in _SLOTS:
            if (chosen := shown.get_editor_property(slot)) != loaded.get(slot):
                edited[slot] = assets.path_of(chosen) if isinstance(chosen, unreal.Object) else ""
        return replace(settings, **edited, root_path=path_of[typed])
    return None


def _tell(title: str, text: str) -> None:
    unreal.EditorDialog.show_message(unreal.Text(title), unreal.Text(text), unreal.AppMsgType.OK)
