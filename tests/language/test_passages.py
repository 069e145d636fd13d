import time
from itertools import product

import numpy as np
import pytest

from spacy_mlparse.language.passages import (
    CONTINUATION,
    LINE,
    PARAGRAPH,
    SENTENCE,
    Piece,
    find_passages,
    find_pieces,
)


@pytest.mark.parametrize(
    "text, later",
    [
        ("", []),
        ("\n\na b.\n\n", []),
        ("a\r\n\r\nb\n \n\n c", [(5, PARAGRAPH), (11, PARAGRAPH)]),
        ("It is 3.5 km.[1] Go!\nNow\nSee", [(17, SENTENCE), (21, SENTENCE), (25, LINE)]),
        ("Ask Dr. Who, or\nme, e.g. today", [(8, LINE), (16, CONTINUATION), (25, CONTINUATION)]),
        ("hi\nho", [(3, LINE)]),
        ("« Oui. » Non", [(9, LINE)]),
        ("「好。」是。", [(4, SENTENCE)]),
    ],
)
def test_pieces_end_with_lines_and_sentences(text, later):
    pieces = list(find_pieces(text))
    assert [(start, penalty) for start, _, penalty in pieces] == [(0, PARAGRAPH), *later]
    assert "".join(text[start:end] for start, end, _ in pieces) == text


@pytest.mark.parametrize("unit", [".", "。", " ", "\n ", ". ", ".)", "a"])
def test_finding_them_takes_linear_time(unit):
    began = time.process_time()
    assert list(find_pieces("A" + unit * 50_000 + "b"))
    assert time.process_time() - began < 2


def test_passages_are_those_of_the_best_of_all_sequences():
    rng = np.random.default_rng(0)
    for _ in range(150):
        size = rng.integers(1, 6)
        scores = rng.normal(0, rng.choice([1, 5]), (size, 3))
        priors = np.log(rng.dirichlet([1] * 3))
        penalties = [PARAGRAPH, *rng.choice([PARAGRAPH, 0.5, SENTENCE, LINE], size - 1)]
        options = []
        for models in product(range(3), repeat=size):
            starts = [
                n for n in range(size) if penalties[n] == PARAGRAPH or models[n] != models[n - 1]
            ]
            changes = sum(priors[models[n]] - penalties[n] for n in starts)
            options.append((scores[range(size), models].sum() + changes, starts))
        pieces = [Piece(0, 0, penalty) for penalty in penalties]
        assert find_passages(scores, priors, pieces) == max(options)[1]
