"""The user's Hugging Face token, and whether it opens a repository. No message here holds the token."""

import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPException
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import HTTPRedirectHandler, Request, build_opener

from mocara.runtime import hub_cache
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.settings import is_switched_on

TOKEN_FIX = "Make a read token at https://huggingface.co/settings/tokens and set HF_TOKEN to it."
_TIMEOUT_S = 10.0


@dataclass(frozen=True)
class Token:
    value: str = field(repr=False)
    origin: str

    @property
    def fault(self) -> str | None:
        """Such a token is never sent: HTTP libraries quote a bad header in their errors."""
        if re.fullmatch("[!-~]+", self.value):
            return None
        return f"The token in {self.origin} holds spaces or other stray characters, or was not saved as UTF-8."


def find_token() -> Token | None:
    for text, origin in _places():
        if value := text.strip().strip("\"'"):  # the Windows prompt keeps the quotes of set HF_TOKEN="..."
            return Token(value, origin)
    return None


def _places() -> Iterator[tuple[str, str]]:
    yield os.environ.get("HF_TOKEN", ""), "HF_TOKEN"
    if sys.platform == "win32":  # where setx puts it, so that a running editor needs no restart
        import winreg

        with suppress(OSError), winreg.OpenKey(winreg.HKEY_CURRENT_USER, "Environment") as key:
            yield str(winreg.QueryValueEx(key, "HF_TOKEN")[0]), r"HKCU\Environment\HF_TOKEN"
    moved = hub_cache.folder_in("HF_TOKEN_PATH") or hub_cache.home_dir() / "token"
    for path in (moved, Path.home() / ".cache" / "huggingface" / "token"):
        with suppress(OSError):
            yield path.read_text("utf-8-sig", errors="replace"), str(path)


def check_access(repo: str, revision: str, name: str) -> None:
    """Ask for one file's headers. A refusal is an InputError, and any other failure a MocaraError."""
    if is_switched_on("HF_HUB_OFFLINE"):
        raise unreachable(repo, "HF_HUB_OFFLINE is set")
    endpoint = (os.environ.get("HF_ENDPOINT") or "https://huggingface.co").rstrip("/")
    token = find_token()
    headers = {"Authorization": f"Bearer {token.value}"} if token and not token.fault else {}
    try:
        address = f"{endpoint}/{repo}/resolve/{quote(revision, safe='')}/{quote(name)}"
        build_opener(_NoRedirects).open(Request(address, headers=headers, method="HEAD"), timeout=_TIMEOUT_S).close()
    except HTTPError as answer:
        if answer.code >= 400:
            raise refusal(answer.code, repo, name) from None
    except (OSError, HTTPException, ValueError) as error:
        raise unreachable(repo, type(getattr(error, "reason", error)).__name__) from None


class _NoRedirects(HTTPRedirectHandler):
    """A redirect already means yes, and urllib would take the token along to the other host."""

    def redirect_request(self, *_: object) -> None:
        return None


def refusal(status: int, repo: str, name: str) -> MocaraError:
    refused, ask = f"Hugging Face refused access to {repo} (HTTP {status}).", f"https://huggingface.co/{repo}"
    if status == 404:
        return InputError(f"{repo} has no {name} at the revision asked for. Check the manifest and any mirror.")
    if status not in (401, 403):
        return MocaraError(f"Hugging Face answered HTTP {status} for {name} of {repo}. Try again later.")
    if (token := find_token()) is None:
        return InputError(f"{refused} No token was found. Ask for access at {ask}. {TOKEN_FIX}")
    if token.fault or status == 401:
        cause = token.fault or f"The token in {token.origin} is wrong or has expired."
        return InputError(f"{refused} {cause} {TOKEN_FIX}")
    return InputError(
        f"{refused} The account of the token in {token.origin} has no access yet. Ask for access at {ask}, wait "
        "until it is granted, and let the token read gated repositories."
    )


def unreachable(repo: str, cause: str) -> MocaraError:
    return MocaraError(
        f"Cannot reach {repo} on Hugging Face ({cause}). Check the network connection, any proxy, and that "
        "HF_HUB_OFFLINE is not set, then try again. What has arrived is kept."
    )
