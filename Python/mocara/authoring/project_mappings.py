"""The corrected bone mappings that a project keeps with its settings, one for each mesh."""

from contextlib import suppress
from pathlib import Path

from mocara.motion.skeleton import Skeleton
from mocara.retarget.character import Humanoid
from mocara.retarget.mapping import mapping_bytes, read_mapping
from mocara.retarget.mapping_draft import MappingDraft
from mocara.retarget.recognition import recognise
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_output


def mapping_path(project_dir: Path, mesh_path: str) -> Path:
    """It mirrors the mesh's content path, so that meshes of one name never share it."""
    return project_dir / "Config" / "MocaraMappings" / f"{mesh_path.lstrip('/')}.json"


def humanoid_of(project_dir: Path, mesh_path: str, skeleton: Skeleton) -> Humanoid:
    if (path := mapping_path(project_dir, mesh_path)).exists():
        return read_mapping(path, skeleton)
    try:
        return recognise(skeleton)
    except InputError as error:
        raise InputError(
            f"Cannot retarget to {mesh_path}. {error} Set TargetMesh in Config/Mocara.json, "
            f'or run py Mocara.RetargetWizard("{mesh_path}") or py Mocara.SaveMapping("{mesh_path}").'
        ) from None


def save_mapping(project_dir: Path, mesh_path: str, skeleton: Skeleton) -> str:
    """What to tell the user. A mesh that is not recognised gets every role empty."""
    if (path := mapping_path(project_dir, mesh_path)).exists():
        raise InputError(f"{path} exists already, and is left as it is. Edit it, or delete it to start again.")
    try:
        data, advice = mapping_bytes(recognise(skeleton)), "Correct any bone in it"
    except InputError:
        data, advice = mapping_bytes(None), "The mesh was not recognised, so fill in its bones"
    write_output(path, data)
    return f"Wrote {path}. {advice}; the next clip follows it."


def open_draft(project_dir: Path, mesh_path: str, skeleton: Skeleton) -> tuple[MappingDraft, str]:
    """The mesh's mapping to correct, and a sentence on where it comes from."""
    if (path := mapping_path(project_dir, mesh_path)).exists():
        draft, faults = MappingDraft.read(path, skeleton)
        left_out = f" Entries that cannot be used were left out ({len(faults)}), such as: {faults[0]}" if faults else ""
        return draft, f"This is the mapping that the project has for this mesh.{left_out}"
    if (draft := MappingDraft.detected(skeleton)).joints:
        return draft, "These bones were detected. Check them with the test motion, and correct any that is wrong."
    return draft, "This mesh was not recognised as a humanoid. Give a bone to each role that is marked as needed."


def replace_mapping(project_dir: Path, mesh_path: str, humanoid: Humanoid) -> None:
    """A file that already says this is left alone, as source control may have made it read-only."""
    path, data = mapping_path(project_dir, mesh_path), mapping_bytes(humanoid)
    with suppress(InputError):
        if mapping_bytes(read_mapping(path, humanoid.skeleton)) == data:
            return
    write_output(path, data)
