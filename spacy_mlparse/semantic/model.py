"""The registered architectures: the Thinc model, and the encoders that a config puts in it."""

from functools import partial

from spacy.util import registry
from thinc.api import Model

from ..core.bridge import wrap_network
from ..core.codes import normalize_lang
from ..core.errors import MLParseError, check_choice
from .network.encoders import NgramEncoder, PerLanguageEncoder
from .network.parser import COMBINATIONS, PARTS, Design, Part, SemanticNetwork


@registry.architectures("spacy_mlparse.SemanticParser.v1")
def build_parser(
    encoder: Part,
    combine: str,
    shared: list[str],
    embed_width: int,
    width: int,
    dropout: float,
    lstm_dropout: float,
    label_smoothing: float,
    loss_per_step: bool,
    init_range: float | None,
) -> Model:
    check_choice("combine", combine, COMBINATIONS)
    for name in shared:
        check_choice("shared", name, PARTS)
    if combine != "ranking" and set(shared) != set(PARTS):
        raise MLParseError(f'`combine = "{combine}"` needs `shared = ["decoder", "output"]`.')
    design = Design(
        encoder=encoder,
        combine=combine,
        shared=shared,
        embed_width=embed_width,
        width=width,
        dropout=dropout,
        lstm_dropout=lstm_dropout,
        label_smoothing=label_smoothing,
        loss_per_step=loss_per_step,
        init_range=init_range,
    )
    model = wrap_network("ml_semparser", partial(SemanticNetwork, design=design))
    model.attrs["multi_source"] = combine != "ranking"
    return model


@registry.architectures("spacy_mlparse.NgramEncoder.v1")
def ngram_encoder(embed_width: int, width: int, word_dropout: float, dropout: float) -> Part:
    return partial(
        NgramEncoder,
        embed_width=embed_width,
        width=width,
        word_dropout=word_dropout,
        dropout=dropout,
    )


@registry.architectures("spacy_mlparse.PerLanguageEncoder.v1")
def per_language_encoder(
    embed_width: int,
    width: int,
    sizes: dict[str, dict[str, int]] | None,
    embed_dropout: float,
    lstm_dropout: float,
) -> Part:
    sizes = {normalize_lang(lang): own for lang, own in (sizes or {}).items()}
    for name in (name for own in sizes.values() for name in own):
        check_choice("sizes", name, ("embed_width", "width"))
    return partial(
        PerLanguageEncoder,
        embed_width=embed_width,
        width=width,
        sizes=sizes,
        embed_dropout=embed_dropout,
        lstm_dropout=lstm_dropout,
    )
