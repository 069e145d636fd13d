"""From an argument's scores to the ways in which a request may fill it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from ...forms.tokens import Interval, overlap
from ...util.arrays import sigmoid, softmax
from ..pointer.calls.domain import CallDomain
from ..pointer.calls.grammar import CallFrame
from ..pointer.domain import Utterance
from .catalogue import Argument, Trait

SPANS_TRIED, LEAST_PROB = 5, 0.004
# Above this probability, words that give no valid value make their argument a missing one.
SURE = 0.5


class Filling(NamedTuple):
    """An argument's values, each with its span if it was copied. With none it is left out."""

    prob: float
    values: tuple[tuple[str, Interval | None], ...] = ()
    is_unread: bool = False  # The request gives a value that cannot be read or is not allowed.
    is_unexplained: bool = False  # And the call would do something else without it.


def _best_spans(probs: np.ndarray, most: int) -> Iterator[tuple[float, Interval]]:
    """Yield the likeliest of [positions, longest name] spans, in tokens."""
    flat, longest = probs[1:].ravel(), probs.shape[1]
    places = np.flatnonzero(flat > LEAST_PROB)
    for place in places[np.argsort(-flat[places])][:most].tolist():
        start, extra = divmod(place, longest)
        yield float(flat[place]), (start, start + extra + 1)


class Filler:
    """Reads one argument's values in one request."""

    def __init__(self, domain: CallDomain, utterance: Utterance, argument: Argument) -> None:
        self.domain, self.utterance, self.argument = domain, utterance, argument
        self.frame = CallFrame(0, (), argument.place, None)
        self.is_closed = Trait.CLOSED in argument.description.traits

    def __call__(self, spans: np.ndarray, options: np.ndarray) -> list[Filling]:
        """Return the fillings, best first, given the results of `RequestScorer`."""
        allowed = [
            self.domain.may_write(self.utterance, o, self.frame) for o in self.argument.options
        ]
        options = np.where([True, *allowed], options if allowed else 0.0, -np.inf)
        if not self.argument.copy_symbols:
            spans = spans[:1, :1]
        found = (
            self._several(spans, options) if self.argument.is_list else self._one(spans, options)
        )
        return sorted((filling for filling in found if filling.prob), key=lambda f: -f.prob)

    def _copy(self, span: Interval) -> tuple[str | None, Interval]:
        """Return the value that a span gives, if any, and the span in whole words."""
        symbols = sorted(
            self.argument.copy_symbols, key=lambda s: -self.domain.formats[s].kind.is_number
        )
        for symbol in symbols:
            whole = self.domain.whole_span(self.utterance, span, symbol)
            if label := self.domain.copy(self.utterance, whole, symbol, self.frame):
                return label, whole
        return None, span

    def _unread(self, prob: float, span: Interval) -> Filling:
        """Return the filling for words that give no value."""
        symbols, given = self.argument.copy_symbols, (self.utterance, span)
        is_missing = Trait.REQUIRED in self.argument.description.traits or (
            not self.is_closed
            and any(self.domain.may_leave_out(*given, s, self.frame) for s in symbols)
        )
        return Filling(prob, (), is_unread=True, is_unexplained=not is_missing)

    def _one(self, spans: np.ndarray, options: np.ndarray) -> Iterator[Filling]:
        """Trust a span that gives a valid value. Where there is none, the options decide."""
        span_probs, (none, *of_options) = (
            softmax(spans.ravel()).reshape(spans.shape),
            softmax(options),
        )
        probs, places = defaultdict[str, float](float), dict[str, Interval]()
        invalid: list[tuple[float, Interval]] = []
        for prob, span in _best_spans(span_probs, SPANS_TRIED):
            label, whole = self._copy(span)
            if label is None:
                invalid.append((prob, span))
            else:
                probs[label] += prob
                places.setdefault(label, whole)
        absent, unread = float(span_probs[0, 0]), sum(prob for prob, _ in invalid)
        for label, prob in zip(self.argument.options, of_options, strict=True):
            probs[label] += (absent + unread) * float(prob)
        yield from (
            Filling(p, ((label, places.get(label)),))
            for label, p in probs.items()
            if p > LEAST_PROB
        )
        yield Filling(absent * float(none))
        if invalid:
            yield self._unread(unread * float(none), invalid[0][1])

    def _several(self, spans: np.ndarray, options: np.ndarray) -> Iterator[Filling]:
        """Yield a list of the likely spans and options. The least sure of them gives its `prob`."""
        found: dict[str, Interval | None] = {}
        taken, sureness, unread = list[Interval](), [1.0], None
        for prob, span in _best_spans(sigmoid(spans - spans[0, 0]), spans.size):
            if any(overlap(span, other) for other in taken):
                continue
            sureness.append(max(prob, 1 - prob))
            if prob > SURE:
                taken.append(span)
        values = [self._copy(span) for span in sorted(taken)]
        for label, prob in zip(
            self.argument.options, sigmoid(options[1:] - options[0]), strict=True
        ):
            if label not in dict(values):
                sureness.append(float(max(prob, 1 - prob)))
                found.update({label: None} if prob > SURE else {})
        invalid = [span for label, span in values if label is None]
        unread = invalid[len(found) :]  # An option may be what other words mean.
        valid = [(label, span) for label, span in values if label is not None]
        prob = min(sureness)
        yield self._unread(prob, unread[0]) if unread else Filling(prob, (*valid, *found.items()))
        yield Filling((1 - prob) / 10 * bool(taken or found))
