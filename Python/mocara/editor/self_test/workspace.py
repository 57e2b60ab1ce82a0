"""What the user had open and selected. There is one Sequencer, so a scratch sequence takes the place of theirs."""

import unreal

from mocara.editor.dispatcher import Steps
from mocara.editor.self_test.between_ticks import between_ticks
from mocara.editor.self_test.claims import SkippedError, expect
from mocara.editor.sequencer.body import Sequencer
from mocara.editor.sequencer.selection import selected_actors


class Workspace:
    def __init__(self) -> None:
        self._root, self._focused = Sequencer.get_current_level_sequence(), Sequencer.get_focused_level_sequence()
        self._way_down = list(Sequencer.get_sub_sequence_hierarchy())
        self._playhead = Sequencer.get_local_position(unreal.MovieSceneTimeUnit.TICK_RESOLUTION)
        self._bindings, self._tracks = Sequencer.get_selected_bindings(), Sequencer.get_selected_tracks()
        self._sections = Sequencer.get_selected_sections()
        self._actor_paths = {actor.get_path_name() for actor in selected_actors()}
        self._asset_paths = [asset.get_path_name() for asset in unreal.EditorUtilityLibrary.get_selected_assets()]
        self._replaced = False

    def open(self, sequence: unreal.LevelSequence) -> Steps[None]:
        def replace() -> bool:
            self._replaced = True
            return Sequencer.open_level_sequence(sequence)

        opened = yield from between_ticks(replace)
        expect(opened and Sequencer.get_focused_level_sequence() == sequence, "Sequencer did not open the sequence.")

    def put_back(self) -> Steps[str]:
        if self._asset_paths:  # the retargeter selects its results
            unreal.EditorAssetLibrary.sync_browser_to_objects(unreal.Array.cast(str, self._asset_paths))
        if not self._replaced:
            raise SkippedError("No scratch sequence was opened.")
        yield from between_ticks(self._reopen)
        if level := unreal.get_editor_subsystem(unreal.EditorActorSubsystem):
            chosen = [actor for actor in level.get_all_level_actors() if actor.get_path_name() in self._actor_paths]
            level.set_selected_level_actors(unreal.Array.cast(unreal.Actor, chosen))
        expect(Sequencer.get_focused_level_sequence() == self._focused, "Another sequence has the focus now.")
        if self._root is None:
            return "Sequencer is closed again."
        yield
        Sequencer.select_bindings(self._bindings)
        Sequencer.select_tracks(self._tracks)
        Sequencer.select_sections(self._sections)
        return "The sequence is open again."

    def _reopen(self) -> None:
        Sequencer.close_level_sequence()
        if self._root is not None:
            Sequencer.open_level_sequence(self._root)
            for section in self._way_down:
                Sequencer.focus_level_sequence(section)
            Sequencer.set_local_position(self._playhead, unreal.MovieSceneTimeUnit.TICK_RESOLUTION)
