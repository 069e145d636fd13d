from functools import cache
from itertools import product

import numpy as np
import pytest

from spacy_mlparse.dependency.trees import are_trees, greedy_tree, spanning_tree


def is_tree(heads):
    reached = {0}
    for _ in heads:
        reached |= {word for word, head in enumerate(heads) if head in reached}
    return len(reached) == len(heads) and list(heads[1:]).count(0) == 1


@cache
def all_assignments(words):
    return np.array([(0, *heads) for heads in product(range(words + 1), repeat=words)])


@cache
def all_trees(words):
    return np.array([heads for heads in all_assignments(words).tolist() if is_tree(heads)])


def total(scores, heads):
    return scores[np.arange(1, len(scores)), heads[..., 1:]].sum(-1)


def random_scores(words, count):
    random = np.random.default_rng(words)
    for trial in range(count):
        scores = random.normal(size=(words + 1, words + 1))
        if trial % 3 == 1:
            scores[:, 0] += 3  # Every word wants to be the root.
        yield scores.round() if trial % 3 == 2 else scores  # Rounding makes ties.


@pytest.mark.parametrize("words", range(1, 7))
def test_spanning_tree_is_the_best_of_all_trees(words):
    assert len(all_trees(words)) == words ** (words - 1)  # Cayley's formula.
    for scores in random_scores(words, 150):
        found = spanning_tree(scores)
        assert is_tree(found)
        assert total(scores, found) == pytest.approx(total(scores, all_trees(words)).max())


@pytest.mark.parametrize("words", range(1, 7))
def test_greedy_tree_is_a_tree_and_is_best_where_no_repair_is_needed(words):
    untouched = 0
    for scores in random_scores(words, 300):
        found = greedy_tree(scores)
        assert is_tree(found)
        favourites = np.where(np.eye(words + 1), -np.inf, scores).argmax(1)
        favourites[0] = 0
        if is_tree(favourites):
            untouched += 1
            assert total(scores, found) == pytest.approx(total(scores, all_trees(words)).max())
    assert untouched


@pytest.mark.parametrize("decode", [greedy_tree, spanning_tree])
def test_arcs_may_cross(decode):
    heads = [0, 4, 3, 0, 3]
    assert decode(np.eye(5)[heads]).tolist() == heads


def test_a_long_sentence_gets_a_tree_that_greedy_search_cannot_beat():
    for scores in random_scores(200, 3):
        best, greedy = spanning_tree(scores), greedy_tree(scores)
        assert is_tree(best) and is_tree(greedy)
        assert total(scores, best) >= total(scores, greedy)


def test_are_trees_agrees_with_a_plain_check_whatever_the_padding():
    heads = all_assignments(4)
    padded = np.pad(heads, ((0, 0), (0, 2)), constant_values=5)
    found = are_trees(padded, np.full(len(heads), 5))
    assert found.tolist() == [is_tree(row) for row in heads.tolist()]
