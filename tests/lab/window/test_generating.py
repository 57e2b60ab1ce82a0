import numpy as np

from mocara.authoring.character_files import open_character
from mocara.authoring.history import read_history
from mocara.lab.file_host import FileHost
from mocara.motion.formats import read_clip


def hand_m(take, frame):
    return take.pose.clip.positions_m[frame, take.pose.humanoid.body.arms[1].end]


def kept(folder):
    return read_history(folder)["total"]


def test_a_newcomer_gets_from_a_prompt_to_a_saved_clip(lab, tmp_path):
    lab.describe("A person waves", variations=2)
    lab.press("Ctrl+Return")
    assert not lab.prompt.generate.isEnabled() and not lab.pose.grip.isEnabled()
    lab.settle()
    assert any(line.startswith("Generating 2 of 2") for line in lab.lines)
    assert lab.take.ref.candidate.rank.place == 1
    assert lab.takes.provenance.text().splitlines() == [
        f"Draft model, seed {1337 + lab.take.ref.index}, take {lab.take.ref.index + 1} of 2",
        "Guidance: text 2.0, constraint 2.0",
        "Text encoder: float32",
    ]
    badge = lab.window.badge
    lab.until(lambda: badge.worker.text().startswith("Worker ready on "))
    assert badge.model.text() == "Draft model" and badge.get_kimodo.isVisible()

    playback, frames = lab.window.playback, []
    playback.moved.connect(frames.append)
    lab.press("Space")
    lab.until(lambda: any(np.diff(frames) < 0))  # it loops
    lab.press("Space")
    assert not playback.playing and max(frames) < 30
    lab.scrub(12)
    lab.press("Shift+Space")
    assert lab.timeline.frame == 0

    lab.click(lab.window.menus.save_as)
    lab.name_file("Save As", tmp_path / "wave.npz")
    lab.until(lambda: lab.status.startswith("Saved"))
    np.testing.assert_allclose(read_clip(tmp_path / "wave.npz").positions_m, lab.take.pose.clip.positions_m, atol=1e-4)


def test_every_control_reaches_the_record(lab):
    lab.describe("A person walks forward", seconds=0.5)
    lab.click(lab.prompt.beat_list.add_segment)
    lab.type(lab.prompt.beats[1].prompt, "A person punches")
    lab.type(lab.prompt.beats[1].seconds, 0.5)
    lab.prompt.beats[1].right_hand.setFocus()
    lab.press("Down")
    lab.click(lab.prompt.guidance.header)
    lab.type(lab.prompt.text_guidance, 3.1)
    lab.type(lab.prompt.constraint_guidance, 1.2)
    lab.click(lab.prompt.in_place)
    lab.click(lab.prompt.loop)
    lab.click(lab.prompt.seed_is_fixed)
    lab.type(lab.prompt.transition, 3, then=None)  # still being typed at the click
    lab.generate()
    request = lab.request
    assert [(beat.prompt, beat.duration, beat.right_hand) for beat in request.beats] == [
        ("A person walks forward", 0.5, None),
        ("A person punches", 0.5, "fist"),
    ]
    assert (request.text_guidance, request.constraint_guidance, request.transition_frames) == (3.1, 1.2, 3)
    assert request.in_place and request.loop and request.seed != 1337


def test_a_cancelled_job_never_shows_and_the_next_one_does(lab):
    lab.describe("A person crawls", seconds=20)
    lab.click(lab.prompt.generate)
    lab.until(lambda: lab.status.startswith("Generating"))
    lab.click(lab.prompt.cancel)
    assert lab.status == "Cancelled."
    lab.generate("A person nods", seconds=0.5)
    assert [ref.record.prompt for ref in lab.window.takes.listed] == ["A person nods"]
    assert read_history(lab.window.context.host.output_dir, "crawls")["total"] == 0


def test_only_loaded_takes_are_imported_and_four_are_compared(open_lab, editor):
    lab = open_lab(editor)
    lab.generate("A person jumps", seconds=0.4, variations=5)
    takes, cards = lab.window.takes, lab.takes.list
    lab.until(lambda: lab.status.startswith("Imported"))
    assert editor.imported == [takes.listed[0].asset_name]

    lab.click(lab.takes.compare)
    lab.settle()
    assert [take.ref for take in takes.shown] == takes.listed[:4]
    cards.scrollToBottom()
    lab.click_card(cards, 4)  # takes the chosen one's place
    assert [take.ref for take in takes.shown] == takes.listed[1:]
    lab.click_card(cards, 3, x_px=10)
    assert takes.listed[3] not in [take.ref for take in takes.shown] and len(takes.shown) == 3
    assert len(editor.imported) == 1

    lab.click_card(cards, 4)
    lab.click(lab.takes.load)
    assert editor.imported[1:] == [f"AS_Kimodo_{takes.listed[4].record.job_id}_C{takes.listed[4].index + 1:02}"]
    assert takes.shown == [lab.take] and editor.clip is lab.take.pose.clip
    lab.scrub(7)
    assert editor.frame == 7

    lab.window.open_record(lab.take.ref.file.with_name(f"mocara_{lab.take.ref.record.job_id}.json"), 8)
    lab.settle()
    assert lab.status == "This generation has no take 9. It has 1, 2, 3, 4, 5."
    lab.window.close()
    assert editor.clip is None


def test_a_raised_hand_ends_where_it_was_put_on_the_character(open_lab, draft_takes, shared_data):
    lab = open_lab(FileHost(draft_takes, open_character(shared_data / "rigs" / "mixamo_xbot.json")))
    lab.generate("A person stands still", variations=2)
    lab.click_card(lab.takes.list, next(row for row, ref in enumerate(lab.window.takes.listed) if ref.index == 1))
    first = lab.take
    assert first.ref.candidate.rank.on == "mixamo_xbot"
    lab.raise_hand(15, 25)
    wanted_m = hand_m(first, 15) + np.array([0, 0.25, 0])
    lab.type(lab.prompt.variations, 1)

    for _ in range(2):  # the key is not applied a second time
        lab.run(lab.pose.regenerate)
        assert np.linalg.norm(hand_m(lab.take, 15) - wanted_m) < 0.01
        assert lab.request.seed == 1338  # that of the take, so the rest of its motion stays
        assert (len(lab.window.posing.edits.keys), lab.window.playback.frame) == (1, 15)
    assert [card.title for card in lab.takes.list.cards] == ["Take 1", "Before: Take 1"]

    lab.press("Space")
    lab.generate()
    assert not lab.window.posing.edits.keys and not lab.request.constraints
    assert (lab.window.playback.playing, lab.window.playback.frame) == (False, 0)


def test_autopose_and_the_grip_each_make_a_new_take(lab, tmp_path):
    lab.generate("A person carries a box")
    first = lab.take
    lab.raise_hand(15, 20)
    lab.press("Ctrl+S")
    lab.name_file("Save As", tmp_path / "early.bvh")
    lab.until(lambda: "pose keys are not in it" in lab.status)
    lab.menu("Clip", "Start on a Pose…")
    form = lab.dialog("Start on a Pose")
    assert "without its pose keys" in form.problem.text()
    lab.answer(form, "Cancel")

    lab.run(lab.pose.autopose)
    np.testing.assert_allclose(hand_m(lab.take, 15) - hand_m(first, 15), (0, 0.2, 0), atol=0.002)
    assert not lab.window.posing.edits.keys and first.ref.file.exists()
    assert "AutoPose" in lab.takes.provenance.text()
    lab.click_card(lab.takes.list, 1)
    assert len(lab.window.posing.edits.keys) == 1  # the original still has its key

    lab.run(lab.pose.grip)
    hands_m = lab.take.pose.clip.positions_m[:, [arm.end for arm in lab.take.pose.humanoid.body.arms]]
    assert np.ptp(np.linalg.norm(hands_m[:, 0] - hands_m[:, 1], axis=-1)) < 0.01
    assert lab.request.constraint_preset == "two-handed-grip"


def test_live_preview_follows_the_newest_edit_and_keeps_nothing(open_lab, editor):
    lab = open_lab(editor)
    lab.generate("A person stands still")
    first, count, jobs = lab.take, kept(editor.output_dir), lab.window.jobs
    lab.click(lab.window.menus.live)
    lab.raise_hand(15, 10)
    lab.until(lambda: jobs.current)
    older = jobs.current
    assert lab.prompt.generate.isEnabled()
    lab.type(lab.pose.moves[2], 30)
    assert older.cancelled.is_set()
    lab.until(lambda: lab.take is not first)
    assert (lab.request.quality, lab.request.keep, lab.request.seed) == ("preview", False, 1337)
    np.testing.assert_allclose(hand_m(lab.take, 15) - hand_m(first, 15), (0, 0.3, 0), atol=0.01)

    lab.type(lab.prompt.beats[0].prompt, "A person looks around", then=None)
    lab.until(lambda: lab.take.ref.record.prompt == "A person looks around")
    assert lab.prompt.beats[0].prompt.hasFocus()
    assert [card.title for card in lab.takes.list.cards] == ["Live preview", "Take 1"]
    assert not lab.window.menus.save_as.isEnabled() and not lab.takes.load.isEnabled()
    assert (kept(editor.output_dir), len(editor.imported)) == (count, 1)

    lab.run(lab.pose.regenerate)
    np.testing.assert_allclose(hand_m(lab.take, 15) - hand_m(first, 15), (0, 0.3, 0), atol=0.01)
    assert lab.request.keep and lab.window.takes.before is first.ref


def test_a_range_is_redone_and_tried_again_with_another_prompt(lab):
    lab.generate("A person walks forward", seconds=1.5)
    first = lab.take.pose.clip
    lab.menu("Clip", "Redo a Range…")
    form = lab.dialog("Redo a Range")
    lab.type(form.controls["start"], 0.5)
    lab.type(form.controls["end"], 9)
    lab.type(form.controls["prompt"], "A person waves")
    lab.answer(form, "Generate")
    lab.until(lambda: "not within the clip" in form.problem.text())
    lab.type(form.controls["end"], 1)
    lab.answer(form, "Generate")
    lab.until(lambda: lab.request.edit)
    lab.come_back()
    assert lab.prompt.conditions["edit"].text.text().startswith("Redoes frames 15 to 30")
    assert [(block.start, block.end) for block in lab.timeline.content.blocks] == [(0, 15), (15, 31), (31, 45)]

    lab.type(lab.prompt.beats[0].prompt, "A person claps")
    lab.generate()
    moved_m = np.abs(lab.take.pose.clip.positions_m - first.positions_m).max(axis=(1, 2))
    assert moved_m[:15].max() < 1e-4 and moved_m[31:].max() < 1e-4 and moved_m[15:31].max() > 0.02

    lab.click(lab.prompt.conditions["edit"].remove)
    lab.menu("Clip", "End on a Pose…")
    lab.answer(lab.dialog("End on a Pose"), "Use Pose")
    lab.until(lab.prompt.conditions["end_pose"].isVisible)
    pose = lab.take.pose.clip.local_rotations[0, 1:]
    lab.generate()
    np.testing.assert_allclose(lab.take.pose.clip.local_rotations[-1, 1:], pose, atol=1e-3)


def test_a_shot_list_is_checked_and_made_and_its_files_open_with_their_records(lab, tmp_path):
    (shots := tmp_path / "moves.csv").write_text("name;prompt;seconds\nnod;A person nods;soon\n")
    lab.menu("Clip", "Import Shot List…")
    lab.name_file("Import Shot List", shots)
    refusal = lab.message("Choose Again")
    assert "Row 2" in refusal.text()
    shots.write_text("name;prompt;seconds\nnod;A person nods;0,5\n")
    lab.answer(refusal, "Choose Again")
    lab.name_file("Import Shot List", shots)
    lab.answer(lab.message("Generate"), "Generate")
    assert lab.message("Open Report").text().startswith("1 made")
    lab.window.open_clip(lab.window.context.host.output_dir / "shots" / "moves" / "nod.npz")
    lab.settle()
    assert lab.take.ref.record.prompt == "A person nods" and len(lab.take.pose.clip) == 15
    assert not (lab.takes.delete.isEnabled() or lab.window.menus.delete.isEnabled())  # it is in no history


def test_a_locomotion_set_is_written_once_under_its_name(lab):
    folder = lab.window.context.host.output_dir / "locomotion" / "Move"
    for attempt in range(2):
        lab.menu("Clip", "Locomotion Set…")
        form = lab.dialog("Locomotion Set")
        lab.type(form.controls["speeds"], 140)
        lab.type(form.controls["directions"], 0)
        lab.answer(form, "Generate")
        lab.settle()
        assert ("is already in" in form.problem.text()) if attempt else lab.status.startswith("Saved 2 clips")
    assert sorted(path.name for path in folder.glob("*.bvh")) == ["Move_140_F.bvh", "Move_Idle.bvh"]
