"""The `ml_segmenter` component."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Model

from ..pipeline.annotation import write_multiwords, write_sentence_starts
from ..pipeline.docs import SENTENCES_IN_A_PARAGRAPH, make_doc
from ..pipeline.extensions import RAW_TEXT, text_of
from ..pipeline.languages import example_lang
from ..pipeline.lexical import install_lexical_attributes
from ..pipeline.paragraphs import DocLanguages
from ..pipeline.treebank import Block, Statistics, TrainingData, TreebankPipe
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
from .decode import Given, Segmentation, find_tokens, sentence_scores
from .docs import given_boundaries, is_finished, multiwords_among, must_keep_tokens, rebuild
from .features import Featurizer, Text
from .inventory import count_sentences, extend_inventory
from .phrases import Cuts, Phrases, PipelinePhrases
from .rules import without_invisible
from .scoring import score_texts

METRICS = ("words", "sentences")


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
        self._clitics: dict[str, Clitics] = {}

    @property
    def featurizer(self) -> Featurizer:
        return self.shim.prepared(Featurizer)

    def can_use(self, item: TrainingSentence) -> bool:
        return item.has_real_tokens

    def has_target(self, item: TrainingSentence) -> bool:
        return item.has_real_spaces

    def count(self, blocks: Iterable[Block]) -> Statistics:
        return count_sentences(blocks)

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, data: Statistics
    ) -> Mapping[str, Any]:
        return extend_inventory(inventory, data) | data["conventions"]

    def prepare_augmenter(self, data: TrainingData, statistics: Statistics) -> None:
        self._clitics = {lang: Clitics(counts) for lang, counts in statistics["clitics"].items()}

    def learn_sentences(self, sentences: Sequence[NumberedSentence]) -> float:
        rng, no_clitics = draw_rng(), Clitics(())
        varied = [
            item._replace(
                sentence=self._clitics.get(item.lang, no_clitics).vary(item.sentence, rng)
            )
            for item in self.usable(sentences)
        ]
        n_tokens = sum(len(item.sentence.tokens) for item in varied)
        return self.backpropagate(self.featurizer.batch(varied, rng), n_tokens) if varied else 0.0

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
        rows = [(t, without_invisible(t, read_characters(t)), langs) for langs, t in texts]
        stretches = [_stretches(characters, langs) for _, characters, langs in rows]
        outputs = self.probabilities([text for parts in stretches for text in parts])
        probs = split_by_sizes(outputs, map(len, stretches))
        return [
            Reading(*row, parts[0] if len(parts) == 1 else np.concatenate(parts))
            for row, parts in zip(rows, probs, strict=True)
        ]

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
            self.shim.inventory["contractions"],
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


def _stretches(characters: Characters, languages: DocLanguages) -> list[Text]:
    """Cut a text's characters where its language changes."""
    if len(languages.langs) == 1:
        return [Text(languages.main, characters)]
    edges = [*characters.offsets.searchsorted(languages.starts).tolist(), len(characters.offsets)]
    return [
        Text(lang, Characters(*(column[start:end] for column in characters)))
        for lang, (start, end) in zip(languages.langs, pairwise(edges), strict=True)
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
