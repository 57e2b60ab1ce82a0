"""Save As, Export FBX and Open Clip: their dialogs, and what follows."""

from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from mocara.authoring.record import record_of
from mocara.lab.context import Context
from mocara.lab.library import Library
from mocara.lab.posing import Posing
from mocara.lab.save_dialogs import CLIP_FILTERS, MOTION_FILES, AssetDialog, ask_existing_file, ask_file, suggested_name
from mocara.lab.take_ref import OpenTake
from mocara.lab.takes import Takes
from mocara.lab.widgets import open_once


class Saving(QObject):
    def __init__(self, context: Context, takes: Takes, library: Library, posing: Posing, window: QWidget) -> None:
        super().__init__(context)
        self._context, self._takes, self._library, self._posing, self._window = context, takes, library, posing, window
        self._folder = context.host.runtime.project_dir / "Saved" if context.host.runtime.project_dir else Path.cwd()
        self._content_folder = ""

    def save_as(self) -> None:
        if (take := self._kept_take()) is None:
            return
        name = suggested_name(
            take.ref.record.prompt.strip("| ").partition(" | ")[0] if take.ref.record else take.ref.file.stem
        )
        if self._context.in_editor:
            self._context.background.run(
                self._context.settings, lambda settings: self._ask_asset(take, settings.generated_path, f"AS_{name}")
            )
        else:
            ask_file(
                self._window, "Save As", self._folder / name, CLIP_FILTERS, lambda path: self._save_file(take, path)
            )

    def export_fbx(self) -> None:
        def export(path: Path) -> None:
            assert take
            self._folder = path.parent
            self._library.export_fbx(take, path, self._remark())

        if take := self._kept_take():
            start = self._folder / f"{take.ref.asset_name}.fbx"
            ask_file(self._window, "Export animation as FBX", start, ["FBX (*.fbx)"], export)

    def open_clip(self) -> None:
        ask_existing_file(self._window, "Open Clip", self._folder, MOTION_FILES, self._library.open_file)

    def _kept_take(self) -> OpenTake | None:
        take = self._takes.chosen
        if take is None:
            self._context.warn("There is no take yet. Press Generate, or load one from the History.")
        elif take.ref.is_preview:
            self._context.warn("A live preview is not kept. Generate or regenerate it, then save that take.")
        else:
            return take
        return None

    def _remark(self) -> str:
        unapplied = self._posing.has_unapplied_keys
        return "Its pose keys are not in it: apply AutoPose or regenerate, then save again." * unapplied

    def _ask_asset(self, take: OpenTake, default_folder: str, name: str) -> None:
        def save() -> None:
            self._content_folder = dialog.path.rpartition("/")[0]
            self._library.save_as(take, dialog.path, self._remark())

        dialog = AssetDialog(self._content_folder or default_folder, name, self._window)
        dialog.accepted.connect(save)
        open_once(dialog)

    def _save_file(self, take: OpenTake, path: Path) -> None:
        self._folder = path.parent
        if record_of(path):
            self._context.fail(f"{path.name} is the name of a take in the history. Choose another.")
        else:
            self._library.save_as(take, str(path), self._remark())
