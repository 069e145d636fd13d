"""The `ml_semparser` component."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc, Span
from spacy.training import Example
from thinc.api import Model

from ..forms.nodes import Attention, Candidate
from ..forms.notations import get_notation
from ..forms.schema.times import stored_arguments
from ..forms.tokens import MOST_TOKENS, check_length
from ..util.errors import MLParseError
from ..util.presets import default_settings
from .backend import Outcome, check_beam_width
from .examples import calibration_examples
from .learning import SemanticLearner
from .model import TOOLS
from .questions import Question, make_questions, split_sentences
from .view import (
    VALUES,
    best_tree,
    check_now,
    check_pending,
    check_translations,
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


class SemanticParser(SemanticLearner):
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
        self._prepare_for([doc])
        super().check_input(doc)
        check_now(doc._.ml_now)
        check_pending(doc._.ml_pending)
        if doc._.ml_tools is not None or doc._.ml_pending:
            self._backend.check_input(make_questions([doc], self)[0])
        translations = check_translations(doc._.ml_translations)
        for code in translations:
            self.policy.choose(code, self.languages)
        texts = [doc.text]
        if self.per_sentence and (translations or len(texts[0]) > MOST_TOKENS):
            # A copy, so that the sentences stay open for the components before this one.
            texts = [sentence.text for sentence in split_sentences(doc.copy())]
        for text in (*texts, *translations.values()):
            check_length(text)

    def _prepare_for(self, docs: Sequence[Doc]) -> None:
        if self.shim.has_weights:
            return
        if self._design.default == TOOLS or any(doc._.ml_tools is not None for doc in docs):
            self._use_pretrained()
        try:
            self.shim.require_weights()
        except MLParseError as error:
            raise MLParseError(f"{error} For function calls, `set_tools` is enough.") from None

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
        self._prepare_for(docs := list(docs))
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
        notation = self.shim.inventory["notation"]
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


def semantic_parsers(nlp: Language) -> list[SemanticParser]:
    return [pipe for _, pipe in nlp.components if isinstance(pipe, SemanticParser)]


def set_threshold(nlp: Language, threshold: float | None) -> None:
    """Give a pipeline's semantic parsers the value of `--threshold`. None changes nothing."""
    if threshold is None:
        return
    _check_share("--threshold", threshold)
    if not (parsers := semantic_parsers(nlp)):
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
