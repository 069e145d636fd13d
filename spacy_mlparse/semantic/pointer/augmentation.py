"""Training instances, augmented anew each time that an example is seen.

Swapped names teach the network to copy, typos make it robust, and out-of-domain negatives teach it
to abstain.
"""

from collections import defaultdict
from collections.abc import Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from ...forms.nodes import untyped
from ...forms.notations import read_form
from ...forms.numbers import invent_number
from ...forms.tokens import (
    LONGEST_NAME,
    Interval,
    QuestionToken,
    fold,
    is_unspaced,
    keys_in,
    keys_of,
    occurrences,
    overlap,
    tokenize,
)
from ...util.inventories import look_up
from ..symbols import LEAF, symbol_of
from .domain import Domain, Utterance
from .formats import LiteralFormat, LiteralKind
from .grammar import END, slot_name, steps_of
from .lexicon import Entry, Matches
from .values import TrainingPair

# Fewer bare constants in a slot are likely to differ in meaning, and not only in name.
FEWEST_TO_SWAP = 8
INVENTED_SHARE = 0.2
TYPO_RATE = 0.15
FALSE_MATCH_RATE = 0.05
HIDDEN_MATCH_RATE = 0.1
LOWERCASE_RATE = 0.2
UPPERCASE_RATE = 0.02
CAPITALIZED_RATE = 0.3  # Of the first word.
UNKNOWN = -1


class Instance(NamedTuple):
    """A training instance: an utterance, and the decoder's steps for its form."""

    utterance: Utterance
    steps: np.ndarray  # [steps, 3]: the function, the position in it, and the symbol wanted.
    copies: dict[int, list[Interval]]  # For each step that copies, the spans that are right.
    tags: Sequence[tuple[Interval, int]] = ()  # Each value's span and slot, if the network tags.


class Sample(NamedTuple):
    """The instances and out-of-domain negatives of one training batch."""

    instances: list[Instance]
    negatives: list[Utterance]
    reasons: Sequence[int] = ()  # Why each of the last negatives is refused, as in `LEARNED`.


class CopyStep(NamedTuple):
    """A step whose leaf may be copied."""

    step: int
    slot: str
    label: str
    copy_symbol: int


class Swap(NamedTuple):
    """A replacement for a name in a question."""

    tokens: list[QuestionToken]
    label: str | None  # None for an invented name.
    match: Entry | None  # The gazetteer match to give it.


class Augmenter:
    """Turns examples into randomly varied training instances.

    Args:
        domain: The network's domain, whose lexicon supplies other names.
        swap_rate: The probability that a name is replaced.
    """

    # Names that the examples hold once are often hidden, to simulate unseen ones.
    hidden_rare_match_rate = 0.7
    negative_share = 0.12

    def __init__(self, domain: Domain, *, swap_rate: float) -> None:
        self.domain, self.swap_rate = domain, swap_rate
        self._templates: dict[str, tuple[np.ndarray, list[CopyStep]]] = {}
        self._names = defaultdict(list)
        for entry in domain.lexicon.entries:
            for slot in entry.slots if len(keys_of(entry.name)) <= LONGEST_NAME else ():
                self._names[entry.lang, slot].append(entry)
        self._variety = {
            key: len({e.constant for e in entries}) for key, entries in self._names.items()
        }

    def augment(self, examples: Sequence[TrainingPair], rng: Random) -> Sample:
        """Make one instance for each example, and negatives from a share of them."""
        instances = [self._instance(example, rng) for example in examples]
        utterances = [
            instance.utterance for instance in instances if len(instance.utterance.keys) > 1
        ]
        bases = [utterance for utterance in utterances if rng.random() < self.negative_share]
        return Sample(instances, [self._negative(base, utterances, rng) for base in bases])

    def template(self, form: str) -> tuple[np.ndarray, list[CopyStep]]:
        """Return the steps of a form, whatever its question. The result is cached.

        Returns:
            A [steps, 3] array as in `Instance`, and the steps that may copy. Their symbol in the
            array is UNKNOWN, since it depends on the question.
        """
        if form not in self._templates:
            domain, grammar, places = self.domain, self.domain.grammar, []
            rows: list[tuple[int, int, int]] = []
            for function, position, node in steps_of(grammar, read_form(domain.notation, form)):
                if node is None:
                    rows.append((function, position, END))
                    continue
                slot = slot_name(grammar.symbols[function], position)
                kind = LiteralKind.of(node.label, domain.is_text)
                copy_symbol = domain.copy_symbols.get((slot, kind))
                if (
                    copy_symbol is None
                    or node.is_call
                    or untyped(node.label) in grammar.variable_names
                ):
                    wanted = look_up(grammar.index, symbol_of(node), "symbol")
                else:
                    wanted = UNKNOWN
                    places.append(CopyStep(len(rows), slot, node.label, copy_symbol))
                rows.append((function, position, wanted))
            self._templates[form] = np.array(rows), places
        return self._templates[form]

    def _instance(self, example: TrainingPair, rng: Random) -> Instance:
        domain, index = self.domain, self.domain.grammar.index
        original = domain.read(example.lang, example.text, example.entities)
        steps, places = self.template(example.form)
        spans = {
            p.label: original.find(p.label, domain.formats[p.copy_symbol].kind) for p in places
        }
        swaps = self._draw_swaps(original, places, spans, rng)
        utterance, moved = self._rewrite(original, swaps, list(spans.values()), rng)
        steps, copies, tags = steps.copy(), {}, dict[Interval, int]()
        for step, slot, label, copy_symbol in places:
            found = [(moved[start], moved[end]) for start, end in spans[label]]
            free = [span for span in found if not any(overlap(span, other) for other in tags)]
            tags |= dict.fromkeys(free[:1], domain.slots[slot])
            swap = swaps.get(spans[label][0]) if found else None
            leaf = swap.label if swap else label
            kind = domain.formats[copy_symbol].kind
            spelt = leaf and any(utterance.spells(span, leaf, kind) for span in found)
            # With its match hidden, a name that differs from its constant cannot be copied.
            is_hidden = not spelt and not any(span in utterance.matches for span in found)
            if not found or (is_hidden and f"{LEAF}{leaf}" in index and leaf):
                steps[step, 2] = look_up(index, f"{LEAF}{leaf}", "symbol")
            else:
                steps[step, 2], copies[step] = copy_symbol, found
        return Instance(self._styled(utterance, rng), steps, copies, list(tags.items()))

    def _styled(self, utterance: Utterance, rng: Random) -> Utterance:
        """Restyle a request for TOP's tagger. `CallAugmenter` chooses its own to restyle."""
        is_top = self.domain.has_tags and not self.domain.has_schema
        return restyled(utterance, rng) if is_top else utterance

    def _draw_swaps(
        self,
        utterance: Utterance,
        places: list[CopyStep],
        spans: dict[str, list[Interval]],
        rng: Random,
    ) -> dict[Interval, Swap]:
        """Choose replacements, among the names that occur once and overlap no other."""
        swaps: dict[Interval, Swap] = {}
        for label, place in {place.label: place for place in places}.items():
            if len(spans[label]) != 1 or rng.random() >= self.swap_rate:
                continue
            (span,) = spans[label]
            others = (other for name in spans if name != label for other in spans[name])
            if not any(overlap(span, other) for other in others):
                swap = self._draw_name(utterance, span, place, rng)
                if swap and swap.tokens and not occurrences(utterance.keys, keys_in(swap.tokens)):
                    swaps[span] = swap
        return swaps

    def _draw_name(
        self, utterance: Utterance, span: Interval, place: CopyStep, rng: Random
    ) -> Swap | None:
        """Draw a random number, an invented name, or another known name of the same slot."""
        fmt, pool = self.domain.formats[place.copy_symbol], (utterance.lang, place.slot)
        original = utterance.tokens[span[0] : span[1]]
        other = rng.choice(self._names[pool]) if self._names.get(pool) else None
        is_open = not fmt.kind.is_bare or self._variety.get(pool, 0) >= FEWEST_TO_SWAP
        is_spelt = fmt.case and utterance.spells(span, place.label, fmt.kind)
        if fmt.kind.is_number and fmt.case and (is_spelt or original[0].key[-1].isdigit()):
            return Swap(tokenize(invent_number(utterance.number_lang, rng)), None, None)
        if rng.random() < INVENTED_SHARE / (1 if is_open else 3) and not fmt.kind.is_number:
            slots = (place.slot,) * (rng.random() < 0.5)
            match = Entry("", None, utterance.lang, slots, 0)
            tokens = _invent_name(original + tokenize(other.name if other else ""), fmt, rng)
            return Swap(tokens, None, None if is_spelt and rng.random() < 0.7 else match)
        if is_open and other and (label := fmt.format_constant(str(other.constant))):
            return Swap(tokenize(other.name), label, None)
        return None

    def _rewrite(
        self,
        utterance: Utterance,
        swaps: dict[Interval, Swap],
        named: list[list[Interval]],
        rng: Random,
    ) -> tuple[Utterance, dict[int, int]]:
        """Apply swaps, and add noise to the tokens and the gazetteer matches.

        Args:
            swaps: The replacement for each span that gets one.
            named: The spans of each leaf, which get no typos.

        Returns:
            The new utterance, and the new position of each old token boundary.
        """
        old, tokens, moved = utterance.tokens.copy(), [], {0: 0}
        if old and rng.random() < TYPO_RATE:
            i = rng.randrange(len(old))
            if not any(overlap((i, i + 1), span) for spans in named for span in spans):
                old[i] = _with_typo(old[i], rng)
        ends, start = dict(swaps.keys()), 0
        while start < len(old):
            end = ends.get(start, start + 1)
            if new := swaps[start, end].tokens if start in ends else old[start:end]:
                tokens += [*new[:-1], new[-1]._replace(tail=old[end - 1].tail)]
            moved[end], start = len(tokens), end
        keys = keys_in(tokens)
        matches = self.domain.lexicon.find(utterance.lang, keys)
        for (start, end), entries in utterance.matches.items():
            if not entries[0].name and moved.get(start, len(keys)) < moved.get(end, 0):
                matches.setdefault((moved[start], moved[end]), []).append(entries[0])
        matches = _drop_matches(matches, self.hidden_rare_match_rate, rng)
        for (start, end), swap in swaps.items():
            if swap.match:
                matches[moved[start], moved[end]] = [swap.match]
        if keys and rng.random() < FALSE_MATCH_RATE:
            i = rng.randrange(len(keys))
            matches.setdefault((i, i + 1), [Entry("", None, utterance.lang, (), 0)])
        return utterance._replace(tokens=tokens, keys=keys, matches=matches), moved

    def _negative(self, base: Utterance, others: Sequence[Utterance], rng: Random) -> Utterance:
        """Make an out-of-domain negative by replacing most words of `base` with made-up ones."""
        words = [p for other in others if other.lang == base.lang for p in other.tokens]
        tokens = base.tokens.copy()
        count = max(2, round(len(tokens) * rng.uniform(0.5, 1.0)))
        named = {i for start, end in base.matches for i in range(start, end)}
        for i in {*rng.sample(range(len(tokens)), count), *named}:
            first, second = (token.text for token in rng.choices(words, k=2))
            text = first if is_unspaced(first) else made_up_word(first, second)
            tokens[i] = QuestionToken(fold(text), text, tokens[i].tail)
        keys = keys_in(tokens)
        matches = self.domain.lexicon.find(base.lang, keys)
        return self._styled(base._replace(tokens=tokens, keys=keys, matches=matches), rng)


def _drop_matches(matches: Matches, rare_rate: float, rng: Random) -> Matches:
    """Randomly drop matches or their slots, as new questions have unknown and untyped names."""
    kept = {}
    for span, entries in matches.items():
        rate = min(rare_rate / entry.uses if entry.uses else 0 for entry in entries)
        if rng.random() >= max(rate, HIDDEN_MATCH_RATE):
            is_typed = rng.random() >= HIDDEN_MATCH_RATE
            kept[span] = entries if is_typed else [entries[0]._replace(slots=())]
    return kept


def restyled(utterance: Utterance, rng: Random) -> Utterance:
    """Randomly change capitals and take away punctuation, as users and transcripts vary in them."""
    chance, tokens = rng.random(), utterance.tokens
    if chance < LOWERCASE_RATE + UPPERCASE_RATE:
        case = str.lower if chance < LOWERCASE_RATE else str.upper
        tokens = [QuestionToken(k, case(t), " " if " " in tail else tail) for k, t, tail in tokens]
    if tokens and tokens[0].text.islower() and rng.random() < CAPITALIZED_RATE:
        tokens = [tokens[0]._replace(text=tokens[0].text.capitalize()), *tokens[1:]]
    return utterance._replace(tokens=tokens)


def made_up_word(first: str, second: str) -> str:
    """Make a word that has some n-grams of a real one, as unknown words do."""
    return first[len(first) // 2 :] + second[:3][::-1]


def _invent_name(
    material: Sequence[QuestionToken], fmt: LiteralFormat, rng: Random
) -> list[QuestionToken]:
    """Make a random name from the letters or syllables of `material`."""
    if is_unspaced(material[0].key):
        return rng.choices(material, k=rng.randint(2, 5))
    letters = "".join(token.text for token in material)
    n_words = rng.choice([1, 1, 2] if fmt.kind.is_bare else [1, 1, 2, 2, 3])
    words = ("".join(rng.choices(letters, k=rng.randint(3, 9))) for _ in range(n_words))
    return [QuestionToken(fold(word), word, " ") for word in words]


def _with_typo(token: QuestionToken, rng: Random) -> QuestionToken:
    """Delete, double, replace or transpose a letter."""
    text = token.text
    if len(text) < 3 or not text.isalpha() or is_unspaced(text):
        return token
    i = rng.randrange(len(text) - 1)
    edit = rng.choice(["", text[i] * 2, rng.choice(text)])
    swapped = text[:i] + text[i + 1] + text[i] + text[i + 2 :]
    text = swapped if rng.random() < 0.25 else text[:i] + edit + text[i + 1 :]
    return QuestionToken(fold(text), text, token.tail)
