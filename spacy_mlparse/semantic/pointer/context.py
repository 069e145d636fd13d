"""Giving questions the vectors of a pretrained encoder."""

from collections.abc import Callable, Sequence

from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from ...pipeline.encoders import Place, encode_words
from .augmentation import Sample
from .domain import Utterance

# Fills position 0, before the first token. It also keeps the encoder's input from being empty.
OPENING = ":"


def with_context(
    encoder: Model | None, vocab: Vocab, utterances: Sequence[Utterance], is_train: bool
) -> tuple[list[Utterance], Callable[[], None]]:
    """Run a pretrained encoder over utterances.

    Args:
        encoder: The encoder. With None, the utterances are returned as they are.
        vocab: The vocabulary of the Docs that are made for it.
        utterances: The texts to encode.
        is_train: Whether gradients will be needed.

    Returns:
        The utterances with `context` set, and a callback that passes its gradients on to the
        encoder.
    """
    if encoder is None or not utterances:
        return list(utterances), lambda: None
    places = [
        Place(
            [OPENING, *(token.text for token in utterance.tokens)],
            number,
            [],
            [True, *(bool(token.tail) for token in utterance.tokens)],
        )
        for number, utterance in enumerate(utterances)
    ]
    vectors, pass_gradients_on = encode_words(encoder, [Doc(vocab)], places, is_train=is_train)
    return [
        r._replace(context=v) for r, v in zip(utterances, vectors, strict=True)
    ], pass_gradients_on


def sample_with_context(
    encoder: Model | None, vocab: Vocab, sample: Sample
) -> tuple[Sample, Callable[[], None]]:
    """Apply `with_context` to a training sample's instances and negatives."""
    utterances = [instance.utterance for instance in sample.instances] + sample.negatives
    utterances, pass_gradients_on = with_context(encoder, vocab, utterances, True)
    instances = [
        own._replace(utterance=r) for own, r in zip(sample.instances, utterances, strict=False)
    ]
    return Sample(instances, utterances[len(instances) :]), pass_gradients_on
