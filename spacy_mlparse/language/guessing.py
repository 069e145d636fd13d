"""Which language each paragraph of a text is in, and how sure that is.

A model's own n-gram counts can only choose among its languages. The table that ships in the package
has many more, so together they can tell a language that the model does not know.
"""

import math
import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from ..runtime import bundled
from ..runtime.storage import read_state
from ..util.codes import UNDETERMINED
from .detection import BUCKETS, LanguageDetector, hash_ngrams

FILE = bundled.FOLDER / "languages.safetensors"
KIND = "language table"
STEPS_IN_A_NAT = 12  # A table holds minus log-probabilities, as bytes.
CHARACTERS_READ = 500  # Of a paragraph.
# N-grams overlap, so naive Bayes is far too sure. Its scores are divided by this factor times the
# number of n-grams to this power. Both were fitted to development sentences.
TEMPERATURE, TEMPERATURE_POWER = 0.5, 0.5
UNKNOWN_PENALTY = 1.5  # In nats: a model is mostly given its own languages.
LEAST_UNDETERMINED = 0.7
# The chance that a paragraph's language has nothing to do with that of the whole text.
SWITCH_RATE = 0.02
PARAGRAPH_BREAK = re.compile(r"\n[^\S\n]*\n\s*")


class Guess(NamedTuple):
    """What a text is in.

    Attributes:
        lang: The likeliest of the model's languages, in which the text is read.
        detected: The same, or `und` if the text seems to be in none of them.
        prob: The probability of `detected`.
    """

    lang: str
    detected: str
    prob: float


class Table(NamedTuple):
    """Character n-gram models. A language may have several, such as one for each script.

    Attributes:
        languages: [models]
        costs: [BUCKETS, models] bytes, from `as_costs`.
        priors: [models], as logarithms.
    """

    languages: list[str]
    costs: np.ndarray
    priors: np.ndarray


def as_costs(log_probs: np.ndarray) -> np.ndarray:
    return np.rint(-STEPS_IN_A_NAT * log_probs).clip(0, 255).astype(np.uint8)


@cache
def shipped_table() -> Table:
    """Return the table that scripts/bundle/detector.py makes."""
    state = read_state(FILE, KIND)
    return Table(state["languages"], state["costs"].numpy(), state["priors"].numpy())


def paragraph_starts(text: str) -> list[int]:
    """Return 0, and where each paragraph after a blank line begins."""
    first = len(text) - len(text.lstrip())
    return [0, *(m.end() for m in PARAGRAPH_BREAK.finditer(text, first) if m.end() < len(text))]


class LanguageGuesser:
    """Guesses for one model.

    Args:
        languages, detector: The model's.
        table: Models of further text, in its languages and in others.
        is_final: Whether `detector` alone picks a text's `lang`, once for all its paragraphs. So it
            is in a model from before there was a table, whose parses are to stay as they were.
    """

    def __init__(
        self, languages: Sequence[str], detector: LanguageDetector, table: Table, is_final: bool
    ) -> None:
        self.languages, self.detector, self.is_final = languages, detector, is_final
        # The last model gives every n-gram the same chance, and so wins on a script that none knows.
        flat = np.full((BUCKETS, 1), -math.log(BUCKETS))
        self._costs = np.hstack([table.costs, as_costs(detector.log_probs()), as_costs(flat)])
        index = {lang: number for number, lang in enumerate(languages)}
        names = [*table.languages, *languages, UNDETERMINED]
        self._owners = np.array([index.get(name, len(languages)) for name in names])
        prior_of = dict(zip(table.languages, table.priors.tolist(), strict=True))
        priors = [prior_of.get(name, float(np.median(table.priors))) for name in names]
        self._priors = priors - UNKNOWN_PENALTY * (self._owners == len(languages))

    def _scores(self, paragraph: str) -> np.ndarray:
        """Return each model's log-likelihood of a paragraph, tempered."""
        buckets = hash_ngrams(paragraph[:CHARACTERS_READ])
        costs = np.add.reduce(self._costs.take(buckets, axis=0), axis=0, dtype=np.uint32)
        return costs / (-STEPS_IN_A_NAT * TEMPERATURE * len(buckets) ** TEMPERATURE_POWER)

    def _guess(self, scores: np.ndarray, priors: np.ndarray) -> tuple[Guess, np.ndarray]:
        """Return a guess, and the probability of each of the model's languages and of any other."""
        scores = scores + priors
        probs = np.bincount(self._owners, np.exp(scores - scores.max()))
        probs /= probs.sum()
        best = int(probs[:-1].argmax())
        return self._name(best, probs), probs

    def _name(self, language: int, probs: np.ndarray) -> Guess:
        lang = self.languages[language]
        if probs[-1] >= LEAST_UNDETERMINED:
            return Guess(lang, UNDETERMINED, float(probs[-1]))
        return Guess(lang, lang, float(probs[language]))

    def _paragraphs(self, text: str, starts: list[int]) -> Iterator[tuple[Guess, np.ndarray]]:
        scores = [self._scores(text[a:b]) for a, b in zip(starts, [*starts[1:], None], strict=True)]
        priors = self._priors
        if len(scores) > 1:
            # A heading says little by itself, so the other paragraphs' languages are expected.
            joint = np.array(scores) + priors
            shares = np.exp(joint - np.logaddexp.reduce(joint, axis=1, keepdims=True))
            weights = np.diff([*starts, len(text)]).clip(max=CHARACTERS_READ)
            usual = np.exp(priors - np.logaddexp.reduce(priors))
            priors = np.log(SWITCH_RATE * usual + weights @ shares / weights.sum())
        return (self._guess(own, priors) for own in scores)

    def __call__(self, text: str) -> list[tuple[int, Guess]]:
        """Return where each paragraph starts, with its guess."""
        starts = paragraph_starts(text)
        found = self._paragraphs(text, starts)
        if self.is_final:
            (language,) = self.detector.detect([text])
            guesses = [self._name(language, probs) for _, probs in found]
        else:
            guesses = [guess for guess, _ in found]
        return list(zip(starts, guesses, strict=True))
