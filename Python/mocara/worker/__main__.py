"""The worker as its client starts it: it announces itself on standard output and ends when its input closes."""

import faulthandler
import gc
import json
import os
import sys
import threading
import time
from dataclasses import asdict

from mocara.engine.driver import wake_driver
from mocara.runtime.errors import InputError
from mocara.runtime.launcher import EXIT_REFUSED, Announcement, WorkerOptions
from mocara.worker.server import serve

_STOP_WITHIN_S = 6.0


def main() -> None:
    faulthandler.enable()  # a crash in a library leaves its stack in the log
    # Threads that spin while they wait for a core that the editor holds make sampling ten times slower.
    os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
    os.environ.setdefault("GOMP_SPINCOUNT", "2000")  # a few microseconds of it still pay, where they can be had
    gc.set_threshold(50_000)  # by default, collecting takes a quarter of the time that importing torch does
    bytes(30 << 20)  # Once it has freed so large a block, glibc reuses memory, and a take is spared 2,000 page faults.
    # On Windows, loading NumPy's libraries hangs while a thread waits on descriptor 0, so wait on a copy.
    client_pipe = os.dup(0)
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    stop = threading.Event()

    def stop_with_client() -> None:
        while os.read(client_pipe, 1024):
            pass
        stop.set()
        time.sleep(_STOP_WITHIN_S)
        os._exit(0)  # whatever is stuck, nobody is left to end this process

    def announce(announcement: Announcement) -> None:
        print(json.dumps(asdict(announcement)), flush=True)
        os.dup2(2, 1)  # nobody drains the pipe after this, so libraries must print to the log

    threading.Thread(target=stop_with_client, daemon=True).start()
    threading.Thread(target=wake_driver, daemon=True).start()
    try:
        serve(WorkerOptions.from_argument(sys.argv[1]), announce, stop)
    except InputError as error:
        print(error, flush=True)
        sys.exit(EXIT_REFUSED)
    os._exit(0)  # the client is waiting, and unloading torch takes half a second


if __name__ == "__main__":
    main()
