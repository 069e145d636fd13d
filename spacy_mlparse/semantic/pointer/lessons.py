"""Examples as the decoder's steps, varied anew each time that they are seen.

Other names teach it to copy, typos to read past them, and gibberish to refuse.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from random import Random
from typing import NamedTuple

import numpy as np

from ...util.inventories import look_up
from ..forms import read_form
from ..nodes import Node, untyped
from ..steps import LEAF, symbol_of
from .domain import LONGEST_NAME, Domain, Reading
from .grammar import END, ROOT, slot_name
from .inventory import Example
from .lexicon import Entry, Marks
from .pieces import (
    Piece,
    Span,
    fold,
    is_unspaced,
    keys_in,
    keys_of,
    occurrences,
    overlap,
    split_pieces,
)
from .styles import Kind, Style

# Fewer bare constants in a slot are likely to differ in meaning, and not only in name.
FEWEST_TO_SWAP = 8
INVENTED_SHARE = 0.2
TYPO_RATE = 0.15
FALSE_MARK_RATE = 0.05
HIDDEN_MARK_RATE = 0.1
# A name that the examples hold once stands for all those that they lack.
HIDDEN_RARE_MARK_RATE = 0.7
GIBBERISH_SHARE = 0.12
UNKNOWN = -1
_CLOSE = Node("")  # Stands for the step that ends a function.


class Lesson(NamedTuple):
    reading: Reading
    steps: np.ndarray  # [steps, 3]: the function, the position in it, and the symbol wanted.
    copies: dict[int, list[Span]]  # For each step that copies, the spans that are right.


class Batch(NamedTuple):
    lessons: list[Lesson]
    gibberish: list[Reading]


class Place(NamedTuple):
    """A step whose leaf may be copied."""

    step: int
    slot: str
    label: str
    copier: int


class Swap(NamedTuple):
    pieces: list[Piece]
    label: str | None  # None for an invented name.
    mark: Entry | None


class Teacher:
    def __init__(self, domain: Domain, *, swap_rate: float) -> None:
        self.domain, self.swap_rate = domain, swap_rate
        self._plans: dict[str, tuple[np.ndarray, list[Place]]] = {}
        self._names = defaultdict(list)
        for entry in domain.lexicon.entries:
            for slot in entry.slots if len(keys_of(entry.name)) <= LONGEST_NAME else ():
                self._names[entry.lang, slot].append(entry)
        self._variety = {key: len({e.constant for e in own}) for key, own in self._names.items()}

    def batch(self, examples: Sequence[Example], chance: Random) -> Batch:
        lessons = [self._lesson(example, chance) for example in examples]
        readings = [lesson.reading for lesson in lessons if len(lesson.reading.keys) > 1]
        models = [reading for reading in readings if chance.random() < GIBBERISH_SHARE]
        return Batch(lessons, [self._gibberish(model, readings, chance) for model in models])

    def _steps(self, node: Node, function: int, position: int) -> Iterator[tuple[int, int, Node]]:
        yield function, position, node
        if node.is_call:
            own = look_up(self.domain.grammar.index, symbol_of(node), "symbol")
            for place, child in enumerate(node.children):
                yield from self._steps(child, own, place)
            if len(node.children) < self.domain.grammar.arities[own][-1]:
                yield own, len(node.children), _CLOSE

    def _plan(self, form: str) -> tuple[np.ndarray, list[Place]]:
        if form not in self._plans:
            domain, grammar, places = self.domain, self.domain.grammar, []
            rows: list[tuple[int, int, int]] = []
            for function, position, node in self._steps(read_form(domain.notation, form), ROOT, 0):
                slot = slot_name(grammar.symbols[function], position)
                copier = domain.copiers.get((slot, Kind.of(node.label, domain.is_text)))
                if node is _CLOSE:
                    wanted = END
                elif (
                    copier is None or node.is_call or untyped(node.label) in grammar.variable_names
                ):
                    wanted = look_up(grammar.index, symbol_of(node), "symbol")
                else:
                    wanted = UNKNOWN
                    places.append(Place(len(rows), slot, node.label, copier))
                rows.append((function, position, wanted))
            self._plans[form] = np.array(rows), places
        return self._plans[form]

    def _lesson(self, example: Example, chance: Random) -> Lesson:
        domain, index = self.domain, self.domain.grammar.index
        original = domain.read(example.lang, example.text, example.entities)
        steps, places = self._plan(example.form)
        spans = {p.label: original.find(p.label, domain.styles[p.copier].kind) for p in places}
        swaps = self._draw_swaps(original, places, spans, chance)
        reading, moved = self._rewrite(original, swaps, list(spans.values()), chance)
        steps, copies = steps.copy(), {}
        for step, _, label, copier in places:
            found = [(moved[start], moved[end]) for start, end in spans[label]]
            swap = swaps.get(spans[label][0]) if found else None
            leaf = swap.label if swap else label
            spelt = leaf and occurrences(
                reading.keys, keys_of(domain.styles[copier].kind.core(leaf))
            )
            # With its mark hidden, a name in other words can be told only by its own symbol.
            is_hidden = not spelt and not any(span in reading.marks for span in found)
            if not found or (is_hidden and f"{LEAF}{leaf}" in index and leaf):
                steps[step, 2] = look_up(index, f"{LEAF}{leaf}", "symbol")
            else:
                steps[step, 2], copies[step] = copier, found
        return Lesson(reading, steps, copies)

    def _draw_swaps(
        self, reading: Reading, places: list[Place], spans: dict[str, list[Span]], chance: Random
    ) -> dict[Span, Swap]:
        swaps: dict[Span, Swap] = {}
        for label, place in {place.label: place for place in places}.items():
            if len(spans[label]) != 1 or chance.random() >= self.swap_rate:
                continue
            (span,) = spans[label]
            others = (other for own in spans if own != label for other in spans[own])
            if not any(overlap(span, other) for other in others):
                swap = self._draw_name(reading, span, place, chance)
                if swap and swap.pieces and not occurrences(reading.keys, keys_in(swap.pieces)):
                    swaps[span] = swap
        return swaps

    def _draw_name(self, reading: Reading, span: Span, place: Place, chance: Random) -> Swap | None:
        style, pool = self.domain.styles[place.copier], (reading.lang, place.slot)
        own = reading.pieces[span[0] : span[1]]
        other = chance.choice(self._names[pool]) if self._names.get(pool) else None
        is_open = not style.kind.is_bare or self._variety.get(pool, 0) >= FEWEST_TO_SWAP
        if style.kind.is_number and style.case and own[0].key[-1].isdigit():
            return Swap(split_pieces(_invent_number(chance)), None, None)
        if chance.random() < INVENTED_SHARE / (1 if is_open else 3) and not style.kind.is_number:
            is_spelt = style.case and keys_in(own) == keys_of(style.kind.core(place.label))
            slots = (place.slot,) * (chance.random() < 0.5)
            mark = Entry("", None, reading.lang, slots, 0)
            pieces = _invent_name(own + split_pieces(other.name if other else ""), style, chance)
            return Swap(pieces, None, None if is_spelt and chance.random() < 0.7 else mark)
        if is_open and other and (label := style.dress(str(other.constant))):
            return Swap(split_pieces(other.name), label, None)
        return None

    def _rewrite(
        self, reading: Reading, swaps: dict[Span, Swap], named: list[list[Span]], chance: Random
    ) -> tuple[Reading, dict[int, int]]:
        """The varied question, and where each boundary between pieces has moved to."""
        old, pieces, moved = reading.pieces.copy(), [], {0: 0}
        if old and chance.random() < TYPO_RATE:
            i = chance.randrange(len(old))
            if not any(overlap((i, i + 1), span) for spans in named for span in spans):
                old[i] = _with_typo(old[i], chance)
        ends, start = dict(swaps.keys()), 0
        while start < len(old):
            end = ends.get(start, start + 1)
            *inner, last = swaps[start, end].pieces if start in ends else old[start:end]
            pieces += [*inner, last._replace(tail=old[end - 1].tail)]
            moved[end], start = len(pieces), end
        keys = keys_in(pieces)
        marks = self.domain.lexicon.find(reading.lang, keys)
        for (start, end), entries in reading.marks.items():
            if start in moved and end in moved and not entries[0].name:
                marks.setdefault((moved[start], moved[end]), []).append(entries[0])
        marks = _some_of(marks, chance)
        for (start, end), swap in swaps.items():
            if swap.mark:
                marks[moved[start], moved[end]] = [swap.mark]
        if keys and chance.random() < FALSE_MARK_RATE:
            i = chance.randrange(len(keys))
            marks.setdefault((i, i + 1), [Entry("", None, reading.lang, (), 0)])
        return Reading(reading.lang, pieces, keys, marks), moved

    def _gibberish(self, model: Reading, others: Sequence[Reading], chance: Random) -> Reading:
        """A question with most of its words made up, as one about something else would seem."""
        words = [p for other in others if other.lang == model.lang for p in other.pieces]
        pieces = model.pieces.copy()
        count = max(2, round(len(pieces) * chance.uniform(0.5, 1.0)))
        named = {i for start, end in model.marks for i in range(start, end)}
        for i in {*chance.sample(range(len(pieces)), count), *named}:
            first, second = (piece.text for piece in chance.choices(words, k=2))
            text = first if is_unspaced(first) else first[len(first) // 2 :] + second[:3][::-1]
            pieces[i] = Piece(fold(text), text, pieces[i].tail)
        keys = keys_in(pieces)
        return Reading(model.lang, pieces, keys, self.domain.lexicon.find(model.lang, keys))


def _some_of(marks: Marks, chance: Random) -> Marks:
    """Marks as they are on new questions, where some names are unknown, and some lack a type."""
    kept = {}
    for span, entries in marks.items():
        rate = min(HIDDEN_RARE_MARK_RATE / entry.uses if entry.uses else 0 for entry in entries)
        if chance.random() >= max(rate, HIDDEN_MARK_RATE):
            is_typed = chance.random() >= HIDDEN_MARK_RATE
            kept[span] = entries if is_typed else [entries[0]._replace(slots=())]
    return kept


def _invent_number(chance: Random) -> str:
    number = chance.randrange(10 ** chance.choice([1, 2, 2, 3, 4, 6]))
    return chance.choices([f"{number}", f"{number:,}", f"{number / 10}"], [8, 1, 1])[0]


def _invent_name(material: Sequence[Piece], style: Style, chance: Random) -> list[Piece]:
    if is_unspaced(material[0].key):
        return chance.choices(material, k=chance.randint(2, 5))
    letters = "".join(piece.text for piece in material)
    n_words = chance.choice([1, 1, 2] if style.kind.is_bare else [1, 1, 2, 2, 3])
    words = ("".join(chance.choices(letters, k=chance.randint(3, 9))) for _ in range(n_words))
    return [Piece(fold(word), word, " ") for word in words]


def _with_typo(piece: Piece, chance: Random) -> Piece:
    text = piece.text
    if len(text) < 3 or not text.isalpha() or is_unspaced(text):
        return piece
    i = chance.randrange(len(text) - 1)
    slip = chance.choice(["", text[i] * 2, chance.choice(text)])
    swapped = text[:i] + text[i + 1] + text[i] + text[i + 2 :]
    text = swapped if chance.random() < 0.25 else text[:i] + slip + text[i + 1 :]
    return Piece(fold(text), text, piece.tail)
