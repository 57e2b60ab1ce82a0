import re

import numpy as np
import pytest

from devtools.draft import benchmark, text_space
from devtools.draft.captions import all_captions, read_topics
from devtools.draft.checks import CHECKS
from devtools.draft.rules import RULES
from mocara.authoring.prompts import clean_prompt


@pytest.fixture(scope="module")
def topics():
    return read_topics(sentences_per_weight=40)


def word_runs(sentence, length):
    words = re.findall(r"[\w'-]+", sentence.lower())
    return {tuple(words[start : start + length]) for start in range(len(words) - length + 1)}


def test_no_caption_is_a_held_out_paraphrase_or_shares_five_words_in_a_row_with_one(topics):
    captions = all_captions(topics)
    paraphrases = [prompt for prompts in benchmark.PROMPTS["paraphrase"].values() for prompt in prompts]
    trained = set().union(*(word_runs(caption, 5) for caption in captions))

    assert len(set(paraphrases)) == 64
    assert all(word_runs(paraphrase, 5) for paraphrase in paraphrases)
    assert [paraphrase for paraphrase in paraphrases if word_runs(paraphrase, 5) & trained] == []


def test_a_caption_that_echoes_a_paraphrase_is_recognised_whatever_its_case():
    for sets in (benchmark.PROMPTS, benchmark.DEVELOPMENT):
        assert benchmark.echoes_a_paraphrase(f"Today {sets['paraphrase']['walk'][0].upper()}")
    assert not benchmark.echoes_a_paraphrase("A person walks.")


def test_the_paraphrases_to_tune_on_are_not_the_benchmark_s():
    tuned, held_out = (
        {prompt for prompts in sets["paraphrase"].values() for prompt in prompts}
        for sets in (benchmark.DEVELOPMENT, benchmark.PROMPTS)
    )

    assert tuned.isdisjoint(held_out)
    assert benchmark.DEVELOPMENT["paraphrase"].keys() == CHECKS.keys()


def test_mirrored_captions_exchange_left_and_right_and_nothing_else(topics):
    sided = [topic for topic in topics if topic.sided]

    assert len(sided) >= 10
    for topic in sided:
        for left, right in zip(topic.captions, topic.mirrored_captions, strict=True):
            assert "right" not in left.lower().split()
            assert left.lower().replace("left", "right") == right.lower() != left.lower()


def test_captions_are_clean_sentences_without_the_corpus_s_offensive_style_names(topics):
    for caption in all_captions(topics):
        assert clean_prompt(caption) == caption
        assert not re.search(r"[(){}<>|=]|ghetto|spastic|sexy|gangly|macho", caption.lower())


def test_topics_and_benchmark_name_only_rules_and_checks_that_exist(topics):
    assert {rule for topic in topics for rule in topic.rules} == RULES.keys()
    assert {check for checks in benchmark.PROMPTS.values() for check in checks} == CHECKS.keys()


def test_whitening_holds_left_and_right_apart(topics):
    rng = np.random.default_rng(0)
    (topic,) = (topic for topic in topics if topic.name == "wave_side")
    vectors = {caption: 1 + rng.normal(size=8) for caption in topic.captions}
    for left, right in zip(topic.captions, topic.mirrored_captions, strict=True):
        vectors[right] = vectors[left] + (0.05, -0.05, 0, 0, 0, 0, 0, 0)

    whitening = text_space.whitening([topic], vectors)

    gap = (vectors[topic.captions[0]] - vectors[topic.mirrored_captions[0]]) @ whitening
    assert np.linalg.norm(gap) == pytest.approx(10, rel=1e-3)
