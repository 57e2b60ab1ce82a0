import numpy as np

from mocara.motion.formats import read_clip


def test_a_take_is_extended_and_then_bridged_to_a_file(lab, shared_data):
    lab.generate("A person walks forward", seconds=1)
    first = lab.take.pose.clip
    lab.menu("Clip", "Extend…")
    form = lab.dialog("Extend")
    lab.type(form.fields["By"], 0.5)
    lab.answer(form, "Generate")
    lab.until(lambda: lab.request.edit)
    lab.settle()
    longer = lab.take.pose.clip
    assert len(longer) == 45
    np.testing.assert_allclose(longer.positions_m[:30], first.positions_m, atol=1e-4)

    lab.come_back()
    lab.menu("Clip", "Bridge Two Clips…")
    form, file = lab.dialog("Bridge Two Clips"), shared_data / "bvh" / "mixamo_names.bvh"
    (second := form.fields["To"]).activated.emit(second.findText("A file…"))
    lab.name_file("Choose a Clip", file)
    lab.until(lambda: second.currentText() == file.name)
    lab.type(form.fields["Length"], 0.5)
    lab.answer(form, "Generate")
    lab.until(lambda: lab.request.edit.kind == "bridge")
    bridged = lab.take.pose.clip
    assert len(bridged) == 45 + 15 + len(read_clip(file))
    np.testing.assert_allclose(bridged.positions_m[:45], longer.positions_m, atol=1e-4)
