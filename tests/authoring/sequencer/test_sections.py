from fractions import Fraction
from itertools import accumulate, pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mocara.authoring.request import parse_request
from mocara.authoring.sequencer.sections import Section, between_keys, new_section, side_by_side, to_segments
from mocara.runtime.errors import InputError

RATES = st.sampled_from([Fraction(12), Fraction(24), Fraction(25), Fraction(30000, 1001), Fraction(60), Fraction(120)])
RATE = Fraction(24)
ends = st.none() | st.integers(-20, 60)


@settings(max_examples=300)
@given(st.lists(st.tuples(ends, ends), max_size=6), RATES)
def test_sections_however_they_are_left_end_up_side_by_side_and_stay_there(ranges, rate):
    healed = side_by_side(ranges, 0, rate)
    assert len(healed) == len(ranges) and all(healed)
    assert all(a.stop <= b.start for a, b in pairwise(sorted(healed, key=lambda each: each.start)))
    assert side_by_side([(each.start, each.stop) for each in healed], 0, rate) == healed


def test_the_earlier_of_two_is_trimmed_and_a_copy_moves_on():
    assert side_by_side([(30, 80), (0, 50)], 0, RATE) == [range(30, 80), range(30)]
    assert side_by_side([(0, 50), (0, 50), (None, None)], 0, RATE) == [range(50), range(50, 98), range(98, 146)]


@pytest.mark.parametrize(("playhead", "made"), [(-100, (-100, -52)), (-10, (-10, 0)), (5, (40, 60)), (70, (70, 118))])
def test_a_new_section_lasts_two_seconds_or_fits_its_gap(playhead, made):
    assert new_section([Section(20, 40), Section(0, 20), Section(60, 70)], playhead, RATE)[:2] == made


def test_sections_between_keys_fill_the_playback_range():
    made = between_keys([10, 10, 40, 5, 200, -3], range(5, 100))
    assert [each[:2] for each in made] == [(5, 10), (10, 40), (40, 100)]


@settings(max_examples=300)
@given(st.lists(st.tuples(st.integers(0, 20), st.integers(1, 60)), min_size=1, max_size=8), st.integers(-50, 50), RATES)
def test_segments_are_a_valid_request_that_keeps_time_and_accounts_for_every_prompt(lengths, first, rate):
    edges = list(accumulate((each for pair in lengths for each in pair), initial=first))[1:]
    sections = [Section(start, end, f"p{start}") for start, end in zip(edges[::2], edges[1::2], strict=True)]
    segments, notes = to_segments(sections, rate)
    request = parse_request({"segments": segments})
    span_s = (sections[-1].end - sections[0].start) / rate
    assert span_s + Fraction(1, 30) <= Fraction(request.frame_count - 1, 30) < max(span_s + Fraction(2, 30), 0.2)
    prompts = [each["prompt"] for each in segments if each["prompt"]]
    assert len(prompts) + len(notes) == len(sections) and prompts == [s.prompt for s in sections if s.prompt in prompts]


def test_boundaries_are_rounded_from_their_own_times_so_they_do_not_drift():
    segments, notes = to_segments([Section(7 * n, 7 * n + 7, "a") for n in range(40)], RATE)
    reached = list(accumulate(round(30 * each["duration"]) for each in segments))[:-1]
    assert notes == [] and all(abs(frame - 30 * 7 * n / 24) <= 0.5 for n, frame in enumerate(reached, 1))


def test_a_gap_stays_and_a_short_section_is_joined_with_a_message():
    segments, (note,) = to_segments(
        [Section(0, 24, "a"), Section(48, 72, "b"), Section(72, 74, "c"), Section(74, 96, "d")], RATE
    )
    assert [(each["prompt"], round(30 * each["duration"])) for each in segments] == [
        ("a", 30),
        ("", 30),
        ("b", 33),
        ("d", 29),
    ]
    assert "frames 72\N{EN DASH}74" in note


def test_too_long_or_too_many_is_refused_in_the_tracks_terms():
    with pytest.raises(InputError, match="under 300 s"):
        to_segments([Section(0, 24, "a"), Section(10**7, 10**7 + 9, "b")], RATE)
    with pytest.raises(InputError, match="65 sections and gaps"):
        to_segments([Section(20 * n, 20 * n + 10, "a") for n in range(33)], RATE)
