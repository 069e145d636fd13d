"""Finds the words of tokens such as "zum" and "du" where no segmenter came before the parser."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import spacy
from spacy.tokens import Doc

from ..pipeline.extensions import WORDS_ARE_SET
from ..pipeline.words import WordView
from ..runtime import bundled
from ..util.codes import NO_LANGUAGE

SEGMENTER = "ml_segmenter"


@cache
def _bundled_segmenter() -> Any:
    return spacy.blank(NO_LANGUAGE).add_pipe(SEGMENTER)


def read_words(docs: Sequence[Doc], langs: Sequence[str]) -> list[WordView]:
    """Return a view of each Doc, with the multiword tokens that the bundled segmenter finds."""
    views = list(map(WordView, docs))
    places = [
        place
        for place, (view, lang) in enumerate(zip(views, langs, strict=True))
        if _has_only_tokens(view) and lang in bundled.read_inventory(SEGMENTER)["languages"]
    ]
    if places:
        inputs = [views[place] for place in places], [langs[place] for place in places]
        for place, found in zip(places, _bundled_segmenter().find_multiwords(*inputs), strict=True):
            views[place] = WordView(docs[place], found) if found else views[place]
    return views


def _has_only_tokens(view: WordView) -> bool:
    """Tell whether a Doc's tokens are a tokenizer's, and may not be its words.

    spaCy's English tokenizer cuts "don't" as the treebanks do, so English is spared the time.
    """
    doc = view.doc
    has_words = WORDS_ARE_SET in doc.user_data or doc.has_unknown_spaces or doc.lang_ == "en"
    return not has_words and not view.is_space.all()
