"""Which keys and waypoints go with the take that is shown, and where they are saved."""

from dataclasses import replace
from enum import Enum, auto
from pathlib import Path

from mocara.authoring.posing.edits import Edits, edits_path, read_edits, write_edits
from mocara.authoring.posing.keys import Keys, with_key
from mocara.authoring.posing.refining import Refinement
from mocara.authoring.posing.take import PoseTake
from mocara.authoring.posing.waypoints import Waypoints
from mocara.runtime.errors import InputError


class Change(Enum):
    KEPT = auto()  # the same keys go on
    CLEARED = auto()  # a plain Generate
    REPLACED = auto()  # by those of another generation


class Session:
    """Live previews are soon deleted, so while one is shown its keys are saved beside the last take that was kept."""

    def __init__(self) -> None:
        self.take: PoseTake | None = None
        self.edits = Edits()
        self.problem: str | None = None  # why the shown take's edits could not be read
        self._home: Path | None = None
        self._saved = Edits()  # as this session last read or wrote them
        self._sharing: dict[Path, Edits] = {}  # the generations that these keys go with, and what each has met
        self._left_previews: dict[Path, Edits] = {}

    def show(self, take: PoseTake | None, made_by: Refinement | None = None) -> Change:
        before, self.take, self.problem = self.take, take, None
        if take is None or take.record is None:
            if take and before and take.clip is before.clip:
                return Change.KEPT
            self._start(None, Edits(waypoints=() if take else self.edits.waypoints), kept=False)
            return Change.REPLACED
        path, kept = edits_path(take.folder, take.record.job_id, take.humanoid), take.record.request.keep
        if path in self._sharing:
            self.edits = self._with_own_keys(self._sharing[path])
            return Change.KEPT
        if made_by is None or path in self._left_previews or path.exists():
            try:
                self._start(path, self._left_previews.get(path) or read_edits(path), kept)
            except InputError as error:
                self._start(None, Edits(), kept=False)  # it must not be overwritten
                self.problem = f"{error} Until then, this take's keys are not saved."
            return Change.REPLACED
        if made_by.of_job is None and kept:
            self._start(path, replace(made_by.edits, waypoints=self.edits.waypoints), kept)
            return Change.CLEARED
        refined = edits_path(take.folder, made_by.of_job, take.humanoid).name if made_by.of_job else None
        if refined and all(each.name != refined for each in self._sharing):  # another was loaded meanwhile
            self._start(path, made_by.edits, kept)
            return Change.REPLACED
        edits = self._with_own_keys(made_by.edits)  # some may be newer than the request
        if kept:
            self._start(path, edits, kept)
        else:
            self.edits = self._sharing[path] = edits
        return Change.KEPT

    def edit(self, keys: Keys, waypoints: Waypoints) -> None:
        self.edits = replace(self.edits, keys=keys, waypoints=waypoints)

    def save(self) -> None:
        if self._home:
            edits = self._with_own_keys(self._sharing[self._home])
            if (exists := self._home.exists()) or edits != Edits():
                write_edits(self._home, _merged(self._saved, edits, read_edits(self._home)) if exists else edits)
            self._saved = edits

    def _with_own_keys(self, edits: Edits) -> Edits:
        return replace(edits, keys=self.edits.keys, waypoints=self.edits.waypoints)

    def _start(self, path: Path | None, edits: Edits, kept: bool) -> None:
        previews = {each: self._with_own_keys(had) for each, had in self._sharing.items() if each != self._home}
        self._left_previews |= previews
        self._saved = edits
        self.edits, self._home, self._sharing = edits, path if kept else None, {path: edits} if path else {}


def _merged(before: Edits, own: Edits, stored: Edits) -> Edits:
    """This session's changes, on top of those that another Lab has stored since."""
    if stored == before:
        return own
    removed = set(before.keys) - set(own.keys)
    keys = tuple(key for key in stored.keys if key not in removed)
    for key in set(own.keys) - set(before.keys):
        keys = with_key(keys, key)
    return replace(own, keys=keys, waypoints=stored.waypoints if own.waypoints == before.waypoints else own.waypoints)
