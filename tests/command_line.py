"""Running the `mocara` command as a user does."""

import os
import subprocess
import sys

from mocara.runtime.paths import PACKAGE_DIR


def start_mocara(*arguments, cwd):
    search_path = os.pathsep.join(filter(None, [str(PACKAGE_DIR.parent), os.environ.get("PYTHONPATH")]))
    return subprocess.Popen(
        [sys.executable, "-m", "mocara", *map(str, arguments)],
        cwd=cwd,
        env=os.environ | {"PYTHONPATH": search_path},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
    )


def mocara(*arguments, cwd):
    """Standard output of a command that must succeed."""
    process = start_mocara(*arguments, cwd=cwd)
    out, err = process.communicate()
    assert process.returncode == 0, err
    return out


def refusal(*arguments, cwd):
    """The one line of a command that must exit with status 2."""
    process = start_mocara(*arguments, cwd=cwd)
    out, err = process.communicate()
    assert (process.returncode, out, len(err.splitlines())) == (2, "", 1), err
    return err
