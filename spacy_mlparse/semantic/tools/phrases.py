"""The phrases of the YAML files, and the little English grammar that filling them in needs."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from random import Random
from typing import Any

import srsly

from ...forms.tokens import Keys, keys_of
from ...language.guessing import likeliest_language
from ...util.codes import NO_LANGUAGE
from ..pointer.domain import Utterance

VERB_FORMS = "", "past", "done", "ing"


@cache
def phrases(name: str = "phrases") -> Mapping[str, Any]:
    return srsly.read_yaml(Path(__file__).with_name(f"{name}.yaml"))


def in_language(table: Mapping[str, Any], utterance: Utterance) -> Any:
    """Return a table's entry for a request's named or detected language; None if it has none."""
    lang = utterance.true_lang.partition("-")[0]
    return table.get(likeliest_language(utterance.text) if lang == NO_LANGUAGE else lang)


@cache
def verbs() -> dict[str, dict[str, str]]:
    """Return the `VERB_FORMS` of each verb that may open a command."""
    rows = (entry.split(":") for entry in phrases()["verbs"].split())
    return {row[0]: dict(zip(VERB_FORMS, _inflected(row), strict=True)) for row in rows}


def _inflected(row: list[str]) -> list[str]:
    verb, stem = row[0], row[0].removesuffix("e")
    past = verb[:-1] + "ied" if verb[-1] == "y" and verb[-2] not in "aeo" else stem + "ed"
    return row if row[1:] else [verb, past, past, stem + "ing"]


@cache
def _openings() -> list[Keys]:
    return list(map(keys_of, phrases()["openings"]))


def verb_position(keys: Keys, start: int = 0) -> int | None:
    """Return the place of the verb of an English command; None if it is worded in another way."""
    for opening in _openings():
        if keys[start : start + len(opening)] == opening:
            return verb_position(keys, start + len(opening))
    return start if len(keys) > start + 1 and keys[start] in _verb_keys() else None


@cache
def _verb_keys() -> set[str]:
    return {keys_of(verb)[0] for verb in verbs()}


def plural(noun: str) -> str:
    if noun[-1] == "y" and noun[-2:-1] not in "aeo":
        return noun[:-1] + "ies"
    return noun if noun[-1] == "s" else noun + ("es" if noun.endswith(("ch", "sh", "x")) else "s")


def about(request: str, noun: str, rng: Random) -> str:
    """Fill in one of an action's `requests` with the thing that it is about."""
    many = plural(noun)
    return request.format(
        it=noun,
        many=many,
        a=rng.choice([f"a{'n' * (noun[0] in 'aeiou')} {noun}"] * 5 + [f"a new {noun}", noun]),
        the=f"{rng.choice(['the', 'the', 'my', 'my', 'this', 'that', 'our', ''])} {noun}".strip(),
        all=f"{rng.choice(['all', 'all my', 'my', 'the', 'all the'])} {many}",
    )
