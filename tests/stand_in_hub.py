"""A loopback stand-in for the Hugging Face hub, and a manifest that pins the parity files on it."""

import hashlib
import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from mocara.runtime.paths import resources_dir
from tests.data_paths import PARITY, TEXT_PARITY


class StandInHub(ThreadingHTTPServer):
    """Serves the tiny parity checkpoint and encoder under the real repositories' names and revisions."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # (repo, revision, name) -> bytes
        self.refusals = {}  # repo -> HTTP status
        self.requests = []  # (method, repo, revision, name)
        self.manifest = json.loads((resources_dir() / "manifest.json").read_bytes())
        for name, model in self.manifest["models"].items():
            if name != "draft":
                self._pin(model["sources"]["model"], PARITY / "checkpoint")
        for role, source in self.manifest["encoders"]["llm2vec"]["sources"].items():
            self._pin(source, TEXT_PARITY / role)
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def downloads(self):
        return [name for method, _, _, name in self.requests if method == "GET"]

    def _pin(self, source, folder):
        listed = {name for name in source["files"] if not name.startswith("model-")}
        source["files"] = {}
        for path in filter(lambda path: path.is_file(), folder.rglob("*")):
            name, data = path.relative_to(folder).as_posix(), path.read_bytes()
            self.files[source["repo"], source["revision"], name] = data
            if name in listed or name.startswith("model-"):
                source["files"][name] = {"bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        repo, _, rest = self.path[1:].partition("/resolve/")
        revision, _, name = rest.partition("/")
        if name:
            self.server.requests.append((self.command, repo, revision, name))
        data = self.server.files.get((repo, revision, name))
        status = self.server.refusals.get(repo, 404 if data is None else 200)
        body = data if status == 200 else b""
        self.send_response(status)
        if status == 200:
            self.send_header("ETag", f'"{hashlib.sha256(data).hexdigest()}"')
            self.send_header("X-Repo-Commit", "a" * 40 if revision == "main" else revision)
        else:
            self.send_header("X-Error-Message", f"Refused {self.headers.get('Authorization')}")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    do_HEAD = do_GET

    def log_message(self, *arguments):
        pass
