import random
from collections import Counter

import conllu as conllu_library
import pytest
import spacy
from helpers import assert_valid_conllu

from spacy_mlparse.analysis import review
from spacy_mlparse.analysis.review import Doubts, Method, pick

KNOWN = "The children are reading a book.\n\nDziewczynka czyta książkę.\n\n"
STRANGE = "Of which the with whom and and by there to of."


def greedy(sentences, count, method):
    """Weighs every sentence again for each pick."""
    left, seen, picked = dict(enumerate(sentences)), Counter(), []
    for _ in range(count):
        picked.append(max(left, key=lambda number: left[number].worth(seen, method)))
        seen.update(set(left.pop(picked[-1]).forms))
    return picked


@pytest.mark.parametrize("method", [Method(), Method(0, 0), Method(1, 1)])
def test_lazy_picks_are_those_of_a_plain_greedy_search(method):
    rng = random.Random(0)
    forms = dict.fromkeys(tuple(rng.choices("abcdefghij", k=rng.randint(1, 6))) for _ in range(80))
    sentences = [Doubts(words, tuple(rng.random() for _ in words)) for words in forms]
    numbered = [(doubts, number) for number, doubts in enumerate(sentences)]
    assert pick(numbered, 30, method) == greedy(sentences, 30, method)


def test_a_sentence_that_is_like_a_picked_one_waits_and_a_copy_is_never_picked():
    doubts = {"a b c": 0.9, "a b d": 0.8, "e f g": 0.7, "h i j": 0.01}
    candidates = [
        (Doubts(tuple(text.split()), (doubt,) * 3), text) for text, doubt in doubts.items()
    ]
    assert pick(candidates * 2, 9) == ["a b c", "e f g", "a b d", "h i j"]


def test_only_the_most_doubtful_of_a_long_stream_are_kept(monkeypatch):
    monkeypatch.setattr(review, "SMALLEST_POOL", 10)
    stream = [(Doubts((str(n),), (n * 37 % 1000 / 1000,)), n * 37 % 1000) for n in range(1000)]
    assert len(review._most_doubtful(stream, 10, Method())) == 10
    assert pick(stream, 2) == [999, 998]


def test_picks_have_the_ids_that_parse_gives_and_can_be_trained_on(
    mlparse, dep_model, write, tmp_path
):
    arguments = (write("a.txt", KNOWN * 3 + STRANGE), "--model", dep_model)
    parsed = conllu_library.parse(mlparse("parse", *arguments, "--probabilities"))
    output = tmp_path / "picks.conllu"
    messages = mlparse("review", *arguments, "-o", output, "--workers", 2, stderr=True)
    assert_valid_conllu(output)
    picks, by_id = (
        conllu_library.parse(output.read_text()),
        {s.metadata["sent_id"]: s for s in parsed},
    )
    assert f"only {len(picks)} distinct" in messages and len(picks) == len(parsed) - 4
    assert all(list(sentence) == list(by_id[sentence.metadata["sent_id"]]) for sentence in picks)
    assert picks[0].metadata["source"].endswith("a.txt, line 13")
    assert conllu_library.parse(mlparse("review", *arguments, "--count", 1)) == picks[:1]
    assert "may hold corrections" in mlparse("review", *arguments, "-o", output, fails=True)
    flags = ("--train", output, "--dev", output, "--init", dep_model, "--training.max_steps=1")
    mlparse("train", tmp_path / "tuned", *flags)
    tuned = spacy.load(tmp_path / "tuned/model-best")
    assert set(tuned.meta["performance"]["conll_per_lang"]) == {"en", "pl"}


def test_review_needs_trees_sentences_and_a_conllu_file(mlparse, dep_model, sem_model, write):
    path = write("a.txt", "\n")
    arguments = (path, "--model", sem_model, "-o", "a.conllu")
    assert "needs ml_depparser" in mlparse("review", *arguments, fails=True)
    assert "no sentence to review" in mlparse("review", path, "--model", dep_model, fails=True)
    assert "writes CoNLL-U" in mlparse("review", path, "-o", "a.csv", fails=True)
