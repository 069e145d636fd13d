"""The languages, characters, labels and tags that size a dependency network."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import groupby
from typing import Any, TypedDict

from ..language.branches import assign_branches
from ..ud.sentence import ROOT_LABEL, TrainingSentence
from ..util.errors import MLParseError
from ..util.inventories import extended
from ..util.text import fold
from .bundles import UPOS, merge_bundles, write_bundles
from .xpos import Table, count_xpos, extend_tables, learn_table

COMMON_FROM = 5


class Inventory(TypedDict):
    languages: list[str]
    branches: list[int]  # For each language, which copy of the shared parts serves it.
    characters: list[str]
    words: list[str]  # The common ones, folded.
    labels: list[str]  # Without the root's, which is never a choice.
    tags: list[str]  # "UPOS=NOUN" or "Case=Nom"; "Case=" is that feature's absence.
    xpos: dict[str, Table]  # By language.
    bundles: dict[str, bytes]  # By language, those of its default treebank.
    multiword_languages: list[str]  # Those whose training data had multiword tokens.
    context_width: int  # Of an outside encoder's vectors; 0 if there is none.


def count_words(blocks: Iterable[tuple[str, list[TrainingSentence]]]) -> dict[str, Any]:
    """Return a corpus's characters, common words, labels and tags, each sorted.

    With them come its `xpos` and `bundles`.

    Args:
        blocks: A language and some of its sentences. Those of a language come one after another.
    """
    characters, forms = Counter[str](), Counter[str]()
    kinds: set[tuple[str | None, ...]] = set()
    tables, bundles = {}, {}
    for lang, of_language in groupby(blocks, key=lambda block: block[0]):
        tagged: defaultdict[str, Counter] = defaultdict(Counter)
        usual: set[tuple[str | None, str | None]] = set()
        for _, items in of_language:
            words = [word for item in items for word in item.sentence.words]
            folded = [fold(word.form) for word in words]
            characters.update("".join(folded))
            forms.update(folded)
            kinds.update((word.deprel, word.upos, word.feats) for word in words)
            for treebank, run in groupby(items, key=lambda item: item.treebank):
                words = [word for item in run for word in item.sentence.words]
                tagged[treebank].update(count_xpos(words))
                usual.update(() if treebank else ((word.upos, word.feats) for word in words))
        bundles[lang] = write_bundles(usual)
        # Treebanks may have different tag sets, so one is learned: the default's, if it has one.
        if counts := tagged[""] or max(tagged.values(), key=Counter.total):
            tables[lang] = learn_table(counts)
    features = {pair for _, _, feats in kinds if feats for pair in feats.split("|")}
    absences = {pair.partition("=")[0] + "=" for pair in features}
    return {
        # Characters seen once are treated as unknown, so that the unknown embedding is trained.
        "characters": sorted(character for character, count in characters.items() if count > 1),
        "words": sorted(form for form, count in forms.items() if count >= COMMON_FROM),
        "labels": sorted({label for label, _, _ in kinds if label} - {ROOT_LABEL}),
        "tags": sorted({f"{UPOS}={upos}" for _, upos, _ in kinds if upos} | features | absences),
        "xpos": tables,
        "bundles": bundles,
    }


def _extend_bundles(known: Mapping[str, Any], found: Mapping[str, bytes]) -> dict[str, bytes]:
    """Add to each language's bundles. One that was learned without a record of them gets none."""
    bundles = dict(known.get("bundles", ()))
    for lang, table in found.items():
        if lang in bundles or lang not in known["languages"]:
            bundles[lang] = merge_bundles([bundles.get(lang, b""), table])
    return bundles


def extend_inventory(
    known: Mapping[str, Any] | None, found: Mapping[str, Any], context_width: int
) -> Inventory:
    """Return an inventory that extends `known`.

    Args:
        found: The result of `count_words` on the new data, with its `languages` and
            `multiword_languages`.
        context_width: That of an outside encoder's vectors; 0 if there is none.
    """
    known = known or dict.fromkeys(Inventory.__annotations__, ())
    if not found["labels"] and not known["labels"]:
        raise MLParseError("No word in the training data has a label (DEPREL) other than root.")
    languages = extended(known["languages"], found["languages"])
    # A trainable encoder changes every language, so none can be frozen.
    trained = languages if context_width else found["languages"]
    return Inventory(
        languages=languages,
        branches=assign_branches(languages, known["branches"], trained),
        characters=extended(known["characters"], found["characters"]),
        words=extended(known["words"], found["words"]),
        labels=extended(known["labels"], found["labels"]),
        tags=extended(known["tags"], found["tags"]),
        xpos=extend_tables(dict(known["xpos"]), found["xpos"]),
        bundles=_extend_bundles(known, found["bundles"]),
        multiword_languages=sorted({*known["multiword_languages"], *found["multiword_languages"]}),
        context_width=context_width,
    )
