import sys
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from mocara.runtime import hub_access
from mocara.runtime.hub_access import find_token


@pytest.fixture
def token_file(tmp_path, monkeypatch):
    for name in ("HF_TOKEN", "HF_TOKEN_PATH", "HF_HOME", "XDG_CACHE_HOME"):
        monkeypatch.delenv(name, raising=False)
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.setattr(hub_access, "sys", SimpleNamespace(platform="linux"))
    (tmp_path / ".cache" / "huggingface").mkdir(parents=True)
    return tmp_path / ".cache" / "huggingface" / "token"


def test_the_variable_comes_before_the_registry_and_that_before_the_file(token_file, monkeypatch):
    registry = {}

    def query(key, name):
        if (key, name) not in registry:
            raise FileNotFoundError
        return registry[key, name], 1

    winreg = SimpleNamespace(HKEY_CURRENT_USER="HKCU", OpenKey=lambda *key: nullcontext(key), QueryValueEx=query)
    monkeypatch.setitem(sys.modules, "winreg", winreg)
    hub_access.sys.platform = "win32"
    assert find_token() is None
    token_file.write_text("hf_file")
    monkeypatch.setenv("HF_TOKEN", " ")
    assert find_token().value == "hf_file"
    registry[("HKCU", "Environment"), "HF_TOKEN"] = "hf_registry"
    assert find_token().value == "hf_registry"
    monkeypatch.setenv("HF_TOKEN", '"hf_variable"')
    assert find_token().value == "hf_variable"
    assert "hf_variable" not in repr(find_token())


@pytest.mark.parametrize("saved", [b"hf_abc", b"hf_abc \r\n", b"\xef\xbb\xbfhf_abc\n\n", b'"hf_abc" \r\n'])
def test_a_token_file_as_people_save_it(token_file, saved):
    token_file.write_bytes(saved)
    assert (find_token().value, find_token().fault) == ("hf_abc", None)


def test_a_token_file_from_powershell_is_named_with_the_cause(token_file):
    token_file.write_text("hf_abc\r\n", "utf-16")
    assert str(token_file) in find_token().fault and "UTF-8" in find_token().fault
