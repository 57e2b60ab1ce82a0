import pytest

from mocara.lab.wizard.preview import Preview
from mocara.retarget.mapping_draft import MappingDraft
from mocara.retarget.source import SOMA


def test_a_skeleton_that_rests_with_its_hips_at_the_origin_stands_on_the_floor(qtbot):
    qtbot.addWidget(preview := Preview())
    preview.show_draft(MappingDraft.detected(SOMA.skeleton), SOMA, moving=False)
    assert preview.scene.take.clip.positions_m[..., 1].min() == pytest.approx(0, abs=0.03)
