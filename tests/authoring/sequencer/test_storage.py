"""What a track stores in a sequence."""

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from mocara.authoring.sequencer.sections import Section, section_of, section_words
from mocara.authoring.sequencer.settings import TrackSettings, from_words, to_words
from mocara.authoring.sequencer.stored_text import from_word, to_word
from mocara.runtime.errors import InputError

NBSP = "\N{NO-BREAK SPACE}"
AWKWARD = f" ,\n\r\t%2C0aF{NBSP}\N{SINGLE LOW-9 QUOTATION MARK}¶…\"'\\舞🕺\x00\ud800\N{IDEOGRAPHIC SPACE}"
VERSION_1 = {
    "MocaraVersion": "1",
    "ForwardRetargeter": "/Game/R/RTG_SomaTo_Hero",
    "ReverseRetargeter": "…",
    "NumTransitionFrames": "12",
    "SeedMode": "Random",
    "FixedSeed": "2147483647",
    "UseControlRigConstraints": "False",
    "RootPath": f"/Game/Map.Map:PersistentLevel.My{NBSP}Path",
    "Poses": "Rig_0.Section_0|Clips_1.Section_2",
    "Result": "Takes_0.Section_1",
    "Baked": "…",
}


@settings(max_examples=400)
@given(st.text(AWKWARD, max_size=8) | st.text())
@example("…")
def test_any_text_is_one_word_and_comes_back(text):
    word = to_word(text)
    assert from_word(word) == text
    assert word == word.strip() != "" and not set(word) & set(" ,\n\r\t\0")
    word.encode()


def test_a_stored_prompt_still_reads_well():
    assert to_word("runs 50% faster") == f"runs{NBSP}50%{NBSP}faster"


def test_version_1_opens_whole():
    stored, faults = from_words(VERSION_1)
    assert faults == [] and to_words(stored) == VERSION_1
    assert stored == TrackSettings(
        "/Game/R/RTG_SomaTo_Hero",
        *("", 12, True, 2**31 - 1, False, "/Game/Map.Map:PersistentLevel.My Path"),
        *(("Rig_0.Section_0", "Clips_1.Section_2"), "Takes_0.Section_1", ()),
    )
    words = {"Prompt:": f"Runs\N{SINGLE LOW-9 QUOTATION MARK}{NBSP}stops¶%09舞", "RightHand:": "fist"}
    section = Section(3, 9, "Runs, stops\n\t舞", right_hand="fist")
    assert section_of(words, range(3, 9)) == section and section_words(section) == words


def test_a_later_version_is_refused_and_a_mistyped_value_is_named():
    with pytest.raises(InputError, match="Update Mocara"):
        from_words(VERSION_1 | {"MocaraVersion": "2"})
    stored, (fault,) = from_words({"MocaraVersion": "1", "fixedseed": "-3", "SeedMode": "random"})
    assert "FixedSeed is '-3'" in fault and (stored.fixed_seed, stored.random_seed) == (24, True)


def test_words_typed_into_a_sections_properties_join_its_prompt():
    assert section_of({"walks": "slowly"}, range(2)).prompt == "walks slowly"
