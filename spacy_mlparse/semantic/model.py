"""The registered architectures: the Thinc models, and the encoders that a config puts in them."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Protocol

from spacy.util import registry
from thinc.api import Model

from ..pipeline.encoders import is_listener
from ..pipeline.pipe import NetworkPipe
from ..pipeline.shim import wrap_network
from ..util.errors import MLParseError
from .backend import Backend
from .settings import PARTS, SUBWORDS, NgramEncoderSettings, PointerSettings, is_sentence_encoder

POINTER, SEQ2TREE = "spacy_mlparse.PointerParser.v1", "spacy_mlparse.Seq2TreeParser.v1"
TOOLS = "spacy_mlparse.ToolParser.v1"
SENTENCE_ENCODER = "spacy_mlparse.SentenceEncoder.v1"
PRETRAINED_ENCODER_ERROR = (
    "A pretrained `encoder` needs the pointer decoder (`combine = null`), and cannot be a "
    "listener, since translations have no Doc. See the sem-transformer preset."
)


def decoder_of(inventory: Mapping[str, Any]) -> str:
    """Return the architecture that an inventory was made for: POINTER, SEQ2TREE or TOOLS."""
    if "sizes" in inventory:
        return TOOLS
    return POINTER if "grammar" in inventory else SEQ2TREE


class DecoderDesign(Protocol):
    """One decoder's settings. Its methods import PyTorch only when they are called."""

    @property
    def multi_source(self) -> bool:
        """Whether it trains on a question's translations together."""

    def build(self, inventory: Any) -> Any:
        """Return an untrained network that is sized by an inventory."""

    def make_backend(self, pipe: NetworkPipe) -> Backend:
        """Return what runs that network for a component."""


@dataclass(frozen=True)
class PointerDesign:
    """Implements `DecoderDesign` for the pointer decoder."""

    settings: PointerSettings
    multi_source = False

    def build(self, inventory: Any) -> Any:
        from .pointer.network.parser import PointerNetwork

        return PointerNetwork(inventory, self.settings)

    def make_backend(self, pipe: NetworkPipe) -> Backend:
        from .pointer.backend import PointerBackend

        encoder = self.settings.encoder
        pretrained = encoder.pretrained if encoder else None
        return PointerBackend(pipe.shim, pipe.encoder, pipe.vocab, pretrained)


@dataclass(frozen=True)
class ToolDesign:
    """Implements `DecoderDesign` for the tool parser, whose inventory has its sizes."""

    multi_source = False

    def build(self, inventory: Any) -> Any:
        from .tools.network import ToolNetwork

        return ToolNetwork(inventory)

    def make_backend(self, pipe: NetworkPipe) -> Backend:
        from .tools.backend import ToolBackend

        return ToolBackend(pipe.shim)


@dataclass(frozen=True)
class Design:
    """The decoders whose weights an architecture loads, and the one that it trains, by name."""

    decoders: Mapping[str, DecoderDesign]
    default: str

    def as_config(self) -> None:
        return None

    def build(self, inventory: Any) -> Any:
        """Build the network that an inventory was made for, so saved weights keep their decoder."""
        if (name := decoder_of(inventory)) not in self.decoders:
            raise MLParseError(
                f"These weights are of {name}. Use the `model` settings that they were trained "
                "with."
            )
        return self.decoders[name].build(inventory)


@registry.architectures(TOOLS)
def build_tool_parser() -> Model:
    """Build the parser that starts from pretrained weights, and scores calls by their schema."""
    return wrap_decoders({TOOLS: ToolDesign()}, TOOLS)


@registry.architectures(POINTER)
def build_pointer_parser(
    encoder: Any,
    embed_width: int,
    width: int,
    dropout: float,
    lstm_dropout: float,
    label_smoothing: float,
    init_range: float | None,
) -> Model:
    """Build a parser that writes a tree depth first, and copies names from the question.

    Args:
        encoder: `NgramEncoder.v1`, `SentenceEncoder.v1`, or a Thinc model from Docs to vectors.
        embed_width: The size of symbol embeddings.
        width: The size of decoder states.
        dropout: The rate on embeddings and before the output layer.
        lstm_dropout: The rate within the decoder.
        label_smoothing: The share of each target that is spread over all symbols.
        init_range: The bound of uniform initial weights; None for each layer's default.
    """
    if not isinstance(encoder, NgramEncoderSettings | Model):
        raise MLParseError(
            f"The `encoder` of {POINTER} must be spacy_mlparse.NgramEncoder.v1 or a pretrained one."
        )
    trained = encoder if isinstance(encoder, Model) else None
    if trained is not None and is_listener(trained):
        raise MLParseError(PRETRAINED_ENCODER_ERROR)
    settings = PointerSettings(
        encoder=None if isinstance(encoder, Model) else encoder,
        embed_width=embed_width,
        width=width,
        dropout=dropout,
        lstm_dropout=lstm_dropout,
        label_smoothing=label_smoothing,
        init_range=init_range,
    )
    return wrap_decoders({POINTER: PointerDesign(settings)}, POINTER, trained)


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
    """Build the tree decoder if any setting is specific to it, and else the pointer decoder.

    The model loads saved weights of either. The arguments are those of `Seq2TreeParser.v1`,
    but `combine` may be None.
    """
    common: dict[str, Any] = {
        "embed_width": embed_width,
        "width": width,
        "dropout": dropout,
        "lstm_dropout": lstm_dropout,
        "label_smoothing": label_smoothing,
        "init_range": init_range,
    }
    wants_tree = combine is not None or set(shared) != set(PARTS) or loss_per_step
    if is_pretrained(encoder) and not wants_tree:
        return build_pointer_parser(encoder, **common)
    build_tree_parser = registry.architectures.get(SEQ2TREE)
    combine = "ranking" if combine is None else combine
    tree = build_tree_parser(encoder, combine, shared, loss_per_step=loss_per_step, **common)
    if not isinstance(encoder, NgramEncoderSettings):
        return tree
    pointer = PointerDesign(PointerSettings(encoder=encoder, **common))
    decoders = {POINTER: pointer, **tree.shims[0].configured.decoders}
    return wrap_decoders(decoders, SEQ2TREE if wants_tree else POINTER)


@registry.architectures("spacy_mlparse.NgramEncoder.v1")
def ngram_encoder(
    embed_width: int,
    width: int,
    word_dropout: float,
    dropout: float,
    depth: int = 1,
    subwords: bool = False,
) -> NgramEncoderSettings:
    """Describe one BiLSTM for all languages, which reads each word as a bag of n-grams.

    Args:
        embed_width: The size of n-gram embeddings.
        width: The size of states, with both directions together.
        word_dropout: The rate at which whole words are zeroed.
        dropout: The rate on embeddings and states.
        depth: The number of layers, for the pointer decoder.
        subwords: Whether that decoder also reads the shipped subword vectors.
    """
    if depth < 1:
        raise MLParseError(f"The encoder's `depth` must be at least 1, but got {depth}.")
    return NgramEncoderSettings(
        embed_width=embed_width,
        width=width,
        word_dropout=word_dropout,
        dropout=dropout,
        depth=depth,
        pretrained=SUBWORDS if subwords else None,
    )


@registry.architectures(SENTENCE_ENCODER)
def sentence_encoder(
    name: str,
    revision: str,
    layers: list[int],
    embed_width: int,
    width: int,
    word_dropout: float,
    dropout: float,
    depth: int,
) -> NgramEncoderSettings:
    """Describe the same over a frozen multilingual sentence encoder, for the pointer decoder.

    Args:
        name: The encoder's name on the Hugging Face hub, or its folder.
        revision: Its commit there.
        layers: Those whose states are read, counted from 1.
    """
    settings = ngram_encoder(embed_width, width, word_dropout, dropout, depth)
    return replace(settings, pretrained={"name": name, "revision": revision, "layers": layers})


def is_pretrained(encoder: Any) -> bool:
    """Tell whether an `encoder` setting is a Thinc model or a sentence encoder."""
    return isinstance(encoder, Model) or is_sentence_encoder(getattr(encoder, "pretrained", None))


def wrap_decoders(
    decoders: Mapping[str, DecoderDesign], default: str, encoder: Model | None = None
) -> Model:
    """Make the Thinc model. `default` names the decoder to train when no weights are loaded."""
    if encoder is None:  # Any such parser with no weights answers once it is given tools.
        decoders = {**decoders, TOOLS: ToolDesign()}
    model = wrap_network("ml_semparser", Design(decoders, default), encoder)
    model.attrs["multi_source"] = decoders[default].multi_source
    return model
