"""Language identification for each passage of a text, with probabilities.

A model's own n-gram counts can only choose among its languages. The table that ships in the package
has many more, so together they can tell a language that the model does not know.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import islice, pairwise
from typing import Any, NamedTuple

import numpy as np

from ..util.arrays import softmax
from ..util.codes import UNDETERMINED
from ..util.inventories import index_of
from .detection import BUCKETS, LanguageDetector, estimate_log_probs, hash_ngrams
from .ngrams import Words, read_ngrams, split_names
from .passages import PARAGRAPH, SENTENCE, Piece, find_passages, find_pieces
from .table import HIGHEST_COST, STEPS_IN_A_NAT, Table, as_costs, shipped_table

# The settings were chosen on development text. Bonuses are in nats.

# Of a paragraph's first line or sentence, and of each later one.
CHARACTERS_READ, LATER_CHARACTERS_READ = 250, 96
NGRAMS_READ = 2**16 // HIGHEST_COST  # Their costs add up in 16 bits, which is twice as fast as 32.
# N-grams overlap, so naive Bayes is overconfident. Its scores are divided by this factor times the
# number of n-grams to this power.
TEMPERATURE, TEMPERATURE_POWER = 3.0, 0.1
KNOWN_BONUS = 0.7  # A model is mostly given its own languages.
LISTED_BONUS = 6.0  # For the candidates that a user lists.
UNKNOWN_SCRIPT_BONUS = 10.0  # Hashes collide, so n-grams alone cannot tell a new script.
# A text is doubted if its best model has under this share of its usual gain over the background.
# The log-odds grow with the shortfall, and with the root of the number of n-grams up to a limit.
LEAST_GAIN, DOUBT_SLOPE, DOUBT_BIAS, NGRAMS_TO_DOUBT = 0.6, 0.7, -2.6, 600
# A text is `und` only with this probability and this many letters. Less is a weak guess.
LEAST_UNDETERMINED, SHORTEST_UNDETERMINED = 0.7, 6
# A piece counts towards a change of language by at most a nat for each byte of its ordinary words,
# less this for each character in another script: that may be the sentence around a name.
QUOTED_PENALTY = 3
# The chance that a passage's language has nothing to do with that of the whole text.
SWITCH_RATE = 0.02
PIECES_AT_ONCE = 2000  # This bounds the memory that a long text takes.


class Guess(NamedTuple):
    """The language identified for a text.

    Attributes:
        lang: The likeliest of the model's languages, in which the text is read.
        detected: The same, or `und` if the text seems to be in none of them.
        prob: The probability of `detected`.
    """

    lang: str
    detected: str
    prob: float


def _shipped_scores(text: str) -> np.ndarray:
    buckets = hash_ngrams(text[:CHARACTERS_READ])
    costs = _shipped_costs().take(buckets, axis=0).sum(axis=0) / STEPS_IN_A_NAT
    return shipped_table().priors - costs / _temperature(len(buckets))


def likeliest_language(text: str) -> str:
    """Return the shipped table's best guess for a text, however weak."""
    return shipped_table().languages[int(_shipped_scores(text).argmax())]


def share_of_languages(text: str, languages: Collection[str]) -> float:
    """Return the probability that a text is in one of these. It is 1 if the table lacks any."""
    names, wanted = shipped_table().languages, set(languages)
    if not wanted.issubset(names):
        return 1.0
    return float(softmax(_shipped_scores(text))[[name in wanted for name in names]].sum())


@cache
def _shipped_costs() -> np.ndarray:
    return shipped_table().costs.T.copy()


def _temperature(ngrams: Any) -> Any:
    return TEMPERATURE * (ngrams + 1) ** TEMPERATURE_POWER


def _words_of(text: str, piece: Piece) -> Words:
    most = CHARACTERS_READ if piece.penalty == PARAGRAPH else LATER_CHARACTERS_READ
    return split_names(text[piece.start : piece.end].strip()[:most], piece.penalty <= SENTENCE)


def _most_evidence(words: Words) -> int:
    return max(0, len(words.ordinary.encode(errors="replace")) - QUOTED_PENALTY * words.quoted)


class LanguageGuesser:
    """Identifies the language of passages among one model's languages.

    Args:
        languages, detector: The model's languages and its n-gram detector.
        table: Models of further text, in its languages and in others.
        is_final: Whether `detector` alone picks a text's `lang`, once for all its passages.
    """

    def __init__(
        self, languages: Sequence[str], detector: LanguageDetector, table: Table, is_final: bool
    ) -> None:
        self.languages, self.detector, self.is_final = languages, detector, is_final
        self._scripts = frozenset([*table.scripts, ""])
        row_of = {lang: row for row, lang in enumerate(table.languages)}
        counted = [
            n for n, lang in enumerate(languages) if lang not in row_of or detector.counts[n].any()
        ]
        learnt = [as_costs(estimate_log_probs(detector.counts[n, None])).T for n in counted]
        # The last model, of no language, gives every n-gram the same chance. Backgrounds follow it.
        flat = as_costs(np.full((1, BUCKETS), -math.log(BUCKETS)))
        self._costs = np.concatenate([table.costs, *learnt, flat, table.backgrounds]).T.copy()
        names = [*table.languages, *(languages[n] for n in counted), UNDETERMINED]
        self._index = index_of(languages)
        self._owners = np.array([self._index.get(name, len(languages)) for name in names])
        # Counts take their language's prior and gain from the table, or else are never doubted.
        rows = [row_of.get(name, -1) for name in names]
        self._gains = np.append(table.gains, -np.inf)[rows].tolist()
        self._known = np.flatnonzero(self._owners < len(languages))
        priors = np.append(table.priors, np.median(table.priors))[rows]
        self._priors = _favouring(priors, self._known, KNOWN_BONUS)

    def __call__(self, text: str, among: Collection[str] = ()) -> list[tuple[int, Guess]]:
        """Return where each passage starts, with its guess.

        Args:
            among: The only languages to choose from, in which case no passage is `und`.
        """
        numbers = [self._index[lang] for lang in among]
        priors, candidates = self._priors, self._known
        if among:
            is_listed = np.zeros(len(self.languages) + 1, bool)
            is_listed[numbers] = True
            candidates = np.flatnonzero(is_listed[self._owners])
            priors = _favouring(priors, candidates, LISTED_BONUS)
        final = self.detector.detect([text], numbers)[0] if self.is_final else None
        guesses = []
        for start, end, scores, doubt in self._passages(text, priors):
            best = candidates[scores[candidates].argmax()]
            language = self._owners[best] if final is None else final
            weights = np.bincount(self._owners, np.exp(scores - scores.max())).tolist()
            lang, scale = self.languages[language], (1 - doubt) / sum(weights)
            unknown = min(1.0, doubt + scale * weights[-1])
            if not among and unknown >= LEAST_UNDETERMINED and _has_letters(text[start:end]):
                guesses.append((start, Guess(lang, UNDETERMINED, unknown)))
            else:
                guesses.append((start, Guess(lang, lang, min(1.0, scale * weights[language]))))
        return guesses

    def _passages(
        self, text: str, priors: np.ndarray
    ) -> Iterator[tuple[int, int, np.ndarray, float]]:
        """Yield each passage's start and end, each model's score with its prior, and `_doubt`."""
        pieces = list(find_pieces(text))
        blocks = math.ceil(len(pieces) / PIECES_AT_ONCE)
        for first, last in pairwise(len(pieces) * n // blocks for n in range(blocks + 1)):
            block = pieces[first:last]
            words = [_words_of(text, piece) for piece in block]
            costs, ngrams = self._costs_of(words)
            starts = [0]
            if len(block) > 1:
                scores = costs[:, : len(priors)] / -_temperature(ngrams[:, None])
                floor = scores.max(axis=1) - list(map(_most_evidence, words))
                starts = find_passages(np.maximum(scores, floor[:, None]), priors, block)
            if len(starts) == 1:
                total, size = np.add.reduce(costs), sum(ngrams.tolist())
                scores = priors - total[: len(priors)] / _temperature(size)
                doubt = self._doubt(scores.argmax(), total, size)
                yield block[0].start, block[-1].end, scores, doubt
                continue
            edges = [*(block[start].start for start in starts), block[-1].end]
            pooled = np.add.reduceat(costs, starts), np.add.reduceat(ngrams, starts)
            yield from zip(edges, edges[1:], *self._in_context(*pooled, priors), strict=False)

    def _costs_of(self, texts: Sequence[Words]) -> tuple[np.ndarray, np.ndarray]:
        """Return [texts, models and backgrounds] costs in nats, and the numbers of n-grams."""
        totals, ngrams = np.empty((len(texts), self._costs.shape[1]), np.uint16), []
        for number, buckets in enumerate(read_ngrams(texts)):
            rows = self._costs.take(buckets[:NGRAMS_READ], axis=0)
            np.add.reduce(rows, dtype=totals.dtype, out=totals[number])
            ngrams.append(len(rows))
        costs = totals * (1 / STEPS_IN_A_NAT)
        for number, text in enumerate(texts):
            if text.script not in self._scripts:
                bonus = UNKNOWN_SCRIPT_BONUS * _temperature(ngrams[number])
                costs[number, len(self._owners) - 1] -= bonus
        return costs, np.array(ngrams)

    def _in_context(
        self, costs: np.ndarray, ngrams: np.ndarray, priors: np.ndarray
    ) -> tuple[np.ndarray, list[float]]:
        """Return the scores and doubts of several passages, given the others.

        A heading says little by itself, so it leans to their languages and shares their doubt.
        """
        scores = costs[:, : len(priors)] / -_temperature(ngrams[:, None])
        weighted = softmax(scores + priors) * (1 + ngrams[:, None])
        others = (weighted.sum(axis=0) - weighted).clip(min=0)
        scores += np.log(SWITCH_RATE * np.exp(priors) + others / others.sum(axis=1, keepdims=True))
        best = scores.argmax(axis=1)
        shared = {
            model: self._doubt(model, costs[best == model].sum(axis=0), ngrams[best == model].sum())
            for model in set(best)
        }
        rows = zip(best, costs, ngrams, strict=True)
        return scores, [max(shared[model], self._doubt(model, *row)) for model, *row in rows]

    def _doubt(self, model: np.intp, costs: np.ndarray, ngrams: float) -> float:
        """Return the probability that a text is in a language of no model, given its best model."""
        background = min(costs[len(self._owners) :].tolist(), default=math.inf)
        gain = (background - float(costs[model])) / max(ngrams, 1)
        shortfall = LEAST_GAIN * self._gains[model] - gain
        odds = DOUBT_BIAS + DOUBT_SLOPE * shortfall * math.sqrt(1 + min(ngrams, NGRAMS_TO_DOUBT))
        return (1 + math.tanh(odds / 2)) / 2


def _favouring(priors: np.ndarray, models: np.ndarray, bonus: float) -> np.ndarray:
    """Return normalised log-priors, with a bonus for some models."""
    favoured = priors.copy()
    favoured[models] += bonus
    return np.log(softmax(favoured))


def _has_letters(text: str) -> bool:
    letters = islice(filter(str.isalpha, text), SHORTEST_UNDETERMINED)
    return len(list(letters)) == SHORTEST_UNDETERMINED
