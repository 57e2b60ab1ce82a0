"""The corrected bone mappings that a project keeps with its settings, one for each mesh."""

import json
from pathlib import Path

from mocara.motion.skeleton import Skeleton
from mocara.retarget.character import Humanoid
from mocara.retarget.mapping import mapping_bytes, read_mapping
from mocara.retarget.recognition import recognise
from mocara.retarget.source import SOMA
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
            f'or run py Mocara.SaveMapping("{mesh_path}").'
        ) from None


def save_mapping(project_dir: Path, mesh_path: str, skeleton: Skeleton) -> str:
    """What to tell the user. A mesh that is not recognised gets every role empty."""
    if (path := mapping_path(project_dir, mesh_path)).exists():
        raise InputError(f"{path} exists already, and is left as it is. Edit it, or delete it to start again.")
    try:
        data, advice = mapping_bytes(recognise(skeleton)), "Correct any bone in it"
    except InputError:
        empty: dict[type, object] = {list: [], str: None}
        form = {role: empty.get(type(value), value) for role, value in json.loads(mapping_bytes(SOMA)).items()}
        data, advice = json.dumps(form, indent=2).encode(), "The mesh was not recognised, so fill in its bones"
    write_output(path, data)
    return f"Wrote {path}. {advice}; the next clip follows it."
