"""Makes the paragraphs that a training step learns from."""

import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..ud.sentence import Sentence, TrainingSentence
from .augmentation import Clitics
from .lines import Lines
from .noise import add_noise

PARAGRAPH_ENDS = 0.12  # The chance of that after a sentence.
RAW_LINES = 0.5  # For each sentence of a treebank.


class Paragraph(NamedTuple):
    """Sentences in a row. Those of raw text have no real tokens."""

    lang: str
    treebank: str
    sentences: list[Sentence]
    has_real_tokens: bool = True


class ParagraphMaker:
    """Joins each treebank's sentences in their order, and adds raw text and noise.

    Args:
        clitics, lines: By language.
    """

    def __init__(self, clitics: Mapping[str, Clitics], lines: Mapping[str, Lines]) -> None:
        self.clitics, self.lines = clitics, lines

    def __call__(self, items: Iterable[TrainingSentence], rng: random.Random) -> list[Paragraph]:
        by_treebank = defaultdict(list)
        for lang, sentence, *_, treebank in items:
            varied = self.clitics[lang].vary(sentence, rng) if lang in self.clitics else sentence
            by_treebank[lang, treebank].append(varied)
        found: list[Paragraph] = []
        for (lang, treebank), sentences in by_treebank.items():
            found += (Paragraph(lang, treebank, run) for run in _runs(sentences, rng))
            if lang in self.lines:
                lines = self.lines[lang].draw(int(RAW_LINES * len(sentences) + rng.random()), rng)
                found += (Paragraph(lang, "", run, False) for run in _runs(lines, rng))
        return found


def _runs(sentences: list[Sentence], rng: random.Random) -> Iterator[list[Sentence]]:
    start = 0
    for end in range(1, len(sentences) + 1):
        if end == len(sentences) or rng.random() < PARAGRAPH_ENDS:
            yield add_noise(sentences[start:end], rng)
            start = end
