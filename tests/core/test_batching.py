import random
from collections import Counter

import pytest
import spacy
from helpers import question

from spacy_mlparse.core.batching import balanced_batcher, cycling_batcher, equal_batcher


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


def test_equal_batches_make_one_pass_over_the_main_language(examples):
    batches = list(equal_batcher(4, "pl")(examples))
    assert list(map(languages, batches)) == [{"pl": n, "cs": n} for n in (4, 4, 2)]
    assert {eg for batch in batches for eg in batch} >= set(examples[160:])


def test_languages_take_turns_across_epochs(examples):
    batcher = cycling_batcher(40, switch_every=3)
    turns = ["+".join(languages(batch)) for _ in range(2) for batch in batcher(examples)]
    assert turns == ["cs"] * 3 + ["pl"] * 3 + ["cs"] * 3 + ["pl"]
