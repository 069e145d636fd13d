import random
from collections import Counter

import pytest
import spacy
from helpers import question

from spacy_mlparse import MLParseError
from spacy_mlparse.data.batching import balanced_batcher
from spacy_mlparse.data.cached_corpus import DocumentKey
from spacy_mlparse.papers.batching import cycling_batcher, equal_batcher


@pytest.fixture
def examples():
    random.seed(0)
    nlp = spacy.blank("xx")
    sizes = {"cs": 160, "pl": 10}
    return [question(nlp, f"w {n}", "f", lang) for lang in sizes for n in range(sizes[lang])]


def languages(batch):
    return Counter(example.reference._.ml_lang for example in batch)


@pytest.mark.parametrize("balance, czech, polish", [(0, 160, 10), (0.5, 136, 34), (1, 85, 85)])
def test_balance_sets_each_languages_share_of_an_epoch(examples, balance, czech, polish):
    batches = list(balanced_batcher(20, balance)(examples))
    assert sum(map(languages, batches), Counter()) == {"cs": czech, "pl": polish}
    assert {len(batch) for batch in batches} == {10}


@pytest.mark.parametrize("together", [1, 5])
def test_a_weight_multiplies_a_languages_share(examples, together):
    batches = balanced_batcher(20, 0.5, together, {"PL": 4})(examples)
    assert sum(map(languages, batches), Counter()) == {"cs": 85, "pl": 85}


@pytest.mark.parametrize("weights, message", [({"pl": 0}, "above 0"), ({"de": 2}, "has cs, pl")])
def test_a_weight_that_can_have_no_effect_is_refused(examples, weights, message):
    with pytest.raises(MLParseError, match=message):
        list(balanced_batcher(20, 0.5, weights=weights)(examples))


def test_runs_of_a_language_stay_together_with_the_same_shares(examples):
    batches = list(balanced_batcher(20, 0.5, together=2)(examples))
    assert sum(map(languages, batches), Counter()) == {"cs": 136, "pl": 34}
    assert all(count % 2 == 0 for batch in batches for count in languages(batch).values())
    assert any(len(languages(batch)) == 2 for batch in batches)


def test_equal_batches_make_one_pass_over_the_main_language(examples):
    batches = list(equal_batcher(4, "pl")(examples))
    assert list(map(languages, batches)) == [{"pl": n, "cs": n} for n in (4, 4, 2)]
    assert {eg for batch in batches for eg in batch} >= set(examples[160:])


def test_languages_take_turns_across_epochs(examples):
    batcher = cycling_batcher(40, switch_every=3)
    turns = ["+".join(languages(batch)) for _ in range(2) for batch in batcher(examples)]
    assert turns == ["cs"] * 3 + ["pl"] * 3 + ["cs"] * 3 + ["pl"]


@pytest.mark.parametrize("batcher", [equal_batcher(5, None, True), cycling_batcher(5, 1, True)])
def test_by_length_puts_like_lengths_together_and_loses_nothing(batcher):
    nlp = spacy.blank("xx")
    examples = [question(nlp, "w " * length, "f") for length in [1, 2, 3, 4] * 5]
    batches = list(batcher(examples))
    assert [len({len(eg.reference) for eg in batch}) for batch in batches] == [1] * 4
    assert {eg for batch in batches for eg in batch} == set(examples)


def test_a_run_has_sentences_that_follow_each_other_in_their_file():
    random.seed(0)
    keys = random.sample([DocumentKey("cs", 5, 0, number) for number in range(40)], 40)
    batches = [[key.number for key in batch] for batch in balanced_batcher(20, 0, 4)(keys)]
    assert all(run == [(run[0] + step) % 40 for step in range(4)] for run in batches)
    assert sorted(number for run in batches for number in run) == list(range(40))
