"""The `ml_depparser` component."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model

from ..core.errors import MLParseError, check_choice
from ..core.pipe import NetworkPipe
from ..core.presets import default_settings
from .boundaries import choose_starts
from .inventory import Item, extend_inventory
from .network.parser import DependencyNetwork, Request
from .sentence import Sentence
from .trees import DECODERS
from .view import Span, WordView

# A sentence costs the square of its length. Only preset boundaries can make one this long.
LONGEST_SENTENCE = 2000


class Parse(NamedTuple):
    lang: str
    spans: list[Span]


class DependencyParser(NetworkPipe):
    annotation = "heads and labels"

    def __init__(self, *args: Any, decoder: str, overwrite: bool, **settings: Any) -> None:
        check_choice("decoder", decoder, DECODERS)
        super().__init__(*args, **settings)
        self.decoder = decoder
        self.overwrite = overwrite

    @property
    def labels(self) -> tuple[str, ...]:
        return ("ROOT", *self.shim.network.inventory["labels"]) if self.shim.has_weights else ()

    def training_items(self, example: Example) -> list[Item]:
        """The reference's own words, so that a tokenizer's mistakes cost no training data."""
        lang = self.training_lang(example)
        return [
            Item(lang, _within_limit(sentence))
            for sentence in WordView(example.reference).read()
            if any(word.head is not None for word in sentence.words)
        ]

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, items: Sequence[Item]
    ) -> Mapping[str, Any]:
        return extend_inventory(inventory, items)

    def texts_of(self, item: Item) -> Iterable[tuple[str, str]]:
        return [(item.lang, item.sentence.text)]

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        if len(doc) > LONGEST_SENTENCE:
            view = WordView(doc)
            for span in view.split(self._starts([view])[0]):
                _within_limit(span.sentence)

    def predict(self, docs: Iterable[Doc]) -> list[Parse | None]:
        """A parse of each Doc; None for one that is empty or in a language to skip."""
        docs = list(docs)
        languages = self.doc_languages(docs, [doc.text for doc in docs])
        views = {i: WordView(doc) for i, doc in enumerate(docs) if len(doc) and languages[i]}
        parses: list[Parse | None] = [None] * len(docs)
        items = []
        for (index, view), starts in zip(views.items(), self._starts(views.values()), strict=True):
            lang, spans = str(languages[index]), view.split(starts)
            parses[index] = Parse(lang, spans)
            items += [Item(lang, _within_limit(s.sentence)) for s in spans if s.positions]
        self.model.predict(Request(items, DECODERS[self.decoder], self.overwrite))
        return parses

    def _starts(self, views: Iterable[WordView]) -> list[list[int]]:
        """Each Doc's sentence starts. Only a Doc with undecided tokens is scored."""
        network = self.shim.network
        assert isinstance(network, DependencyNetwork)
        docs = [(view, view.preset_starts()) for view in views]
        texts = [
            [(view.texts[i], view.spaced[i]) for i in view.positions] if 0 in presets else []
            for view, presets in docs
        ]
        with torch.inference_mode():
            scores = iter(network.sentence_finder(texts).tolist() if any(texts) else ())
        return [
            choose_starts(
                view.texts, presets, list(islice(scores, len(text))) or [0.0] * len(view.positions)
            )
            for (view, presets), text in zip(docs, texts, strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], parses: Sequence[Parse | None]) -> None:
        for doc, parse in zip(docs, parses, strict=True):
            if parse is not None:
                WordView(doc).write(parse.spans, overwrite=self.overwrite)
                if any(span.positions for span in parse.spans):
                    self.note_detection(doc, parse.lang)


def _within_limit(sentence: Sentence) -> Sentence:
    if len(sentence.tokens) > LONGEST_SENTENCE:
        raise MLParseError(
            f"The sentence that begins {sentence.text[:40]!r} has {len(sentence.tokens)} tokens, "
            f"but the limit is {LONGEST_SENTENCE}. Split it, or leave its boundaries unset."
        )
    return sentence


@Language.factory(
    "ml_depparser",
    assigns=["token.head", "token.dep", "token.pos", "token.morph", "token.is_sent_start"],
    default_config=default_settings("dep", "ml_depparser"),
    default_score_weights={
        "conll_las": 1.0,
        "conll_uas": 0.0,
        "conll_upos": 0.0,
        "conll_per_lang": None,
    },
)
def make_depparser(
    nlp: Language,
    name: str,
    model: Model,
    lang: str | None,
    unknown_lang: str,
    precision: str,
    decoder: str,
    overwrite: bool,
    scorer: Callable | None,
) -> DependencyParser:
    return DependencyParser(
        nlp.vocab,
        model,
        name,
        lang=lang,
        unknown_lang=unknown_lang,
        precision=precision,
        decoder=decoder,
        overwrite=overwrite,
        scorer=scorer,
    )
