"""The `ml_depparser` component."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple, cast

import numpy as np
import torch
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Model

from ..nn.tensors import draw_rng
from ..pipeline.docs import gold_word_examples
from ..pipeline.encoders import Place, encode_words, initialize_encoder
from ..pipeline.pipe import NetworkPipe
from ..pipeline.words import Keys, Span, WordView
from ..ud.boundaries import choose_starts
from ..ud.sentence import LONGEST_SENTENCE, LONGEST_WORD, Analysis, check_word
from ..ud.trees import DECODERS
from ..util.errors import MLParseError, check_choice
from ..util.presets import default_settings
from .augmentation import Substitutes
from .chunks import install_noun_chunks
from .inventory import Item, Text, extend_inventory
from .network.parser import DependencyNetwork, Request

MOST_TREES = 1000
# Swaps pay only once the real sentences have been seen often.
PASSES_TO_FULL_SWAP_RATE = 12


class Parse(NamedTuple):
    """A Doc's sentences, and an analysis of each that is more than whitespace."""

    lang: str
    view: WordView
    spans: list[Span]
    analyses: list[Analysis]


class DependencyParser(NetworkPipe):
    annotation = "heads and labels"
    preset = "dep"

    def __init__(
        self, *args: Any, decoder: str, overwrite: bool, swap_rate: float, **settings: Any
    ) -> None:
        check_choice("decoder", decoder, DECODERS)
        if not 0 <= swap_rate <= 1:
            raise MLParseError(f"`swap_rate` must be from 0 to 1, but got {swap_rate}.")
        super().__init__(*args, **settings)
        install_noun_chunks(self.vocab)
        self.decoder = decoder
        self.overwrite = overwrite
        self.swap_rate = swap_rate
        # They hold training text, so they are never saved.
        self._substitutes: dict[str, Substitutes] = {}

    @property
    def network(self) -> DependencyNetwork:
        network = self.shim.network
        assert isinstance(network, DependencyNetwork)
        return network

    @property
    def labels(self) -> tuple[str, ...]:
        return ("ROOT", *self.shim.inventory["labels"]) if self.shim.has_weights else ()

    def training_items(self, example: Example) -> list[Item]:
        """The reference's own words, so that a tokenizer's mistakes cost no training data."""
        lang, view = self.training_lang(example), WordView(example.reference)
        return [
            Item(lang, sentence, sentence.words, view.word_positions(_within_limit(view, span)))
            for span, sentence in zip(view.sentence_spans(), view.read(), strict=True)
            if any(word.head is not None for word in sentence.words)
        ]

    def initial_items(
        self, get_examples: Callable[[], Iterable[Example]], *, grows: bool = False
    ) -> list[Item]:
        items = super().initial_items(get_examples, grows=grows)
        if self.swap_rate and self.encoder is None:
            self._substitutes = {
                lang: Substitutes(item.words for item in items if item.lang == lang)
                for lang in {item.lang for item in items}
            }
        return items

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, items: Sequence[Item]
    ) -> Mapping[str, Any]:
        width = 0 if self.encoder is None else initialize_encoder(self.encoder, self.vocab)
        return extend_inventory(inventory, items, width)

    def texts_of(self, item: Item) -> Iterable[tuple[str, str]]:
        return [(item.lang, item.sentence.text)]

    def learn(self, examples: Sequence[Example], items: Sequence[Sequence[Item]]) -> float:
        # The curves were fitted to the weights that are about to change.
        changing = self.network.branch_mates({item.lang for group in items for item in group})
        self.network.calibration.reset(changing)
        if self.encoder is None:
            return super().learn(examples, [list(map(self._vary, group)) for group in items])
        places = [
            Place(item.text.forms, number, _predicted_tokens(example, item.positions))
            for number, example in enumerate(examples)
            for item in items[number]
        ]
        docs = [example.predicted for example in examples]
        with self.shim.autocast():
            vectors, pass_gradients_on = encode_words(self.encoder, docs, places, is_train=True)
        contexts = iter(vectors)
        items = [[item._replace(context=next(contexts)) for item in group] for group in items]
        loss = super().learn(examples, items)
        pass_gradients_on()
        return loss

    def _vary(self, item: Item) -> Item:
        rate = self.swap_rate * min(1, self.shim.progress.passes / PASSES_TO_FULL_SWAP_RATE)
        if not rate or item.lang not in self._substitutes:
            return item
        rng = draw_rng()
        return item._replace(words=self._substitutes[item.lang].vary(item.words, rng, rate))

    def calibrate(self, examples: Sequence[Example], nlp: Language) -> None:
        """Fit `ml_head_prob` to how often a head is right in held-out examples."""
        examples = gold_word_examples([example.reference for example in examples])
        langs = self.doc_languages([example.predicted for example in examples])
        covered = self.network.branch_mates(filter(None, langs))
        self.network.calibration.reset(covered)
        later = nlp.pipe_names[nlp.pipe_names.index(self.name) :]
        answers = []
        for batch in minibatch(examples, nlp.batch_size):
            parses = self.predict(nlp.pipe([eg.predicted for eg in batch], disable=later))
            for example, parse in zip(batch, parses, strict=True):
                if parse is None:
                    continue
                gold = [word.head for s in WordView(example.reference).read() for word in s.words]
                found = [
                    arc for a in parse.analyses for arc in zip(a.head, a.head_prob, strict=True)
                ]
                answers += [
                    (prob, head == right, self.languages.index(parse.lang))
                    for right, (head, prob) in zip(gold, found, strict=True)
                    if right is not None
                ]
        if answers:
            columns = map(np.array, zip(*answers, strict=True))
            self.network.calibration.fit(*columns, covered=covered)

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        is_long = len(doc) > LONGEST_SENTENCE or (len(doc) and doc[:].end_char > LONGEST_WORD)
        if is_long and (lang := self.doc_languages([doc])[0]):
            self._find_sentences([lang], [WordView(doc)])

    def predict(self, docs: Iterable[Doc]) -> list[Parse | None]:
        """A parse of each Doc; None for one that is empty or in a language to skip."""
        parses, texts = self._prepare(list(docs))
        analyses = iter(self.model.predict(Request(texts, DECODERS[self.decoder])))
        for parse in filter(None, parses):
            parse.analyses.extend(next(analyses) for span in parse.spans if span.positions)
        return parses

    def best_trees(self, doc: Doc, k: int) -> list[list[dict[str, Any]]]:
        """For each sentence, its `k` likeliest trees, best first. The Doc is left as it is."""
        if not 1 <= k <= MOST_TREES:
            raise MLParseError(f"`k` must be from 1 to {MOST_TREES}, but got {k}.")
        texts = self._prepare([doc])[1]
        with self.shim.predicting() as network:
            return network.alternatives(texts, k)

    def _prepare(self, docs: Sequence[Doc]) -> tuple[list[Parse | None], list[Text]]:
        """Parses that still lack their analyses, and the sentences that the network is to read."""
        languages = self.doc_languages(docs)
        views = {i: WordView(doc) for i, doc in enumerate(docs) if len(doc) and languages[i]}
        parses: list[Parse | None] = [None] * len(docs)
        texts, places = [], []
        found = self._find_sentences([str(languages[i]) for i in views], list(views.values()))
        for (index, view), spans in zip(views.items(), found, strict=True):
            parses[index] = parse = Parse(str(languages[index]), view, spans, [])
            for span in (span for span in spans if span.positions):
                texts.append(Text(parse.lang, view.forms(span)))
                if self.encoder is not None:
                    places.append(Place(texts[-1].forms, index, view.word_positions(span)))
        if self.encoder is not None and texts:
            with self.shim.autocast():
                vectors, _ = encode_words(self.encoder, docs, places, is_train=False)
            texts = [t._replace(context=v) for t, v in zip(texts, vectors, strict=True)]
        return parses, texts

    def _find_sentences(self, langs: Sequence[str], views: Sequence[WordView]) -> list[list[Span]]:
        """Each Doc's sentences. Only a Doc with undecided tokens is scored."""
        undecided = [bool(view.positions) and not view.presets.all() for view in views]
        texts = [
            [(view.texts[i], view.spaced[i]) for i in view.positions] if is_open else []
            for view, is_open in zip(views, undecided, strict=True)
        ]
        with torch.inference_mode():
            scores = self.network.score_starts(langs, texts)
        found = []
        for view, own_scores in zip(views, scores, strict=True):
            if own_scores:
                starts = choose_starts(view.texts, view.presets.tolist(), iter(own_scores))
            else:
                starts = [0, *(1 + np.flatnonzero(view.presets[1:] == 1)).tolist()]
            found.append([_within_limit(view, span) for span in view.split(starts)])
        return found

    def set_annotations(self, docs: Iterable[Doc], parses: Sequence[Parse | None]) -> None:
        keys = cache(Keys)
        for doc, parse in zip(docs, parses, strict=True):
            if parse is not None:
                view = parse.view if parse.view.doc is doc else WordView(doc)
                view.write(parse.spans, parse.analyses, keys(doc.vocab), overwrite=self.overwrite)
                # A sourced component's Docs have another vocabulary than the one it was made with.
                cast(Any, doc).noun_chunks_iterator = install_noun_chunks(doc.vocab)
                if parse.analyses:
                    self.note_detection(doc, parse.lang)


def _within_limit(view: WordView, span: Span) -> Span:
    check_word(max(view.forms(span), key=len, default=""))
    if len(span.positions) > LONGEST_SENTENCE:
        opening = view.doc[span.start : span.start + 8].text[:40]
        raise MLParseError(
            f"The sentence that begins {opening!r} has {len(span.positions)} tokens, "
            f"but the limit is {LONGEST_SENTENCE}. Split it, or leave its boundaries unset."
        )
    return span


def _predicted_tokens(example: Example, positions: Sequence[int]) -> list[int]:
    """For tokens of the reference, the predicted token in which each begins."""
    aligned = example.alignment.y2x
    return [int(aligned[position][0]) for position in positions]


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
    swap_rate: float,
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
        swap_rate=swap_rate,
        scorer=scorer,
    )
