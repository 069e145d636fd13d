"""The registered architecture."""

from functools import partial

from spacy.util import registry
from thinc.api import Model

from ..pipeline.shim import wrap_network
from .network import LemmatizerNetwork


@registry.architectures("spacy_mlparse.Lemmatizer.v1")
def build_lemmatizer(buckets: int, dropout: float) -> Model:
    """Make the lemmatizer's model, with `buckets` weights for its hashed features."""
    return wrap_network(
        "ml_lemmatizer", partial(LemmatizerNetwork, buckets=buckets, dropout=dropout)
    )
