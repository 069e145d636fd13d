"""The registered scorer: the CoNLL 2018 scores of spaCy examples, by language."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from spacy.training import Example
from spacy.util import registry

from ..pipeline.languages import example_lang
from ..pipeline.words import WordView
from ..ud.scores import METRICS, Tally
from ..util.metrics import overall_scores

# `spacy evaluate` prints only scores of these names. Each is given if its annotation is there.
SPACY_NAMES = {
    "dep_uas": ("uas", "DEP"),
    "dep_las": ("las", "DEP"),
    "sents_f": ("sentences", "DEP"),
    "pos_acc": ("upos", "POS"),
    "morph_acc": ("ufeats", "MORPH"),
    "lemma_acc": ("lemmas", "LEMMA"),
}


def score_examples(
    examples: Iterable[Example], *, main_lang: str | None = None, **_: Any
) -> dict[str, Any]:
    """Return the scores by language, and overall: `main_lang`'s, or else their mean."""
    tallies: dict[str, Tally] = defaultdict(Tally)
    examples = list(examples)
    for example in examples:
        if len(example.reference) and example.reference.has_annotation("DEP"):
            tallies[example_lang(example)].add(
                WordView(example.reference).read(), WordView(example.predicted).read()
            )
    per_lang = {lang: tally.scores() for lang, tally in tallies.items()}
    overall = overall_scores(per_lang, METRICS, main_lang)
    return {
        **{f"conll_{name}": value for name, value in overall.items()},
        "conll_per_lang": per_lang,
        **{
            name: overall[metric]
            for name, (metric, attribute) in SPACY_NAMES.items()
            if any(example.predicted.has_annotation(attribute) for example in examples)
        },
    }


@registry.scorers("spacy_mlparse.ConllScorer.v1")
def create_scorer(main_lang: str | None) -> Callable[..., dict[str, Any]]:
    return partial(score_examples, main_lang=main_lang)
