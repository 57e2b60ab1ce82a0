"""Windows and dialogs: the only importer of PySide6. This file imports nothing."""
