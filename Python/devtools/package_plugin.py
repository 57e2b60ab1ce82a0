"""Pack the last commit into a plugin zip: `python -m devtools.package_plugin [--out FOLDER]`."""

import argparse
import json
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_ALWAYS_PACKED = ("Mocara.uplugin", "Content", "Resources")


def package(checkout: Path, out_dir: Path) -> Path:
    """What Unreal's own BuildPlugin would pack, from Git, so that no stray or ignored file can get in."""

    def git(*arguments: str) -> str:
        return subprocess.check_output(["git", "-C", checkout, *arguments], encoding="utf-8")

    filter_lines = git("show", "HEAD:Config/FilterPlugin.ini").splitlines()
    paths = [*_ALWAYS_PACKED, *(line[1:].removesuffix("/...") for line in filter_lines if line.startswith("/"))]
    if changes := git("status", "--porcelain", "--", *paths):
        raise SystemExit(f"These changes would be left out. Commit them first.\n{changes}")
    out_dir.mkdir(parents=True, exist_ok=True)
    archive = out_dir.resolve() / f"Mocara-{json.loads(git('show', 'HEAD:Mocara.uplugin'))['VersionName']}.zip"
    git("archive", "--format=zip", "--prefix=Mocara/", f"--output={archive}", "HEAD", "--", *paths)
    return archive


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=ROOT / "dist", metavar="FOLDER")
    print(package(ROOT, parser.parse_args().out))
