"""The `ml_lemmatizer` component.

spaCy's own `trainable_lemmatizer` has the same trees, but it sees neither a Doc's language nor the
words inside a multiword token.
"""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model

from ..pipeline.pipe import NetworkPipe
from ..pipeline.words import WordView
from ..util.presets import default_settings
from .inventory import Item, Query, extend_inventory


class Lemmas(NamedTuple):
    lang: str
    view: WordView
    lemmas: list[str]


class Lemmatizer(NetworkPipe):
    annotation = "lemmas"
    preset = "seg"

    def __init__(self, *args: Any, overwrite: bool, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.overwrite = overwrite

    def training_items(self, example: Example) -> list[Item]:
        lang = self.training_lang(example)
        return [Item(lang, sentence) for sentence in WordView(example.reference).read()]

    def is_lesson(self, item: Item) -> bool:
        return any(word.lemma for word in item.sentence.words)

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, items: Sequence[Item]
    ) -> Mapping[str, Any]:
        return extend_inventory(inventory, items)

    def texts_of(self, item: Item) -> Iterable[tuple[str, str]]:
        return [(item.lang, item.sentence.text)]

    def predict(self, docs: Iterable[Doc]) -> list[Lemmas | None]:
        """The lemmas of each Doc's words; None for a Doc in a language to skip."""
        docs = list(docs)
        langs = self.doc_languages(docs)
        views = [WordView(doc) for doc in docs]
        queries = [
            [(lang, *word) for word in view.tagged_words()] if lang else []
            for lang, view in zip(langs, views, strict=True)
        ]
        distinct = list(dict.fromkeys(query for own in queries for query in own))
        lemmas = self.model.predict(list(map(Query._make, distinct)))
        lemma_of = dict(zip(distinct, lemmas, strict=True))
        return [
            Lemmas(lang, view, [lemma_of[query] for query in own]) if lang and own else None
            for lang, view, own in zip(langs, views, queries, strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Lemmas | None]) -> None:
        for doc, own in zip(docs, found, strict=True):
            if own is not None:
                view = own.view if own.view.doc is doc else WordView(doc)
                view.write_lemmas(own.lemmas, overwrite=self.overwrite)
                self.note_detection(doc, own.lang)


@Language.factory(
    "ml_lemmatizer",
    assigns=["token.lemma"],
    requires=["token.pos", "token.morph"],
    default_config=default_settings("seg", "ml_lemmatizer"),
)
def make_lemmatizer(
    nlp: Language,
    name: str,
    model: Model,
    lang: str | None,
    unknown_lang: str,
    overwrite: bool,
    update_rate: float,
) -> Lemmatizer:
    return Lemmatizer(
        nlp.vocab,
        model,
        name,
        lang=lang,
        unknown_lang=unknown_lang,
        precision="float32",
        scorer=None,
        update_rate=update_rate,
        overwrite=overwrite,
    )
