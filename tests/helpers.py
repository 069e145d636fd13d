"""Small models and data that many tests share."""

import io
import multiprocessing
import os
import re
import sys
import tempfile
from functools import cache
from itertools import product
from pathlib import Path

import numpy as np
import pytest
import spacy
from spacy.training import Example
from spacy.util import dot_to_dict, fix_random_seed, registry
from thinc.api import Config

from spacy_mlparse.cli import main
from spacy_mlparse.data import treebanks
from spacy_mlparse.formats.sources import Source
from spacy_mlparse.pipeline.docs import gold_word_examples
from spacy_mlparse.pipeline.words import WordView
from spacy_mlparse.ud.conllu import format_sentence
from spacy_mlparse.util.presets import default_settings

ROOT = Path(__file__).parents[1]
TREEBANK = ROOT / "assets" / "treebank"
QUESTIONS = ROOT / "assets" / "questions"

MOST_PIECES = 64  # The tiny transformer reads no more at once.

# For `small_pipeline`: the recurrent tagger, in place of the `dep` preset's.
BILSTM = {"tagger.@architectures": "spacy_mlparse.BiLSTMTagger.v1"}
SMALL = {
    "dep": {
        "reader.filters": 64,
        "reader.width": 48,
        "tagger.width": 64,
        "tagger.depth": 2,
        "tagger.dropout": 0.05,
        "scorer.width": 48,
        "scorer.dropout": 0.0,
        "labeller.width": 32,
        "labeller.dropout": 0.0,
    },
    "dep-encoder": {"reader.width": 32, "tagger.width": 32, "reader.encoder_depth": 2},
    "dep-paper": {
        "reader.filters": [8, 16, 24],
        "reader.width": 32,
        "reader.depth": 1,
        "tagger.width": 32,
        "scorer.width": 32,
        "labeller.width": 16,
    },
    "dep-transformer": {
        "reader.width": 32,
        "tagger.width": 32,
        "encoder.get_spans.size": MOST_PIECES - 2,
    },
    "seg": {},
    "sem": {
        "embed_width": 32,
        "width": 64,
        "dropout": 0.0,
        "encoder.embed_width": 32,
        "encoder.width": 64,
        "encoder.dropout": 0.0,
    },
    "sem-encoder": {
        "embed_width": 32,
        "width": 64,
        "dropout": 0.0,
        "encoder.width": 64,
        "encoder.layers": [1, 3],
    },
    "sem-transformer": {"embed_width": 24, "width": 32, "encoder.get_spans.size": MOST_PIECES - 2},
    "sem-paper": {"embed_width": 24, "width": 32, "encoder.embed_width": 24, "encoder.width": 32},
}


HAS_ENCODER = bool(os.environ.get("MLPARSE_TEST_ENCODER"))
needs_encoder = pytest.mark.skipif(
    not HAS_ENCODER, reason="set MLPARSE_TEST_ENCODER=1 to download it"
)


def factory_of(preset):
    return "ml_depparser" if preset.startswith("dep") else "ml_semparser"


def small_overrides(preset):
    return {f"components.{factory_of(preset)}.model.{k}": v for k, v in SMALL[preset].items()}


def small_flags(preset):
    return [f"--{name}={value}" for name, value in small_overrides(preset).items()]


def small_pipeline(preset, model=None, **settings):
    """An untrained pipeline with a narrow version of the preset's network."""
    fix_random_seed(0)
    base = Config({"pipe": default_settings(preset, factory_of(preset))})
    changes = {"model": dot_to_dict({**SMALL[preset], **(model or {})}), **settings}
    config = base.merge({"pipe": changes})["pipe"]
    config["scorer"]["main_lang"] = None
    nlp = spacy.blank("xx")
    nlp.add_pipe(factory_of(preset), config=config)
    return nlp


def adamw(learn_rate=0.01):
    return registry.optimizers.get("spacy_mlparse.AdamW.v1")(learn_rate, 0.98, 0.0, 5, 5.0)


def fit(nlp, examples, steps, optimizer=None):
    nlp.initialize(lambda: examples)
    optimizer = optimizer or adamw()
    for _ in range(steps):
        nlp.update(examples, sgd=optimizer)
    return nlp


def network_of(nlp):
    return nlp.pipeline[-1][1].shim.network


def tree_examples(nlp, lang, count=None, split="train"):
    source = Source(TREEBANK / split / f"{lang}_sample-ud-{split}.conllu", lang)
    return gold_word_examples(treebanks.read_annotated([source], nlp)[:count])


def question(nlp, text, form, lang="en", **translations):
    predicted, reference = make_doc(nlp, text, lang, **translations), make_doc(nlp, text, lang)
    reference._.logical_form = form
    return Example(predicted, reference)


def make_doc(nlp, text, lang=None, **translations):
    doc = nlp.make_doc(text)
    doc._.ml_lang = lang
    doc._.ml_translations = translations or None
    return doc


def conllu(*rows):
    """CoNLL-U from rows whose cells are parted by spaces. Missing cells are empty."""
    lines = [
        row if not row or row.startswith("#") else "\t".join((row.split(" ") + ["_"] * 9)[:10])
        for row in rows
    ]
    return "\n".join(lines) + "\n\n"


def to_conllu(docs):
    sentences = [sentence for doc in docs for sentence in WordView(doc).read()]
    return "".join(format_sentence(s, number, {}) for number, s in enumerate(sentences, 1))


def annotation(doc):
    return [(t.head.i, t.dep_, t.pos_, str(t.morph), t.is_sent_start) for t in doc]


def assert_trees(doc):
    for sentence in doc.sents:
        (root,) = [token for token in sentence if token.head == token]
        assert [token for token in sentence if token.dep_ == "ROOT"] == [root]
        assert sorted(token.i for token in root.subtree) == [token.i for token in sentence]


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


def tree_score(scores, heads):
    return scores[np.arange(1, len(scores)), heads[..., 1:]].sum(-1)


def random_scores(words, count):
    random = np.random.default_rng(words)
    for trial in range(count):
        scores = random.normal(size=(words + 1, words + 1))
        if trial % 3 == 1:
            scores[:, 0] += 3  # Every word wants to be the root.
        yield scores.round() if trial % 3 == 2 else scores  # Rounding makes ties.


def assert_valid_conllu(path):
    """The official validator's level 2."""
    import udtools
    from udtools.validator import Validator

    report = io.StringIO()
    data = str(Path(udtools.__file__).with_name("data"))
    validator = Validator(lang="ud", level=2, datapath=data, output=report)
    assert validator.validate_files([str(path)]).passed(), report.getvalue()


def real_data():
    if not os.environ.get("MLPARSE_DATA"):
        pytest.skip("MLPARSE_DATA does not name a folder of real corpora")
    return Path(os.environ["MLPARSE_DATA"]).resolve()


def in_a_fork(*arguments, first=lambda: None, meanwhile=lambda process: None):
    """The status and messages of the command line in a process of its own, which starts at once."""

    def run():
        os.dup2(messages.fileno(), 2)
        sys.stdout, sys.stderr = (os.fdopen(n, "w", closefd=False) for n in (1, 2))
        sys.argv = ["mlparse", *map(str, arguments)]
        first()
        main()

    with tempfile.TemporaryFile("w+") as messages:
        process = multiprocessing.get_context("fork").Process(target=run)
        process.start()
        try:
            meanwhile(process)
            process.join(240)
        finally:
            process.kill()
        messages.seek(0)
        return process.exitcode, messages.read()


def code_blocks(page):
    """The language and the text of each fenced block in a page of the manual."""
    return re.findall(r"(?ms)^```(\w*)\n(.*?)^```", (ROOT / page).read_text(encoding="utf-8"))
