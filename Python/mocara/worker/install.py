"""Setup's downloader: `python -m mocara.worker.install MODEL` reports in lines of JSON.

It reports several times a second, so it ends soon after whoever was reading them.
"""

import json
import os
import sys

from mocara.engine import hub
from mocara.runtime.errors import InputError, MocaraError


def _report(**values: object) -> None:
    try:
        print(json.dumps(values), flush=True)
    except OSError:
        os._exit(1)  # at once, without waiting for a stalled connection: the next run resumes


def main() -> None:
    try:
        hub.download(
            sys.argv[1],
            lambda done, total: _report(done_bytes=done, total_bytes=total),
            lambda note: _report(note=note),
        )
    except MocaraError as error:
        _report(error=str(error), bad_input=isinstance(error, InputError))
        sys.exit(1)


if __name__ == "__main__":
    main()
