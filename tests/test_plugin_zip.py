import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from devtools.package_plugin import ROOT, package


def test_the_zip_is_a_whole_plugin_and_nothing_more(tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    checkout = tmp_path / "chëck out"
    listed = subprocess.check_output(["git", "ls-files", "-co", "--exclude-standard"], cwd=ROOT, encoding="utf-8")
    for name in listed.splitlines():
        if (ROOT / name).is_file() and not name.startswith("tests/data"):
            (checkout / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(ROOT / name, checkout / name)
    git = ["git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "core.compression=0"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-verify", "--no-gpg-sign", "-m", "All"]):
        subprocess.run([*git, *arguments], cwd=checkout, check=True, capture_output=True)

    with zipfile.ZipFile(package(checkout, tmp_path)) as archive:
        archive.extractall(plugins := tmp_path / "Plugins")
    files = [path for path in plugins.rglob("*") if path.is_file()]
    assert not {"tests", "devtools", ".ci"} & {part for path in files for part in path.relative_to(plugins).parts}
    assert all((plugins / "Mocara" / name).is_file() for name in ("Mocara.uplugin", "Content/Python/init_unreal.py"))
    places = [f"{folder.as_posix()}/".encode() for folder in (ROOT, checkout, Path.home())]
    assert [path for path in files if any(place in path.read_bytes() for place in places)] == []
    doctor = subprocess.run([sys.executable, "-S", plugins / "Mocara" / "run.py", "doctor"], capture_output=True)
    assert b"MISSING Environment" in doctor.stdout and b"FAIL    Model files" not in doctor.stdout

    (checkout / "run.py").write_text("not committed")
    with pytest.raises(SystemExit, match=r"run\.py"):
        package(checkout, tmp_path)
