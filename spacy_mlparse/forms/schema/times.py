"""The arguments of a schema that take times or have units, and their values in examples."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from ..nodes import LIST, Node, keyword_name, quote_of, quoted, unquoted
from ..notations.typed import branch, leaf
from ..times import FORMATS, comparable, find_value, format_of, read_time, unit_of
from ..times.units import UNITS
from ..tokens import Interval, identifier_words, keys_of, occurrences
from .checking import Schema
from .parts import closed_set
from .places import TOP, Place, enter, places_of, with_positions, without_positions


class TimeArgument(NamedTuple):
    """How an argument's times are read. Saved models have the fields in this order."""

    format: str
    has_seconds: bool = True  # False if its examples are written as 07:30.
    usual_hours: Sequence[int] = ()  # As for `read_time`.


class Measure(NamedTuple):
    """An argument's unit, and the units of the arguments beside it."""

    unit: str
    others: tuple[str, ...]


class Request(NamedTuple):
    """A text in a language, with a form that is `with_positions`."""

    text: str
    lang: str
    tree: Node


def stored_arguments(rules: Mapping[str, Any]) -> dict[Place, TimeArgument]:
    """Return the arguments that take times, given the `grammar` of an inventory."""
    return {tuple(place): TimeArgument(*fields) for place, *fields in rules.get("times", ())}


def format_at(schema: Schema, place: Place) -> str | None:
    """Return the one of the `FORMATS` that a schema gives a place, or None."""
    return next((o["format"] for o in schema.at(place) if o.get("format") in FORMATS), None)


def measure_at(schema: Schema, place: Place) -> Measure | None:
    """Return the unit that the name or the description of a place's argument gives, or None."""
    place = place[:-1] if place[-1:] == (LIST,) else place
    if not place or keyword_name(place[-1]) is None:
        return None
    above, name = place[:-1], schema.name_of(place[:-1], place[-1])
    descriptions = (str(option.get("description", "")) for option in schema.at(place))
    if not (unit := unit_of(identifier_words(name), " ".join(descriptions))):
        return None
    # An `hour` beside `minutes` takes its part of "7h30" too.
    words = (identifier_words(other) for other in schema.names(above))
    others = {unit_of(other) or other for other in words} & UNITS.keys() - {unit}
    return Measure(unit, tuple(sorted(others)))


def read_argument(
    schema: Schema,
    place: Place,
    argument: TimeArgument,
    text: str,
    lang: str,
    now: datetime,
    span: Interval | None = None,
) -> str | None:
    """Return the label of the time in a span of characters; None if it gives no valid one."""
    value = read_time(text, argument.format, lang, now, span=span, usual_hours=argument.usual_hours)
    if value is None:
        return None
    spellings = [value]
    if argument.format in ("time", "date-time"):
        at = value.find(":") + 3
        spellings += [value[:at] + value[at + 3 :]] * (value[at : at + 3] == ":00")
    labels = map(quoted, spellings if argument.has_seconds else spellings[::-1])
    return next((label for label in labels if not schema.fault(place, leaf(label))), None)


def _strings(tree: Node) -> Iterator[tuple[Place, str]]:
    leaves = ((place, node) for place, node in places_of(tree) if not node.is_call)
    return ((place, unquoted(node.label)) for place, node in leaves if quote_of(node.label))


def learn_arguments(
    schema: Schema, requests: Sequence[Request], known: Mapping[Place, TimeArgument]
) -> dict[Place, TimeArgument]:
    """Return the places at which examples have times, with those that are `known`.

    Where the schema gives no format, a place has times if its values are all in one ISO 8601
    format, and most of them are said in the requests, not all of them literally.
    """
    uses: dict[Place, list[tuple[Request, str]]] = defaultdict(list)
    for request in requests:
        for place, value in _strings(request.tree):
            uses[place].append((request, value))
    arguments = dict(known)
    for place, used in uses.items():
        fmt = format_at(schema, place) or (known[place].format if place in known else None)
        if not fmt and not any(map(closed_set, schema.at(place))):
            fmt = _inferred_format(used)
        if fmt:
            arguments[place] = _argument(fmt, [use for use in used if format_of(use[1]) == fmt])
    return arguments


def _is_spelt(value: str, text: str) -> bool:
    return bool(occurrences(keys_of(text), keys_of(value)))


def _inferred_format(used: Sequence[tuple[Request, str]]) -> str | None:
    fmt, *others = {format_of(value) for _, value in used}
    if others or not fmt or all(_is_spelt(value, request.text) for request, value in used):
        return None
    n_said = sum(any(find_value(request.text, value, fmt, request.lang)) for request, value in used)
    return fmt if 2 * n_said > len(used) else None


def _argument(fmt: str, used: Sequence[tuple[Request, str]]) -> TimeArgument:
    """Learn the spelling of times, and their hours: those said as "at 7", or failing that all."""
    if fmt not in ("time", "date-time"):
        return TimeArgument(fmt)
    hours, bare = [], []
    for (text, lang, _), value in used:
        moment = comparable(value, fmt)
        assert isinstance(moment, datetime)
        hours.append(moment.hour)
        other = (moment + timedelta(hours=12 if moment.hour < 12 else -12)).isoformat()
        spans, other_spans = (
            {span for span, _ in find_value(text, wanted, "time", lang)}
            for wanted in (moment.time().isoformat(), other.partition("T")[2])
        )
        bare += [moment.hour] * bool(spans & other_spans)
    has_seconds = not used or any(value.partition("+")[0].count(":") > 1 for _, value in used)
    return TimeArgument(fmt, has_seconds, sorted(bare or hours))


def _replaced(
    node: Node, change: Callable[[Place, str], str | None], place: Place = TOP
) -> Node | None:
    """Apply `change` to each string in order. An argument goes if None is given for its value."""
    if not node.is_call:
        label = change(place, node.label) if quote_of(node.label) else node.label
        return leaf(label) if label else None
    inside = enter(place, node.label)
    children = [new for child in node.children if (new := _replaced(child, change, inside))]
    is_emptied = node.children and not children and (node.keyword is not None or len(inside) > 1)
    return None if is_emptied else branch(node.label, children)


def with_spoken_times(
    request: Request, format_for: Callable[[Place], str | None]
) -> tuple[Node, list[str]]:
    """Put the request's own words in the place of each time in its form.

    A parser that learns from this form learns to point at a time, and learns no time by heart.

    Returns:
        The new form, and the times that it leaves out, as no words can be read as them.
    """
    text, lang, tree = request
    times = [(value, fmt) for place, value in _strings(tree) if (fmt := format_for(place))]
    if not times:
        return tree, []
    options = [[span for span, _ in find_value(text, value, fmt, lang)] for value, fmt in times]
    words: dict[int, str | None] = {}
    taken: set[Interval] = set()
    # "Tomorrow" can be any date, so the surest values choose first, and then the earliest.
    for n in sorted(range(len(times)), key=lambda n: (len(options[n]), times[n][0])):
        value = times[n][0]
        if span := min(options[n], key=taken.__contains__, default=None):
            taken.add(span)
        words[n] = text[slice(*span)] if span else value if _is_spelt(value, text) else None
    labels = (words[n] and quoted(str(words[n])) for n in range(len(times)))
    spoken = _replaced(tree, lambda place, label: next(labels) if format_for(place) else label)
    return spoken or tree, [times[n][0] for n in words if not words[n]]


def with_standard_times(
    tree: Node, arguments: Mapping[Place, TimeArgument], lang: str, now: datetime
) -> Node:
    """Write each time in a form in one way, so that `PT90M` equals `PT1H30M` and "90 minutes"."""

    def standard(place: Place, label: str) -> str:
        if place not in arguments:
            return label
        (fmt, _, hours), value = arguments[place], unquoted(label)
        if format_of(value) != fmt:
            value = read_time(value, fmt, lang, now, usual_hours=hours) or value
        return quoted(str(comparable(value, fmt) or value))

    return without_positions(_replaced(with_positions(tree), standard) or tree)


def implied_now(text: str, values: Sequence[str], lang: str) -> datetime | None:
    """Return a time from which a request's words mean its ISO 8601 values; None if any will do."""
    timed = [(v, fmt) for v in values if (fmt := format_of(v)) and not _is_spelt(v, text)]
    found = [(fmt, value, list(find_value(text, value, fmt, lang))) for value, fmt in timed]

    def count_right(now: datetime) -> int:
        return sum(
            any(
                comparable(read_time(text, fmt, lang, now, span=span) or "", fmt)
                == comparable(value, fmt)
                for span, _ in spans
            )
            for fmt, value, spans in found
        )

    nows = [now for fmt, _, spans in found if fmt != "duration" for _, now in spans]
    return max(nows, key=count_right, default=None)
