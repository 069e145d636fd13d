"""The `ml_depparser` component."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, cast

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model

from ..nn.tensors import draw_rng
from ..pipeline.annotation import Keys, write_analysis
from ..pipeline.docs import gold_word_examples
from ..pipeline.encoders import Place, encode_words, initialize_encoder, is_listener
from ..pipeline.lexical import install_lexical_attributes
from ..pipeline.shim import Architecture, ArchitectureMismatch
from ..pipeline.treebank import Block, Statistics, Treebank, TreebankPipe
from ..pipeline.words import Extent, WordView
from ..runtime.precision import uses_int8
from ..ud.sentence import (
    NO_HEAD,
    Analysis,
    TrainingSentence,
    check_sentence,
)
from ..ud.trees import DECODERS
from ..util.errors import MLParseError, check_choice
from ..util.presets import default_settings
from . import decode
from .augmentation import Augmenters
from .chunks import install_noun_chunks
from .constraints import given_arcs
from .engine import Engine, Int8Engine, TorchEngine
from .features import Text
from .former_defaults import former_architectures
from .inventory import count_words, extend_inventory
from .multiwords import read_words
from .network.parser import DependencyNetwork
from .sentences import find_sentences, may_pass_limits
from .targets import Instance

MOST_TREES = 1000
# Swaps pay only once the real sentences have been seen often.
PASSES_TO_FULL_SWAP_RATE = 12
_NO_WORDS = Analysis.of([])


class Parse(NamedTuple):
    """A Doc's language and sentences, and the annotation of all its words."""

    lang: str
    view: WordView
    extents: list[Extent]
    analysis: Analysis


class DependencyParser(TreebankPipe):
    annotation = "heads and labels"
    preset = "dep"
    precisions = ("auto", "int8", "float32")

    def __init__(
        self,
        *args: Any,
        decoder: str,
        overwrite: bool,
        swap_rate: float,
        keep_arcs: bool = False,
        split_lines: bool = False,
        find_multiwords: bool | None = None,
        **settings: Any,
    ) -> None:
        check_choice("decoder", decoder, DECODERS)
        if not 0 <= swap_rate <= 1:
            raise MLParseError(f"`swap_rate` must be from 0 to 1, but got {swap_rate}.")
        super().__init__(*args, **settings)
        install_noun_chunks(self.vocab)
        install_lexical_attributes(self.vocab, self.policy.lang)
        self.decoder = decoder
        self.overwrite = overwrite
        self.swap_rate = swap_rate
        self.keep_arcs = keep_arcs
        self.split_lines = split_lines
        self.find_multiwords = find_multiwords
        self._augmenters = Augmenters({})

    @property
    def network(self) -> DependencyNetwork:
        return cast(DependencyNetwork, self.shim.network)

    @property
    def labels(self) -> tuple[str, ...]:
        return ("ROOT", *self.shim.inventory["labels"]) if self.shim.has_weights else ()

    def default_architectures(self) -> Iterator[Architecture]:
        for architecture in super().default_architectures():
            yield architecture
            yield next(former_architectures(architecture))

    def load_state(self, state: Mapping[str, Any]) -> None:
        """Load weights, which may have been trained when the settings had other defaults."""
        try:
            super().load_state(state)
        except ArchitectureMismatch:
            model = self.shim.builder.keywords["design"].as_config()
            for former in (
                former_architectures(model) if model and not state.get("architecture") else ()
            ):
                with suppress(MLParseError):
                    return super().load_state({**state, "architecture": former})
            raise

    @contextmanager
    def engine(self) -> Iterator[Engine]:
        """Give what runs the network for predictions, as `precision` and the device allow."""
        int8 = self.shim.derived(Int8Engine)
        if uses_int8(int8.device, self.shim.precision, can_export=int8.can_export):
            yield int8
        else:
            with self.shim.predicting():
                yield TorchEngine(self.network)

    def can_use(self, item: TrainingSentence) -> bool:
        words = item.sentence.words
        if has_heads := any(word.head is not None for word in words):
            check_sentence([word.form for word in words], len(item.sentence.tokens))
        return has_heads

    def count(self, blocks: Iterable[Block]) -> Statistics:
        return count_words(
            [w for item in items for w in item.sentence.words] for _, items in blocks
        )

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, data: Statistics
    ) -> Mapping[str, Any]:
        width = 0 if self.encoder is None else initialize_encoder(self.encoder, self.vocab)
        return extend_inventory(inventory, data, width)

    def prepare_augmenter(self, treebank: Treebank, statistics: Statistics) -> None:
        self._augmenters = Augmenters(treebank.by_language if self.swap_rate else {})

    def learn(
        self, examples: Sequence[Example], items: Sequence[Sequence[TrainingSentence]]
    ) -> float:
        instances = [Instance(i.lang, i.sentence.words, i.sentence) for own in items for i in own]
        if self.encoder is None:
            return self.learn_instances(list(map(self._vary, instances)))
        listens = is_listener(self.encoder)
        places = [
            Place([word.form for word in item.sentence.words], number, tokens)
            for number, (example, own) in enumerate(zip(examples, items, strict=True))
            for item, tokens in zip(
                own, _predicted_tokens(example) if listens else [[]] * len(own), strict=True
            )
        ]
        docs = [example.predicted for example in examples]
        with self.shim.autocast():
            vectors, pass_gradients_on = encode_words(self.encoder, docs, places, is_train=True)
        pairs = zip(instances, vectors, strict=True)
        loss = self.learn_instances([instance._replace(context=own) for instance, own in pairs])
        pass_gradients_on()
        return loss

    def learn_instances(self, instances: Sequence[Instance]) -> float:
        """Add the gradients of gold annotation, of a teacher's scores or both; return the loss."""
        network = self.network
        languages = [network.featurizer.language_number(instance.lang) for instance in instances]
        # The curves were fitted to the weights that are about to change.
        network.calibration.reset(network.branch_mates(languages))
        batch = network.make_batch(self._drop_languages(instances, languages))
        size = batch.n_sentences if network.design.loss_per_sentence else batch.n_words
        return self.backpropagate(batch, size)

    def _drop_languages(
        self, instances: Sequence[Instance], languages: Sequence[int]
    ) -> list[Instance]:
        """Randomly replace language IDs, so that a small language can use what others learn."""
        network, dropped = self.network, list(instances)
        if network.design.language_dropout and network.shares_all:
            rng = draw_rng()
            for place, language in enumerate(languages):
                if rng.random() < network.design.language_dropout:
                    lang = network.languages[rng.choice(network.branch_mates([language]))]
                    dropped[place] = dropped[place]._replace(lang=lang)
        return dropped

    def _vary(self, instance: Instance) -> Instance:
        rate = self.swap_rate * min(1, self.progress.passes / PASSES_TO_FULL_SWAP_RATE)
        if not rate:
            return instance
        varied = self._augmenters[instance.lang].vary(instance.words, draw_rng(), rate)
        return instance._replace(words=varied)

    def calibrate(self, examples: Sequence[Example], nlp: Language) -> None:
        """Fit `ml_head_prob` to how often a head is right in held-out examples."""
        network = self.network
        examples = gold_word_examples([example.reference for example in examples])
        langs = self.doc_languages([example.predicted for example in examples])
        covered = network.branch_mates(map(network.languages.index, filter(None, langs)))
        network.calibration.reset(covered)
        later = nlp.pipe_names[nlp.pipe_names.index(self.name) :]
        answers = []
        for batch in minibatch(examples, nlp.batch_size):
            parses = self.predict(nlp.pipe([eg.predicted for eg in batch], disable=later))
            for example, parse in zip(batch, parses, strict=True):
                if parse is not None:
                    words = [word for s in WordView(example.reference).read() for word in s.words]
                    gold, found = Analysis.of(words).head, parse.analysis
                    languages = np.full(len(gold), network.languages.index(parse.lang))
                    columns = found.head_prob, found.head == gold, languages
                    answers.append([np.asarray(own)[gold != NO_HEAD] for own in columns])
        if any(len(probs) for probs, _, _ in answers):
            columns_ = map(np.concatenate, zip(*answers, strict=True))
            network.calibration.fit(*columns_, covered=covered)

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        if may_pass_limits(doc) and (lang := self.doc_languages([doc])[0]):
            self._find_sentences([lang], [WordView(doc)])

    def _find_sentences(self, langs: list[str], views: list[WordView]) -> list[list[Extent]]:
        return find_sentences(
            self.network, langs, views, keep_arcs=self.keep_arcs, split_lines=self.split_lines
        )

    def predict(self, docs: Iterable[Doc]) -> list[Parse | None]:
        """Return a parse of each Doc; None for one that is empty or in a language to skip."""
        parses, texts = self._prepare(list(docs))
        if texts:
            kept = filter(None, parses if self.keep_arcs else ())
            given = [own for parse in kept for own in given_arcs(parse.view, parse.extents)]
            with self.engine() as engine:
                analysis, start = decode.parse(engine, texts, DECODERS[self.decoder], given), 0
            for place, parse in enumerate(parses):
                if parse is not None:
                    end = start + len(parse.view.forms)
                    parses[place], start = parse._replace(analysis=analysis.cut(start, end)), end
        return parses

    def best_trees(self, doc: Doc, k: int) -> list[list[dict[str, Any]]]:
        """Return each sentence's `k` likeliest trees, best first. The Doc is left as it is."""
        if not 1 <= k <= MOST_TREES:
            raise MLParseError(f"`k` must be from 1 to {MOST_TREES}, but got {k}.")
        texts = self._prepare([doc])[1]
        with self.engine() as engine:
            return decode.alternatives(engine, texts, k)

    def _prepare(self, docs: Sequence[Doc]) -> tuple[list[Parse | None], list[Text]]:
        """Return parses whose analyses are still empty, and the sentences that have words."""
        langs = {
            i: lang for i, lang in enumerate(self.doc_languages(docs)) if lang and len(docs[i])
        }
        views = self._read_words([docs[index] for index in langs], list(langs.values()))
        parses: list[Parse | None] = [None] * len(docs)
        texts, places = [], []
        found = self._find_sentences(list(langs.values()), views)
        for (index, lang), view, extents in zip(langs.items(), views, found, strict=True):
            parses[index] = Parse(lang, view, extents, _NO_WORDS)
            for words in (slice(own.first, own.last) for own in extents if own.has_words):
                texts.append(Text(lang, view.forms[words]))
                if self.encoder is not None:
                    places.append(Place(texts[-1].forms, index, view.positions[words].tolist()))
        if self.encoder is not None and texts:
            with self.shim.autocast():
                vectors, _ = encode_words(self.encoder, docs, places, is_train=False)
            texts = [t._replace(context=v) for t, v in zip(texts, vectors, strict=True)]
        return parses, texts

    def _read_words(self, docs: Sequence[Doc], langs: Sequence[str]) -> list[WordView]:
        # Only the bundled weights are known to have learned from split words.
        is_bundled = self.shim.architecture is not None
        finds = is_bundled if self.find_multiwords is None else self.find_multiwords
        return read_words(docs, langs) if finds else list(map(WordView, docs))

    def set_annotations(self, docs: Iterable[Doc], parses: Sequence[Parse | None]) -> None:
        keys: dict[Vocab, Keys] = {}
        for doc, parse in zip(docs, parses, strict=True):
            if parse is not None:
                lang, view, extents, analysis = parse
                view = view if view.doc is doc else view.of_copy(doc)
                if doc.vocab not in keys:
                    keys[doc.vocab] = Keys(doc.vocab)
                write_analysis(view, extents, analysis, keys[doc.vocab], overwrite=self.overwrite)
                # A sourced component's Docs have another vocabulary than the one it was made with.
                cast(Any, doc).noun_chunks_iterator = install_noun_chunks(doc.vocab)
                if view.forms:
                    self.note_detection(doc, lang)


def _predicted_tokens(example: Example) -> Iterator[list[int]]:
    """Yield for each sentence with heads the predicted token in which each word begins."""
    view, aligned = WordView(example.reference), example.alignment.y2x
    for (_, _, first, last), sentence in zip(view.extents(), view.read(), strict=True):
        if any(word.head is not None for word in sentence.words):
            yield [int(aligned[position][0]) for position in view.positions[first:last].tolist()]


@Language.factory(
    "ml_depparser",
    assigns=["token.head", "token.dep", "token.pos", "token.morph", "token.is_sent_start"],
    default_config={
        **default_settings("dep", "ml_depparser"),
        "keep_arcs": False,
        "split_lines": False,
        "find_multiwords": None,
    },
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
    keep_arcs: bool,
    split_lines: bool,
    find_multiwords: bool | None,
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
        keep_arcs=keep_arcs,
        split_lines=split_lines,
        find_multiwords=find_multiwords,
        scorer=scorer,
    )
