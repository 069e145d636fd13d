"""Makes further lessons from a plain one: other wordings, real turns, and requests to refuse.

Each function returns None if it does not suit the lesson.
"""

import re
from collections.abc import Callable
from random import Random

from ...forms.tokens import Interval, QuestionToken, keys_in, keys_of, overlap, tokenize
from ..pointer.augmentation import made_up_word
from ..refusals import NO_FUNCTION, NOT_A_COMMAND
from .catalogue import Trait
from .lessons import Lesson, Value
from .phrases import in_language, phrases, verb_position, verbs
from .qualifiers import with_condition, with_restriction
from .splicing import LONGEST_PLAIN_VALUE, appended, ends_in_free_text, prefixed, size_of, spliced

LONGEST_PREPOSITION = 4  # In characters.
_FRAME = re.compile(r"(.*)\{(\w*)\}(.*)")
_FREE_TEXT = re.compile("todo|task|text|content|message|body|note|title|query|topic|subject|item")
_TIME_UNIT = re.compile("(hour|minute|second)s$")

# Takes a lesson, and any other from the same source.
Variation = Callable[[Lesson, Lesson, Random], Lesson | None]


def _phrase(table: str, lesson: Lesson, rng: Random) -> str | None:
    choices = in_language(phrases()[table], lesson.utterance)
    return rng.choice(choices) if choices else None


def _spelt(lesson: Lesson) -> list[Value]:
    """Return the values that have words of their own."""
    spans = [value.span for value in lesson.values if value.span]
    return [v for v in lesson.values if v.span and sum(overlap(v.span, s) for s in spans) == 1]


def in_frame(lesson: Lesson, frame: str) -> Lesson | None:
    """Put an English command in a frame such as "thanks for {ing}"."""
    place = verb_position(lesson.utterance.keys) if lesson.utterance.is_english else None
    if place is None or any(value.span and value.span[0] <= place for value in lesson.values):
        return None
    parts = _FRAME.fullmatch(frame)
    assert parts is not None
    forms = verbs().get(lesson.utterance.tokens[place].text.lower())
    if forms is None or (parts[3].strip("?!\"' ") and ends_in_free_text(lesson)):
        return None
    return appended(spliced(lesson, (0, place + 1), parts[1] + forms[parts[2]]), parts[3])


def reworded(lesson: Lesson, _: Lesson, rng: Random) -> Lesson | None:
    """Ask for the same in a roundabout way, which may have a negation or thanks in it."""
    if (chance := rng.random()) < 0.4 and lesson.utterance.is_english:
        return prefixed(lesson, rng.choice(phrases()["preambles"]))
    if chance < 0.5 and lesson.utterance.is_english and not ends_in_free_text(lesson):
        return appended(lesson, ". " + rng.choice(phrases()["closings"]))
    return in_frame(lesson, rng.choice(phrases()["commands"]))


def refused(lesson: Lesson, refusal: str) -> Lesson:
    """Make a lesson's request one to refuse. A statement is offered no query, which may suit it."""
    others = [f for f in lesson.others if refusal == NO_FUNCTION or not f.is_query]
    others = [*filter(None, [lesson.function]), *others]
    return Lesson(lesson.utterance, None, others, refusal=refusal)


def as_statement(lesson: Lesson, _: Lesson, rng: Random) -> Lesson | None:
    """Negate a command, or ask or tell about it."""
    kind, frames = rng.choice(sorted(phrases()["statements"].items()))
    if lesson.function and lesson.function.is_query and kind in ("asked", "supposed"):
        return None
    framed = in_frame(lesson, rng.choice(frames))
    return framed and refused(framed, NOT_A_COMMAND)


def unfinished(lesson: Lesson, _: Lesson, rng: Random) -> Lesson | None:
    """Cut a command short, as a pause in speech does: "turn off the lights in the"."""
    if not (words := in_language(phrases()["unfinished"], lesson.utterance)):
        return None
    keys, spans = lesson.utterance.keys, [value.span for value in lesson.values if value.span]
    # A preposition may end a whole command, unless a value was to follow it.
    before_values = {start - 1 - (keys[start - 1] in words["articles"]) for start, _ in spans}
    prepositions = set(words["prepositions"]) - {words.get("particles", {}).get(k) for k in keys}
    ends = [
        place + 1
        for place, key in enumerate(keys[:-1])
        if place and (key in words["articles"] or key in prepositions and place in before_values)
    ]
    if not ends:
        return None
    end = rng.choice(ends)
    last = lesson.utterance.tokens[end - 1]._replace(tail="")
    return refused(spliced(lesson, (end - 1, len(keys)), [last]), NOT_A_COMMAND)


def joined(lesson: Lesson, other: Lesson, rng: Random) -> Lesson | None:
    """Follow a command with another, which its call leaves unexplained."""
    joiner, name = _phrase("joiners", lesson, rng), other.function and other.function.name
    if not joiner or not name or other.utterance.true_lang != lesson.utterance.true_lang:
        return None
    first = appended(lesson, joiner)
    both = appended(first, prefixed(other, []).utterance.tokens)
    if size_of(first) == size_of(lesson):  # The joiner is only punctuation.
        tokens, last = both.utterance.tokens, size_of(lesson) - 1
        tokens[last] = tokens[last]._replace(tail=f"{joiner} ")
    return both._replace(
        others=[function for function in lesson.others if function.name != name],
        leftover=(size_of(first), size_of(both)),
        joints=[(size_of(lesson), size_of(first))],
    )


def after_retraction(lesson: Lesson, other: Lesson, rng: Random) -> Lesson | None:
    """Begin with another command, which is forbidden or taken back."""
    frame = rng.choice(["don't {},", "don't {}, just", "instead of {ing},", "{}, no wait,"])
    framed = in_frame(other, frame) if lesson.utterance.is_english else None
    return framed and prefixed(lesson, framed.utterance.tokens)


def _rival(
    lesson: Lesson, other: Lesson, rng: Random
) -> tuple[Value, Interval, list[QuestionToken]] | None:
    """Choose a short value, and another for its argument.

    Returns:
        The value, its span with any preposition and unit, and those words with the other value.
    """
    if not (values := _spelt(lesson)):
        return None
    value, tokens = rng.choice(values), lesson.utterance.tokens
    assert value.span is not None and lesson.function is not None
    (start, end), argument = value.span, lesson.function.argument_at(value.place)
    rivals = [
        other.utterance.tokens[slice(*v.span)]
        for v in other.values
        if v.span and v.place[1:] == value.place[1:]
    ]
    if argument and keys_in(tokens[start:end]) in (
        options := [keys_of(o.texts[0]) for o in argument.options.values()]
    ):
        rivals += [
            tokenize(" ".join(keys)) for keys in options if keys and lesson.utterance.is_english
        ]
    wrong = [_with_other_digits(token, rng) for token in rng.choice(rivals or [tokens[start:end]])]
    if keys_in(wrong) == keys_in(tokens[start:end]) or end - start > LONGEST_PLAIN_VALUE:
        return None
    taken = {n for each in values if each.span for n in range(*each.span)}
    first = start - (start > 1 and start - 1 not in taken and rng.random() < 0.4)
    last = end + (end < len(tokens) and end not in taken and tokens[end - 1].key.isdigit())
    said = [*tokens[first:start], *wrong, *tokens[end:last]]
    said = [token._replace(tail=token.tail or " ") for token in said]
    return value, (first, last), [*said[:-1], said[-1]._replace(tail=" ")]


def corrected(lesson: Lesson, other: Lesson, rng: Random) -> Lesson | None:
    """Say a wrong value first, as in "5 minutes, no, 10 minutes"."""
    word = _phrase("corrections", lesson, rng)
    if not word or not (found := _rival(lesson, other, rng)):
        return None
    (value, (first, last), said), tokens = found, lesson.utterance.tokens
    if rng.random() < 0.6 or ends_in_free_text(lesson):
        said[-1] = said[-1]._replace(tail=", " if word[0] in ",，" else " ")
        return spliced(lesson, (first, first), [*said, *tokenize(word)])
    assert value.span is not None
    said[-1] = said[-1]._replace(tail=tokens[last - 1].tail)
    opening = appended(spliced(lesson, (first, last), said), word)
    span = value.span[0] + size_of(opening) - first, value.span[1] + size_of(opening) - first
    whole = appended(opening, tokens[first:last])
    return whole._replace(values=[*whole.values, value._replace(span=span)])


def with_second_value(lesson: Lesson, other: Lesson, rng: Random) -> Lesson | None:
    """Give two values where one fits, as in "the kitchen and bedroom lights"."""
    word = _phrase("conjunctions", lesson, rng)
    if not word or not (found := _rival(lesson, other, rng)):
        return None
    value, (first, _), said = found
    argument = lesson.function and lesson.function.argument_at(value.place)
    # Free text, such as what to buy, may itself hold a conjunction.
    if not argument or argument.is_list or _FREE_TEXT.search(argument.description.texts[0]):
        return None
    whole = spliced(lesson, (first, first), [*said, *tokenize(word)])
    return whole._replace(leftover=(first, first + len(said)))


def _with_other_digits(token: QuestionToken, rng: Random) -> QuestionToken:
    text = str(rng.randint(1, 12) * rng.choice([1, 1, 5])) if token.text.isdigit() else None
    return QuestionToken(text, text, token.tail) if text else token


def with_exception(lesson: Lesson, _: Lesson, rng: Random) -> Lesson | None:
    """Exclude a value, as in "all the lights except the kitchen"."""
    word, tokens = _phrase("exceptions", lesson, rng), lesson.utterance.tokens
    spans = [v.span for v in _spelt(lesson) if v.span and not tokens[v.span[0]].key[0].isdigit()]
    spans = [(start, end) for start, end in spans if start and end - start <= LONGEST_PLAIN_VALUE]
    if not word or not spans or ends_in_free_text(lesson):
        return None
    start, end = rng.choice(spans)
    first = start
    while first > 2 and len(tokens[first - 1].key) <= LONGEST_PREPOSITION and start - first < 2:
        first -= 1
    everything = rng.choice(["all", "every", "everywhere", "everything", "", ""])
    base = spliced(lesson, (first, end), everything * lesson.utterance.is_english)
    whole = appended(appended(base, word), tokens[start:end])
    return whole._replace(leftover=(size_of(base), size_of(whole)))


def as_reply(lesson: Lesson, other: Lesson, rng: Random) -> Lesson | None:
    """Make a turn that follows a question about a missing value."""
    function, values, chance = lesson.function, _spelt(lesson), rng.random()
    if function is None or not values:
        return None
    value = rng.choice(values)
    argument = function.argument_at(value.place)
    assert argument is not None and value.span is not None
    required = [a.name for a in function.arguments if Trait.REQUIRED in a.description.traits]
    later = [name for name in required if name != argument.name and rng.random() < 0.5]
    pending = function.pending([argument.name, *later])
    if chance < 0.12 and lesson.utterance.is_english:
        text = spliced(lesson, (0, size_of(lesson)), rng.choice(phrases()["withdrawals"]))
        return Lesson(text.utterance, None, [pending], refusal=NOT_A_COMMAND)
    if chance < 0.35 and other.function:  # The user goes on to something else.
        if other.function.name == function.name:
            return other._replace(function=other.function.pending([argument.name, *later]))
        return other._replace(
            others=[*(f for f in other.others if f.name != pending.name), pending]
        )
    (start, end), tokens = value.span, lesson.utterance.tokens
    end += end < len(tokens) and tokens[end - 1].key.isdigit() and rng.random() < 0.6
    start -= start > 0 and len(tokens[start - 1].key) <= LONGEST_PREPOSITION and rng.random() < 0.3
    bare = spliced(spliced(lesson._replace(values=[value]), (end, len(tokens)), []), (0, start), [])
    if chance < 0.42:
        return Lesson(bare.utterance, None, [function], refusal=NOT_A_COMMAND)
    reply = rng.choice(phrases()["replies"]) if lesson.utterance.is_english else ""
    before, _, after = reply.partition("{}")
    return appended(spliced(bare, (0, 0), before), after)._replace(function=pending)


def with_unknown_value(lesson: Lesson, other: Lesson, rng: Random) -> Lesson | None:
    """Put a made-up word in the place of a closed set's value."""
    function, words = lesson.function, [key for key in other.utterance.keys if key.isalpha()]
    arguments = ((v.span, function and function.argument_at(v.place)) for v in _spelt(lesson))
    spans = [
        s
        for s, a in arguments
        if s
        and a
        and {Trait.CLOSED, Trait.STRING} <= {*a.description.traits}
        and Trait.REQUIRED not in a.description.traits
    ]
    if not spans or not words:
        return None
    span, word = rng.choice(spans), made_up_word(*rng.choices(words, k=2))
    return spliced(lesson, span, word)._replace(leftover=(span[0], span[0] + 1))


def with_narrower_schema(lesson: Lesson, rng: Random) -> Lesson:
    """Take away an argument that the request gives, or its value from a closed set."""
    function, values = lesson.function, _spelt(lesson)
    if function is None or not values or lesson.leftover:
        return lesson
    value = rng.choice(values)
    argument = function.argument_at(value.place)
    assert argument is not None
    if value.label in argument.options and rng.random() < 0.6:
        options = {
            label: option for label, option in argument.options.items() if label != value.label
        }
        kept = [a._replace(options=options) if a is argument else a for a in function.arguments]
        matches = {span: e for span, e in lesson.utterance.matches.items() if span != value.span}
        utterance = lesson.utterance._replace(matches=matches)
        return lesson._replace(
            utterance=utterance, function=function._replace(arguments=tuple(kept))
        )
    stem = _TIME_UNIT.sub("*", argument.name)
    measures = [a for a in function.arguments if _TIME_UNIT.sub("*", a.name) == stem]
    if measures[1:]:
        # With no `hours`, "2 hours" is for `minutes`.
        heir = rng.choice([a for a in measures if a is not argument])
        if sum(bool(lesson.values_of(a)) for a in measures) > 1:
            return lesson
        kept = [a for a in function.arguments if a is heir or a not in measures]
        moved = [v._replace(place=heir.place) if v is value else v for v in lesson.values]
        return lesson._replace(function=function._replace(arguments=tuple(kept)), values=moved)
    kept = [other for other in function.arguments if other is not argument]
    return lesson._replace(function=function._replace(arguments=tuple(kept)), leftover=value.span)


# How often each is drawn, against the others.
VARIATIONS: dict[Variation, int] = {
    reworded: 6,
    as_statement: 12,
    unfinished: 3,
    joined: 3,
    after_retraction: 1,
    corrected: 4,
    with_second_value: 3,
    with_exception: 3,
    with_condition: 4,
    with_restriction: 10,
    as_reply: 3,
}


def varied(lesson: Lesson, other: Lesson, rng: Random) -> Lesson | None:
    """Apply a random one of the `VARIATIONS` to a lesson that has a call."""
    (variation,) = rng.choices(list(VARIATIONS), list(VARIATIONS.values()))
    return variation(lesson, other, rng) if lesson.utterance.tokens else None
