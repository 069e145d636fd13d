"""The segmenter's labels for characters, and its targets for annotated sentences."""

from collections.abc import Sequence

import numpy as np

from ..ud.sentence import Sentence
from .contractions import is_contraction


class Start:
    """The largest unit that begins at a character."""

    UNKNOWN = -1  # In raw text: anything but a sentence.
    NOTHING = 0
    WORD = 1  # A later word of a multiword token, as in "do|n't".
    TOKEN = 2
    SENTENCE = 3
    COUNT = 4


def label_paragraph(
    sentences: Sequence[Sentence], spaced: Sequence[bool]
) -> tuple[str, np.ndarray]:
    """Return the text, and four rows with a number for each character.

    They are its `Start`, whether a contraction begins there, and the lengths of a token and of a
    multiword token's word that end there.
    `spaced` says which sentences get a space after them, whatever their last token says.
    """
    pieces, starts, contractions, lengths, offset = [], {}, [], {}, 0
    word_lengths: dict[int, int] = {}
    for sentence, is_spaced in zip(sentences, spaced, strict=True):
        first = offset
        for token in sentence.tokens:
            starts[offset] = Start.TOKEN
            if token.is_multiword and is_contraction(token):
                contractions.append(offset)
            elif token.is_multiword:
                sizes = [len(word.form) for word in token.words]
                ends = offset + np.cumsum(sizes)
                starts.update(dict.fromkeys(ends[:-1].tolist(), Start.WORD))
                word_lengths.update(zip((ends - 1).tolist(), sizes, strict=True))
            lengths[offset + len(token.surface.form) - 1] = len(token.surface.form)
            has_space = token.space_after or (is_spaced and token is sentence.tokens[-1])
            pieces.append(token.surface.form + " " * has_space)
            offset += len(pieces[-1])
        starts[first] = Start.SENTENCE
    labels = np.zeros((4, offset), dtype=np.int64)
    labels[0, list(starts)] = list(starts.values())
    labels[1, contractions] = 1
    labels[2, list(lengths)] = list(lengths.values())
    labels[3, list(word_lengths)] = list(word_lengths.values())
    return "".join(pieces), labels
