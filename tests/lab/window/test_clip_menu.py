import numpy as np

from mocara.motion.formats import read_clip


def test_a_take_is_extended_and_then_bridged_to_a_file(lab, shared_data):
    lab.generate("A person walks forward", seconds=1)
    first = lab.take.pose.clip
    lab.menu("Clip", "Extend…")
    form = lab.dialog("Extend")
    lab.type(form.controls["seconds"], 0.5)
    lab.answer(form, "Generate")
    lab.until(lambda: lab.request.edit)
    lab.settle()
    longer = lab.take.pose.clip
    assert len(longer) == 45
    np.testing.assert_allclose(longer.positions_m[:30], first.positions_m, atol=1e-4)

    lab.come_back()
    lab.menu("Clip", "Bridge Two Clips…")
    form, file = lab.dialog("Bridge Two Clips"), shared_data / "bvh" / "mixamo_names.bvh"
    assert form.controls["second"].currentText() != form.controls["clip"].currentText()
    (second := form.controls["second"]).activated.emit(second.findText("A file…"))
    lab.name_file("Choose a Clip", file)
    lab.until(lambda: second.currentText() == file.name)
    lab.type(form.controls["seconds"], 0.5)
    lab.answer(form, "Generate")
    lab.until(lambda: lab.request.edit.kind == "bridge")
    bridged = lab.take.pose.clip
    assert len(bridged) == 45 + 15 + len(read_clip(file))
    np.testing.assert_allclose(bridged.positions_m[:45], longer.positions_m, atol=1e-4)


def test_a_take_is_made_a_loop_of_one_lap_that_can_be_posed_and_extended(lab):
    lab.generate("A person waves", seconds=1)
    first = lab.take.pose.clip
    lab.menu("Clip", "Make a Loop…")
    form = lab.dialog("Make a Loop")
    lab.type(form.controls["seconds"], 0.1)
    lab.answer(form, "Generate")
    lab.until(lambda: "cannot last 0.1 s" in form.problem.text())
    lab.type(form.controls["seconds"], 0.5)
    lab.answer(form, "Generate")
    lab.until(lambda: lab.request.edit)
    lab.settle()
    loop = lab.take.pose.clip
    assert len(loop) == 30 + 15 + 1 == lab.timeline.content.blocks[-1].end
    np.testing.assert_allclose(loop.positions_m[:30], first.positions_m, atol=1e-4)
    np.testing.assert_allclose(loop.local_rotations[-1], loop.local_rotations[0], atol=1e-4)

    lab.come_back()
    lab.raise_hand(37, 10)
    lab.run(lab.pose.autopose)
    assert len(lab.take.pose.clip) == len(loop)
    lab.menu("Clip", "Extend…")
    lab.answer(lab.dialog("Extend"), "Generate")
    lab.until(lambda: lab.request.edit.kind == "extend")
    assert len(lab.take.pose.clip) == len(loop) + 60
