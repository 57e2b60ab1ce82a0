"""`Mocara.SelfTest`: its report, what it leaves alone, and that it notices an editor that behaves otherwise."""

import json
import sys
from pathlib import Path

import pytest

from mocara import __version__
from mocara.authoring.forms.job_row import JobRow
from mocara.runtime import environment
from mocara.runtime.self_test_report import anonymous
from tests.editor import user
from tests.editor.stories import MANNY, SCRATCH, packages
from tests.simulated_editor.animator import new_shot, select_actors
from tests.simulated_editor.api import baking, motion_tracks, sub_sequences, text_tracks
from tests.simulated_editor.process import VERSIONS

UNOPENED_MENUS = {"host.menu_names"}


@pytest.fixture
def start(open_editor, set_up_machine):
    if sys.version_info[:2] != (3, 11):
        pytest.skip("SelfTest claims that Python is Unreal's 3.11, on which .ci/run repeats the editor's tests")

    def start(version="5.8", **options):
        editor = open_editor(version, **{"writes_log": True} | options)
        editor.console("py import mocara.editor.self_test.claims as claims; claims._PATIENCE_S = 0")
        return editor

    return start


def report_of(editor):
    return json.loads((editor.project_dir / "Saved" / "Mocara" / "SelfTest.json").read_bytes())


def self_test(editor, line="py Mocara.SelfTest"):
    editor.console(line)
    user.settle(editor)
    return report_of(editor)


def having(report, status):
    return {check["name"]: check["seen"] for check in report["checks"] if check["status"] == status}


@pytest.mark.parametrize(("version", "rate"), list(zip(VERSIONS, (24, 60, 30), strict=True)))
def test_every_claim_holds_and_the_users_work_is_as_it_was(start, version, rate):
    editor = start(version, default_frame_rate=rate)
    outer = new_shot(rate=24)
    inner = outer.add_sub_sequence("/Game/Inner", at=(20, 90), start=5).open()
    hero = inner.add_character(editor.content.find(MANNY))
    hero.key_pose(9, moves={"pelvis": (0, 0, -9)})
    inner.scrub(17)
    inner.select(hero, *hero.tracks())
    select_actors(hero.actor)
    editor.browser_selection = [outer.sequence]

    def state():
        sequencer, level = editor.sequencer, editor.level
        window = sequencer.open_sequences, sequencer.playhead, sequencer.selection, editor.browser_selection
        lasting = [package for package in packages(editor, "/Game") if not package.startswith(f"{SCRATCH}/")]
        return outer.snapshot(), inner.snapshot(), window, list(level.actors), level.selection, lasting

    before, saves = state(), editor.calls["save_loaded_asset"]
    report = self_test(editor)
    assert having(report, "failed") == {} and having(report, "skipped").keys() == UNOPENED_MENUS
    assert report["finished"] and report["passed"] == len(report["checks"]) - 1 > 40
    assert (report["version"], report["mocara"], report["engine"][:3]) == (1, __version__, version)
    assert state() == before and editor.calls["save_loaded_asset"] == saves
    assert editor.content.dirty.isdisjoint(editor.content.under(SCRATCH))
    assert [line for line in editor.logged("warning", "error") if "not recognized" not in line] == []


def test_unattended_it_keeps_the_editor_until_the_report_is_whole(start):
    editor = start(mannequin=False, writes_log=False)
    editor.unattended = True
    editor.console("py mocara_cmd.py SelfTest")
    editor.run_until(lambda: editor.dialogs)
    crashed = report_of(editor)
    assert not crashed["finished"] and "editor stopped" in crashed["checks"][-1]["seen"]
    editor.console("py Mocara.SelfTest()")
    assert "running already" in editor.logged("error")[0]
    editor.run_until(lambda: not editor.keeps_script_alive)
    report = report_of(editor)
    assert report["finished"] and report["unattended"] and not editor.sequencer.open_sequences
    assert having(report, "skipped").keys() == UNOPENED_MENUS | {"host.bare_command", "tracks.quiet"}
    assert having(report, "failed") == {}


def test_an_editor_that_behaves_otherwise_fails_just_those_claims(start, monkeypatch):
    editor, frames_of, bake = start(), baking.AnimSeqExportOption._rate_and_seconds, baking._bake

    def without_last_frame(option, scene):
        rate, seconds = frames_of(option, scene)
        return rate, seconds[:-1]

    def holding(section, ticks):
        return (ticks - section._start_ticks) / section._scene()._tick_rate

    def leaky():
        raise RuntimeError(f"No access to {editor.project_dir} from {Path.home()} with hf_{'a' * 30}")

    monkeypatch.setattr(baking.AnimSeqExportOption, "_rate_and_seconds", without_last_frame)
    monkeypatch.setattr(motion_tracks.MovieSceneSkeletalAnimationSection, "_clip_seconds", holding)
    monkeypatch.setattr(baking, "_bake", lambda section, *rest: bake(section._outer._sections[0], *rest))
    monkeypatch.setattr(sub_sequences.MovieSceneSubSection, "_outer_seconds", lambda _, seconds: seconds)
    editor.broken |= {"set_from_string": leaky, "is_layered_control_rig": bool, "add_animation_sync_marker": bool}
    editor.broken["auto_map_chains"] = lambda: editor.unreal.log_warning("No chains were mapped")
    report = self_test(editor)
    assert having(report, "failed").keys() == {
        *("playback.looping", "playback.sub_sequence", "rigs.baking_beside_keys", "rigs.layered"),
        *("tracks.properties_box", "assets.gameplay", "retargeting.building"),
    }
    assert having(report, "skipped").keys() == UNOPENED_MENUS | {"retargeting.forward", "retargeting.reverse"}
    assert "No access to <project> from <home> with <secret>" in having(report, "failed")["tracks.properties_box"]
    assert ["LogPython: Warning: No chains were mapped"] in [check["log"] for check in report["checks"]]
    assert "playback.export_end" in having(report, "passed"), "the frame that the export lacks is read bone by bone"
    assert "7 failed" in editor.logged("warning")[-1]


def test_sections_that_stay_active_and_edits_that_do_not_undo_are_noticed(start, monkeypatch):
    editor = start()
    monkeypatch.setattr(text_tracks.MovieSceneCVarSection, "set_is_active", lambda *_: None, raising=False)
    monkeypatch.setattr(text_tracks.MovieSceneStringSection, "modify", lambda _: True, raising=False)
    assert having(self_test(editor), "failed").keys() == {"tracks.quiet", "tracks.undo"}


def test_without_deferred_commands_the_users_sequence_is_never_closed(start):
    editor, shot = start(), new_shot()
    editor.broken["execute_console_command"] = lambda: None
    report = self_test(editor)
    assert having(report, "failed").keys() == {"host.deferring", "host.bare_command"}
    assert "tracks.prompts" in having(report, "skipped") and "retargeting.forward" in having(report, "passed")
    assert editor.sequencer.open_sequences == [shot.sequence] and not editor.calls["close_level_sequence"]


def test_before_setup_there_is_still_a_report(start, monkeypatch):
    editor = start()
    monkeypatch.setattr(environment, "add_editor_packages", lambda: False)
    report = self_test(editor)
    assert having(report, "failed") == {"host.packages": "The packages are not installed yet. Run: py Mocara.Setup"}
    assert report["finished"] and "host.names" in having(report, "passed") and "rigs" in having(report, "skipped")


def test_it_does_not_start_while_a_take_is_being_made(start):
    editor = start()
    editor.console_globals["row"] = JobRow("Hero", "A person waves")
    editor.console("py from mocara.editor import job_list; job_list.rows.append(row); Mocara.SelfTest()")
    assert "A take is being made" in editor.logged("error")[0] and not editor.keeps_script_alive


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        (r"File 'C:\\Users\\Zoë\\Game\\a.py' and c:/users/zoë/b", r"File '<project>\\a.py' and <home>/b"),
        ("Zoë's Zoëtrope, by ZOË_2", "<user>'s Zoëtrope, by <user>_2"),
        (
            "Authorization: Bearer abc.def, token=1 " + "0f" * 16,
            "Authorization: Bearer <secret> token=<secret> <secret>",
        ),
        ("MovieSceneControlRigParameterSection_0", "MovieSceneControlRigParameterSection_0"),
    ],
)
def test_names_and_tokens_are_left_out(text, shown):
    names = {r"C:\Users\Zoë": "<home>", r"C:\Users\Zoë\Game": "<project>", "Zoë": "<user>"}
    assert anonymous(text, names) == shown
