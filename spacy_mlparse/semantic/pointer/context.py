"""Giving questions the vectors of a pretrained encoder."""

from collections.abc import Callable, Sequence

from spacy.tokens import Doc
from spacy.vocab import Vocab
from thinc.api import Model

from ...pipeline.encoders import Place, encode_words
from .domain import Reading
from .lessons import Batch

# A word for the position before the first piece, which also keeps an empty question from being so.
OPENING = ":"


def with_context(
    encoder: Model | None, vocab: Vocab, readings: Sequence[Reading], is_train: bool
) -> tuple[list[Reading], Callable[[], None]]:
    """The readings, and a callback that passes their vectors' gradients on to the encoder."""
    if encoder is None or not readings:
        return list(readings), lambda: None
    places = [
        Place(
            [OPENING, *(piece.text for piece in reading.pieces)],
            number,
            [],
            [True, *(bool(piece.tail) for piece in reading.pieces)],
        )
        for number, reading in enumerate(readings)
    ]
    vectors, pass_gradients_on = encode_words(encoder, [Doc(vocab)], places, is_train=is_train)
    return [
        r._replace(context=v) for r, v in zip(readings, vectors, strict=True)
    ], pass_gradients_on


def batch_with_context(
    encoder: Model | None, vocab: Vocab, batch: Batch
) -> tuple[Batch, Callable[[], None]]:
    readings = [lesson.reading for lesson in batch.lessons] + batch.gibberish
    readings, pass_gradients_on = with_context(encoder, vocab, readings, True)
    lessons = [own._replace(reading=r) for own, r in zip(batch.lessons, readings, strict=False)]
    return Batch(lessons, readings[len(lessons) :]), pass_gradients_on
