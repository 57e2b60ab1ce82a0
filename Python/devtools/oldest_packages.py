"""Run editor tests on the packages that an editor may really have: `python -m devtools.oldest_packages [TESTS]`.

The other tests run on the worker's, which are newer. In the editor, whatever another plugin brought comes first.
"""

import shlex
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from mocara.runtime.installer import Installer
from mocara.runtime.requirements import editor_requirements, package_name

ROOT = Path(__file__).resolve().parents[2]
_OTHER_PLUGINS = ["numpy==1.24.0", "typing_extensions==4.6.1"]
_TESTS = [f"tests/editor/test_{name}.py" for name in ("file_commands", "game_clips", "lab")]


def main(tests: list[str]) -> int:
    installer = Installer(Path(sys._base_executable), print)  # type: ignore[attr-defined]
    ours = [line for line in editor_requirements() if not package_name(line).startswith("pyside")]  # Qt is pinned
    with TemporaryDirectory() as scratch:

        def install(name: str, requirements: list[str], *options: str) -> str:
            folder = str(Path(scratch, name))
            installer.install(name, requirements, "--python", sys.executable, "--target", folder, *options)
            return folder

        theirs = install("theirs", _OTHER_PLUGINS)
        rounds = {
            "What Setup installs, behind another plugin's packages": [theirs, install("newest", ours)],
            "The oldest that are allowed": [theirs, install("oldest", ours, "--resolution=lowest-direct")],
        }
        return max(_run(title, folders, tests) for title, folders in rounds.items())


def _run(title: str, folders: list[str], tests: list[str]) -> int:
    """Not by PYTHONPATH, which the worker would inherit. Other pytest plugins need the newer packages."""
    print(title, flush=True)
    options = ["--disable-plugin-autoload", "-p", "pytestqt.plugin", "-o"]
    search_path = f"pythonpath={shlex.join([*folders, 'Python', '.'])}"
    return abs(subprocess.call([sys.executable, "-m", "pytest", "-q", *options, search_path, *tests], cwd=ROOT))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:] or _TESTS))
