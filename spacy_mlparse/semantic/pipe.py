"""The `ml_semparser` component."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.pipeline import Sentencizer
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Model

from ..nn.tensors import draw_rng
from ..pipeline.encoders import initialize_encoder
from ..pipeline.pipe import NetworkPipe
from ..util.errors import MLParseError
from ..util.files import UTF8
from ..util.presets import default_settings
from .examples import make_examples
from .forms import get_notation
from .inventory import Item, extend_inventory
from .model import is_for_pointer
from .names import Names, read_names, warn_of_unknown_types
from .network.parser import SemanticNetwork
from .network.warm_start import find_donors, inherited_inventory
from .network.warm_start import warm_start as copy_from_donors
from .nodes import Attention, Candidate
from .pointer import inventory as pointer_inventory
from .pointer.context import batch_with_context, with_context
from .pointer.course import Course
from .pointer.domain import MOST_PIECES, check_length
from .pointer.network import ONE_SOURCE, SEVERAL_SOURCES, PointerNetwork, Request, curves_for
from .steps import CALL, LEAF
from .view import check_translations, entities_in, write_forms

WIDEST_BEAM = 1000
SENTENCIZER = Sentencizer()


class Question(NamedTuple):
    """A Doc or one of its sentences. `sources` starts with its own text, unless that is skipped."""

    holder: Doc | Span
    lang: str | None
    sources: dict[str, str]


class Parse(NamedTuple):
    lang: str | None
    # The candidates for the Doc, or for each sentence with its first token and its end.
    candidates: list[Candidate]
    sentences: list[tuple[int, int, list[Candidate]]]


class SemanticParser(NetworkPipe):
    annotation = "a form in `reference._.logical_form`"

    def __init__(
        self,
        *args: Any,
        notation: str | None,
        beam_width: int,
        strict_grammar: bool,
        threshold: float,
        per_sentence: bool,
        swap_rate: float,
        keep_examples: int,
        **settings: Any,
    ) -> None:
        for name, share in (("threshold", threshold), ("swap_rate", swap_rate)):
            if not 0 <= share <= 1:
                raise MLParseError(f"`{name}` must be from 0 to 1, but got {share}.")
        if keep_examples < 0:
            raise MLParseError(f"`keep_examples` cannot be negative, but got {keep_examples}.")
        if notation is not None:
            get_notation(notation)
        super().__init__(*args, **settings)
        self.notation, self.beam_width, self.threshold = notation, beam_width, threshold
        self.per_sentence, self.swap_rate, self.keep_examples = (
            per_sentence,
            swap_rate,
            keep_examples,
        )
        self.strict_grammar = strict_grammar
        self._check_beam()
        self._first_names: list[dict[str, Any]] = []
        self._course = Course()

    def _check_beam(self) -> None:
        if not 1 <= self.beam_width <= WIDEST_BEAM:
            raise MLParseError(
                f"`beam_width` must be from 1 to {WIDEST_BEAM}, but got {self.beam_width}."
            )

    @property
    def network(self) -> SemanticNetwork | PointerNetwork:
        network = self.shim.network
        assert isinstance(network, SemanticNetwork | PointerNetwork)
        return network

    @property
    def labels(self) -> tuple[str, ...]:
        """The functions and constants that it can write without copying them."""
        symbols = self.shim.inventory.get("symbols", ())
        named = (symbol.partition(":")[2] for symbol in symbols if symbol.startswith((CALL, LEAF)))
        return tuple(filter(None, dict.fromkeys(named)))

    @property
    def lexicon(self) -> list[dict[str, Any]]:
        return [dict(row) for row in self.shim.inventory.get("lexicon", ())]

    def add_names(self, names: Names) -> None:
        """Add a table's file, or rows, to the lexicon. They count at once, with no training."""
        inventory = self.network.inventory
        _need_pointer(is_for_pointer(inventory))
        new = read_names(names)
        rows = pointer_inventory.with_names(inventory["lexicon"], new)
        self.shim.load_state({**self.shim.state(), "inventory": {**inventory, "lexicon": rows}})
        assert isinstance(self.network, PointerNetwork)
        warn_of_unknown_types(new, self.network.domain.slots_of_type)

    def training_items(self, example: Example) -> list[Item]:
        reference, predicted = example.reference, example.predicted
        if reference._.logical_form is None or not reference.text.strip():
            return []
        sources = {self.training_lang(example): reference.text}
        given = reference._.ml_translations or predicted._.ml_translations
        for lang, text in check_translations(given).items():
            sources.setdefault(lang, text)
        entities = entities_in(reference)
        if not entities and predicted.ents and predicted.text == reference.text:
            entities = entities_in(predicted)
        return [Item(sources, reference._.logical_form, entities)]

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, items: Sequence[Item]
    ) -> Mapping[str, Any]:
        self._course = Course()
        if not (is_for_pointer(inventory) if inventory else self.model.attrs["points"]):
            _need_pointer(not self._first_names)
            return extend_inventory(inventory, items, self.notation)
        if inventory and self.keep_examples:
            new = pointer_inventory.examples_in(items)
            self._course = Course(pointer_inventory.examples_to_rehearse(inventory, new))
        return pointer_inventory.extend_inventory(
            inventory,
            items,
            notation=self.notation,
            names=self._first_names,
            keep_examples=self.keep_examples,
            context_width=initialize_encoder(self.encoder, self.vocab) if self.encoder else 0,
        )

    def texts_of(self, item: Item) -> Iterable[tuple[str, str]]:
        return item.sources.items()

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        init_from: str | None = None,
        warm_start: list[str] | None = None,
        lexicon: Any = None,
        encoding: str = UTF8,
    ) -> None:
        """`warm_start` names saved pipelines, from which each language takes its encoder."""
        self._first_names = read_names(lexicon or [], encoding)
        if not warm_start:
            super().initialize(get_examples, nlp=nlp, init_from=init_from)
            if self._first_names:
                self.add_names(self._first_names)
            return
        if init_from is not None:
            raise MLParseError("Use either `warm_start` or `init_from` (--init), not both.")
        if items := self.initial_items(get_examples):
            languages = list(dict.fromkeys(lang for item in items for lang in item.sources))
            donors = find_donors([self.read_saved(path) for path in warm_start], languages)
            self.build_network(items, None, inherited_inventory(donors))
            assert isinstance(self.network, SemanticNetwork)
            copy_from_donors(self.network, donors)

    def learn(self, examples: Sequence[Example], items: Sequence[Sequence[Item]]) -> float:
        network = self.network
        if not isinstance(network, PointerNetwork):
            return super().learn(examples, items)
        # The curves were fitted to the weights that are about to change.
        network.calibration.reset([ONE_SOURCE, SEVERAL_SOURCES])
        new = pointer_inventory.examples_in([item for group in items for item in group])
        batch = self._course.batch(network.domain, new, self.swap_rate, draw_rng())
        with self.shim.autocast():
            batch, pass_gradients_on = batch_with_context(self.encoder, self.vocab, batch)
        loss, backprop = self.model.begin_update(batch)
        backprop(1.0)
        pass_gradients_on()
        return loss

    def calibrate(self, examples: Sequence[Example], nlp: Language) -> None:
        """Fit `logical_form_prob` to how often a form is right in held-out examples."""
        network = self.network
        if not isinstance(network, PointerNetwork):
            return
        network.calibration.reset([ONE_SOURCE, SEVERAL_SOURCES])
        references = [eg.reference for eg in examples if eg.reference._.logical_form is not None]
        together = make_examples([doc.copy() for doc in references], multi_source=True)
        asked = make_examples(references, multi_source=False)
        asked += [example for example in together if example.predicted._.ml_translations]
        later = nlp.pipe_names[nlp.pipe_names.index(self.name) :]
        docs = list(nlp.pipe([example.predicted for example in asked], disable=later))
        questions = self._questions(docs)
        answers = []
        for example, question, found in zip(asked, questions, self._parse(questions), strict=True):
            if found:
                write_forms(example.predicted, found, network.notation)
                is_right = self.score([example], main_lang=None)["exact_match"]
                answers.append(
                    (np.exp(found[0].log_prob), is_right, *curves_for([question.sources]))
                )
        if answers:
            probs, right, curves = map(np.array, zip(*answers, strict=True))
            for curve in set(curves.tolist()):
                own = curves == curve
                network.calibration.fit(probs[own], right[own], curves[own], covered=[curve])

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        translations = check_translations(doc._.ml_translations)
        for code in translations:
            self.policy.choose(code, self.languages)
        texts = [doc.text]
        if self.per_sentence and (translations or len(texts[0]) > MOST_PIECES):
            # A copy, so that the sentences stay open for the components before this one.
            texts = [sentence.text for sentence in self._sentences(doc.copy())]
        for text in (*texts, *translations.values()):
            check_length(text)

    def _sentences(self, doc: Doc) -> list[Span]:
        if not doc.has_annotation("SENT_START"):
            SENTENCIZER(doc)
        sentences = [sentence for sentence in doc.sents if sentence.text.strip()]
        if len(sentences) > 1 and check_translations(doc._.ml_translations):
            raise MLParseError(
                f"With `per_sentence`, a Doc that has translations must be one sentence, but "
                f"{doc.text[:40]!r} has {len(sentences)}. Give each sentence a Doc of its own."
            )
        return sentences

    def _questions(self, holders: Sequence[Doc | Span]) -> list[Question]:
        """A sentence's language is detected by itself."""
        asked = [(self.policy.asked_of(holder.doc), holder.text) for holder in holders]
        questions = []
        for holder, (_, text), lang in zip(
            holders, asked, self.choose_languages(asked), strict=True
        ):
            sources = {lang: text} if lang else {}
            if translations := check_translations(holder.doc._.ml_translations):
                codes = self.choose_languages(list(translations.items()))
                for code, translation in zip(codes, translations.values(), strict=True):
                    if code is not None:
                        sources.setdefault(code, translation)
            questions.append(Question(holder, lang, sources if text.strip() else {}))
        return questions

    def _request(self, asked: Sequence[Question]) -> Any:
        """The network's input."""
        network = self.network
        if not isinstance(network, PointerNetwork):
            for text in (text for question in asked for text in question.sources.values()):
                check_length(text)
            return [question.sources for question in asked]
        self._check_beam()
        readings = [
            network.domain.read(lang, text, entities_in(q.holder) if lang == q.lang else ())
            for q in asked
            for lang, text in q.sources.items()
        ]
        with self.shim.autocast():
            ready = iter(with_context(self.encoder, self.vocab, readings, False)[0])
        questions = [[next(ready) for _ in question.sources] for question in asked]
        return Request(questions, self.beam_width, self.strict_grammar)

    def _parse(self, questions: Sequence[Question]) -> list[list[Candidate]]:
        found = iter(self.model.predict(self._request([q for q in questions if q.sources])))
        return [next(found) if question.sources else [] for question in questions]

    def attention(self, holder: Doc | Span) -> dict[str, Attention]:
        """By source language, where the decoder looked as it wrote a parsed text's form."""
        questions, tree = self._questions([holder]), holder._.logical_tree
        if tree is None or not questions[0].sources:
            return {}
        request = self._request(questions)
        with self.shim.predicting() as network:
            return network.attention(request, tree)

    def predict(self, docs: Iterable[Doc]) -> list[Parse]:
        """The candidates for each Doc: none for an empty one, or one in a language to skip."""
        holders: list[Any] = [self._sentences(doc) if self.per_sentence else [doc] for doc in docs]
        questions = self._questions([holder for own in holders for holder in own])
        answers = iter(zip(questions, self._parse(questions), strict=True))
        parses = []
        for own in ([next(answers) for _ in group] for group in holders):
            spans = [(q.holder, found) for q, found in own if isinstance(q.holder, Span)]
            parses.append(
                Parse(
                    next((question.lang for question, found in own if found), None),
                    own[0][1] if len(own) == 1 else [],
                    [(span.start, span.end, found) for span, found in spans],
                )
            )
        return parses

    def set_annotations(self, docs: Iterable[Doc], parses: Sequence[Parse]) -> None:
        notation = self.network.notation
        for doc, parse in zip(docs, parses, strict=True):
            answers: list[tuple[Doc | Span, list[Candidate]]] = [(doc, parse.candidates)]
            answers += [(doc[start:end], found) for start, end, found in parse.sentences]
            for holder, candidates in answers:
                # What is skipped keeps the form that another parser gave it.
                if candidates or holder._.logical_form is None:
                    write_forms(holder, candidates, notation, self.threshold)
            if parse.lang is not None:
                self.note_detection(doc, parse.lang)


def _need_pointer(is_met: bool) -> None:
    if not is_met:
        raise MLParseError(
            "This parser has the tree decoder, which copies no names and so takes no lexicon. "
            "Train one with the `sem` preset."
        )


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
    notation: str | None,
    beam_width: int,
    strict_grammar: bool,
    threshold: float,
    per_sentence: bool,
    swap_rate: float,
    keep_examples: int,
    scorer: Callable | None,
) -> SemanticParser:
    return SemanticParser(
        nlp.vocab,
        model,
        name,
        lang=lang,
        unknown_lang=unknown_lang,
        precision=precision,
        notation=notation,
        beam_width=beam_width,
        strict_grammar=strict_grammar,
        threshold=threshold,
        per_sentence=per_sentence,
        swap_rate=swap_rate,
        keep_examples=keep_examples,
        scorer=scorer,
    )
