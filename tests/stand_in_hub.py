"""A loopback stand-in for the Hugging Face hub, and a manifest that pins the parity files on it."""

import hashlib
import json
import shutil
import sys
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from huggingface_hub import constants
from safetensors.numpy import load_file, save_file

from mocara.runtime.manifest import DRAFT, KIMODO
from mocara.runtime.paths import resources_dir
from tests.data_paths import PARITY, TEXT_PARITY

LLAMA = "meta-llama/Meta-Llama-3-8B-Instruct"
TOKEN = "hf_madeUpForThisTest"
MIRROR_COMMIT = "a" * 40
WEIGHTS = "model.safetensors"


@contextmanager
def new_user_of_a_hub(folder, monkeypatch):
    """A user with a token and empty caches, whose hub is the stand-in, in this process and its children."""
    with StandInHub() as server:
        draft = server.manifest["models"][DRAFT]["sources"]["model"]
        draft["files"] = server.manifest["models"][KIMODO]["sources"]["model"]["files"]
        draft["packaged"] = str(shutil.copytree(PARITY / "checkpoint", folder / "packaged"))
        (folder / "manifest.json").write_text(json.dumps(server.manifest))
        for name in ("HF_HUB_OFFLINE", "HF_TOKEN_PATH", "HF_HOME", "XDG_CACHE_HOME", "UV_TORCH_BACKEND"):
            monkeypatch.delenv(name, raising=False)
        variables = {
            **dict.fromkeys(("HOME", "USERPROFILE"), folder / "Zoë"),
            "MOCARA_MODEL_MANIFEST": folder / "manifest.json",
            "MOCARA_CACHE_DIR": folder / "my cäche",
            "HF_HUB_CACHE": folder / "hub é 舞",
            "HF_TOKEN": TOKEN,
        }
        for name, value in variables.items():
            monkeypatch.setenv(name, str(value))
        monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
        monkeypatch.setattr(constants, "HF_TOKEN_PATH", str(folder / "no token"))
        point_at(monkeypatch, server.url)
        try:
            yield server
        finally:
            server.closing.set()
            server.shutdown()


def point_at(monkeypatch, url):
    """The library reads its environment on import."""
    monkeypatch.setenv("HF_ENDPOINT", url)
    monkeypatch.setattr(constants, "ENDPOINT", url)
    monkeypatch.setattr(constants, "HUGGINGFACE_CO_URL_TEMPLATE", url + "/{repo_id}/resolve/{revision}/{filename}")


class StandInHub(ThreadingHTTPServer):
    """Serves the tiny parity checkpoint and encoder under the real repositories' names and revisions."""

    request_queue_size = 32

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.files = {}  # (repo, revision, name) -> bytes
        self.refusals = {}  # repo -> HTTP status
        self.gated = {LLAMA}
        self.faults = {}  # name -> what its next GETs do: "cut" or "stall" half-way, "no range", or an HTTP status
        self.redirect_to = ""  # another stand-in's address, as the real hub sends large files to a CDN
        self.requests = []  # (method, repo, revision, name)
        self.starts = {}  # name -> the first byte that each GET asked for
        self.tokens = set()
        self.stalled, self.closing = threading.Event(), threading.Event()
        self.manifest = json.loads((resources_dir() / "manifest.json").read_bytes())
        for name, model in self.manifest["models"].items():
            if name != DRAFT:
                self._pin(model["sources"]["model"], PARITY / "checkpoint")
        for role, source in self.manifest["encoders"]["llm2vec"]["sources"].items():
            self._pin(source, TEXT_PARITY / role)
        self._pin(self.manifest["encoders"]["all-MiniLM-L6-v2"]["sources"]["encoder"], TEXT_PARITY / "mntp")
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def downloads(self):
        return [name for method, _, _, name in self.requests if method == "GET"]

    def key(self, repo_ending, name):
        return next(key for key in self.files if key[0].endswith(repo_ending) and key[2] == name)

    def fit_kimodo_to_the_encoder(self, folder):
        """The parity checkpoint takes the real encoder's width, and not the tiny one's."""
        tensors = load_file((checkpoint := shutil.copytree(PARITY / "checkpoint", folder / "fitted")) / WEIGHTS)
        narrow = {name: value[:, :64].copy() for name, value in tensors.items() if name.endswith("embed_text.weight")}
        save_file(tensors | narrow, checkpoint / WEIGHTS)
        (checkpoint / "config.yaml").write_text((checkpoint / "config.yaml").read_text().replace("4096", "64"))
        self._pin(self.manifest["models"][KIMODO]["sources"]["model"], checkpoint)
        (folder / "manifest.json").write_text(json.dumps(self.manifest))

    def handle_error(self, request, address):
        if not isinstance(sys.exception(), ConnectionError):  # clients are killed on purpose
            super().handle_error(request, address)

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
        hub, fault = self.server, None
        repo, _, rest = self.path[1:].partition("/resolve/")
        revision, _, name = rest.partition("/")
        revision = MIRROR_COMMIT if revision == "main" else revision
        token = self.headers.get("Authorization", "").removeprefix("Bearer ")
        start = int(self.headers.get("Range", "bytes=0-").removeprefix("bytes=").removesuffix("-"))
        hub.requests.append((self.command, repo, revision, name))
        hub.tokens.add(token)
        if self.command == "GET":
            hub.starts.setdefault(name, []).append(start)
            fault = hub.faults[name].pop(0) if hub.faults.get(name) else None
        data = hub.files.get((repo, revision, name))
        status = fault if isinstance(fault, int) else hub.refusals.get(repo, 404 if data is None else 200)
        if token not in ("", TOKEN) or (repo in hub.gated and not token):
            status = 401
        if status != 200:
            return self._answer(status, {"X-Error-Message": f"Refused {token}"})
        headers = {"ETag": f'"{hashlib.sha256(data).hexdigest()}"', "X-Repo-Commit": revision}
        if hub.redirect_to:
            return self._answer(302, headers | {"Location": hub.redirect_to + self.path})
        start = 0 if fault == "no range" else start
        body = data[start:]
        self._answer(206 if start else 200, headers, len(body))
        if self.command == "GET":
            self.wfile.write(body[: len(body) // 2] if fault in ("cut", "stall") else body)
            if fault == "stall":
                hub.stalled.set()
                hub.closing.wait(60)
        return None

    do_HEAD = do_GET

    def _answer(self, status, headers, length=0):
        self.send_response(status)
        for name, value in (headers | {"Content-Length": str(length)}).items():
            self.send_header(name, value)
        self.end_headers()

    def log_message(self, *arguments):
        pass
