"""The `ml_semparser` component."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model

from ..core.errors import MLParseError
from ..core.pipe import NetworkPipe
from ..core.presets import default_settings
from .inventory import Item, extend_inventory
from .network.parser import SemanticNetwork
from .network.search import Candidate
from .network.warm_start import find_donors, inherited_inventory
from .network.warm_start import warm_start as copy_from_donors
from .view import check_translations, write_forms


class Parse(NamedTuple):
    lang: str | None
    candidates: list[Candidate]


class SemanticParser(NetworkPipe):
    annotation = "a form in `reference._.logical_form`"

    @property
    def network(self) -> SemanticNetwork:
        network = self.shim.network
        assert isinstance(network, SemanticNetwork)
        return network

    def training_items(self, example: Example) -> list[Item]:
        reference = example.reference
        if reference._.logical_form is None or not reference.text.strip():
            return []
        sources = {self.training_lang(example): reference.text}
        given = reference._.ml_translations or example.predicted._.ml_translations
        for lang, text in check_translations(given).items():
            sources.setdefault(lang, text)
        return [Item(sources, reference._.logical_form)]

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, items: Sequence[Item]
    ) -> Mapping[str, Any]:
        return extend_inventory(inventory, items)

    def texts_of(self, item: Item) -> Iterable[tuple[str, str]]:
        return item.sources.items()

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        init_from: str | None = None,
        warm_start: list[str] | None = None,
    ) -> None:
        """`warm_start` names saved pipelines, from which each language takes its encoder."""
        if not warm_start:
            return super().initialize(get_examples, nlp=nlp, init_from=init_from)
        if init_from is not None:
            raise MLParseError("Use either `warm_start` or `init_from` (--init), not both.")
        if items := self.initial_items(get_examples):
            languages = list(dict.fromkeys(lang for item in items for lang in item.sources))
            donors = find_donors([self.read_saved(path) for path in warm_start], languages)
            self.build_network(items, None, inherited_inventory(donors))
            copy_from_donors(self.network, donors)

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        for code in check_translations(doc._.ml_translations):
            self.policy.choose(code, self.languages)

    def predict(self, docs: Iterable[Doc]) -> list[Parse]:
        """The candidates for each Doc: none for an empty one, or one in a language to skip."""
        docs = list(docs)
        texts = [doc.text for doc in docs]
        languages = self.doc_languages(docs)
        questions = [
            {lang: text} if lang else {} for lang, text in zip(languages, texts, strict=True)
        ]
        translations = [
            (question, request)
            for doc, question in zip(docs, questions, strict=True)
            for request in check_translations(doc._.ml_translations).items()
        ]
        chosen = self.choose_languages([request for _, request in translations])
        for (question, (_, text)), lang in zip(translations, chosen, strict=True):
            if lang is not None:
                question.setdefault(lang, text)
        asked = [i for i, question in enumerate(questions) if question and texts[i].strip()]
        found = dict(zip(asked, self.model.predict([questions[i] for i in asked]), strict=True))
        return [Parse(lang, found.get(i, [])) for i, lang in enumerate(languages)]

    def set_annotations(self, docs: Iterable[Doc], parses: Sequence[Parse]) -> None:
        for doc, parse in zip(docs, parses, strict=True):
            # A Doc that is skipped keeps the form that another parser gave it.
            if parse.candidates or doc._.logical_form is None:
                write_forms(doc, parse.candidates, self.network.notation)
            if parse.candidates and parse.lang is not None:
                self.note_detection(doc, parse.lang)


@Language.factory(
    "ml_semparser",
    assigns=["doc._.logical_form", "doc._.logical_form_prob"],
    default_config=default_settings("sem", "ml_semparser"),
    default_score_weights={"exact_match": 1.0, "exact_match_per_lang": None},
)
def make_semparser(
    nlp: Language,
    name: str,
    model: Model,
    lang: str | None,
    unknown_lang: str,
    precision: str,
    scorer: Callable | None,
) -> SemanticParser:
    return SemanticParser(
        nlp.vocab,
        model,
        name,
        lang=lang,
        unknown_lang=unknown_lang,
        precision=precision,
        scorer=scorer,
    )
