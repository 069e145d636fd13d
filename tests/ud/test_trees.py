import numpy as np
import pytest
from helpers import all_assignments, all_trees, is_tree, random_scores, tree_score

from spacy_mlparse.ud.trees import are_trees, greedy_tree, spanning_tree


@pytest.mark.parametrize("words", range(1, 7))
def test_spanning_tree_is_the_best_of_all_trees(words):
    assert len(all_trees(words)) == words ** (words - 1)  # Cayley's formula.
    for scores in random_scores(words, 150):
        found = spanning_tree(scores)
        assert is_tree(found)
        assert tree_score(scores, found) == pytest.approx(
            tree_score(scores, all_trees(words)).max()
        )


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
            assert tree_score(scores, found) == pytest.approx(
                tree_score(scores, all_trees(words)).max()
            )
    assert untouched


@pytest.mark.parametrize("decode", [greedy_tree, spanning_tree])
def test_arcs_may_cross(decode):
    heads = [0, 4, 3, 0, 3]
    assert decode(np.eye(5)[heads]).tolist() == heads


def test_a_long_sentence_gets_a_tree_that_greedy_search_cannot_beat():
    for scores in random_scores(200, 3):
        best, greedy = spanning_tree(scores), greedy_tree(scores)
        assert is_tree(best) and is_tree(greedy)
        assert tree_score(scores, best) >= tree_score(scores, greedy)


def test_are_trees_agrees_with_a_plain_check_whatever_the_padding():
    heads = all_assignments(4)
    padded = np.pad(heads, ((0, 0), (0, 2)), constant_values=5)
    found = are_trees(padded, np.full(len(heads), 5))
    assert found.tolist() == [is_tree(row) for row in heads.tolist()]
