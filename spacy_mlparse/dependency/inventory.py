"""The languages, characters, labels and tags that size a dependency network."""

import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from ..core.errors import MLParseError
from ..core.network import extended
from .sentence import ROOT_LABEL, Sentence

UPOS = "UPOS"


class Item(NamedTuple):
    """What the network reads or learns from."""

    lang: str
    sentence: Sentence


class Inventory(TypedDict):
    languages: list[str]
    characters: list[str]
    labels: list[str]  # Without the root's, which is never a choice.
    tags: list[str]  # "UPOS=NOUN" or "Case=Nom"; "Case=" is that feature's absence.


def fold(form: str) -> str:
    return unicodedata.normalize("NFC", form.lower())


def extend_inventory(known: Mapping[str, Any] | None, items: Sequence[Item]) -> Inventory:
    known = known or dict.fromkeys(Inventory.__annotations__, ())
    words = [word for item in items for word in item.sentence.words]
    # Characters seen once stand in for unknown ones, which so get an embedding worth having.
    counts = Counter(fold("".join(word.form for word in words)))
    characters = sorted(character for character, count in counts.items() if count > 1)
    labels = sorted({word.deprel for word in words if word.deprel} - {ROOT_LABEL})
    features = {
        pair for feats in {word.feats for word in words} if feats for pair in feats.split("|")
    }
    absences = {pair.partition("=")[0] + "=" for pair in features}
    upos = {f"{UPOS}={word.upos}" for word in words if word.upos}
    if not labels and not known["labels"]:
        raise MLParseError("No word in the training data has a label (DEPREL) other than root.")
    return Inventory(
        languages=extended(known["languages"], (item.lang for item in items)),
        characters=extended(known["characters"], characters),
        labels=extended(known["labels"], labels),
        tags=extended(known["tags"], sorted(upos | features | absences)),
    )
