"""The choice of a clip in the Clip menu's forms."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QComboBox

from mocara.authoring.game.originals import Original, open_original
from mocara.lab.context import Context
from mocara.lab.save_dialogs import MOTION_FILES, ask_existing_file
from mocara.lab.take_ref import TakeRef, open_take
from mocara.lab.takes import Takes
from mocara.motion import soma
from mocara.motion.frames import cut
from mocara.runtime.errors import InputError

Reader = Callable[[], Original]  # blocks
_SELECTED, _FILE = "The animation selected in the Content Browser", "A file…"


class ClipChoice(QComboBox):
    def __init__(self, context: Context, takes: Takes) -> None:
        super().__init__()
        self._context = context
        self._readers: list[Reader | None] = []
        for ref in {ref.file: ref for ref in (*takes.visited, *takes.listed) if not ref.is_preview}.values():
            self._add(ref.full_title, partial(self._read_take, ref))
        for label in [_SELECTED] * context.in_editor + [_FILE]:
            self._add(label, None)
        self.activated.connect(self._ask_for_file)

    def reader(self) -> Reader:
        if found := self._readers[self.currentIndex()]:
            return found
        if self.currentText() == _SELECTED:
            return self._context.host.selected_animation().result
        raise InputError("Choose a clip: a take, or a .bvh or .npz file.")

    def _add(self, label: str, reader: Reader | None) -> None:
        self._readers.append(reader)
        self.addItem(label)

    def _ask_for_file(self, index: int) -> None:
        def chosen(path: Path) -> None:
            self._add(path.name, lambda: open_original(path, self._context.wait_for_character().humanoid))
            self.setCurrentIndex(self.count() - 1)

        if self._readers[index] is None and self.itemText(index) == _FILE:
            ask_existing_file(self.window(), "Choose a Clip", self._context.host.output_dir, MOTION_FILES, chosen)

    def _read_take(self, ref: TakeRef) -> Original:
        context = self._context
        humanoid, planting = context.wait_for_character().humanoid, context.settings().foot_planting_strength
        take = open_take(ref, humanoid, planting, context.host.output_dir).pose
        # On SOMA itself, the frames to keep are those that are shown, which finishing has moved a little.
        on_soma = None if humanoid.skeleton is soma.SOMA77 else cut(take.soma_clip, slice(len(take.clip)))
        return Original(take.clip, humanoid, ref.full_title, on_soma)
