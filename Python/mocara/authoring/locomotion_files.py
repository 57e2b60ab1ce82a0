"""Making a whole locomotion set, as files in a folder."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from mocara.authoring.clip_edits import final_clip
from mocara.authoring.locomotion import Member, blend_samples
from mocara.authoring.records.generation import Generation
from mocara.authoring.request import Request
from mocara.motion.clip import Clip
from mocara.motion.formats import write_clip
from mocara.motion.gameplay_data import gameplay_data
from mocara.retarget.character import Humanoid
from mocara.retarget.source import SOMA
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_output

FORMAT_VERSION = 1
SUFFIXES = ("bvh", "npz", "glb")


@dataclass(frozen=True)
class SetFiles:
    folder: Path
    suffix: str = "bvh"
    character: Humanoid | None = None  # the one that the set was asked for
    fps: float | None = None
    write: Callable[[Clip, Path], None] = write_clip
    character_name: str = "the character"  # for the records' rankings
    foot_planting: float = 1.0

    def clip_file(self, member: Member) -> Path:
        return self.folder / f"{member.name}.{self.suffix}"

    def list_file(self, members: Sequence[Member]) -> Path:
        return self.folder / f"{members[0].set_name}.json"

    def require_free(self, members: Sequence[Member]) -> None:
        if taken := [path for path in (*map(self.clip_file, members), self.list_file(members)) if path.exists()]:
            raise InputError(f"{taken[0].name} is already in {self.folder}. Give the set another name or folder.")


def write_set(members: Sequence[Member], generate: Callable[[Request], Generation], files: SetFiles) -> Iterator[Path]:
    """Yields each file as it is written, the list of samples last."""
    files.require_free(members)
    made = [generate(member.request) for member in members]  # all first, so that stopping leaves no half of a set
    on, takes = files.character or SOMA, {}
    for member, generation in zip(members, made, strict=True):
        best_file = generation.ranked_on(on, files.character_name, files.foot_planting).best_file
        takes[member.name] = best_file.name
        clip = final_clip(best_file, files.character, files.fps, files.foot_planting).clip
        files.write(clip, path := files.clip_file(member))
        data = gameplay_data(clip, on.body, root=on.root, loop=True)
        write_output(files.folder / "gameplay" / f"{member.name}.json", data.to_bytes(".json"))
        yield path
    samples = [
        {"clip": member.name, "direction_deg": direction_deg, "speed_cm_s": speed_cm_s}
        for member, direction_deg, speed_cm_s in blend_samples(members)
    ]
    described = {"mocara_locomotion_version": FORMAT_VERSION, "takes": takes, "samples": samples}
    write_output(path := files.list_file(members), json.dumps(described, indent=1).encode())
    yield path
