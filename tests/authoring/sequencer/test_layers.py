from math import inf

from mocara.authoring.sequencer import layers
from mocara.authoring.sequencer.layers import Kind, Layer
from mocara.authoring.sequencer.settings import TrackSettings

RIG, TAKE = Layer("Rig_0.Keys_0", Kind.RIG, False, -inf, inf), Layer("Takes_0.Clip_0", Kind.TAKE, True, 0, 30)
HIDDEN = TrackSettings(pose_sections=(RIG.name,), result_section=TAKE.name)


def test_a_section_switched_off_after_show_poses_stays_off():
    switches, settings = layers.show_poses([RIG, TAKE], HIDDEN)
    assert switches == {RIG.name: True, TAKE.name: False}
    now = [RIG, TAKE._replace(active=False)]
    assert layers.poses(now, settings) == [] and layers.unused_rigs(now, settings, range(30)) == [RIG]
    assert layers.unused_rigs([RIG, TAKE], HIDDEN, range(30)) == []


def test_a_layered_rig_that_was_a_pose_stays_one_and_a_later_one_is_polish():
    early, late = RIG._replace(kind=Kind.LAYERED_RIG), Layer("Rig_1.Keys_0", Kind.LAYERED_RIG, True, -inf, inf)
    settings = layers.show_poses([early, late, TAKE], HIDDEN)[1]
    now = [early._replace(active=True), late, TAKE._replace(active=False)]
    assert (layers.poses(now, settings), layers.polish(now, settings)) == ([now[0]], [late])


def test_only_an_end_that_nothing_follows_is_bare():
    clips = [Layer(f"Clips.{start}", Kind.CLIP, True, start, end) for start, end in [(0, 10), (10, 20)]]
    assert layers.bare_ends([*clips, RIG], {}) == [20]
    assert layers.bare_ends([*clips, RIG], {RIG.name: True}) == []
