import multiprocessing
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from itertools import count, islice

import pytest
import spacy
from helpers import TREEBANK

from spacy_mlparse.data import parsing
from spacy_mlparse.data.reading import Entry
from spacy_mlparse.util.errors import refuse


def text_and_strings(doc, fields):
    return doc.text, len(doc.vocab.strings)


@pytest.mark.parametrize("workers", [1, 2])
def test_an_endless_stream_is_read_only_a_little_ahead_and_its_words_are_forgotten(
    full_model, monkeypatch, workers
):
    monkeypatch.setattr(parsing, "MOST_STRINGS_KEPT", 0)
    nlp, numbers = spacy.load(full_model), count()
    nlp.batch_size = 4
    entries = (Entry("here", "en", {"text": f"Tom needs {n}."}) for n in numbers)
    parsed = parsing.parse_entries(entries, nlp, text_and_strings, workers=workers, report=refuse)
    texts, sizes = zip(*islice(parsed, 200), strict=True)
    parsed.close()
    assert list(texts) == [f"Tom needs {n}." for n in range(200)]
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


def test_workers_that_are_spawned_number_the_sentences_as_one_process_does(
    mlparse, dep_model, write, monkeypatch
):
    arguments = ("parse", write("a.txt", "Tom sleeps. Kot śpi.\n\n" * 300), "--model", dep_model)
    spawning = partial(ProcessPoolExecutor, mp_context=multiprocessing.get_context("spawn"))
    monkeypatch.setattr(parsing, "ProcessPoolExecutor", spawning)
    printed = mlparse(*arguments, "--workers", 2)
    assert printed == mlparse(*arguments) and "# sent_id = 600\n" in printed
