"""The `ml_depparser` component."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise, starmap
from typing import Any, NamedTuple, cast

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab
from thinc.api import Model

from ..pipeline.annotation import Keys, write_analysis
from ..pipeline.docs import gold_word_examples
from ..pipeline.encoders import Place, encode_words
from ..pipeline.lexical import install_lexical_attributes
from ..pipeline.paragraphs import DocLanguages
from ..pipeline.shim import NetworkShim
from ..pipeline.stale import drop_stale
from ..pipeline.treebank import Block, Statistics
from ..pipeline.words import Extent, WordView
from ..ud.sentence import (
    Analysis,
)
from ..ud.trees import DECODERS, Decoder
from ..ud.validity import RuleCounter
from ..util.errors import MLParseError, check_choice
from ..util.presets import default_settings
from . import decode
from .alternatives import Alternatives
from .calibration import fit_curves
from .chunks import install_noun_chunks
from .constraints import Given, given_arcs
from .features import Text
from .learning import ParserLearner
from .multiwords import read_words
from .repair import Repairer
from .routing import by_network, map_by_network
from .scoring import ChunkScorer
from .sentences import Tokens, find_sentences, may_pass_limits
from .specialists import keep_loaded
from .vocabulary import Vocabulary

MOST_TREES = 1000
_NO_WORDS = Analysis.of([])


class Parse(NamedTuple):
    """A Doc's languages and sentences, and the annotation of all its words."""

    languages: DocLanguages
    view: WordView
    extents: list[Extent]
    analysis: Analysis

    @property
    def lang(self) -> str:
        return self.languages.main


class DependencyParser(ParserLearner):
    preset = "dep"
    precisions = ("auto", "int8", "float32")
    curves = ("calibration", "label_calibration")

    def __init__(
        self,
        *args: Any,
        decoder: str,
        overwrite: bool,
        keep_arcs: bool = False,
        split_lines: bool = False,
        find_multiwords: bool | None = None,
        **settings: Any,
    ) -> None:
        check_choice("decoder", decoder, DECODERS)
        super().__init__(*args, **settings)
        install_noun_chunks(self.vocab)
        install_lexical_attributes(self.vocab, self.policy.lang)
        self.decoder = decoder
        self.overwrite = overwrite
        self.keep_arcs = keep_arcs
        self.split_lines = split_lines
        self.find_multiwords = find_multiwords

    @property
    def labels(self) -> tuple[str, ...]:
        others = (label for entry in self.shim.listed_specialists() for label in entry["labels"])
        labels = dict.fromkeys(["ROOT", *self.shim.listed("labels"), *others])
        return tuple(labels) if self.shim.has_weights else ()

    def count(self, blocks: Iterable[Block]) -> Statistics:
        """Also find which of UD's rules each language's treebank follows."""
        counters: dict[str, RuleCounter] = defaultdict(RuleCounter)

        def counted() -> Iterator[Block]:
            for lang, items in blocks:
                counters[lang].add([item.sentence.words for item in items])
                yield lang, items

        counts = super().count(counted())
        return {**counts, "constraints": {lang: c.followed() for lang, c in counters.items()}}

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, data: Statistics
    ) -> Mapping[str, Any]:
        rules = {**(inventory or {}).get("constraints", {}), **data.get("constraints", {})}
        return {**super().extend_inventory(inventory, data), "constraints": rules}

    def calibrate(self, examples: Sequence[Example], nlp: Language) -> None:
        """Fit `ml_head_prob` and `ml_label_prob` to how often each is right in held-out data."""
        examples = gold_word_examples([example.reference for example in examples])
        langs = self.doc_languages([example.predicted for example in examples])
        pairs = [(example, lang) for example, lang in zip(examples, langs, strict=True) if lang]
        for shim, places in by_network(self.shim, [lang for _, lang in pairs]):
            of_shim = dict(pairs[place] for place in places)
            keep_loaded(self.shim, pairs[places[0]][1])
            self._calibrate(shim.prepared(Vocabulary), of_shim, nlp)

    def _calibrate(
        self, vocabulary: Vocabulary, langs: Mapping[Example, str], nlp: Language
    ) -> None:
        examples = list(langs)
        covered = vocabulary.branch_mates(map(vocabulary.languages.index, langs.values()))
        vocabulary.calibration.reset(covered)
        if vocabulary.encoder is not None:
            views = (WordView(example.predicted) for example in examples)
            forms = [
                view.forms[extent.first : extent.last]
                for view in views
                for extent in view.extents()
            ]
            self._fill_cache(forms, len(forms))
        later = nlp.pipe_names[nlp.pipe_names.index(self.name) :]
        answers = []
        for batch in minibatch(examples, nlp.batch_size):
            docs = list(nlp.pipe([eg.predicted for eg in batch], disable=later))
            for example, parse in zip(batch, self.predict(docs), strict=True):
                if parse is not None:
                    words = [word for s in WordView(example.reference).read() for word in s.words]
                    language = vocabulary.languages.index(parse.lang)
                    answers.append((language, Analysis.of(words), parse.analysis))
        fit_curves(vocabulary.calibration, answers, covered)

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        if may_pass_limits(doc) and (lang := self.doc_languages([doc])[0]):
            self._find_sentences([lang], [WordView(doc)])

    def _find_sentences(self, langs: list[str], views: list[WordView]) -> list[list[Extent]]:
        return find_sentences(
            self._score_starts,
            langs,
            views,
            keep_arcs=self.keep_arcs,
            split_lines=self.split_lines,
        )

    def _score_starts(self, texts: list[tuple[str, Tokens]]) -> list[np.ndarray]:
        langs = [lang for lang, _ in texts]
        return map_by_network(
            self.shim, langs, texts, lambda s, some: ChunkScorer(s).score_starts(some)
        )

    def predict(self, docs: Iterable[Doc]) -> list[Parse | None]:
        """Return a parse of each Doc; None for one that is empty or in a language to skip."""
        parses, texts = self._prepare(list(docs))
        if texts:
            kept = filter(None, parses if self.keep_arcs else ())
            given = [arcs for parse in kept for arcs in given_arcs(parse.view, parse.extents)]
            analysis, start = self._parse(texts, given), 0
            for place, parse in enumerate(parses):
                if parse is not None:
                    end = start + len(parse.view.forms)
                    parses[place], start = parse._replace(analysis=analysis.cut(start, end)), end
        return parses

    def _parse(self, texts: list[Text], given: Sequence[Given | None]) -> Analysis:
        """Return the result of `decode.parse`, by the network that serves each sentence."""
        parts: dict[int, Analysis] = {}
        for shim, places in by_network(self.shim, [text.lang for text in texts]):
            chosen = [texts[place] for place in places]
            kept = [given[place] for place in places] if given else []
            found = decode.parse(*self._decoding(shim, chosen), given=kept)
            if len(places) == len(texts):
                return found
            edges = pairwise(accumulate((len(text.forms) for text in chosen), initial=0))
            parts.update(zip(places, starmap(found.cut, edges), strict=True))
        return Analysis.join([parts[place] for place in range(len(texts))])

    def best_trees(self, doc: Doc, k: int) -> list[list[dict[str, Any]]]:
        """Return each sentence's `k` likeliest trees, best first. The Doc is left as it is."""
        return self._alternatives(doc, k, Alternatives.trees)

    def next_heads(self, doc: Doc, k: int = 1) -> list[list[list[dict[str, Any]]]]:
        """Return, by sentence and word, the `k` likeliest heads after the one that the parse gives.

        Each has its `head`, counted as in CoNLL-U, its `deprel` and its `prob`.
        """
        return self._alternatives(doc, k, Alternatives.next_heads)

    def _alternatives(self, doc: Doc, k: int, find: Callable[[Alternatives], list]) -> list:
        if not 1 <= k <= MOST_TREES:
            raise MLParseError(f"`k` must be from 1 to {MOST_TREES}, but got {k}.")
        _, texts = self._prepare([doc])
        return map_by_network(
            self.shim,
            [text.lang for text in texts],
            texts,
            lambda shim, some: find(Alternatives(*self._decoding(shim, some), k)),
        )

    def _decoding(
        self, shim: NetworkShim, texts: list[Text]
    ) -> tuple[ChunkScorer, Repairer, list[Text], Decoder]:
        return ChunkScorer(shim), shim.prepared(Repairer), texts, DECODERS[self.decoder]

    def _prepare(self, docs: Sequence[Doc]) -> tuple[list[Parse | None], list[Text]]:
        """Return parses whose analyses are still empty, and the sentences that have words."""
        langs = {
            i: languages
            for i, languages in enumerate(self.paragraph_languages(docs))
            if languages and len(docs[i])
        }
        views = read_words([docs[i] for i in langs], list(langs.values()), self._split_languages())
        parses: list[Parse | None] = [None] * len(docs)
        texts, places = [], []
        found = self._find_sentences([each.main for each in langs.values()], views)
        for (index, languages), view, extents in zip(langs.items(), views, found, strict=True):
            parses[index] = Parse(languages, view, extents, _NO_WORDS)
            lang, is_mixed = languages.main, len(languages.langs) > 1
            for words in (
                slice(extent.first, extent.last) for extent in extents if extent.has_words
            ):
                if is_mixed:
                    lang = languages.at(view.offsets[view.positions[words.start]])
                texts.append(Text(lang, view.forms[words]))
                if self.encoder is not None:
                    places.append(Place(texts[-1].forms, index, view.positions[words].tolist()))
        if self.encoder is not None and texts:
            with self.shim.autocast():
                vectors, _ = encode_words(self.encoder, docs, places, is_train=False)
            arrays = (each.float().numpy(force=True) for each in vectors)
            texts = [t._replace(context=a) for t, a in zip(texts, arrays, strict=True)]
        return parses, texts

    def _split_languages(self) -> Sequence[str]:
        """Return the languages in which to find multiword tokens, as `find_multiwords` says."""
        if self.find_multiwords is not None:
            return self.languages if self.find_multiwords else ()
        return self.shim.inventory["multiword_languages"]

    def set_annotations(self, docs: Iterable[Doc], parses: Sequence[Parse | None]) -> None:
        keys: dict[Vocab, Keys] = {}
        for doc, parse in zip(docs, parses, strict=True):
            if parse is not None:
                languages, view, extents, analysis = parse
                view = view if view.doc is doc else view.of_copy(doc)
                if doc.vocab not in keys:
                    keys[doc.vocab] = Keys(doc.vocab)
                drop_stale(view, extents, analysis, self.overwrite)
                write_analysis(view, extents, analysis, keys[doc.vocab], overwrite=self.overwrite)
                # A sourced component's Docs have another vocabulary than the one it was made with.
                cast(Any, doc).noun_chunks_iterator = install_noun_chunks(doc.vocab)
                if view.forms:
                    languages.note(doc)


@Language.factory(
    "ml_depparser",
    assigns=[
        "token.head",
        "token.dep",
        "token.pos",
        "token.tag",
        "token.morph",
        "token.is_sent_start",
    ],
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
    lang: str | list[str] | None,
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
