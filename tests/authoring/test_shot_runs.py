import json
from collections import Counter
from html.parser import HTMLParser
from urllib.parse import unquote

import pytest

from mocara.authoring.records.provenance_tags import provenance_tags
from mocara.authoring.shots import folder as shot_folder
from mocara.authoring.shots.run import run_shot_list
from mocara.authoring.shots.table import ShotListError, read_shot_list
from mocara.motion.formats import read_clip
from mocara.runtime.client import JobCancelledError
from mocara.runtime.errors import InputError, MocaraError
from mocara.runtime.launcher import JobLostError, WorkerOptions, open_worker
from tests.command_line import mocara, refusal

ROWS = ["a,A person waves,0.3", "b,A person jumps,0.3", "c,A person waves,0.4"]


class Studio:
    """The real worker, behind a count of its jobs and a way to make one fail."""

    def __init__(self, takes, tmp_path):
        self.output_dir, self.file, self.out = takes, tmp_path / "shots.csv", tmp_path / "Mein Ordner 舞"
        self.worker, self.jobs, self.failing, self.connections = open_worker(WorkerOptions(takes)), [], {}, 0

    def run(self, path, body, on_progress):
        self.jobs.append((path, body))
        if error := self.failing.get(body.get("prompt")):
            raise error
        return self.worker.run(path, body, on_progress)

    def connect(self):
        self.connections += 1
        return self

    def make(self, rows=ROWS, header="name,prompt,seconds", **options):
        self.file.write_text("\n".join([header, *rows]), "utf-8")
        self.jobs.clear()
        self.summary = run_shot_list(read_shot_list(self.file).shots, self.out, self.connect, **{"steps": 2} | options)
        return [outcome.status for outcome in self.summary.outcomes]

    def files(self):
        return {
            path.relative_to(self.out).as_posix(): path.read_bytes() for path in self.out.rglob("*") if path.is_file()
        }


@pytest.fixture
def studio(draft_takes, tmp_path):
    return Studio(draft_takes, tmp_path)


def test_each_row_gives_its_files_after_one_pass_over_the_prompts(studio):
    assert studio.make() == ["made"] * 3
    kinds = "{}.bvh", "{}.npz", "{}.json", "sheets/{}.png", "gameplay/{}.json"
    assert set(studio.files()) == {"mocara-report.html", *(kind.format(name) for kind in kinds for name in "abc")}
    assert [path for path, _ in studio.jobs] == ["/embed", *["/generate"] * 3]
    assert studio.jobs[0][1]["prompts"] == ["A person waves.", "A person jumps."]
    assert len(read_clip(studio.out / "c.bvh")) == 12
    assert provenance_tags(studio.out / "b.npz")["Prompt"] == "A person jumps"


def test_only_rows_that_are_new_edited_or_incomplete_are_made_again(studio):
    studio.make()
    before = studio.files()
    assert (studio.make(ROWS[::-1]), studio.connections) == (["kept"] * 3, 1)
    (studio.out / "c.bvh").unlink()
    assert studio.make([ROWS[0], "b,A person kicks,0.3", ROWS[2]]) == ["kept", "made", "made"]
    after = studio.files()
    assert [after[name] == before[name] for name in ("a.json", "b.bvh", "c.bvh")] == [True, False, True]
    assert studio.make(ROWS[:1], steps=3) == ["made"]


def test_a_stopped_run_resumes(studio):
    def stop_at_the_third(progress):
        if progress.stage == "c":
            raise JobCancelledError

    with pytest.raises(JobCancelledError):
        studio.make(on_progress=stop_at_the_third)
    assert studio.make() == ["kept", "kept", "made"]


@pytest.mark.parametrize("writes", range(1, 5))
def test_a_run_that_dies_while_it_replaces_a_shot_resumes(studio, monkeypatch, writes):
    studio.make(ROWS[:1])
    calls, write = Counter(), shot_folder.write_atomically

    def dying(path, data):
        calls["write"] += 1
        if calls["write"] > writes:
            raise KeyboardInterrupt
        write(path, data)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(shot_folder, "write_atomically", dying)
        studio.make(["a,A person kicks,0.3"])
    assert studio.make(ROWS[:1]) == ["made"]
    assert len(studio.files()) == 6


@pytest.mark.parametrize("error", [MocaraError("Out of <b>memory</b>."), JobLostError("The worker stopped.")])
def test_a_failed_row_stops_no_other_and_is_tried_again(studio, error):
    studio.failing["A person jumps"] = error
    assert studio.make() == ["made", "failed", "made"]
    assert studio.summary.failures == [f"Row 3 (b) failed: {error}"]
    assert studio.connections == 1 + isinstance(error, JobLostError)
    assert "<b>" not in studio.summary.report.read_text("utf-8")
    studio.failing.clear()
    assert studio.make() == ["kept", "made", "kept"]


def test_the_users_own_and_edited_files_are_never_replaced(studio):
    studio.make(ROWS[:1])
    for name in ("a.bvh", "b.json", "c.npz", "mocara-report.html"):
        (studio.out / name).write_text("mine")
    before = studio.files()
    with pytest.raises(ShotListError) as caught:
        studio.make(["a,A person kicks,0.3", *ROWS[1:]])
    assert [fault.partition(" was")[0] for fault in caught.value.faults] == [
        "Row 2: a.bvh",
        "Row 3: b.json",
        "Row 4: c.npz",
    ]
    assert (studio.files(), studio.jobs) == (before, [])
    assert studio.make(ROWS[:1]) == ["kept"]
    assert studio.files() == before | {"mocara-report-2.html": studio.summary.report.read_bytes()}


def test_two_runs_do_not_share_a_folder(studio):
    with pytest.raises(InputError, match="Another shot list"):
        studio.make(on_progress=lambda progress: studio.make())


def test_the_report_shows_text_as_text_and_its_links_lead_to_the_files(studio):
    name, prompt = "50% & #1 'ü'", "A person <script>alert(1)</script> waves &amp; bows"
    studio.make([f"{name},{prompt},0.3"])
    tags, text = [], []
    parser = HTMLParser()
    parser.handle_starttag, parser.handle_data = lambda *tag: tags.append(tag), text.append
    parser.feed(studio.summary.report.read_text("utf-8"))
    assert prompt in text and f"{name} " in text and "script" not in dict(tags)
    links = [value for _, attributes in tags for key, value in attributes if key in ("href", "src")]
    assert {unquote(link) for link in links if "#" not in link} == set(studio.files()) - {"mocara-report.html"}


def test_the_command_keeps_the_best_take_which_replays(draft_takes, tmp_path):
    (tmp_path / "shots.csv").write_text(
        "Name;Prompt;Seconds;Loop;Takes;Left hand\nwave;A person waves;0,6;yes;2;Fist\n"
    )
    printed = mocara("batch", "shots.csv", "--out", "shots", "--steps", 2, cwd=tmp_path)
    assert printed.strip() == str(tmp_path / "shots" / "mocara-report.html")
    record = json.loads((tmp_path / "shots" / "wave.json").read_bytes())
    assert [each["rank"]["place"] for each in record["candidates"]] == [1]
    assert (record["request"]["loop"], record["request"]["left_hand"]) == (True, "fist")
    again = mocara("replay", "shots/wave.json", "--model", "draft", cwd=tmp_path).splitlines()[0]
    assert (draft_takes / again).read_bytes() == (tmp_path / "shots" / "wave.bvh").read_bytes()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["shots", "shots.csv"]


def test_the_command_makes_nothing_from_a_list_with_a_bad_row(tmp_path):
    (tmp_path / "shots.csv").write_text("name,prompt,seconds,notes\na,Walks,1\nb,Runs,long\n")
    assert "Row 3: seconds 'long'" in refusal("batch", "shots.csv", "--out", "shots", cwd=tmp_path)
    assert not (tmp_path / "shots").exists()
