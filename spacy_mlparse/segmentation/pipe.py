"""The `ml_segmenter` component."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

import numpy as np
from spacy.attrs import DEP, ENT_IOB, LEMMA, MORPH, POS, SENT_START, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Model

from ..nn.tensors import device_of, draw_rng
from ..pipeline.annotation import write_multiwords, write_sentence_starts
from ..pipeline.docs import SENTENCES_IN_A_PARAGRAPH, make_doc
from ..pipeline.extensions import RAW_TEXT, text_of
from ..pipeline.languages import example_lang
from ..pipeline.treebank import Block, Statistics, Treebank, TreebankPipe
from ..pipeline.words import WordView
from ..runtime.precision import uses_int8
from ..ud.scores import Tally
from ..ud.sentence import LONGEST_WORD, TrainingSentence, check_word
from ..util.metrics import overall_scores
from ..util.presets import default_settings
from . import engine
from .augmentation import Clitics
from .characters import read_characters
from .decode import Segmentation, find_tokens
from .features import Text
from .inventory import count_sentences, extend_inventory
from .network import SegmenterNetwork

METRICS = ("words", "sentences")


class Segmenter(TreebankPipe):
    """Gives new Docs, since spaCy cannot swap a Doc's tokens quickly."""

    annotation = "words with their real spaces"
    preset = "seg"
    precisions = ("auto", "int8", "float32")

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._clitics: dict[str, Clitics] = {}

    @property
    def network(self) -> SegmenterNetwork:
        return cast(SegmenterNetwork, self.shim.network)

    def can_use(self, item: TrainingSentence) -> bool:
        return item.has_real_tokens

    def has_target(self, item: TrainingSentence) -> bool:
        return item.has_real_spaces

    def count(self, blocks: Iterable[Block]) -> Statistics:
        return count_sentences(blocks)

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, data: Statistics
    ) -> Mapping[str, Any]:
        return extend_inventory(inventory, data)

    def prepare_augmenter(self, treebank: Treebank, statistics: Statistics) -> None:
        self._clitics = {lang: Clitics(counts) for lang, counts in statistics["clitics"].items()}

    def learn(
        self, examples: Sequence[Example], items: Sequence[Sequence[TrainingSentence]]
    ) -> float:
        rng, no_clitics = draw_rng(), Clitics(())
        varied = [
            item._replace(
                sentence=self._clitics.get(item.lang, no_clitics).vary(item.sentence, rng)
            )
            for group in items
            for item in group
        ]
        n_tokens = sum(len(item.sentence.tokens) for item in varied)
        return self.backpropagate(self.network.featurizer.batch(varied, rng), n_tokens)

    def check_input(self, doc: Doc) -> None:
        super().check_input(doc)
        if len(text := doc.user_data.get(RAW_TEXT, "")) > LONGEST_WORD:
            check_word(max(text.split(), key=len))

    def __call__(self, doc: Doc) -> Doc:
        return self.predict([doc])[0]

    def annotate(self, docs: list[Doc]) -> list[Doc]:
        return self.predict(docs)

    def predict(self, docs: Iterable[Doc]) -> list[Doc]:
        """Return each Doc segmented, or itself if its tokens are settled or it is skipped."""
        docs = list(docs)
        texts = {i: text_of(doc) for i, doc in enumerate(docs) if not has_settled_tokens(doc)}
        texts = {index: text for index, text in texts.items() if text.strip()}
        inputs = {
            index: Text(lang, read_characters(texts[index]))
            for index, lang in zip(texts, self.doc_languages([docs[i] for i in texts]), strict=True)
            if lang
        }
        contractions = self.network.inventory["contractions"]
        outputs = self.probabilities(list(inputs.values()))
        for (index, text), probs in zip(inputs.items(), outputs, strict=True):
            found = find_tokens(texts[index], text.characters, probs, contractions[text.lang])
            docs[index] = _rebuild(docs[index], found)
            self.note_detection(docs[index], text.lang)
        return docs

    def probabilities(self, texts: Sequence[Text]) -> list[np.ndarray]:
        """Return `engine.predict`'s result, in int8 if `precision` and the device allow."""
        network = self.network
        if uses_int8(device_of(network), self.shim.precision):
            return engine.predict(network, texts, self.shim.derived(engine.Int8Engine))
        with self.shim.predicting():
            return engine.predict(network, texts, partial(engine.score_in_torch, network))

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
            docs = [Doc(self.vocab, [text], [False]) for text in texts]
            for doc in docs:
                doc._.ml_lang = lang
            tally = Tally()
            for paragraph, doc in zip(paragraphs, self.pipe(docs), strict=True):
                tally.add(paragraph, WordView(doc).read())
            per_lang[lang] = {name: tally.scores()[name] for name in METRICS}
        overall = overall_scores(per_lang, METRICS, None)
        return {**{f"seg_{name}": overall[name] for name in METRICS}, "seg_per_lang": per_lang}


def has_settled_tokens(doc: Doc) -> bool:
    """Tell whether the words were given, or something is attached that new tokens would lose."""
    if RAW_TEXT in doc.user_data:
        return False
    attached = doc.to_array([SENT_START, DEP, ENT_IOB, LEMMA, MORPH, POS, TAG])
    attached[:1, 0] = 0  # The first token always starts a sentence.
    has_extensions = any(
        type(key) is tuple and key[:1] == ("._.",) and key[2] is not None for key in doc.user_data
    )
    return bool(
        doc.has_unknown_spaces or attached.any() or has_extensions or any(doc.spans.values())
    )


def _rebuild(earlier: Doc, found: Segmentation) -> Doc:
    """Make a Doc with the tokens that were found, and with all else that `earlier` carried."""
    doc = Doc(earlier.vocab, found.texts, found.spaces, user_data=dict(earlier.user_data))
    doc.user_data.pop(RAW_TEXT, None)
    # `nlp.pipe` keeps the second half of its tuples in `_context`, which has no public name.
    doc.cats, doc._context = earlier.cats, earlier._context
    write_sentence_starts(doc, found.sentence_starts)
    write_multiwords(doc, found.contractions, found.continuations)
    return doc


@Language.factory(
    "ml_segmenter",
    assigns=["token.is_sent_start"],
    retokenizes=True,
    default_config=default_settings("seg", "ml_segmenter"),
    default_score_weights={"seg_words": 0.0, "seg_sentences": 0.0, "seg_per_lang": None},
)
def make_segmenter(
    nlp: Language,
    name: str,
    model: Model,
    lang: str | None,
    unknown_lang: str,
    precision: str,
    update_rate: float,
) -> Segmenter:
    return Segmenter(
        nlp.vocab,
        model,
        name,
        lang=lang,
        unknown_lang=unknown_lang,
        precision=precision,
        scorer=None,
        update_rate=update_rate,
    )
