"""The `ml_lemmatizer` component.

spaCy's own `trainable_lemmatizer` has the same trees, but it sees neither a Doc's language nor the
words inside a multiword token.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from thinc.api import Model

from ..pipeline.annotation import write_lemmas
from ..pipeline.paragraphs import DocLanguages
from ..pipeline.treebank import Block, Statistics, TreebankPipe
from ..pipeline.words import WordView
from ..storage import bundled
from ..storage.model_file import read_state
from ..ud.numbered import NumberedSentence
from ..ud.sentence import TrainingSentence
from ..util.arrays import split_by_sizes
from ..util.memo import Memo
from ..util.presets import default_settings
from .decode import choose_lemmas
from .features import Featurizer, Query
from .inventory import count_lemmas, extend_inventory

MOST_LEMMAS_KEPT = 2**16


class Lemmas(NamedTuple):
    """A Doc's languages, and the lemma of each of its words."""

    languages: DocLanguages
    view: WordView
    lemmas: list[str]


class Lemmatizer(TreebankPipe):
    annotation = "lemmas"
    preset = "seg"
    _uses_dictionaries = True

    def __init__(self, *args: Any, overwrite: bool, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self.overwrite = overwrite

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        init_from: str | None = None,
        default_treebanks: list[str] | None = None,
        dictionaries: bool = True,
    ) -> None:
        """Build an untrained network for the examples, or grow the one saved in `init_from`.

        Args:
            dictionaries: Whether to copy the bundled dictionaries of the examples' languages.
        """
        self._uses_dictionaries = dictionaries
        super().initialize(
            get_examples, nlp=nlp, init_from=init_from, default_treebanks=default_treebanks
        )

    def has_target(self, item: TrainingSentence) -> bool:
        return any(word.lemma for word in item.sentence.words)

    def count(self, blocks: Iterable[Block]) -> Statistics:
        return count_lemmas(blocks)

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, data: Statistics
    ) -> Mapping[str, Any]:
        kind, offered = self.shim.kind, {}
        if self._uses_dictionaries:
            offered = read_state(bundled.weights_path(kind), kind)["inventory"]["dictionaries"]
        return extend_inventory(inventory, data, offered) | data["conventions"]

    def learn_sentences(self, sentences: Sequence[NumberedSentence]) -> float:
        batch = self.shim.prepared(Featurizer).batch(self.usable(sentences))
        return self.backpropagate(batch, sum(len(g.is_right) for g in batch)) if batch else 0.0

    def predict(self, docs: Iterable[Doc]) -> list[Lemmas | None]:
        """Return the lemmas of each Doc's words; None for a Doc in a language to skip."""
        docs = list(docs)
        langs = self.paragraph_languages(docs)
        views = [WordView(doc) for doc in docs]
        queries = list(map(_queries, langs, views))
        memo, choose = self.shim.derived(_lemma_memo), partial(choose_lemmas, self.shim)
        found = memo.get(list(chain.from_iterable(queries)), choose)
        by_doc = split_by_sizes(found, map(len, queries))
        return [
            Lemmas(lang, view, lemmas) if lang and lemmas else None
            for lang, view, lemmas in zip(langs, views, by_doc, strict=True)
        ]

    def set_annotations(self, docs: Iterable[Doc], found: Sequence[Lemmas | None]) -> None:
        for doc, result in zip(docs, found, strict=True):
            if result is not None:
                view = result.view if result.view.doc is doc else WordView(doc)
                write_lemmas(view, result.lemmas, overwrite=self.overwrite)
                result.languages.note(doc)


def _lemma_memo(_: object) -> Memo[Query, str]:
    return Memo(MOST_LEMMAS_KEPT)


def _queries(languages: DocLanguages | None, view: WordView) -> list[Any]:
    """Return each word's language, form, UPOS and features."""
    if languages is None:
        return []
    if len(languages.langs) == 1:
        return list(map((languages.main,).__add__, view.tagged_words()))
    langs = (languages.at(view.offsets[position]) for position in view.positions.tolist())
    return [(lang, *word) for lang, word in zip(langs, view.tagged_words(), strict=True)]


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
    lang: str | list[str] | None,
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
