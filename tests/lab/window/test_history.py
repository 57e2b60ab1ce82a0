import json

from mocara.authoring.forms.brief import Brief
from mocara.lab.file_host import FileHost
from mocara.runtime.errors import MocaraError
from tests.sample_records import add_take


def files_of(ref):
    stem = f"mocara_{ref.record.job_id}"
    return sorted(path.name.removeprefix(stem) for path in ref.file.parent.glob(f"{stem}*"))


def test_a_generation_comes_back_with_its_controls_star_and_keys(lab, open_lab, editor):
    lab.type(lab.prompt.seed, 41)
    lab.click(lab.prompt.in_place)
    lab.generate("A person <i>salutes</i> 敬礼", seconds=0.6, variations=2)
    lab.click_card(lab.takes.list, 1)
    lab.click(lab.takes.star)
    lab.until(lambda: lab.takes.list.cards[1].starred)
    lab.raise_hand(9, 10)
    brief, take, keys = lab.window.briefing.brief, lab.take.ref, lab.window.posing.edits.keys
    lab.window.close()

    again = open_lab(editor)
    again.search("敬礼 SALUTES", 1)
    [card] = again.history.list.cards
    assert card.starred and card.title == "A person <i>salutes</i> 敬礼"
    assert "<i>" not in again.history.list.item(0).toolTip()
    again.until(lambda: card.file in again.history.list.pictures)
    assert not again.history.list.pictures[card.file].isNull()
    again.run(again.history.load_saved)
    assert (again.window.briefing.brief, again.take.ref.file) == (brief, take.file)
    assert again.window.posing.edits.keys == keys and editor.imported == [take.asset_name]
    assert not any("Generating" in line for line in again.lines) and again.takes.isVisible()
    again.window.viewport.setFocus()
    again.press("Ctrl+Z")
    assert again.window.briefing.brief == Brief()


def test_deleting_asks_first_and_takes_only_that_takes_files(lab):
    lab.generate("A person shrugs twice", seconds=0.4, variations=3)
    lab.click_card(lab.takes.list, next(row for row, ref in enumerate(lab.window.takes.listed) if ref.index == 1))
    ref, before = lab.take.ref, files_of(lab.take.ref)
    lab.click(lab.takes.delete)
    lab.answer(lab.message("Delete"), "Cancel")
    assert files_of(ref) == before

    lab.click(lab.takes.delete)
    lab.answer(lab.message("Delete"), "Delete")
    lab.until(lambda: lab.take.ref is not ref)
    assert files_of(ref) == [name for name in before if not name.startswith("_c02")]
    lab.raise_hand(5, 10)
    lab.search("shrugs twice", 1)
    assert [lab.history.take.itemText(row) for row in range(3)] == ["Best take", "Take 1", "Take 3"]

    lab.click(lab.history.delete)
    lab.answer(lab.message("Delete"), "Delete")
    lab.until(lambda: lab.take is None and not lab.history.list.cards)
    assert files_of(ref) == []


def test_a_long_history_is_paged_filtered_and_says_what_it_skipped(open_lab, no_worker):
    records = [add_take(no_worker.output_dir, number) for number in range(58)]
    records[0].write_text("{")
    records[3].with_suffix(".stars").write_text(json.dumps({"version": 1, "starred": [0]}))
    lab = open_lab(no_worker)
    lab.search("", 57)
    cards = lab.history.list
    assert "1 skipped" in lab.history.count.text()
    assert [card.title for card in cards.cards] == [f"take {number}" for number in range(57, 7, -1)]
    cards.setFocus()
    lab.press("End")
    lab.until(lambda: len(cards.cards) == 57)
    assert cards.currentRow() == 49

    lab.click(lab.history.starred_only)
    lab.until(lambda: [card.title for card in cards.cards] == ["take 3"])
    lab.click(lab.history.load_saved)  # its motion files are empty
    lab.settle()
    assert lab.status.startswith("Cannot read") and lab.window.briefing.brief == Brief()


def test_in_the_editor_a_take_is_saved_as_an_asset_and_exported(open_lab, editor, tmp_path):
    (tmp_path / "Saved").mkdir()
    lab = open_lab(editor)
    lab.generate("A person kneels down", seconds=0.4)
    name = lab.take.ref.asset_name
    lab.press("Ctrl+S")
    dialog = lab.dialog("Save Animation As")
    assert dialog.path == "/Game/Mocara/Generated/AS_Kneels_Down"
    lab.type(dialog.name, "my kneel")
    assert not dialog.accept_button.isEnabled() and "no spaces" in dialog.problem.text()
    lab.type(dialog.name, "Kneel")
    lab.type(dialog.folder, "/Game/Moves/")
    editor.refusal = MocaraError("/Game/Moves/Kneel could not be saved.")
    lab.answer(dialog, "Save")
    lab.until(lambda: lab.status == "/Game/Moves/Kneel could not be saved.")
    assert editor.saved == [(name, "/Game/Moves/Kneel")] and lab.window.status.property("role") == "error"

    editor.refusal = None
    lab.click(lab.window.menus.export_fbx)
    lab.answer(lab.dialog("Export animation as FBX"), "Save")
    lab.until(lambda: editor.exported == [(name, tmp_path / "Saved" / f"{name}.fbx")])


def test_a_file_opens_on_the_character_and_a_bad_one_changes_nothing(open_lab, no_worker, shared_data, tmp_path):
    lab = open_lab(FileHost(tmp_path))
    lab.press("Ctrl+O")
    lab.name_file("Open Clip", shared_data / "kimodo-examples" / "01_single_text_prompt" / "motion.npz")
    lab.until(lambda: lab.take)
    assert lab.takes.provenance.text() == "From motion.npz" and not lab.takes.delete.isEnabled()
    take = lab.take
    (bad := tmp_path / "bad.bvh").write_text("HIERARCHY\nROOT")
    lab.window.open_clip(bad)
    lab.settle()
    assert "bad.bvh" in lab.status and lab.take is take

    lab.raise_hand(10, 15)
    assert not lab.pose.regenerate.isEnabled()
    lab.run(lab.pose.autopose)
    assert lab.takes.provenance.text() == "From a file, with AutoPose"
