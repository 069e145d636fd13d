"""The languages, characters, labels and tags that size a dependency network."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, TypedDict

from torch import Tensor

from ..language.branches import assign_branches
from ..ud.sentence import ROOT_LABEL, Sentence, Word
from ..util.errors import MLParseError
from ..util.inventories import extended
from ..util.text import fold

UPOS = "UPOS"
COMMON_FROM = 5


class Item(NamedTuple):
    """What the network learns from."""

    lang: str
    sentence: Sentence
    words: list[Word]  # The sentence's, or a variation on them.
    positions: Sequence[int]  # The Doc index of each word's token.
    context: Tensor | None = None

    @property
    def text(self) -> "Text":
        return Text(self.lang, [word.form for word in self.words], self.context)


class Text(NamedTuple):
    """What the network reads. `context` has a vector for each word, from an outside encoder."""

    lang: str
    forms: list[str]
    context: Tensor | None = None


class Inventory(TypedDict):
    languages: list[str]
    branches: list[int]  # For each language, which copy of the shared parts serves it.
    characters: list[str]
    words: list[str]  # The common ones, folded.
    labels: list[str]  # Without the root's, which is never a choice.
    tags: list[str]  # "UPOS=NOUN" or "Case=Nom"; "Case=" is that feature's absence.
    context_width: int  # Of an outside encoder's vectors; 0 if there is none.


def extend_inventory(
    known: Mapping[str, Any] | None, items: Sequence[Item], context_width: int
) -> Inventory:
    known = known or dict.fromkeys(Inventory.__annotations__, ())
    words = [word for item in items for word in item.words]
    # Characters seen once stand in for unknown ones, which so get an embedding worth having.
    counts = Counter(fold("".join(word.form for word in words)))
    characters = sorted(character for character, count in counts.items() if count > 1)
    forms = Counter(fold(word.form) for word in words)
    common = sorted(form for form, count in forms.items() if count >= COMMON_FROM)
    labels = sorted({word.deprel for word in words if word.deprel} - {ROOT_LABEL})
    features = {
        pair for feats in {word.feats for word in words} if feats for pair in feats.split("|")
    }
    absences = {pair.partition("=")[0] + "=" for pair in features}
    upos = {f"{UPOS}={word.upos}" for word in words if word.upos}
    if not labels and not known["labels"]:
        raise MLParseError("No word in the training data has a label (DEPREL) other than root.")
    languages = extended(known["languages"], (item.lang for item in items))
    # An outside encoder serves all languages and changes in training, so a branch could not keep.
    trained = languages if context_width else {item.lang for item in items}
    return Inventory(
        languages=languages,
        branches=assign_branches(languages, known["branches"], trained),
        characters=extended(known["characters"], characters),
        words=extended(known.get("words", ()), common),
        labels=extended(known["labels"], labels),
        tags=extended(known["tags"], sorted(upos | features | absences)),
        context_width=context_width,
    )
