import json
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, given
from hypothesis import settings as profile
from hypothesis import strategies as st

from mocara.runtime.errors import InputError
from mocara.runtime.paths import PACKAGE_DIR
from mocara.runtime.settings import Settings, load_settings, output_dir, settings_path, write_default_settings

CHANGED = {
    "EncoderVramGB": 4.5,
    "IdleReleaseMinutes": 0,
    "SidecarUrl": "http://localhost:9000/",
    "bAutoStartSidecar": False,
    "TargetMesh": "/Game/Héros/SK_Hero",
    "PreviewCharacterClass": "/Game/BP_Hero",
    "FootPlantingStrength": 0,
    "bAutoSaveGenerated": False,
    "GeneratedPath": "/Game/动作/",
    "RetargetPath": "/Game/Rigs",
    "bExportMeshWithAnimation": True,
}


def save(project, content):
    settings_path(project).parent.mkdir(exist_ok=True)
    settings_path(project).write_bytes(content if isinstance(content, bytes) else json.dumps(content).encode())
    return project


def test_a_project_without_a_file_gets_the_defaults_and_no_file(tmp_path):
    settings = load_settings(tmp_path)
    assert settings == load_settings(None) == Settings()
    assert (settings.port, settings.worker_package_dir) == (8765, PACKAGE_DIR)
    assert not any(tmp_path.iterdir())


def test_defaults_are_written_once_and_read_back(tmp_path):
    stored = json.loads(write_default_settings(tmp_path).read_bytes())
    assert stored.keys() == {"Version", "SidecarRoot", *CHANGED}
    assert load_settings(tmp_path) == Settings()
    save(tmp_path, b"{half-typed")
    assert write_default_settings(tmp_path).read_bytes() == b"{half-typed"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_every_setting_is_read_however_notepad_saved_it(tmp_path, encoding):
    text = json.dumps(CHANGED, indent="\t", ensure_ascii=False).replace("\n", "\r\n")
    assert load_settings(save(tmp_path, text.encode(encoding))) == Settings(
        encoder_vram_gb=4.5,
        idle_release_minutes=0,
        sidecar_url="http://127.0.0.1:9000",
        auto_start_sidecar=False,
        target_mesh="/Game/Héros/SK_Hero",
        preview_character_class="/Game/BP_Hero",
        foot_planting_strength=0.0,
        auto_save_generated=False,
        generated_path="/Game/动作",
        retarget_path="/Game/Rigs",
        export_mesh_with_animation=True,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ({"SidecarURL": "x"}, "Did you mean SidecarUrl"),
        ({"Colour": 1}, "The settings are SidecarUrl, "),
        ({"bAutoStartSidecar": "false"}, "bAutoStartSidecar .* true or false"),
        ({"FootPlantingStrength": True}, "from 0 to 1"),
        ({"FootPlantingStrength": 1.5}, "from 0 to 1"),
        ({"FootPlantingStrength": float("nan")}, "from 0 to 1"),
        ({"TargetMesh": None}, "TargetMesh .* text"),
        ({"SidecarUrl": "http://example.com:8765"}, "on this computer"),
        ({"SidecarUrl": "http://127.0.0.1:8765@example.com"}, "on this computer"),
        ({"SidecarUrl": "http://127.0.0.1:70000"}, "1 to 65535"),
        ({"GeneratedPath": "C:\\Project\\Content"}, "content folder"),
        ({"RetargetPath": "/Game/../Engine"}, "content folder"),
        ({"SidecarRoot": "nowhere"}, "no Python/mocara folder"),
        ({"Version": 2}, "Update Mocara"),
        ({"Version": "1"}, "without quotes"),
        ([], "one JSON object"),
        (b'{\n"TargetMesh": "",}', "line 2"),
        (b'{"TargetMesh": "a", "TargetMesh": "b"}', "'TargetMesh' twice"),
        ('{"TargetMesh": "é"}'.encode("cp1252"), "Save it as UTF-8"),
    ],
)
def test_a_bad_file_is_refused_in_one_line_that_names_it(tmp_path, content, message):
    with pytest.raises(InputError, match=message) as refusal:
        load_settings(save(tmp_path, content))
    assert "Mocara.json" in str(refusal.value)
    assert "\n" not in str(refusal.value)


@profile(suppress_health_check=[HealthCheck.function_scoped_fixture], max_examples=200)
@given(
    st.sampled_from(["Version", "SidecarRoot", *CHANGED]),
    st.none() | st.booleans() | st.integers() | st.floats() | st.text() | st.text().map("~{}".format),
)
def test_any_value_is_usable_or_refused(tmp_path, name, value):
    with suppress(InputError):
        settings = load_settings(save(tmp_path, {name: value}))
        assert 0 <= settings.foot_planting_strength <= 1
        assert settings.port > 0


def test_variables_win_over_the_file(tmp_path, monkeypatch):
    for name in ("ours", "theirs"):
        (tmp_path / name / "Python" / "mocara").mkdir(parents=True)
    save(tmp_path, {"SidecarUrl": "http://127.0.0.1:9000", "SidecarRoot": "ours"})
    assert load_settings(tmp_path).worker_package_dir == tmp_path / "ours" / "Python" / "mocara"
    monkeypatch.setenv("MOCARA_PORT", "9100")
    monkeypatch.setenv("MOCARA_ROOT", str(tmp_path / "theirs"))
    settings = load_settings(tmp_path)
    assert (settings.port, settings.worker_package_dir) == (9100, tmp_path / "theirs" / "Python" / "mocara")
    monkeypatch.setenv("MOCARA_PORT", "high")
    with pytest.raises(InputError, match="MOCARA_PORT must be a number"):
        load_settings(tmp_path)


def test_takes_go_to_the_variable_then_the_project_then_the_working_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert output_dir(None) == tmp_path / "mocara-takes"
    assert output_dir(tmp_path / "Game") == tmp_path / "Game" / "Saved" / "Kimodo"
    monkeypatch.setenv("MOCARA_OUTPUT_DIR", "elsewhere")
    assert output_dir(None) == output_dir(tmp_path / "Game") == tmp_path / "elsewhere"
