"""The registered architectures: the Thinc model, and the encoders that a config puts in it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from spacy.util import registry
from thinc.api import Model

from ..language.network import Network
from ..pipeline.encoders import is_listener
from ..pipeline.shim import wrap_network
from ..util.codes import normalize_lang
from ..util.errors import MLParseError, check_choice
from .design import COMBINATIONS, PARTS, Design, EncoderDesign
from .network.encoders import PerLanguageEncoder
from .network.parser import SemanticNetwork
from .pointer.network import PointerNetwork


def is_for_pointer(inventory: Mapping[str, Any]) -> bool:
    return "grammar" in inventory


def _build_network(inventory: Any, design: Design) -> Network:
    """Saved weights keep the decoder that they were trained with, whatever the settings say."""
    return (PointerNetwork if is_for_pointer(inventory) else SemanticNetwork)(
        inventory, design=design
    )


@registry.architectures("spacy_mlparse.SemanticParser.v1")
def build_parser(
    encoder: Any,
    combine: str | None,
    shared: list[str],
    embed_width: int,
    width: int,
    dropout: float,
    lstm_dropout: float,
    label_smoothing: float,
    loss_per_step: bool,
    init_range: float | None,
) -> Model:
    pretrained = encoder if isinstance(encoder, Model) else None
    is_like_paper = combine is not None or set(shared) != set(PARTS) or loss_per_step
    points = not is_like_paper and isinstance(encoder, EncoderDesign | Model)
    if pretrained is not None and (is_like_paper or is_listener(pretrained)):
        raise MLParseError(
            "A pretrained `encoder` needs the pointer decoder (`combine = null`), and cannot be a "
            "listener, since translations have no Doc. See the sem-transformer preset."
        )
    combine = "ranking" if combine is None else combine
    check_choice("combine", combine, COMBINATIONS)
    for name in shared:
        check_choice("shared", name, PARTS)
    if combine != "ranking" and set(shared) != set(PARTS):
        raise MLParseError(f'`combine = "{combine}"` needs `shared = ["decoder", "output"]`.')
    design = Design(
        encoder=encoder if pretrained is None else None,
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
    model = wrap_network("ml_semparser", partial(_build_network, design=design), pretrained)
    model.attrs["points"] = points
    model.attrs["multi_source"] = combine != "ranking"
    return model


@registry.architectures("spacy_mlparse.NgramEncoder.v1")
def ngram_encoder(
    embed_width: int, width: int, word_dropout: float, dropout: float, depth: int = 1
) -> EncoderDesign:
    if depth < 1:
        raise MLParseError(f"The encoder's `depth` must be at least 1, but got {depth}.")
    return EncoderDesign(embed_width, width, word_dropout, dropout, depth)


@registry.architectures("spacy_mlparse.PerLanguageEncoder.v1")
def per_language_encoder(
    embed_width: int,
    width: int,
    sizes: dict[str, dict[str, int]] | None,
    embed_dropout: float,
    lstm_dropout: float,
) -> Callable[..., PerLanguageEncoder]:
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
