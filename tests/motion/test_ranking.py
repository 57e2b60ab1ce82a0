from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from devtools.ranking_report import figures, shrunk, slowed
from mocara.motion import soma
from mocara.motion.body import soma_body
from mocara.motion.formats import read_clip
from mocara.motion.quality.metrics import measure
from mocara.motion.quality.ranking import TakeFigures, rank
from mocara.retarget.source import on_soma

BODY = soma_body(soma.SOMA77)
WALK = TakeFigures(0.5, 0, 0, 0, 4.8, 0, 0.8)
IDLE = TakeFigures(0.01, 0, 0, 0, 0.17, 0, 0.03)


def places(takes, **options):
    return [each.place for each in rank(takes, "SOMA", **options)]


@pytest.fixture(scope="module", params=["01_single_text_prompt", "04_ee_constraint", "05_root_path"])
def real(request, shared_data):
    return on_soma(read_clip(shared_data / "kimodo-examples" / request.param / "motion.npz"))


@pytest.mark.parametrize("copies", [1, 15])
def test_frozen_and_timid_takes_lose_to_a_real_one_although_their_figures_are_better(real, copies):
    own = figures(real)
    for timid in map(figures, (shrunk(real, 0), shrunk(real, 0.1), shrunk(real, 0.4), slowed(real, 0.4))):
        assert timid.jitter_m_s2 < own.jitter_m_s2
        assert places([*[timid] * copies, own])[-1] == 1


def test_the_reason_says_that_a_take_is_frozen_or_moves_little(real):
    frozen, timid, own = rank([figures(shrunk(real, 0)), figures(shrunk(real, 0.2)), figures(real)], "SOMA")
    assert (frozen.place, frozen.why) == (3, "It is frozen.")
    assert timid.why.startswith("It moves only") and own.why.startswith("Best")


def test_neither_shaking_nor_gliding_passes_for_movement(real):
    frozen, frames = shrunk(real, 0), np.arange(len(real))[:, None, None]
    at_root = np.eye(77)[0][:, None] * (1, 0, 0)
    shaking = replace(frozen, local_translations_m=frozen.local_translations_m + 0.004 * (-1) ** frames * at_root)
    gliding = replace(frozen, local_translations_m=frozen.local_translations_m + 0.04 * frames * at_root)
    assert places([figures(shaking), figures(gliding), figures(real)])[-1] == 1


def test_feet_that_slide_count_even_if_the_model_does_not_call_them_planted(real):
    drift_m = np.arange(len(real))[:, None, None] * np.eye(77)[0][:, None] * (0.01, 0, 0)
    sliding = replace(
        real, local_translations_m=real.local_translations_m + drift_m, foot_contacts=np.zeros((len(real), 4), bool)
    )
    assert measure(sliding, BODY).skate_cm_s == 0
    assert figures(sliding).skate_cm_s > 20


@pytest.mark.parametrize(
    ("flaw", "words"),
    [
        ({"skate_cm_s": 6.0}, "Its feet skate at 6.0 cm/s."),
        ({"penetration_cm": 2.0}, "It goes 2.0 cm into the floor."),
        ({"jitter_m_s2": 9.0}, "It jitters more for how much it moves (9.00 m/s2 at 0.80 m/s)."),
        (
            {"missed_pins": 1, "pin_error_cm": 4.0, "pin_error_deg": 3.0},
            "It misses a pin, by up to 4.0 cm and 3 degrees.",
        ),
    ],
)
def test_each_flaw_loses_and_is_named(flaw, words):
    flawed, sound = rank([replace(WALK, **flaw), WALK], "Manny")
    assert (flawed.place, flawed.why, flawed.on, sound.place) == (2, words, "Manny", 1)


def test_an_idle_is_best_when_it_breathes_and_neither_freezes_nor_wanders_nor_slides():
    frozen, sliding = TakeFigures(0, 0, 0, 0, 0, 0, 0), replace(IDLE, skate_cm_s=2.0)
    wandering = TakeFigures(0, 0, 0, 0, 1.0, 0, 0.4)
    ranks = rank([frozen, wandering, sliding, IDLE], "SOMA", idle_prompt=True)
    assert [each.place for each in ranks] == [4, 3, 2, 1]
    assert "times as much" in ranks[1].why
    assert places([wandering, IDLE], idle_prompt=True) == [2, 1]


def test_a_prompt_that_only_sounds_idle_is_ranked_as_an_action():
    assert places([IDLE, WALK, WALK], idle_prompt=True)[0] == 3


SIZES = st.floats(0, 30)


@given(
    st.lists(
        st.builds(TakeFigures, SIZES, SIZES, SIZES, st.integers(0, 3), SIZES, SIZES, SIZES), min_size=1, max_size=16
    ),
    st.booleans(),
)
def test_any_takes_get_each_place_once_in_the_order_of_their_costs(takes, idle):
    ranks = sorted(rank(takes, "SOMA", idle_prompt=idle), key=lambda each: each.place)
    assert [each.place for each in ranks] == list(range(1, len(takes) + 1))
    assert [each.cost for each in ranks] == sorted(each.cost for each in ranks)
    assert all(each.why.endswith(".") and np.isfinite(each.cost) for each in ranks)


def test_a_jump_that_is_cut_off_loses_to_one_that_lands_but_standing_on_a_box_costs_nothing(real):
    def lifted(heights_m):
        still = shrunk(real, 0)
        lift_m = np.zeros_like(still.local_translations_m)
        lift_m[-len(heights_m) :, 0, 1] = heights_m
        return figures(replace(still, local_translations_m=still.local_translations_m + lift_m))

    arc_m = 0.4 * (1 - np.linspace(-1, 1, 19) ** 2)
    cut_off, landed, on_a_box = lifted(arc_m[:10]), lifted(arc_m), lifted(np.r_[arc_m[:10], [0.4] * 10])
    assert cut_off.airborne_end_cm == pytest.approx(40, abs=4)
    assert landed.airborne_end_cm < 4 and on_a_box.airborne_end_cm == 0
    behind, best = rank([replace(WALK, airborne_end_cm=40), replace(WALK, skate_cm_s=4, airborne_end_cm=10)], "SOMA")
    assert (behind.why, best.place) == ("It ends in mid-air, 40 cm up.", 1)
