"""A character given as a file, and clips and takes written for it."""

from dataclasses import dataclass, replace
from pathlib import Path

from mocara.authoring.character_ranking import rank_on
from mocara.authoring.game.joining import take_joins
from mocara.authoring.pins.pinning import take_pins
from mocara.authoring.posing.baked import read_baked
from mocara.authoring.record import Candidate, candidate_name
from mocara.authoring.records.generation import Generation
from mocara.motion import soma
from mocara.motion.clip import Clip
from mocara.motion.formats import read_clip, write_clip
from mocara.motion.quality.figures import Metrics
from mocara.motion.rig_files import character_glb, read_rig
from mocara.retarget.character import Humanoid
from mocara.retarget.clip_recognition import recognise_clip
from mocara.retarget.finishing import Finished, Finishing, retarget
from mocara.retarget.mapping import read_mapping
from mocara.retarget.recognition import recognise
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_output

SOMA = "soma"  # in place of a rig file, for the way back


@dataclass(frozen=True, eq=False)
class CharacterFile:
    rig: Path
    humanoid: Humanoid

    def write(self, clip: Clip, path: Path) -> None:
        """As `write_clip`, but a `.glb` is the character's own mesh if it has one."""
        if path.resolve() == self.rig.resolve():
            raise InputError(f"{path} is the character itself, whose own animations would be lost. Name another file.")
        if path.suffix.lower() == self.rig.suffix.lower() == ".glb":
            write_output(path, character_glb(self.rig, clip))
        else:
            write_clip(clip, path)

    def added_to(self, made: Generation) -> Generation:
        """Give each candidate a `.glb` on the character, and its record their figures."""

        def with_file(candidate: Candidate, finished: Finished) -> Candidate:
            name = candidate_name(made.record.job_id, candidate.index, "glb")
            self.write(finished.clip, made.folder / name)
            return candidate.model_copy(
                update={"files": candidate.files | {"glb": name}, "character_metrics": finished.metrics}
            )

        named = made.record.model_copy(update={"character": self.rig.name})
        return made._replace(record=rank_on(named, made.folder, self.humanoid, self.rig.stem, use=with_file))


def open_character(rig: Path, mapping: Path | None = None) -> CharacterFile:
    skeleton = soma.SOMA77 if str(rig).lower() == SOMA else read_rig(rig)
    return CharacterFile(rig, read_mapping(mapping, skeleton) if mapping else recognise(skeleton))


def retarget_file(
    clip_path: Path, constraints: Path | None, character: CharacterFile, how: Finishing, out: Path
) -> Metrics:
    clip = read_clip(clip_path)
    how = replace(how, pins=take_pins(clip_path, clip, constraints).on(character.humanoid))
    if joins := take_joins(clip_path, clip):
        how = joins.finishing(character.humanoid, how)
    baked = None if constraints or how.in_place else read_baked(clip_path, character.humanoid, clip.fps)
    finished = baked or retarget(clip, recognise_clip(clip), character.humanoid, how)
    character.write(finished.clip, out)
    return finished.metrics
