"""The registered architecture."""

from functools import partial

from spacy.util import registry
from thinc.api import Model

from ..pipeline.shim import wrap_network
from ..util.errors import MLParseError
from .network import SegmenterNetwork


@registry.architectures("spacy_mlparse.Segmenter.v1")
def build_segmenter(
    ngram_width: int, width: int, dilations: list[int], ngram_dropout: float, dropout: float
) -> Model:
    """Make the segmenter's model. `Convolutions` explains the settings."""
    if min(dilations, default=0) < 1:
        raise MLParseError(f"`dilations` must be numbers from 1 up, but got {dilations}.")
    build = partial(
        SegmenterNetwork,
        ngram_width=ngram_width,
        width=width,
        dilations=dilations,
        ngram_dropout=ngram_dropout,
        dropout=dropout,
    )
    return wrap_network("ml_segmenter", build)
