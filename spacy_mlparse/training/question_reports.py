"""What `mlparse train` reports of a semantic parser, before and after training."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import spacy
from spacy.language import Language
from spacy.util import resolve_dot_names
from thinc.api import Config

from ..data.corpora import SEMPARSER
from ..data.questions import docs_of
from ..semantic.examples import make_examples
from ..semantic.model import SENTENCE_ENCODER, TOOLS
from ..semantic.pointer.values import TrainingPair, pairs_except, pairs_in
from ..storage.model_file import WEIGHTS_FILE, read_state

MOST_SCORED = 300


def describe_knowledge(config: Config, name: str) -> str | None:
    """Say which frozen pretrained vectors a parser is to read; None if it has another encoder."""
    model = config.interpolate()["components"][name].get("model", {})
    encoder = model.get("encoder", {})
    if model.get("@architectures") == TOOLS:
        return (
            "The parser starts from the pretrained weights for function calls. They read a "
            "sentence encoder, so it also answers in other languages. `--config sem` needs no "
            "download."
        )
    if encoder.get("@architectures") == SENTENCE_ENCODER:
        return (
            f"The parser reads the sentence encoder {encoder.get('name')}, so it also answers in "
            "other languages. `--config sem` needs no download."
        )
    if encoder.get("subwords") and model.get("combine") is None:
        return (
            "The parser reads the bundled subword vectors. To answer in languages that it is not "
            'trained on, pip install "spacy-mlparse[accurate]" and use `--config sem-encoder`.'
        )
    return None


def report(config: Config, name: str, saved: Path) -> Iterator[str]:
    """Yield the lines of the report.

    Args:
        config: The run's config.
        name: The parser's name in it.
        saved: The pipeline that the run saved.
    """
    if earlier := config["initialize"]["components"].get(name, {}).get("init_from"):
        pipelines: list[Any] = [spacy.load(folder) for folder in (earlier, saved)]
        pipelines[0].get_pipe(name).load_examples(earlier)
        yield from _compare(config, name, pipelines)
    inventory = read_state(saved / name / WEIGHTS_FILE, SEMPARSER)["inventory"]
    if threshold := inventory.get("threshold"):
        yield f"By default, it gives no form below a probability of {threshold:.2g}."


def _compare(config: Config, name: str, pipelines: Sequence[Any]) -> Iterator[str]:
    """Yield the scores of a parser before and after it grew, on old and new examples."""
    config, grown = config.interpolate(), pipelines[1]
    (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
    new = pairs_in(
        [item for eg in corpus(grown) for item in grown.get_pipe(name).training_items(eg)]
    )
    inventory = pipelines[0].get_pipe(name).shim.inventory
    groups = {"earlier held-out examples": pairs_except(inventory.get("held_out", ()), new)}
    if not any(groups.values()):
        groups = {"earlier training examples": pairs_except(inventory.get("examples", ()), new)}
    groups["new training examples"] = new
    for title, pairs in groups.items():
        if pairs := pairs[:: len(pairs) // MOST_SCORED + 1]:
            before, after = (_shares(nlp, name, pairs) for nlp in pipelines)
            yield (
                f"On {len(pairs)} {title}: exact match {before[0]:.1%} before and {after[0]:.1%} "
                f"now; answered {before[1]:.1%} before and {after[1]:.1%} now."
            )


def _shares(nlp: Language, name: str, pairs: Sequence[TrainingPair]) -> tuple[float, float]:
    """Return the shares of examples whose best form is right, and that get a form."""
    parser: Any = nlp.get_pipe(name)
    parser.policy.unknown_lang = "detect"
    examples = make_examples(docs_of(pairs, nlp), multi_source=False)
    docs = list(parser.pipe(example.predicted for example in examples))
    scores = (parser.score([example], main_lang=None, score_withheld=True) for example in examples)
    right = sum(score["exact_match"] for score in scores)
    return right / len(docs), sum(doc._.logical_form is not None for doc in docs) / len(docs)
