"""The life of a worker process: listen, be findable, serve, stop."""

import json
import logging
import os
import secrets
import socket
import sys
import threading
from collections.abc import Callable
from contextlib import ExitStack, suppress
from dataclasses import asdict

from mocara.runtime.client import HOST
from mocara.runtime.errors import InputError
from mocara.runtime.files import try_lock, write_atomically
from mocara.runtime.launcher import EXIT_SECOND, Announcement, WorkerOptions, lock_file, pid_file
from mocara.runtime.manifest import load_manifest
from mocara.runtime.model_files import default_model
from mocara.runtime.settings import DEFAULT_PORT
from mocara.runtime.take_folder import recover

log = logging.getLogger(__name__)


def serve(options: WorkerOptions, announce: Callable[[Announcement], None], stop: threading.Event) -> None:
    """Serve until `stop` is set. Clients are told the port before the slow imports, and their calls queue."""
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s")
    logging.getLogger("mocara").setLevel(logging.INFO)
    load_manifest()  # a bad setting is refused here, while the client still listens for the reason
    if options.model is None:
        default_model()
    with ExitStack() as cleanup:
        if options.shared:
            _be_the_only_one(options, cleanup)
        listener = cleanup.enter_context(_listen(options.port if options.shared else 0))
        announcement = Announcement(
            pid=os.getpid(),
            port=listener.getsockname()[1],
            secret=secrets.token_urlsafe(32),
            instance=secrets.token_hex(8),
            output_dir=str(options.output_dir.resolve()),
            model=options.model,
            encoder=options.encoder,
        )
        if options.shared:
            content = json.dumps(asdict(announcement)).encode()
            write_atomically(pid_file(options.output_dir), content, private=True, durable=False)
        announce(announcement)
        log.info("Worker %d listens on port %d", announcement.pid, announcement.port)
        recover(options.output_dir)

        import asyncio

        import uvicorn

        from mocara.worker.api import create_app
        from mocara.worker.jobs import JobQueue
        from mocara.worker.models import Models

        models = Models(options)
        jobs = JobQueue(models.load_ahead, models.tend) if options.shared else JobQueue()
        cleanup.callback(jobs.close)
        app = create_app(models, jobs, options.output_dir, announcement, stop)
        server = uvicorn.Server(uvicorn.Config(app, log_config=None, access_log=False, timeout_graceful_shutdown=2))

        def exit_on_stop() -> None:
            stop.wait()
            server.should_exit = True

        threading.Thread(target=exit_on_stop, daemon=True).start()
        # The default loop on Windows closes the port for good when a waiting client has gone away.
        with asyncio.Runner(loop_factory=asyncio.SelectorEventLoop) as runner:
            runner.run(server.serve([listener]))


def _be_the_only_one(options: WorkerOptions, cleanup: ExitStack) -> None:
    path = pid_file(options.output_dir)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        if not cleanup.enter_context(try_lock(lock_file(options.output_dir))):
            sys.exit(EXIT_SECOND)
    except OSError as error:
        raise InputError(f"Cannot lock {path}: {error.strerror}. Set MOCARA_PIDFILE to a local file.") from error

    @cleanup.callback
    def withdraw() -> None:
        with suppress(OSError):  # Windows refuses while a client reads it; the next client finds it stale
            path.unlink()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        if port == DEFAULT_PORT:  # probably another project's worker
            return _listen(0)
        raise InputError(f"Cannot listen on port {port}: {os.strerror(error.errno or 0)}. Choose another.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
