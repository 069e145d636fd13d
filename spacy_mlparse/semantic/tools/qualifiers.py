"""Variations that add a condition to a command, or narrow what it acts on.

A call that ignored such words would do more than was asked. Some of the time the added words are
harmless ones, so that the parser learns their meaning and not the length of the request.
"""

import re
from random import Random
from typing import Any

from ...forms.tokens import keys_of
from .catalogue import Function, Trait
from .lessons import Lesson
from .phrases import in_language, phrases
from .splicing import appended, ends_in_free_text, prefixed, size_of, spliced

HARMLESS_SHARE = 0.3
LATEST_DETERMINER = 6  # Its place in the request.
_FINDS = re.compile(r"\b(search|find|browse|recommend|calculate|compute|estimate|analy[sz]e)\b")


def _words(table: str, lesson: Lesson) -> Any:
    """Return a table's entry for a lesson's language; None if its call only looks something up."""
    function = lesson.function
    if function is None or function.is_query or _FINDS.search(function.description.texts[0]):
        return None
    return in_language(phrases("qualifiers")[table], lesson.utterance)


def _condition(words: Any, rng: Random, *, is_harmless: bool) -> str:
    if is_harmless:
        if "facts" in words and rng.random() < 0.6:
            return rng.choice(words["harmless_frames"]).format(rng.choice(words["facts"]))
        return rng.choice(words["harmless"])
    clause = rng.choice(words["clauses"])
    if "subjects" in words and rng.random() < 0.4:
        clause = f"{rng.choice(words['subjects'])} {rng.choice(words['predicates'])}"
    return rng.choice(words["frames"]).format(clause)


def with_condition(lesson: Lesson, _: Lesson, rng: Random) -> Lesson | None:
    """Put a clause such as "if it rains" before or after a command."""
    if not (words := _words("conditions", lesson)):
        return None
    is_harmless = rng.random() < HARMLESS_SHARE
    clause = _condition(words, rng, is_harmless=is_harmless)
    if clause.endswith((",", " then", " so")) or ends_in_free_text(lesson) or rng.random() < 0.55:
        whole = prefixed(lesson, clause + rng.choice(["", ","]) * (clause[-1] != ","))
        added = 0, size_of(whole) - size_of(lesson)
    else:
        whole = appended(lesson, rng.choice(["", "", ", "]) + clause)
        added = size_of(lesson), size_of(whole)
    return whole if is_harmless else whole._replace(leftover=added)


def _without_open_arguments(lesson: Lesson) -> Function:
    """Return a lesson's function without the unused arguments that could take added words."""
    assert lesson.function is not None
    kept = [
        argument
        for argument in lesson.function.arguments
        if lesson.values_of(argument) or Trait.CLOSED in argument.description.traits
    ]
    return lesson.function._replace(arguments=tuple(kept))


def _determiner(lesson: Lesson, determiners: list[str]) -> int | None:
    """Return the place of the determiner just before the thing that a command acts on."""
    keys = lesson.utterance.keys
    taken = {n for value in lesson.values if value.span for n in range(*value.span)}
    for place in range(1, min(LATEST_DETERMINER, len(keys) - 1)):
        if keys[place] in determiners and keys[place + 1] not in (*determiners, "of"):
            return None if place in taken else place
    return None


def with_restriction(lesson: Lesson, _: Lesson, rng: Random) -> Lesson | None:
    """Narrow a command by words that no argument takes, as in "delete my old photos"."""
    if not (words := _words("restrictions", lesson)):
        return None
    places = {} if ends_in_free_text(lesson) else {"after": size_of(lesson)}
    if "determiners" in words:
        if (place := _determiner(lesson, words["determiners"])) is None:
            return None
        places["before"] = place + 1
        if rng.random() < 0.25 and "all" not in lesson.utterance.keys:
            places["parts"] = place
    if not (kinds := [kind for kind in places if kind in words]):
        return None
    kind, function = rng.choice(kinds), _without_open_arguments(lesson)
    harmless = words.get("harmless" if kind == "after" else f"harmless_{kind}")
    is_harmless = bool(harmless) and rng.random() < HARMLESS_SHARE
    added, start = rng.choice(harmless if is_harmless else words[kind]), places[kind]
    options = (o.texts[0] for argument in function.arguments for o in argument.options.values())
    named = {key for text in (*function.description.texts, *options) for key in keys_of(text)}
    if not is_harmless and keys_of(added)[-1] in named - {"of"}:
        return None
    whole = spliced(lesson, (start, start), added)._replace(function=function)
    end = start + size_of(whole) - size_of(lesson)
    return whole if is_harmless else whole._replace(leftover=(start, end))
