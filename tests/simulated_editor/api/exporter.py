"""Exporting an animation as FBX. The file only says what a real one would hold."""

from __future__ import annotations

import json

from tests.simulated_editor import process
from tests.simulated_editor.api.animation import AnimSequence
from tests.simulated_editor.api.objects import Object
from tests.simulated_editor.api.values import Array
from tests.simulated_editor.boundary import Property

__all__ = ["AnimSequenceExporterFBX", "AssetExportTask", "Exporter", "FbxExportOption"]


class FbxExportOption(Object):
    export_preview_mesh = Property(bool, False)


class Exporter(Object):
    @classmethod
    def run_asset_export_task(cls, task: AssetExportTask) -> bool:
        editor, sequence = process.editor, task.object
        if task.prompt or not task.automated:
            editor.faults.append("an export asked the user for its options")
        path = editor.binaries_dir / task.filename
        if not (isinstance(sequence, AnimSequence) and isinstance(task.exporter, AnimSequenceExporterFBX)):
            task.errors = ["No exporter found"]
            return False
        if sequence._preview_mesh is None or not path.parent.is_dir():
            return True  # and nothing is written
        with_mesh = task.options is not None and task.options.export_preview_mesh
        held = {"animation": sequence._package, "mesh": sequence._preview_mesh._package if with_mesh else None}
        path.write_text(json.dumps(held))
        return True


class AnimSequenceExporterFBX(Exporter):
    pass


class AssetExportTask(Object):
    object, options, exporter = Property(Object), Property(Object), Property(Exporter)
    filename, errors = Property(str, ""), Property(Array[str], ())
    automated, prompt, replace_identical = Property(bool, False), Property(bool, False), Property(bool, False)
