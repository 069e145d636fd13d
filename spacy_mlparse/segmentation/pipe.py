"""The `ml_segmenter` component."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Model

from ..formats.sources import Paths
from ..pipeline.annotation import write_multiwords, write_sentence_starts
from ..pipeline.docs import SENTENCES_IN_A_PARAGRAPH, make_doc
from ..pipeline.extensions import RAW_TEXT, text_of
from ..pipeline.languages import example_lang
from ..pipeline.lexical import install_lexical_attributes
from ..pipeline.paragraphs import DocLanguages
from ..pipeline.treebank import Block, Statistics, TreebankPipe
from ..pipeline.words import WordView
from ..ud.boundaries import choose_starts
from ..ud.numbered import NumberedSentence
from ..ud.scores import Tally
from ..ud.sentence import LONGEST_WORD, TrainingSentence, check_word
from ..util.arrays import split_by_sizes
from ..util.metrics import overall_scores
from ..util.presets import default_settings
from ..util.randomness import draw_rng
from .augmentation import Clitics
from .characters import Characters, read_characters
from .contractions import Expander
from .decode import Given, Segmentation, find_tokens, sentence_scores
from .docs import given_boundaries, is_finished, multiwords_among, must_keep_tokens, rebuild
from .features import Featurizer, Text
from .hyphenation import join_broken_words
from .inventory import count_sentences, extend_inventory
from .lines import Lines, count_lines, read_raw_text
from .orthography import add_uses
from .paragraphs import ParagraphMaker
from .phrases import Cuts, Phrases, PipelinePhrases
from .scoring import score_texts

METRICS = ("words", "sentences")
_LINE_BREAK, _BLANK_LINE = re.compile(r"\n\s*"), re.compile(r"\n[^\S\n]*\n\s*")


class Reading(NamedTuple):
    """A text, how it is read, and the network's [characters, 5] probabilities."""

    text: str
    characters: Characters
    languages: DocLanguages
    probs: np.ndarray


class Segmenter(TreebankPipe):
    """Finds tokens and sentences. It returns new Docs, as retokenising in place is slow."""

    annotation = "words with their real spaces"
    preset = "seg"
    precisions = ("auto", "int8", "float32")

    def __init__(
        self, nlp: Language, *args: Any, keep_tokens: bool, split_lines: bool, **settings: Any
    ) -> None:
        super().__init__(nlp.vocab, *args, **settings)
        install_lexical_attributes(self.vocab, self.policy.lang)
        self.nlp = nlp
        self.keep_tokens = keep_tokens
        self.split_lines = split_lines
        self._phrases = PipelinePhrases(nlp)
        self._raw_text: Paths = None
        self._make_paragraphs = ParagraphMaker({}, {})

    @property
    def featurizer(self) -> Featurizer:
        return self.shim.prepared(Featurizer)

    def can_use(self, item: TrainingSentence) -> bool:
        return item.has_real_tokens

    def has_target(self, item: TrainingSentence) -> bool:
        return item.has_real_spaces

    def count(self, blocks: Iterable[Block]) -> Statistics:
        return count_sentences(blocks)

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        init_from: str | None = None,
        default_treebanks: list[str] | None = None,
        raw_text: str | list[str] | None = None,
    ) -> None:
        """Build a network as `TreebankPipe` does.

        Args:
            raw_text: `[LANG=]PATH`s of text with a sentence on each line, to learn from as well.
        """
        self._raw_text = raw_text
        super().initialize(
            get_examples, nlp=nlp, init_from=init_from, default_treebanks=default_treebanks
        )

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, data: Statistics
    ) -> Mapping[str, Any]:
        lines, uses = read_raw_text(self._raw_text, data["taught"]), dict(data["uses"])
        uses.update({lang: add_uses([uses[lang], count_lines(lines[lang])]) for lang in lines})
        grown = extend_inventory(inventory, {**data, "uses": uses})
        self._make_paragraphs = ParagraphMaker(
            {lang: Clitics(counts) for lang, counts in data["clitics"].items()},
            {lang: Lines(lines[lang], grown["word_classes"][lang]) for lang in lines},
        )
        return grown | data["conventions"]

    def learn_sentences(self, sentences: Sequence[NumberedSentence]) -> float:
        rng, items = draw_rng(), self.usable(sentences)
        if not items:
            return 0.0
        batch = self.featurizer.batch(self._make_paragraphs(items, rng), rng)
        return self.backpropagate(batch, sum(len(item.sentence.tokens) for item in items))

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        if len(text := doc.user_data.get(RAW_TEXT, "")) > LONGEST_WORD:
            check_word(max(text.split(), key=len))

    def __call__(self, doc: Doc) -> Doc:
        return self.predict([doc])[0]

    def annotate(self, docs: list[Doc]) -> list[Doc]:
        return self.predict(docs)

    def predict(self, docs: Iterable[Doc]) -> list[Doc]:
        """Return each Doc segmented: a new one, or itself if it keeps its tokens or is skipped."""
        docs = list(docs)
        texts = {i: text_of(doc) for i, doc in enumerate(docs) if not is_finished(doc)}
        texts = {index: text for index, text in texts.items() if text.strip()}
        langs = zip(texts, self.paragraph_languages([docs[i] for i in texts]), strict=True)
        inputs = {index: (lang, texts[index]) for index, lang in langs if lang}
        phrases = self._phrases.special_cases()
        phrases = [*phrases, *self._phrases.patterns(self, self._cut_alone)]
        for index, reading in zip(inputs, self._read(inputs.values()), strict=True):
            doc = docs[index]
            if len(doc) and (self.keep_tokens or must_keep_tokens(doc, reading.text, self.nlp)):
                view = WordView(doc)
                write_multiwords(doc, *multiwords_among(view, self._segment(reading)))
                scores = _scores_among(view, reading)
                starts = choose_starts(view.texts, view.presets, scores, self.split_lines)
                write_sentence_starts(doc, starts)
            else:
                found = self._segment(reading, phrases, given_boundaries(doc))
                docs[index] = rebuild(doc, found)
            reading.languages.note(docs[index])
        return docs

    def find_multiwords(
        self, views: Sequence[WordView], langs: Sequence[DocLanguages]
    ) -> Iterator[dict[int, list[str]]]:
        """Yield for each Doc the words of its tokens that hold several. No Doc is changed."""
        texts = (text_of(view.doc) for view in views)
        for view, reading in zip(views, self._read(zip(langs, texts, strict=True)), strict=True):
            yield multiwords_among(view, self._segment(reading))[0]

    def _read(self, texts: Iterable[tuple[DocLanguages, str]]) -> list[Reading]:
        """Run the network on texts that are more than whitespace, each after its languages."""
        rows = [(text, self._characters(text, langs), langs) for langs, text in texts]
        breaks = _LINE_BREAK if self.split_lines else _BLANK_LINE
        stretches = [_stretches(*row, breaks) for row in rows]
        outputs = self.probabilities([text for parts in stretches for text in parts])
        probs = split_by_sizes(outputs, map(len, stretches))
        return [
            Reading(*row, parts[0] if len(parts) == 1 else np.concatenate(parts))
            for row, parts in zip(rows, probs, strict=True)
        ]

    def _characters(self, text: str, languages: DocLanguages) -> Characters:
        def are_known(offset: int, keys: np.ndarray) -> np.ndarray:
            return self.featurizer.are_known(languages.at(offset), keys)

        return join_broken_words(text, read_characters(text), are_known)

    def _segment(
        self, reading: Reading, phrases: Sequence[Phrases] = (), given: Given | None = None
    ) -> Segmentation:
        text, characters, languages, probs = reading
        given = given or Given()
        if phrases:
            given = given._replace(
                phrases=[cuts for finder in phrases for cuts in finder.find(text)]
            )
        return find_tokens(
            text,
            characters,
            probs,
            languages,
            self.shim.prepared(_expanders),
            given=given,
            split_lines=self.split_lines,
        )

    def _cut_alone(self, texts: Sequence[str]) -> list[Cuts]:
        """Tokenise each text by itself, as a ruler does its patterns, and return the boundaries."""
        cuts: list[Cuts] = []
        for batch in minibatch(texts, self.nlp.batch_size):
            docs = [Doc(self.vocab, user_data={RAW_TEXT: text}) for text in batch]
            any_lang = DocLanguages.given(self.languages[0])
            langs = [known or any_lang for known in self.paragraph_languages(docs)]
            for reading in self._read(zip(langs, batch, strict=True)):
                found = self._segment(reading, self._phrases.special_cases())
                pairs = zip(found.texts, found.spaces, strict=True)
                cuts.append([0, *accumulate(len(text) + space for text, space in pairs)])
        return cuts

    def probabilities(self, texts: Sequence[Text]) -> list[np.ndarray]:
        """Return the result of `score_texts`."""
        return score_texts(self.shim.engine(), self.featurizer, texts) if texts else []

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """Score on paragraphs of the references' text: the Docs may have been given words."""
        by_language = defaultdict(list)
        for example in examples:
            for item in filter(self.has_target, self.training_items(example)):
                by_language[example_lang(example)].append(item.sentence)
        per_lang = {}
        for lang, sentences in by_language.items():
            paragraphs = list(minibatch(sentences, SENTENCES_IN_A_PARAGRAPH))
            texts = (make_doc(self.vocab, paragraph).text for paragraph in paragraphs)
            docs = [Doc(self.vocab, user_data={RAW_TEXT: text}) for text in texts]
            for doc in docs:
                doc._.ml_lang = lang
            tally = Tally()
            for paragraph, doc in zip(paragraphs, self.pipe(docs), strict=True):
                tally.add(paragraph, WordView(doc).read())
            per_lang[lang] = {name: tally.scores()[name] for name in METRICS}
        overall = overall_scores(per_lang, METRICS, None)
        return {**{f"seg_{name}": overall[name] for name in METRICS}, "seg_per_lang": per_lang}


def _expanders(inventory: Mapping[str, Any], _: object) -> dict[str, Expander]:
    return {lang: Expander(table) for lang, table in inventory["contractions"].items()}


def _stretches(
    text: str, characters: Characters, languages: DocLanguages, breaks: re.Pattern[str]
) -> list[Text]:
    """Cut a text's characters where a paragraph begins or the language changes."""
    starts = sorted({*languages.starts, *(found.end() for found in breaks.finditer(text))})
    if len(starts) == 1:
        return [Text(languages.main, characters)]
    edges = [*characters.offsets.searchsorted(starts).tolist(), len(characters.offsets)]
    return [
        Text(languages.at(offset), Characters(*(column[start:end] for column in characters)))
        for offset, (start, end) in zip(starts, pairwise(edges), strict=True)
        if start < end
    ]


def _scores_among(view: WordView, reading: Reading) -> np.ndarray:
    """Return `sentence_scores` for a Doc's own tokens, whitespace aside."""
    text, characters, languages, probs = reading
    offsets = characters.offsets
    places = offsets.searchsorted(np.array(view.offsets)[~view.is_space])
    places = np.minimum(places, len(offsets) - 1)
    return sentence_scores(text, characters, probs, places, languages)


@Language.factory(
    "ml_segmenter",
    assigns=["token.is_sent_start"],
    retokenizes=True,
    default_config={
        **default_settings("seg", "ml_segmenter"),
        "keep_tokens": False,
        "split_lines": False,
    },
    default_score_weights={"seg_words": 0.0, "seg_sentences": 0.0, "seg_per_lang": None},
)
def make_segmenter(
    nlp: Language,
    name: str,
    model: Model,
    lang: str | list[str] | None,
    unknown_lang: str,
    precision: str,
    update_rate: float,
    keep_tokens: bool,
    split_lines: bool,
) -> Segmenter:
    return Segmenter(
        nlp,
        model,
        name,
        lang=lang,
        unknown_lang=unknown_lang,
        precision=precision,
        scorer=None,
        update_rate=update_rate,
        keep_tokens=keep_tokens,
        split_lines=split_lines,
    )
