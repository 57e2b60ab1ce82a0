"""One cell of a shot list, as people type it and spreadsheets save it. A fault is a `ValueError` that names the fix."""

import re
import unicodedata
from typing import cast

from mocara.authoring.request import MAX_CANDIDATES, MAX_SECONDS, MIN_SECONDS, SEED_COUNT
from mocara.motion.hand_poses import HAND_POSES, HandPose

MAX_NAME = 80  # with the folders above it, Windows' 260 characters are soon reached
_MAX_NAME_BYTES = 200
_NOT_IN_NAMES = re.compile(r'[<>:"/\\|?*]')
_DEVICES = re.compile(r"(con|prn|aux|nul|conin\$|conout\$|(com|lpt)[0-9¹²³]) *(\..*)?", re.IGNORECASE)
# A spreadsheet writes TRUE and FALSE in its own language.
_YES = {"true", "yes", "y", "1", "x", "on", "✓", "✔", "wahr", "ja", "vrai", "oui", "verdadero", "verdadeiro", "vero"}
_YES |= {"sí", "si", "sim", "waar", "sant", "sand", "tosi", "prawda", "pravda", "igaz", "doğru", "истина"}
_NO = {"false", "no", "n", "0", "-", "off", "falsch", "nein", "faux", "non", "falso", "não", "onwaar", "nee"}
_NO |= {"falskt", "falsk", "epätosi", "fałsz", "nepravda", "hamis", "yanliş", "ложь"}


def quoted(cell: str) -> str:
    return repr(cell if len(cell) <= 40 else f"{cell[:37]}...")


def file_name(cell: str) -> str:
    """One that every system can hold, so that a list made on a Mac runs on Windows."""
    name = unicodedata.normalize("NFC", cell)
    odd = [letter for letter in name if _NOT_IN_NAMES.match(letter) or _is_unseen(letter)]
    if odd:
        raise ValueError(f"has {odd[0]!r}, which a file name cannot hold")
    if name.startswith(".") or name.endswith("."):
        raise ValueError("must not start or end with a dot")
    if _DEVICES.fullmatch(name):
        raise ValueError("is a device on Windows, so choose another")
    if len(name) > MAX_NAME or len(name.encode()) > _MAX_NAME_BYTES:
        raise ValueError(f"is too long for a file name: the limit is {MAX_NAME} letters or {_MAX_NAME_BYTES} bytes")
    return name


def _is_unseen(letter: str) -> bool:
    """Joiners are part of emoji and of Persian and Indic spelling."""
    return unicodedata.category(letter) in ("Cc", "Cf", "Cs") and letter not in "\u200c\u200d"


def seconds(cell: str) -> float:
    """`1,500` is a second and a half, as no take lasts 1500."""
    typed = re.fullmatch(r"\+?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d{1,2})?\s*(?:s|secs?|seconds?)?", _plain(cell))
    value = float(typed[1].replace(",", ".") + (typed[2] or "")) if typed else 0.0
    if not MIN_SECONDS <= value <= MAX_SECONDS:
        raise ValueError(f"must be a number from {MIN_SECONDS} to {MAX_SECONDS}")
    return value


def seed(cell: str) -> int:
    return _whole(cell, 0, SEED_COUNT - 1)


def takes(cell: str) -> int:
    return _whole(cell, 1, MAX_CANDIDATES)


def flag(cell: str) -> bool:
    word = re.sub(r"[.,]0+$", "", _plain(cell))
    if word not in _YES | _NO:
        raise ValueError("must be yes or no")
    return word in _YES


def hand_pose(cell: str) -> HandPose:
    if _plain(cell) not in HAND_POSES:
        raise ValueError(f"must be one of {', '.join(HAND_POSES)}")
    return cast(HandPose, _plain(cell))


def _whole(cell: str, least: int, most: int) -> int:
    text = _plain(cell).removeprefix("+")
    if re.fullmatch(r"[1-9]\d{0,2}[.,]000", text):
        raise ValueError(f"could be {text[:-4]} or {text[:-4]}000, so write only its digits")
    grouped = re.fullmatch(r"([1-9]\d{0,2}([., '\u2019])\d{3}(?:\2\d{3})*)(?:(?!\2)[.,]0+)?", text)
    typed = grouped or re.fullmatch(r"(\d{1,20})(?:[.,]0*)?", text)
    if not typed or len(digits := re.sub(r"\D", "", typed[1])) > 20 or not least <= int(digits) <= most:
        raise ValueError(f"must be a whole number from {least} to {most}, with all of its digits")
    return int(digits)


def _plain(cell: str) -> str:
    return unicodedata.normalize("NFKC", cell).lower()
