"""Raw text with a sentence on each line, which teaches sentences but not tokens."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
from spacy.util import minibatch

from ..formats.sources import Paths, find_sources
from ..ud.sentence import Sentence
from ..util.codes import known_code
from ..util.errors import MLParseError
from ..util.files import read_lines
from ..util.text import compose
from .characters import Kind, read_characters
from .noise import make_tokens
from .orthography import STOPS, add_uses, count_uses, find_words, is_stop, look_up_words

LINES_IN_A_BLOCK = 2000
LONGEST_LINE = 400
# Lines with a stop inside them have most to teach, and are drawn this many times as often.
INNER_STOP_WEIGHT = 4
_CLOSERS = "\"'“”‘’«»)] "  # noqa: RUF001


def read_raw_text(paths: Paths, languages: Sequence[str]) -> dict[str, list[str]]:
    """Return the lines of some files by language, which must be one of `languages`."""
    lines: dict[str, list[str]] = defaultdict(list)
    for source in find_sources(paths, extensions=[".txt"]):
        lang = known_code(source.lang, tuple(languages)) if source.lang else None
        if lang is None and len(languages) == 1:
            lang = languages[0]
        if lang is None or lang not in languages:
            raise MLParseError(
                f"{source.path} must be in a language of the training data. Name one, "
                f"as in {languages[0]}={source.path}."
            )
        texts = (" ".join(line.split()) for _, line in read_lines(source.path, source.encoding))
        lines[lang] += map(compose, filter(None, texts))
    return {lang: found for lang, found in lines.items() if found}


def count_lines(lines: Iterable[str]) -> np.ndarray:
    """Return the `count_uses` of any number of lines."""
    return add_uses(map(count_uses, minibatch(lines, LINES_IN_A_BLOCK)))


def _has_stop(line: str) -> bool:
    return line.rstrip(_CLOSERS).endswith(tuple(STOPS))


class Lines:
    """Draws one language's lines. `classes` is its table from `classify_words`."""

    def __init__(self, lines: Sequence[str], classes: np.ndarray) -> None:
        # Where most lines have a final stop, the others are headings and the like.
        finished = list(filter(_has_stop, lines))
        usable = finished if 4 * len(finished) > len(lines) else lines
        self.lines = [line for line in usable if len(line) <= LONGEST_LINE]
        self.classes = classes
        self.weights = list(
            accumulate(
                len(line) * (INNER_STOP_WEIGHT if ". " in line else 1) for line in self.lines
            )
        )

    def draw(self, count: int, rng: random.Random) -> list[Sentence]:
        """Return at most `count` lines, as sentences that are cut at their spaces."""
        drawn = rng.choices(self.lines, cum_weights=self.weights, k=count) if self.lines else []
        return [Sentence(make_tokens(line)) for line in drawn if self.is_one_sentence(line)]

    def is_one_sentence(self, line: str) -> bool:
        """Tell whether each stop inside a line has a reason other than a sentence's end."""
        body = line.rstrip(_CLOSERS + STOPS)
        if not any(map(body.__contains__, STOPS)):
            return True
        offsets, letters, kinds = read_characters(body)
        firsts, lasts, keys = find_words(letters, kinds)
        codes = look_up_words(self.classes, keys)
        abbreviated = set(lasts[((codes >= 0) & (codes & 8 > 0)) | (firsts == lasts)].tolist())
        # These have a capital, which they hardly ever have within a sentence.
        openers = set(firsts[(codes >> 6 == 0) & (kinds[firsts] == Kind.UPPER)].tolist())
        for place in np.flatnonzero(is_stop(letters)).tolist():
            before, after = body[: offsets[place]], body[offsets[place] + 1 :]
            following = after.lstrip(_CLOSERS + "(„—–-")[:1]  # noqa: RUF001
            if body[offsets[place]] == "." and not (after[:1] == " " and place + 2 in openers):
                is_ordinal = kinds[place - 1] == Kind.DIGIT and not before[-3:].isdecimal()
                if place - 1 in abbreviated or is_ordinal or after[:1].isalnum():
                    continue
            if not (following.islower() or following in tuple(",;:" + STOPS)):
                return False
        return True
