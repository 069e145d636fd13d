"""Training instances of calls: in the question's order, with arguments swapped or left out."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from random import Random

import numpy as np

from ....forms.nodes import LIST, NUMBER, unquoted
from ....forms.notations import read_form
from ....forms.numbers import invent_number
from ....forms.schema.parts import closed_set
from ....forms.schema.places import Place, places_of, position_of
from ....forms.times import invent_time, is_duration_unit
from ....forms.tokens import (
    LONGEST_NAME,
    Interval,
    QuestionToken,
    fold,
    is_unspaced,
    keys_in,
    keys_of,
    overlap,
    tokenize,
)
from ....util.inventories import look_up
from ...symbols import LEAF, symbol_of
from ..augmentation import Augmenter, Instance, Swap, made_up_word, restyled
from ..domain import Utterance
from ..formats import LiteralKind
from ..grammar import END, ROOT
from ..values import TrainingPair
from .domain import CallDomain
from .grammar import slot_at
from .spans import Located, choose_spans, is_copyable, locate
from .times import ValueFinder

# The share of examples that lose arguments, so that the parser learns not to invent one.
OMISSION_RATE = 0.15
LONGEST_PREPOSITION = 4  # In characters. Such a word may go with the value after it.
# A value of a closed set is trained this often as a symbol, which also serves for other words.
SYMBOL_SHARE = 0.5
# In a slot whose values never recur, this share of the swapped ones gets made-up words.
INVENTED_SHARE = 0.7
JOINED_SHARE = 0.15  # Of those, the share that is two values long.
COMMON_WORD = 4  # A word that is in this many questions is not replaced by a made-up one.
OTHER_UNIT_SHARE = 0.3  # Of the swapped numbers whose argument has a unit of time.
REMOVED = Swap([], None, None)


class CallAugmenter(Augmenter):
    """An `Augmenter` for a `CallDomain`."""

    domain: CallDomain
    hidden_rare_match_rate = 0.9
    negative_share = 0.2

    def __init__(self, domain: CallDomain, *, swap_rate: float) -> None:
        super().__init__(domain, swap_rate=swap_rate)
        self._finder = ValueFinder(domain.schema, domain.times)
        self._located: dict[tuple, tuple[Utterance, Located]] = {}
        # Of the questions so far: by word, the roots of their forms.
        self._roots: dict[str, Counter[str]] = {}
        self._words: dict[str, list[str]] = defaultdict(list)  # By language.
        # The Good-Turing estimate of how often a slot's next value is a new one.
        self._novelty = {
            pool: (sum(e.uses <= 1 for e in entries) + 1) / (sum(e.uses or 1 for e in entries) + 1)
            for pool, entries in self._names.items()
        }

    def _locate(self, example: TrainingPair) -> tuple[Utterance, Located]:
        """Read an example, and find its values. The result is cached."""
        key = (*example[:3], *example.entities)
        if key not in self._located:
            utterance = self.domain.read(example.lang, example.text, example.entities)
            tree, _ = self._finder.spoken(utterance, read_form(self.domain.notation, example.form))
            candidates = [
                self._finder.find(utterance, place, node.label) if is_copyable(node.label) else []
                for place, node in places_of(tree)
                if not node.is_call
            ]
            self._located[key] = utterance, locate(tree, iter(choose_spans(candidates)))
            for word in dict.fromkeys(utterance.keys):
                self._words[example.lang] += [word] * (word not in self._roots and word.isalpha())
                self._roots.setdefault(word, Counter())[tree.label] += 1
        return self._located[key]

    def _roots_of(self, token: QuestionToken) -> Counter[str]:
        return self._roots.get(token.key, Counter())

    def _vary(
        self, example: TrainingPair, rng: Random
    ) -> tuple[Utterance, Located, Callable[[Located], tuple[str | None, Interval | None]]]:
        """Return a varied utterance, its form, and what gives each leaf's new label and span."""
        original, tree = self._locate(example)
        spans = [value.span for value in tree.leaves() if value.span]
        alone = [s for s in spans if sum(overlap(s, other) for other in spans) == 1]
        swaps: dict[Interval, Swap] = {}
        if rng.random() < OMISSION_RATE:
            tree = self._omit(tree, original, spans, swaps, rng)
        for value in tree.leaves():
            if value.span in alone and rng.random() < self.swap_rate:
                swap = self._draw_value(original, value, rng)
                if swap and 0 < len(swap.tokens) <= LONGEST_NAME:
                    swaps[value.span] = swap
                swaps |= self._draw_duration(original, value, [*spans, *swaps], rng)
        utterance, moved = self._rewrite(original, swaps, [spans], rng)

        def renewed(value: Located) -> tuple[str | None, Interval | None]:
            label = swaps[value.span].label if value.span in swaps else value.node.label
            return label, value.span and (moved[value.span[0]], moved[value.span[1]])

        return utterance, tree, renewed

    def varied(
        self, example: TrainingPair, rng: Random
    ) -> tuple[Utterance, str, list[tuple[Place, str | None, Interval | None]]]:
        """Return a varied utterance, its function, and the place, label and span of each value."""
        utterance, tree, renewed = self._vary(example, rng)
        values = [(value.place, *renewed(value)) for value in tree.leaves()]
        return restyled(utterance, rng), tree.node.label, values

    def _instance(self, example: TrainingPair, rng: Random) -> Instance:
        utterance, tree, renewed = self._vary(example, rng)
        rows: list[tuple[int, int, int]] = []
        index, copies, tags = self.domain.grammar.index, {}, []
        for function, position, step in self._steps_of(tree, ROOT, 0):
            if step is None:
                wanted = END
            elif step.span is None:
                wanted = look_up(index, symbol_of(step.node), "symbol")
            else:
                label, span = renewed(step)
                assert span is not None
                if copy_symbol := self._copy_symbol(step, label, utterance, span, rng):
                    copies[len(rows)] = [span]
                wanted = copy_symbol or index[f"{LEAF}{label}"]
                tags.append((span, self.domain.slots[slot_at(step.place)]))
            rows.append((function, position, wanted))
        return Instance(restyled(utterance, rng), np.array(rows), copies, tags)

    def _steps_of(
        self, located: Located, function: int, position: int
    ) -> Iterator[tuple[int, int, Located | None]]:
        """Yield the parent's symbol, the position and the node of each step. None is for END."""
        yield function, position, located
        if located.node.is_call:
            symbol = look_up(self.domain.grammar.index, symbol_of(located.node), "symbol")
            for index, child in enumerate(located.children):
                yield from self._steps_of(child, symbol, index)
            if located.node.keyword is None:
                yield symbol, len(located.children), None

    def _copy_symbol(
        self, value: Located, label: str | None, utterance: Utterance, span: Interval, rng: Random
    ) -> int | None:
        """Return the symbol that is to copy a leaf, or None if its own symbol is to write it."""
        grammar, kind = self.domain.grammar, LiteralKind.of(value.node.label, False)
        if label and grammar.index.get(LEAF + label) in grammar.choices.get(value.place, ()):
            is_visible = span in utterance.matches or utterance.spells(span, label, kind)
            if not is_visible or (self._closed_set(value.place) and rng.random() < SYMBOL_SHARE):
                return None
        return look_up(self.domain.copy_symbols, (slot_at(value.place), kind), "kind of value")

    def _closed_set(self, place: Place) -> list[str]:
        """Return the labels of a place's strings, if there can be no others."""
        grammar, options = self.domain.grammar, self.domain.schema.at(place)
        if not any(map(closed_set, options)):
            return []
        symbols = (grammar.symbols[number] for number in grammar.choices[place])
        return [s.removeprefix(LEAF) for s in symbols if s.startswith(f'{LEAF}"')]

    def _omit(
        self,
        call: Located,
        utterance: Utterance,
        spans: Sequence[Interval],
        swaps: dict[Interval, Swap],
        rng: Random,
    ) -> Located:
        """Leave out about half of the arguments that have spans. Add their words to `swaps`."""
        kept = []
        for child in call.children:
            found = [leaf.span for leaf in child.leaves()]
            is_keyword = child.node.keyword is not None and position_of(child.node.label) is None
            is_plain = is_keyword and child.children[0].node.label == LIST or len(found) == 1
            if is_keyword and is_plain and found and all(found) and rng.random() < 0.5:
                inside = [span for span in found if span]
                start, end = min(inside)[0], max(end for _, end in inside)
                taken = [*swaps, *(span for span in spans if span not in inside)]
                for _ in range(rng.choice([0, 1, 1, 2])):
                    before = (start - 1, start)
                    is_free = start > 1 and not any(overlap(before, span) for span in taken)
                    start -= is_free and len(utterance.keys[start - 1]) <= LONGEST_PREPOSITION
                removed = end - start + sum(e - s for s, e in swaps)
                is_apart = not any(overlap((start, end), span) for span in taken)
                is_unique = all(spans.count(span) == 1 for span in inside)
                if is_apart and is_unique and removed < len(utterance.keys):
                    swaps[start, end] = REMOVED
                    continue
            kept.append(child)
        return call._replace(children=kept)

    def _draw_value(self, utterance: Utterance, value: Located, rng: Random) -> Swap | None:
        """Draw a number, a member of the closed set, or a known or made-up value of the slot."""
        assert value.span is not None
        kind, pool = LiteralKind.of(value.node.label, False), (utterance.lang, slot_at(value.place))
        is_spelt = utterance.spells(value.span, value.node.label, kind)
        if (time := self.domain.times.get(value.place)) and not kind.is_number:
            return Swap(tokenize(invent_time(time.format, utterance.lang, rng)), None, None)
        if kind.is_number:
            number = invent_number(utterance.number_lang, rng)
            return Swap(tokenize(number), None, None) if is_spelt else None
        if members := self._closed_set(value.place):
            member = rng.choice(members)
            words = unquoted(member).replace("_", " ")
            return Swap(tokenize(words), member, None) if is_spelt else None
        entries = self._names.get(pool)
        if not entries or rng.random() < INVENTED_SHARE * self._novelty[pool]:
            names = [e.name for e in rng.choices(entries, k=2)] if entries else []
            tokens = utterance.tokens[slice(*value.span)]
            if names and rng.random() < 0.5:
                tokens = tokenize(names[0])
            if names and rng.random() < JOINED_SHARE:
                tokens = [*tokens[:-1], tokens[-1]._replace(tail=" "), *tokenize(names[1])]
            return Swap([self._disguised(t, utterance.lang, rng) for t in tokens], None, None)
        (other,) = rng.choices(entries, [entry.uses or 1 for entry in entries])
        fmt = self.domain.formats[self.domain.copy_symbols[pool[1], kind]]
        is_string = keys_of(other.name) == keys_of(unquoted(str(other.constant)))
        label = fmt.format_constant(str(other.constant))
        return Swap(tokenize(other.name), label, None) if is_string or is_spelt else None

    def _draw_duration(
        self, utterance: Utterance, value: Located, taken: Sequence[Interval], rng: Random
    ) -> dict[Interval, Swap]:
        """At times replace a number and the unit of time after it, as by "half an" and "hour"."""
        assert value.span is not None
        measure, unit = self.domain.measures.get(value.place), (value.span[1], value.span[1] + 1)
        if not measure or measure.others or unit[1] > len(utterance.keys):
            return {}
        is_free = not any(overlap(unit, span) for span in taken)
        if not is_free or not is_duration_unit(utterance.tokens[unit[0]].text, utterance.lang):
            return {}
        *amount, word = tokenize(invent_time("duration", utterance.lang, rng))
        if not amount or not NUMBER.fullmatch(value.node.label) or rng.random() > OTHER_UNIT_SHARE:
            return {}
        return {value.span: Swap(amount, None, None), unit: Swap([word], None, None)}

    def _disguised(self, token: QuestionToken, lang: str, rng: Random) -> QuestionToken:
        """Replace a rare word by a made-up one with the same capitals, or change its digits."""
        text, words = token.text, self._words[lang]
        if not text.isalpha():
            text = "".join(rng.choice("0123456789") if c.isdecimal() else c for c in text)
        elif words and self._roots_of(token).total() < COMMON_WORD and rng.random() < 0.8:
            word = made_up_word(*rng.choices(words, k=2))
            text = word.upper() if text.isupper() else word.title() if text.istitle() else word
        return QuestionToken(fold(text), text, token.tail)

    def _negative(self, base: Utterance, others: Sequence[Utterance], rng: Random) -> Utterance:
        """Make a negative that keeps only the words that several functions share, in some order."""
        words = self._words[base.lang]
        if rng.random() < 0.3 or not words:
            return super()._negative(base, others, rng)
        tokens = base.tokens
        if rng.random() < 0.5:
            pool = [token for other in others if other.lang == base.lang for token in other.tokens]
            opening = tokens[: rng.randint(0, 2)]
            tokens = [*opening, *rng.choices(pool, k=rng.randint(2, 9))]
        changed = []
        for token in tokens:
            roots = self._roots_of(token)
            is_shared = len(roots) > 1 and max(roots.values()) < 0.7 * roots.total()
            is_rare = roots.total() < COMMON_WORD and rng.random() < 0.3
            if token.text.isalpha() and not is_rare and (not is_shared or rng.random() < 0.15):
                first, second = rng.choices(words, k=2)
                text = first if is_unspaced(first) else made_up_word(first, second)
                text = text.title() if token.text.istitle() else text
                token = QuestionToken(fold(text), text, token.tail)
            changed.append(token)
        keys = keys_in(changed)
        if keys == base.keys:
            return super()._negative(base, others, rng)
        matches = self.domain.lexicon.find(base.lang, keys)
        return restyled(base._replace(tokens=changed, keys=keys, matches=matches), rng)
