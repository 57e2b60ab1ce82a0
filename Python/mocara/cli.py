"""The `mocara` command."""

import io
import sys

from mocara.runtime.errors import InputError, MocaraError


def main() -> None:
    """Exit status: 0 done, 2 bad input, 1 anything else."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # a Windows pipe would otherwise refuse some file names
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")
    try:
        if sys.argv[1:2] == ["history"]:
            from mocara.commands import history

            sys.exit(history.run(sys.argv[2:]))
        from mocara.commands import app

        sys.exit(app.run(sys.argv[1:]))
    except (MocaraError, OSError) as error:
        print("Error:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
