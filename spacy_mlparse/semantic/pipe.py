"""The `ml_semparser` component."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple, cast

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Model

from ..forms.nodes import Attention, Candidate
from ..forms.notations import get_notation
from ..forms.notations.typed import is_function
from ..forms.schema.inference import log_schema
from ..forms.schema.reading import read_tools
from ..forms.schema.times import stored_arguments
from ..forms.tokens import MOST_TOKENS, check_length
from ..pipeline.corpus import whole_corpus
from ..runtime.devices import require_torch
from ..util.errors import MLParseError
from ..util.files import UTF8
from ..util.presets import default_settings
from .backend import Backend, Extras, Options, Outcome, check_beam_width
from .examples import calibration_examples, texts_with_no_form
from .items import Item
from .model import POINTER, Design, decoder_of
from .names import Names, read_names, read_values
from .off_topic import read_off_topic
from .questions import Question, make_questions, split_sentences
from .saving import SavingPipe
from .symbols import CALL, LEAF
from .view import (
    NO_FORM,
    VALUES,
    best_tree,
    check_now,
    check_translations,
    entities_in,
    names_in,
    value_spans,
    write_forms,
)
from .vocabulary import save_without_questions


class Parse(NamedTuple):
    """The prediction for one Doc."""

    lang: str | None
    # The candidates for the Doc, or for each sentence with its first token and its end.
    candidates: list[Candidate]
    sentences: list[tuple[int, int, list[Candidate]]]


class SemanticParser(SavingPipe):
    """Gives each Doc or sentence a logical form. docs/api.md describes the settings."""

    annotation = "a form in `reference._.logical_form`"
    precisions = ("auto", "int8", "float32")

    def __init__(
        self,
        *args: Any,
        notation: str | None,
        beam_width: int,
        strict_grammar: bool,
        threshold: float | None,
        per_sentence: bool,
        swap_rate: float,
        keep_examples: int,
        **settings: Any,
    ) -> None:
        _check_share("`swap_rate`", swap_rate)
        if keep_examples < 0:
            raise MLParseError(f"`keep_examples` cannot be negative, but got {keep_examples}.")
        if notation is not None:
            get_notation(notation)
        super().__init__(*args, **settings)
        self.notation, self.beam_width, self.strict_grammar = notation, beam_width, strict_grammar
        self.threshold, self.per_sentence = threshold, per_sentence
        self.swap_rate, self.keep_examples = swap_rate, keep_examples
        self.configured = self.changeable_settings()
        self._extras = Extras()
        self._init_from: str | None = None
        require_torch("ml_semparser")
        self._design = cast(Design, self.shim.configured)
        self._backends = {name: d.make_backend(self) for name, d in self._design.decoders.items()}

    @property
    def _backend(self) -> Backend:
        """The backend of the current weights, whose decoder may differ from the config's."""
        return self._backends[decoder_of(self.shim.network.inventory)]

    @property
    def _options(self) -> Options:
        return Options(
            self.notation, self.beam_width, self.strict_grammar, self.swap_rate, self.keep_examples
        )

    @property
    def threshold(self) -> float:
        """The probability below which there is no form: as set, or else as chosen in training."""
        chosen = self.shim.inventory.get("threshold", 0.0)
        return chosen if self._threshold is None else self._threshold

    @threshold.setter
    def threshold(self, threshold: float | None) -> None:
        _check_share("`threshold`", threshold or 0)
        self._threshold = None if threshold is None else float(threshold)

    def changeable_settings(self) -> dict[str, Any]:
        check_beam_width(self.beam_width)  # Or what is saved could not be loaded.
        names = ("beam_width", "strict_grammar", "per_sentence")
        return {"threshold": self._threshold, **{name: getattr(self, name) for name in names}}

    @property
    def schema(self) -> list[dict[str, Any]]:
        """A copy of the tool definitions that it obeys, given or inferred."""
        return copy.deepcopy(self.shim.inventory.get("schema", []))

    @property
    def labels(self) -> tuple[str, ...]:
        """The functions and constants that it can write without copying them."""
        symbols = self.shim.inventory.get("symbols", ())
        named = (symbol.partition(":")[2] for symbol in symbols if symbol.startswith((CALL, LEAF)))
        if self.shim.inventory.get("schema"):
            named = (label for label in named if is_function(label))
        return tuple(filter(None, dict.fromkeys(named)))

    @property
    def lexicon(self) -> list[dict[str, Any]]:
        """A copy of the user's lexicon rows."""
        return [dict(row) for row in self.shim.inventory.get("lexicon", ())]

    def add_names(self, names: Names) -> None:
        """Add a table's file, or rows, to the lexicon. They count at once, with no training."""
        self._backend.add_names(names)

    def set_values(self, argument: str, values: Iterable[str] | Mapping[str, str]) -> None:
        """Replace an argument's live values, such as a home's rooms. They count at once.

        Args:
            argument: The argument's name, in every function that has it.
            values: The values, or a dict of what users call them to the values. They replace the
                argument's closed set, if it has one.
        """
        backend: Any = self._backend
        if not self._has_pointer_weights:
            raise MLParseError("`set_values` needs the pointer decoder, as the preset sem has.")
        backend.set_values(argument, read_values(argument, values))

    def training_items(self, example: Example) -> list[Item]:
        reference, predicted = example.reference, example.predicted
        if reference._.logical_form in (None, NO_FORM) or not reference.text.strip():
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
        self, inventory: Mapping[str, Any] | None, data: Sequence[Item]
    ) -> Mapping[str, Any]:
        if self._init_from is not None:
            self.load_examples(self._init_from, warn=self.keep_examples > 0)
            inventory = self.shim.inventory
        backend = self._backends[decoder_of(inventory) if inventory else self._design.default]
        return backend.extend_inventory(inventory, data, self._extras, self._options)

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
        tools: Any = None,
        off_topic: Any = None,
        encoding: str = UTF8,
    ) -> None:
        """Build a network for the examples.

        Args:
            init_from: A saved pipeline whose parser is to grow.
            warm_start: Saved pipelines with the tree decoder, from which each language takes its
                encoder.
            lexicon: Names to add, as for `add_names`.
            tools: The schema: definitions or typed functions, as for `read_tools`.
            off_topic: Requests that are to get no form: a file's path, or the texts.
            encoding: The encoding of those files.
        """
        names = read_names(lexicon or [], encoding)
        tools = [] if tools is None else read_tools(tools, encoding)
        off_topic = read_off_topic(off_topic or [], encoding)
        self._init_from = init_from
        get_examples = whole_corpus(get_examples, nlp)
        self._extras = Extras(names, tools, [*off_topic, *texts_with_no_form(get_examples())])
        if warm_start and init_from is not None:
            raise MLParseError("Use either `warm_start` or `init_from` (--init), not both.")
        if items := self.initial_items(get_examples, grows=init_from is not None):
            if warm_start:
                saved = [self.read_saved(path) for path in warm_start]
                build = partial(self.build_network, items, None)
                self._backends[self._design.default].warm_start(items, saved, build)
                return
            if self._design.default == POINTER:
                listed = [row for example in get_examples() for row in names_in(example.reference)]
                self._extras = self._extras._replace(names=[*listed, *names])
            self.build_network(items, init_from)
            log_schema(self.shim.inventory)
        if names:
            self.add_names(names)

    def learn(self, examples: Sequence[Example], items: Sequence[Sequence[Item]]) -> float:
        flat = [item for group in items for item in group]
        batch, backprop_encoder = self._backend.make_batch(flat, self._options)
        loss = self.backpropagate(batch, len(flat))
        backprop_encoder()
        return loss

    def calibrate(self, examples: Sequence[Example], nlp: Language) -> None:
        """Fit `logical_form_prob` to how often a form is right, and choose the threshold.

        The tree decoder does nothing.

        Args:
            nlp: The pipeline, whose earlier components run first.
        """
        items = [item for example in examples for item in self.training_items(example)]
        self._backend.calibrate(
            items, lambda: self._outcomes(calibration_examples(examples), nlp), self._options
        )

    def score(self, examples: Iterable[Example], **settings: Any) -> dict[str, Any]:
        """Score examples. A withheld form counts as wrong only if the user set the threshold."""
        times = stored_arguments(self.shim.inventory.get("grammar", {}))
        defaults = {"score_withheld": self._threshold is None, "times": times}
        return super().score(examples, **{**defaults, **settings})

    def _outcomes(self, examples: Sequence[Example], nlp: Language) -> list[Outcome]:
        """Parse examples with no threshold, and score the best form of each that has one."""
        later = nlp.pipe_names[nlp.pipe_names.index(self.name) :]
        docs = list(nlp.pipe([example.predicted for example in examples], disable=later))
        questions, outcomes = make_questions(docs, self), []
        for example, question, found in zip(
            examples, questions, self._parse(questions), strict=True
        ):
            if found:
                write_forms(example.predicted, found, self.shim.inventory["notation"])
                is_right = self.score([example], main_lang=None)["exact_match"] or 0.0
                outcomes.append(Outcome(np.exp(found[0].log_prob), is_right, len(question.sources)))
        return outcomes

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        check_now(doc._.ml_now)
        translations = check_translations(doc._.ml_translations)
        for code in translations:
            self.policy.choose(code, self.languages)
        texts = [doc.text]
        if self.per_sentence and (translations or len(texts[0]) > MOST_TOKENS):
            # A copy, so that the sentences stay open for the components before this one.
            texts = [sentence.text for sentence in split_sentences(doc.copy())]
        for text in (*texts, *translations.values()):
            check_length(text)

    def _parse(self, questions: Sequence[Question]) -> list[list[Candidate]]:
        found = iter(self._backend.parse([q for q in questions if q.sources], self._options))
        return [next(found) if question.sources else [] for question in questions]

    def attention(self, holder: Doc | Span) -> dict[str, Attention]:
        """Return the decoder's attention along a parsed Doc's or sentence's form, by language."""
        (question,), tree = make_questions([holder], self), best_tree(holder)
        if tree is None or not question.sources:
            return {}
        return self._backend.attention(question, tree, self._options)

    def predict(self, docs: Iterable[Doc]) -> list[Parse]:
        """Parse Docs. An empty one, or one in a language to skip, gets no candidates."""
        holders: list[Any] = [split_sentences(doc) if self.per_sentence else [doc] for doc in docs]
        questions = make_questions([holder for group in holders for holder in group], self)
        answers = iter(zip(questions, self._parse(questions), strict=True))
        parses = []
        for answered in ([next(answers) for _ in group] for group in holders):
            spans = [(q.holder, found) for q, found in answered if isinstance(q.holder, Span)]
            parses.append(
                Parse(
                    next((question.lang for question, found in answered if found), None),
                    answered[0][1] if len(answered) == 1 else [],
                    [(span.start, span.end, found) for span, found in spans],
                )
            )
        return parses

    def set_annotations(self, docs: Iterable[Doc], parses: Sequence[Parse]) -> None:
        notation = self.shim.network.inventory["notation"]
        for doc, parse in zip(docs, parses, strict=True):
            answers: list[tuple[Doc | Span, list[Candidate]]] = [(doc, parse.candidates)]
            answers += [(doc[start:end], found) for start, end, found in parse.sentences]
            values = None
            for holder, candidates in answers:
                # What is skipped keeps the form that another parser gave it.
                if candidates or holder._.logical_form is None:
                    write_forms(holder, candidates, notation, self.threshold)
                    values = values or []
                    is_whole = holder is doc and parse.sentences
                    if holder._.logical_form is not None and not is_whole:
                        values += value_spans(holder, candidates[0])
            if values is not None:
                doc.spans[VALUES] = values
            if parse.lang is not None:
                self.note_detection(doc, parse.lang)


def _check_share(name: str, share: float) -> None:
    if not 0 <= share <= 1:
        raise MLParseError(f"{name} must be from 0 to 1, but got {share}.")


def set_threshold(nlp: Language, threshold: float | None) -> None:
    """Give a pipeline's semantic parsers the value of `--threshold`. None changes nothing."""
    if threshold is None:
        return
    _check_share("--threshold", threshold)
    parsers = [pipe for _, pipe in nlp.components if isinstance(pipe, SemanticParser)]
    if not parsers:
        raise MLParseError("--threshold is for ml_semparser, which this pipeline lacks.")
    for parser in parsers:
        parser.threshold = threshold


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
    lang: str | list[str] | None,
    unknown_lang: str,
    precision: str,
    notation: str | None,
    beam_width: int,
    strict_grammar: bool,
    threshold: float | None,
    per_sentence: bool,
    swap_rate: float,
    keep_examples: int,
    scorer: Callable | None,
) -> SemanticParser:
    save_without_questions(nlp)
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
