"""Reading and writing clips by file name."""

from pathlib import Path

from mocara.motion.clip import Clip
from mocara.motion.files.bvh import bvh_bytes, read_bvh
from mocara.motion.files.npz import npz_bytes, read_npz
from mocara.motion.files.rules import MAX_FILE_BYTES
from mocara.runtime.errors import InputError
from mocara.runtime.files import write_output

_READERS = {".bvh": read_bvh, ".npz": read_npz}
READ_SUFFIXES = tuple(_READERS)
WRITE_SUFFIXES = (*READ_SUFFIXES, ".glb", ".gif", ".png")


def read_clip(path: Path) -> Clip:
    """The clip in a `.bvh` or `.npz` file, in metres with +Y up."""
    try:
        if path.is_dir():
            raise InputError("it is a folder. Name a .bvh or .npz file.")
        if path.suffix.lower() not in _READERS:
            raise InputError("only .bvh and .npz files can be read. Export the motion as BVH.")
        if not path.is_file():
            raise InputError("there is no such file. Check the path.")
        if path.stat().st_size > MAX_FILE_BYTES:
            raise InputError(f"it is over the limit of {MAX_FILE_BYTES >> 20} MiB. Export a shorter part.")
        return _READERS[path.suffix.lower()](path.read_bytes())
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path and its permissions.") from None
    except InputError as error:
        raise InputError(f"Cannot read {path}: {error}") from None


def encode_clip(clip: Clip, suffix: str, *, caption: str = "") -> bytes:
    """The bytes of a file with one of `WRITE_SUFFIXES`, in any case. Only pictures show the caption."""
    match suffix.lower():
        case ".bvh":
            return bvh_bytes(clip)
        case ".npz":
            return npz_bytes(clip)
        case ".glb":
            from mocara.motion.files.gltf import figure_glb

            return figure_glb(clip.skeleton, clip)
        case ".gif":
            from mocara.motion.pictures.preview import gif_bytes

            return gif_bytes(clip, caption)
        case ".png":
            from mocara.motion.pictures.preview import sheet_bytes

            return sheet_bytes(clip, caption)
    raise InputError(f"Cannot write a file that ends in {suffix!r}. End its name in one of {' '.join(WRITE_SUFFIXES)}.")


def write_clip(clip: Clip, path: Path) -> None:
    """Replace `path`, whole or not at all, in the format that its suffix names."""
    write_output(path, encode_clip(clip, path.suffix))
