"""Where Mocara's own files are."""

import os
import sys
from pathlib import Path

PACKAGE_DIR = Path(__file__).resolve().parents[1]


def resources_dir() -> Path:
    """`Resources/`: inside the package when installed, beside `Python/` in the plugin."""
    installed = PACKAGE_DIR / "Resources"
    return installed if installed.is_dir() else PACKAGE_DIR.parents[1] / "Resources"


def cache_dir() -> Path:
    """The user's folder for what Mocara can make again: environments, embeddings, logs. May not exist yet."""
    if override := os.environ.get("MOCARA_CACHE_DIR"):
        return Path(override).expanduser().resolve()
    if sys.platform == "win32":
        return Path(os.environ.get("LOCALAPPDATA") or Path.home() / "AppData" / "Local") / "Mocara"
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "mocara"
