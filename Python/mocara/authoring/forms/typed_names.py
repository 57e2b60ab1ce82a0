"""File paths as people type them into a Python console, and the asset names that files get."""

import os
import re
import unicodedata
from pathlib import Path, PureWindowsPath

from mocara.runtime.errors import InputError

# Python has read the `\t` of "C:\takes" as a tab. No file name holds one, so it can be put back.
_ESCAPES = str.maketrans({"\a": r"\a", "\b": r"\b", "\f": r"\f", "\n": r"\n", "\r": r"\r", "\t": r"\t", "\v": r"\v"})
_MAX_NAME = 60  # with a mesh's name and the folders, Windows' 260 characters are soon reached


def typed_path(text: str, relative_to: Path, suffix: str | None = None) -> Path:
    """A file that is to be written gives its `suffix`, so that a slip cannot replace a file of another kind."""
    restored = text.translate(_ESCAPES).strip(' "')
    if re.search(r"[\x00-\x1f\x7f-\x9f]|^\\(?!\\)", restored):  # as from "\2024", or from "\\server"
        raise InputError(f'Python has read backslashes in {text!r} as escapes. Use /, or type it as r"C:\\folder".')
    path = Path(restored.replace("\\", "/"))
    path = path.expanduser() if path.parts[:1] == ("~",) else path
    if PureWindowsPath(restored).drive and not path.is_absolute():
        raise InputError(f"{restored} is not a whole path on this computer. Give one, or one inside the project.")
    if suffix and path.suffix.lower() != suffix:
        raise InputError(f"{restored!r} does not end in {suffix}. Name a file such as Saved/clip{suffix}.")
    return Path(os.path.normpath(relative_to / path))


def sequence_name(file: Path) -> str:
    """`Walk (final).v2.bvh` gives `AS_Walk_final_v2`."""
    words = re.findall(r"[^\W_]+", unicodedata.normalize("NFKC", file.stem))
    return f"AS_{'_'.join(words)[:_MAX_NAME].rstrip('_') or 'Clip'}"


def referenced_path(text: str) -> str:
    """An asset's path, also from Copy Reference, which gives Class'/Game/Folder/Name.Name'."""
    return text.split("'")[1] if text.count("'") == 2 else text.strip()
