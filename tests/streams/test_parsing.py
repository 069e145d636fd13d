from itertools import count, islice

import pytest
import spacy
from helpers import TREEBANK

from spacy_mlparse.streams import parsing


@pytest.mark.parametrize("workers", [1, 2])
def test_an_endless_stream_is_read_only_a_little_ahead_and_its_words_are_forgotten(
    full_model, monkeypatch, workers
):
    monkeypatch.setattr(parsing, "MOST_STRINGS_KEPT", 0)
    nlp, numbers, sizes = spacy.load(full_model), count(), []
    nlp.batch_size = 4
    records = ((nlp.make_doc(f"Tom needs {n}."), {"n": n}) for n in numbers)
    for n, (doc, fields) in enumerate(islice(parsing.parse_records(records, nlp, workers), 200)):
        assert (doc.text, fields) == (f"Tom needs {n}.", {"n": n})
        sizes.append(len(nlp.vocab.strings))
    assert next(numbers) <= 220 and max(sizes) < min(sizes) + 100


@pytest.mark.parametrize("workers", [1, 2])
@pytest.mark.parametrize("suffix", ["conllu", "spacy"])
def test_forgetting_changes_no_output(mlparse, full_model, tmp_path, monkeypatch, workers, suffix):
    mlparse("convert", TREEBANK / "train", "-o", path := tmp_path / f"in.{suffix}")
    expected = mlparse("parse", path, "--model", full_model)
    monkeypatch.setattr(parsing, "MOST_STRINGS_KEPT", 0)
    output = tmp_path / f"out.{suffix}"
    mlparse("parse", path, "--model", full_model, "--workers", workers, "-o", output)
    assert expected.count("\n\n") > 256 and mlparse("convert", output) == expected
