"""Filling a track's two retargeter slots."""

from dataclasses import replace

import unreal

from mocara.authoring.sequencer.settings import TrackSettings
from mocara.editor import assets, retargeter_pair
from mocara.editor.dispatcher import Steps
from mocara.editor.meshes import Character
from mocara.editor.project import Project
from mocara.editor.retargeter_pair import Pair
from mocara.retarget.rig_setup import is_built_in

ADVICE = "Choose Re-Detect Retargeters; or run the Retarget Wizard; or assign it in Track Settings."


def detect(project: Project, character: Character) -> Steps[Pair]:
    """From the whole project. A mannequin's or a MetaHuman's are built if there are none."""
    pair = yield from retargeter_pair.find_pair(character, project.settings)
    if all(pair) or not is_built_in(character.humanoid):
        return pair
    with assets.saving(project.settings.auto_save_generated) as saver:
        built = yield from retargeter_pair.build_pair(
            character, project.settings.retarget_path, project.settings, saver
        )
    return pair.filled_from(built)


def in_slots(settings: TrackSettings) -> Pair:
    """One that was moved or deleted counts as an empty slot."""
    paths = settings.forward_retargeter, settings.reverse_retargeter
    return Pair(*(assets.load(unreal.IKRetargeter, path) if path else None for path in paths))


def filled(settings: TrackSettings, pair: Pair) -> TrackSettings:
    """A slot that `pair` has nothing for keeps what it has, if that still exists."""
    forward, reverse = (assets.path_of(asset) if asset else "" for asset in pair.filled_from(in_slots(settings)))
    return replace(settings, forward_retargeter=forward, reverse_retargeter=reverse)
