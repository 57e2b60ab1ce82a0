"""A project's settings: `Config/Mocara.json`, with the environment variables that override it."""

import difflib
import json
import os
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from mocara.runtime.errors import InputError
from mocara.runtime.files import read_json, write_atomically, write_output
from mocara.runtime.paths import PACKAGE_DIR
from mocara.runtime.versions import refuse_newer

SETTINGS_VERSION = 1
DEFAULT_PORT = 8765

_FIELD_OF = {
    "SidecarUrl": "sidecar_url",
    "bAutoStartSidecar": "auto_start_sidecar",
    "SidecarRoot": "sidecar_root",
    "TargetMesh": "target_mesh",
    "PreviewCharacterClass": "preview_character_class",
    "FootPlantingStrength": "foot_planting_strength",
    "bAutoSaveGenerated": "auto_save_generated",
    "GeneratedPath": "generated_path",
    "RetargetPath": "retarget_path",
    "bExportMeshWithAnimation": "export_mesh_with_animation",
    "EncoderVramGB": "encoder_vram_gb",
    "IdleReleaseMinutes": "idle_release_minutes",
}
GREATEST = {"FootPlantingStrength": 1, "EncoderVramGB": 64, "IdleReleaseMinutes": 10_000}
_LOOPBACK_URL = re.compile(r"http://(?:127\.0\.0\.1|localhost):(\w+)/?", re.IGNORECASE)
CONTENT_FOLDER = re.compile(r"(/[\w+-]+)+/?")


@dataclass(frozen=True)
class Settings:
    """The checked values. An empty mesh or class means "find one"; an empty root means this plugin."""

    sidecar_url: str = f"http://127.0.0.1:{DEFAULT_PORT}"
    auto_start_sidecar: bool = True
    sidecar_root: str = ""
    target_mesh: str = ""
    preview_character_class: str = ""
    foot_planting_strength: float = 1.0
    auto_save_generated: bool = True
    generated_path: str = "/Game/Mocara/Generated"
    retarget_path: str = "/Game/Mocara/Retarget"
    export_mesh_with_animation: bool = False
    encoder_vram_gb: float = 0.0
    idle_release_minutes: float = 10.0  # 0 is never

    @property
    def port(self) -> int:
        return int(self.sidecar_url.rpartition(":")[2])

    @property
    def worker_package_dir(self) -> Path:
        """The `mocara` package that the worker runs from."""
        return Path(self.sidecar_root, "Python", "mocara") if self.sidecar_root else PACKAGE_DIR


DEFAULTS: Mapping[str, Any] = {name: getattr(Settings, field) for name, field in _FIELD_OF.items()}


def settings_path(project_dir: Path) -> Path:
    return project_dir / "Config" / "Mocara.json"


def load_settings(project_dir: Path | None) -> Settings:
    """The project's settings, or the defaults outside a project. `MOCARA_PORT` and `MOCARA_ROOT` win over both."""
    settings = _read(settings_path(project_dir)) if project_dir else Settings()
    if port := os.environ.get("MOCARA_PORT", "").strip():
        settings = replace(settings, sidecar_url=_url_of_port(port, "MOCARA_PORT"))
    if root := os.environ.get("MOCARA_ROOT"):
        settings = replace(settings, sidecar_root=_plugin_folder(root, Path.cwd(), "MOCARA_ROOT"))
    return settings


def write_default_settings(project_dir: Path) -> Path:
    """The project's settings file, to edit. It is made, with every default, only if there is none."""
    path = settings_path(project_dir)
    if not path.exists():
        write_atomically(path, _encoded(DEFAULTS))
    return path


def stored_settings(project_dir: Path) -> dict[str, Any]:
    """The file's entries as they are written, unchecked, so that a wrong one can be shown and corrected."""
    return _stored(settings_path(project_dir))


def save_settings(project_dir: Path, changes: Mapping[str, Any]) -> None:
    """Change these entries and keep the others. Nothing is written unless the whole file would load."""
    path = settings_path(project_dir)
    entries = _stored(path) | dict(changes)
    _all_checked(entries, path)
    if path.exists() and not os.access(path, os.W_OK):  # as source control leaves it; a rename would get past that
        raise InputError(f"{path} is read-only. Check it out of source control, then save again.")
    write_output(path, _encoded(entries))


def _encoded(entries: Mapping[str, Any]) -> bytes:
    return (json.dumps({"Version": SETTINGS_VERSION, **entries}, indent=4) + "\n").encode()


def output_dir(project_dir: Path | None) -> Path:
    """Where takes and their records go. May not exist yet."""
    if override := os.environ.get("MOCARA_OUTPUT_DIR"):
        return Path(override).expanduser().resolve()
    return (project_dir / "Saved" / "Kimodo" if project_dir else Path("mocara-takes")).resolve()


def is_switched_on(variable: str) -> bool:
    return os.environ.get(variable, "").strip().lower() not in ("", "0", "false", "no", "off")


def _read(path: Path) -> Settings:
    return Settings(**{_FIELD_OF[name]: value for name, value in _all_checked(_stored(path), path).items()})


def _all_checked(entries: Mapping[str, Any], path: Path) -> dict[str, Any]:
    return {name: _checked(name, value, path) for name, value in entries.items()}


def _stored(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    stored = read_json(path, 2**20)
    if not isinstance(stored, dict):
        raise InputError(f'{path} must hold one JSON object, such as {{"bAutoStartSidecar": false}}.')
    version = stored.pop("Version", SETTINGS_VERSION)
    refuse_newer(path, version, SETTINGS_VERSION)
    if version is True or version != SETTINGS_VERSION:
        raise InputError(f"Version in {path} must be the number {SETTINGS_VERSION}, without quotes.")
    return stored


def _checked(name: str, value: Any, path: Path) -> Any:
    if name not in _FIELD_OF:
        close = difflib.get_close_matches(name, [*_FIELD_OF, "Version"], n=1)
        fix = f"Did you mean {close[0]}?" if close else f"The settings are {', '.join(_FIELD_OF)}."
        raise InputError(f"{path} has an unknown setting {name!r}. {fix}")
    subject, got = f"{name} in {path}", json.dumps(value, ensure_ascii=False)
    default = getattr(Settings, _FIELD_OF[name])
    if isinstance(default, bool):
        if not isinstance(value, bool):
            raise InputError(f"{subject} must be true or false, without quotes, not {got}.")
        return value
    if isinstance(default, float):
        if type(value) not in (int, float) or not 0 <= value <= GREATEST[name]:
            raise InputError(f"{subject} must be a number from 0 to {GREATEST[name]}, not {got}.")
        return float(value)
    if not isinstance(value, str):
        raise InputError(f"{subject} must be text in double quotes, not {got}.")

    text = value.strip()
    if name == "SidecarUrl":
        if not (url := _LOOPBACK_URL.fullmatch(text)):
            raise InputError(f"{subject} must be an address on this computer, such as {default}, not {got}.")
        return _url_of_port(url[1], f"The port of {subject}")
    if name in ("GeneratedPath", "RetargetPath"):
        if not CONTENT_FOLDER.fullmatch(text):
            raise InputError(f"{subject} must be a content folder, such as {default}, not {got}.")
        return text.rstrip("/")
    if name == "SidecarRoot" and text:
        return _plugin_folder(text, path.parents[1], subject)
    return text


def _url_of_port(port: str, subject: str) -> str:
    if not (re.fullmatch("[0-9]{1,5}", port) and 1 <= int(port) <= 65535):
        raise InputError(f"{subject} must be a number from 1 to 65535, not {port!r}.")
    return f"http://127.0.0.1:{int(port)}"


def _plugin_folder(text: str, relative_to: Path, subject: str) -> str:
    with suppress(OSError, RuntimeError):  # a name that the file system refuses, or an unknown ~user
        folder = relative_to / Path(text).expanduser()
        if (folder / "Python" / "mocara").is_dir():
            return str(folder.resolve())
    raise InputError(f"{subject} must be a copy of the plugin, but {text!r} holds no Python/mocara folder.")
