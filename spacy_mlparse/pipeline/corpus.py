"""The training corpus that a pipeline's config names."""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import islice

from spacy.language import Language
from spacy.training import Example
from spacy.util import dict_to_dot, resolve_dot_names
from thinc.api import Config

GetExamples = Callable[[], Iterable[Example]]


def is_our_corpus(config: Config) -> bool:
    """Tell whether an interpolated config trains from one of our readers, which are finite."""
    reader = dict_to_dot(config).get(f"{config['training']['train_corpus']}.@readers", "")
    return reader.startswith("spacy_mlparse.")


def whole_corpus(get_examples: GetExamples, nlp: Language | None) -> GetExamples:
    """Return all of our corpus where `spacy train` gives `initialize` only its first 100 examples.

    It does so with `max_epochs = -1`, and those lack languages, characters and labels.
    """
    if nlp is None or not callable(get_examples) or not isinstance(get_examples(), islice):
        return get_examples
    config = nlp.config.interpolate()
    if config["training"]["max_epochs"] != -1 or not is_our_corpus(config):
        return get_examples
    (corpus,) = resolve_dot_names(config, [config["training"]["train_corpus"]])
    return partial(corpus, nlp)
