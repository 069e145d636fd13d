"""Base class of the components that learn from treebanks, and their training data."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from typing import Any

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example, validate_get_examples
from spacy.util import minibatch

from ..language.detection import count_ngrams
from ..language.guessing import LanguageGuesser
from ..language.table import shipped_table
from ..storage import bundled
from ..ud.numbered import NumberedSentence, Strings, number_sentences
from ..ud.sentence import TrainingSentence
from ..util.codes import NO_LANGUAGE, known_code, normalize_lang
from ..util.text import hash_text
from .conventions import Conventions, Sizes, choose_conventions
from .corpus import whole_corpus
from .extensions import text_of
from .paragraphs import DocLanguages
from .pipe import NetworkPipe, language_detector
from .words import WordView

Statistics = dict[str, Any]
# A language and some of its sentences. The blocks of a language come one after another.
Block = tuple[str, list[TrainingSentence]]

SENTENCES_IN_A_BLOCK = 2000
# In a reference's `user_data`, the name of its treebank.
TREEBANK = "ml_treebank"


class TrainingData:
    """Training sentences by language. Those of a cached corpus are read only when asked for.

    Attributes:
        by_language: For each, something with a length that yields its `NumberedSentence`s.
        strings: Those that the sentences refer to.
    """

    def __init__(self, by_language: Mapping[str, Any], strings: Strings, sizes: Sizes) -> None:
        self.by_language, self.strings, self.sizes = by_language, strings, sizes
        self.conventions = Conventions((), (), {})

    def __iter__(self) -> Iterator[NumberedSentence]:
        """Yield the sentences, a language at a time, as `conventions` has them."""
        return map(self.conventions, chain.from_iterable(self.by_language.values()))

    def statistics(self, name: Any, count: Callable[[], Statistics]) -> Statistics:
        """Return `count()`. A cached corpus keeps the result under `name`, which is JSON."""
        return count()


class CachedExamples(Sequence[Example]):
    """Examples whose sentences can be had without making their Docs."""

    def training_data(self, default_lang: str | None, known: tuple[str, ...]) -> TrainingData:
        """Return all sentences.

        Args:
            default_lang: The language of those whose file names none.
            known: Codes that take the place of any other code of the same language.
        """
        raise NotImplementedError


def has_real_tokens(reference: Doc) -> bool:
    """Tell a treebank's tokens from those of an example for NER, say, which are a tokenizer's."""
    has_sentences = len(reference) > 1 and reference.has_annotation("SENT_START")
    return has_sentences or reference.has_annotation("DEP")


def sentences_in(reference: Doc, lang: str) -> list[TrainingSentence]:
    """Return a reference's own sentences and words, so that a tokenizer's mistakes cost none."""
    treebank = reference.user_data.get(TREEBANK, "")
    source = has_real_tokens(reference), not reference.has_unknown_spaces, treebank
    return [
        TrainingSentence(lang, found.composed(), *source) for found in WordView(reference).read()
    ]


class TreebankPipe(NetworkPipe):
    """A pipe whose training items are sentences, and whose inventory comes from counting them."""

    uses_language_table = True

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._strings = Strings()

    def can_use(self, item: TrainingSentence) -> bool:
        """Tell whether a sentence counts for the component at all."""
        return True

    def count(self, blocks: Iterable[Block]) -> Statistics:
        """Return what `extend_inventory` needs to know of a corpus, as JSON values and tensors."""
        raise NotImplementedError

    def prepare_augmenter(self, data: TrainingData, statistics: Statistics) -> None:
        """Keep what is needed to vary training sentences. It is never saved."""

    def training_items(self, example: Example) -> list[TrainingSentence]:
        items = sentences_in(example.reference, self.training_lang(example))
        return list(filter(self.can_use, items))

    def learn(
        self, examples: Sequence[Example], items: Sequence[Sequence[TrainingSentence]]
    ) -> float:
        return self.learn_sentences(self.numbered(chain.from_iterable(items)))

    def numbered(self, items: Iterable[TrainingSentence]) -> list[NumberedSentence]:
        """Return sentences as `learn_sentences` takes them."""
        return list(map(self.shim.prepared(Conventions.of), number_sentences(items, self._strings)))

    def update_from(self, sentences: Sequence[NumberedSentence], losses: dict[str, float]) -> None:
        """Like `update`, for a batch of the corpus that `initialize` was given."""
        losses.setdefault(self.name, 0.0)
        if self.takes_batch():
            lang = normalize_lang(self.policy.lang or self.vocab.lang or NO_LANGUAGE)
            named = (sentence._replace(lang=sentence.lang or lang) for sentence in sentences)
            conventions = self.shim.prepared(Conventions.of)
            losses[self.name] += self.learn_sentences(list(map(conventions, named)))

    def learn_sentences(self, sentences: Sequence[NumberedSentence]) -> float:
        """Add the gradients of those sentences that have the annotation, and return their loss."""
        raise NotImplementedError

    def usable(self, sentences: Iterable[NumberedSentence]) -> list[TrainingSentence]:
        """Decode the sentences that can be learned from, for features that are made of text."""
        items = (sentence.decoded() for sentence in sentences)
        return [item for item in items if self.can_use(item) and self.has_target(item)]

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        init_from: str | None = None,
        default_treebanks: list[str] | None = None,
    ) -> None:
        """Build an untrained network for the examples, or grow the one saved in `init_from`.

        Args:
            default_treebanks: The treebanks or files whose conventions the output is to follow.
        """
        earlier = self._earlier_inventory(init_from)
        known = tuple(earlier.get("languages", ()))
        data = self._training_data(whole_corpus(get_examples, nlp), known)
        chosen = choose_conventions(data.sizes, default_treebanks or (), earlier)
        data.conventions = Conventions.of({**chosen, "languages": data.by_language})
        statistics = data.statistics([self.shim.kind, chosen], partial(self._count_all, data))
        if statistics["taught"] or (init_from is not None and statistics["languages"]):
            self.build_network({**statistics, "conventions": chosen}, init_from)
            self._strings = data.strings
            self.prepare_augmenter(data, statistics)
            if nlp is not None:
                _note_training_words(nlp, statistics["sizes"], init_from)
        else:
            self.require_weights()

    def _earlier_inventory(self, init_from: str | None) -> Mapping[str, Any]:
        if init_from is not None and bundled.is_model(init_from):
            return bundled.read_state(self.shim.kind, init_from)["inventory"]
        return {} if init_from is None else self.read_saved(init_from).get("inventory", {})

    def _training_data(
        self, get_examples: Callable[[], Iterable[Example]], known: tuple[str, ...]
    ) -> TrainingData:
        if callable(get_examples) and isinstance(examples := get_examples(), CachedExamples):
            return examples.training_data(self.policy.lang, known)
        validate_get_examples(get_examples, f"{type(self).__name__}.initialize")
        by_language, strings = defaultdict[str, list](list), Strings()
        sizes: dict[str, Counter[str]] = defaultdict(Counter)
        for item in chain.from_iterable(map(self.training_items, get_examples())):
            lang = known_code(item.lang, known)
            by_language[lang] += number_sentences([item._replace(lang=lang)], strings)
            sizes[lang][item.treebank] += len(item.sentence.tokens)
        return TrainingData(by_language, strings, sizes)

    def _count_all(self, data: TrainingData) -> Statistics:
        """Return `count`'s result with the languages, those with targets, and their n-grams."""
        ngrams: dict[str, Any] = defaultdict(int)
        taught, sizes = set(), Counter[str]()

        def blocks() -> Iterator[Block]:
            for lang, items in groupby(map(NumberedSentence.decoded, data), attrgetter("lang")):
                for block in minibatch(filter(self.can_use, items), SENTENCES_IN_A_BLOCK):
                    ngrams[lang] += count_ngrams(item.sentence.text for item in block)
                    taught.update([lang] * any(map(self.has_target, block)))
                    sizes[lang] += sum(len(item.sentence.words) for item in block)
                    yield lang, block

        counts = self.count(blocks())
        return {
            **counts,
            "languages": list(ngrams),
            "taught": sorted(taught),
            "sizes": dict(sizes),
            "detector": dict(ngrams),
        }

    def ngram_counts(self, data: Statistics) -> Mapping[str, np.ndarray]:
        return data["detector"]

    def paragraph_languages(self, docs: Sequence[Doc]) -> list[DocLanguages | None]:
        """Return the languages in which to read each Doc, or None for a Doc to skip.

        An earlier component's guesses hold if they were made among the same languages.
        """
        self.shim.require_weights()
        known, found = self.languages, []
        for doc in docs:
            lang = self.policy.choose(self.policy.asked_of(doc), known)
            if lang != self.policy.DETECT:
                found.append(DocLanguages.given(lang) if lang else None)
                continue
            among = self.policy.among(known, doc)
            key = hash_text(",".join(among)) if among else self.shim.prepared(_hash_languages)
            found.append(
                DocLanguages.stored_in(doc, key)
                or DocLanguages.guessed(doc, self.shim.prepared(_guesser)(text_of(doc), among), key)
            )
        return found

    def doc_languages(self, docs: Sequence[Doc]) -> list[str | None]:
        return [languages and languages.main for languages in self.paragraph_languages(docs)]


def _note_training_words(nlp: Language, sizes: Mapping[str, int], init_from: str | None) -> None:
    """Keep in the pipeline's meta the most words of each language that any training has had."""
    earlier = {} if init_from is None else bundled.meta_of(init_from)
    counts = [earlier.get("training_words", {}), nlp.meta.get("training_words", {}), sizes]
    nlp.meta["training_words"] = {
        lang: max(by_lang.get(lang, 0) for by_lang in counts)
        for lang in chain.from_iterable(counts)
    }


def _hash_languages(inventory: Mapping[str, Any], _: object) -> int:
    return hash_text(" ".join(sorted(inventory["languages"])))


def _guesser(inventory: Mapping[str, Any], design: object) -> LanguageGuesser:
    detector, is_final = language_detector(inventory, design), not inventory["uses_language_table"]
    return LanguageGuesser(inventory["languages"], detector, shipped_table(), is_final)
