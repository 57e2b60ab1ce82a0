"""Reading a shot list from CSV. Every row is checked before anything is made."""

import csv
import difflib
import io
import json
import re
import unicodedata
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from mocara.authoring.request import SEED_COUNT, Request, parse_request
from mocara.authoring.shots import cells
from mocara.runtime.errors import InputError
from mocara.runtime.files import read_limited

MAX_SHOTS = 10_000
MAX_BYTES = 16 * 2**20
_HEADER_WITHIN_ROWS = 50
_FAULTS_SHOWN = 20
_SEPARATORS = ",;\t|"
# Each column, with the field of the request that it sets and what reads its cells.
_COLUMNS: dict[str, tuple[str, Callable[[str], object]]] = {
    "name": ("name", cells.file_name),
    "prompt": ("prompt", lambda cell: unicodedata.normalize("NFC", " ".join(cell.split()))),
    "seconds": ("duration", cells.seconds),
    "seed": ("seed", cells.seed),
    "loop": ("loop", cells.flag),
    "in_place": ("in_place", cells.flag),
    "takes": ("candidate_count", cells.takes),
    "left_hand": ("left_hand", cells.hand_pose),
    "right_hand": ("right_hand", cells.hand_pose),
}
_REQUIRED = "name", "prompt"
_BY_LETTERS = {column.replace("_", ""): column for column in _COLUMNS}


@dataclass(frozen=True)
class Shot:
    row: int  # as the spreadsheet numbers it
    name: str
    request: Request


@dataclass(frozen=True)
class ShotList:
    shots: list[Shot]
    warnings: list[str]


class ShotListError(InputError):
    """The message is one line with the first faults, and `faults` has them all."""

    def __init__(self, lead: str, faults: list[str]) -> None:
        more = [f"There are {len(faults) - _FAULTS_SHOWN} more."] if len(faults) > _FAULTS_SHOWN else []
        super().__init__(" ".join([lead, *faults[:_FAULTS_SHOWN], *more]))
        self.faults = faults


def read_shot_list(path: Path) -> ShotList:
    """A row without a seed gets one from its name, so the same list always makes the same takes."""
    rows = _rows_from_header(_text(path), path)
    header_row, header = next(rows)
    columns, warnings, faults = _columns(header, header_row)
    shots, firsts = [], dict[str, tuple[int, str]]()
    for count, (row, values) in enumerate(() if faults else rows, 1):
        if count > MAX_SHOTS:
            raise InputError(f"{path} has more than {MAX_SHOTS:,} shots. Split it into several lists.")
        if values == header:  # as where two lists were joined
            continue
        shot, own_faults = _shot(row, values, columns, len(header))
        faults += [f"Row {row}: {fault.rstrip('.')}." for fault in own_faults]
        shots += [shot] if shot else []
        name = unicodedata.normalize("NFC", "".join(values[columns["name"] :][:1]))
        first_row, first_name = firsts.setdefault(name.upper().casefold(), (row, name))
        if name and first_row != row:
            why = "" if first_name == name else ", as Windows ignores case"
            faults.append(f"Row {row}: name {cells.quoted(name)} is also that of row {first_row}{why}. Rename one.")
    if faults:
        raise ShotListError(f"Nothing was made from {path}.", faults)
    if not shots:
        raise InputError(f"{path} has no shots. Add a row with a name and a prompt under row {header_row}.")
    return ShotList(shots, warnings)


def _text(path: Path) -> str:
    data = read_limited(path, MAX_BYTES)
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path} is a workbook. Save it as CSV UTF-8.")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = len(data[: error.start + 1].splitlines())
        raise InputError(f"{path} is not Unicode text, from line {line} on. Save it as CSV UTF-8.") from error


def _rows_from_header(text: str, path: Path) -> Iterator[tuple[int, list[str]]]:
    """The separator is the one under which a row names both required columns, as a title would mislead a sniffer."""
    for separator in _SEPARATORS:
        try:
            top = list(islice(_reader(text, separator, strict=False), _HEADER_WITHIN_ROWS))
        except csv.Error:  # a cell of enormous length, which the strict pass places
            top = list(
                csv.reader((line[:1000] for line in text.splitlines()[:_HEADER_WITHIN_ROWS]), delimiter=separator)
            )
        for skipped, values in enumerate(top):
            if set(_REQUIRED) <= set(map(_letters, values)):
                return _rows(text, separator, skipped, path)
    raise InputError(f"{path} has no row with the headings name and prompt. Put them above the first shot.")


def _reader(text: str, separator: str, *, strict: bool) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True, strict=strict)


def _rows(text: str, separator: str, skipped: int, path: Path) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty. A stray quote must not swallow the rows after it, so quoting is strict."""
    row = 0
    try:
        quoted_cell = rf'(?<![^{re.escape(separator)}\r\n]) *+("(?:[^"]++|"")*+") *'
        unpadded = re.sub(quoted_cell, r"\1", text)  # as strict reading refuses a space after one
        for row, values in enumerate(_reader(unpadded, separator, strict=True), 1):
            if row > skipped and any(stripped := [value.strip().strip("\u200b\ufeff") for value in values]):
                yield row, stripped
    except csv.Error as error:
        fault = f"Row {row + 1}: a quote is out of place ({error}). Save the list from a spreadsheet, or remove it."
        raise ShotListError(f"Nothing was made from {path}.", [fault]) from error


def _letters(heading: str) -> str:
    """`In place (y/n)` gives `inplace`."""
    return re.sub(r"\(.*\)|[\W_]", "", unicodedata.normalize("NFKC", heading[:100]).casefold())


def _columns(header: list[str], row: int) -> tuple[dict[str, int], list[str], list[str]]:
    """Where each known column is; then warnings, and faults."""
    columns: dict[str, int] = {}
    ignored, faults = [], []
    headings = set(map(_letters, header))
    for place, heading in enumerate(header):
        if column := _BY_LETTERS.get(letters := _letters(heading)):
            if columns.setdefault(column, place) != place:
                faults.append(f"Row {row}: there are two columns {column}. Keep one.")
        elif meant := difflib.get_close_matches(letters, _BY_LETTERS.keys() - headings - {"takes"}, 1, 0.9):
            faults.append(f"Row {row}: if {cells.quoted(heading)} means {_BY_LETTERS[meant[0]]}, spell it so.")
        elif heading:
            ignored.append(cells.quoted(heading))
    warning = f"These columns are not used: {', '.join(ignored[:20])}. Mocara reads {', '.join(_COLUMNS)}."
    return columns, [warning] if ignored else [], faults


def _shot(row: int, values: list[str], columns: dict[str, int], width: int) -> tuple[Shot | None, list[str]]:
    if any(values[width:]):
        return None, ["it has more cells than there are headings. Put quotes around a cell that holds the separator"]
    fields, faults = {}, []
    for column, place in columns.items():
        field, read = _COLUMNS[column]
        if cell := values[place] if place < len(values) else "":
            try:
                fields[field] = read(cell)
            except ValueError as error:
                faults.append(f"{column} {cells.quoted(cell)} {error}")
        elif column in _REQUIRED:
            faults.append(f"it needs a {column}")
    if faults:
        return None, faults
    name = str(fields.pop("name"))
    try:
        return Shot(row, name, parse_request({"seed": zlib.crc32(name.encode()) % SEED_COUNT} | fields)), []
    except InputError as error:
        return None, [str(error)]
