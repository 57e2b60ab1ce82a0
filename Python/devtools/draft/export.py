"""Writes the model as a checkpoint folder, and makes such a folder the one that Mocara ships."""

import hashlib
import json
import shutil
from pathlib import Path

import torch

from devtools.draft.text_space import ENCODER
from mocara.engine.checkpoint import FILES, Checkpoint, save_checkpoint
from mocara.engine.denoiser import Denoiser
from mocara.runtime.files import write_atomically

_CREDIT = """\
Mocara's draft model was trained on the CMU Graphics Lab Motion Capture Database.

The data used in this project was obtained from mocap.cs.cmu.edu.
The database was created with funding from NSF EIA-0196217.

It was read from Bruce Hahne's BVH conversion (cgspeed.com), by way of Ward Dewaele's FBX conversion.
"""


def export(denoiser: Denoiser, folder: Path) -> None:
    save_checkpoint(Checkpoint(denoiser, text_encoder=ENCODER), folder, torch.float16)
    (folder / "CREDIT.txt").write_bytes(_CREDIT.encode())


def publish(folder: Path, resources: Path) -> None:
    """Copies an exported folder into `resources`, and pins its files in the manifest there."""
    manifest = json.loads((resources / "manifest.json").read_bytes())
    source = manifest["models"]["draft"]["sources"]["model"]
    shutil.copytree(folder, resources / source["packaged"], dirs_exist_ok=True, copy_function=shutil.copyfile)
    contents = {name: (folder / name).read_bytes() for name in FILES}
    source["files"] = {
        name: {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()} for name, data in contents.items()
    }
    write_atomically(resources / "manifest.json", json.dumps(manifest, indent=2).encode() + b"\n")
