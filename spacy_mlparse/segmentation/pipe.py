"""The `ml_segmenter` component."""

import random
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, cast

import numpy as np
from spacy.attrs import DEP, ENT_IOB, LEMMA, MORPH, POS, SENT_START, TAG
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from thinc.api import Model
from thinc.types import Ints2d

from ..nn.tensors import draw_rng
from ..pipeline.docs import SENTENCES_IN_A_PARAGRAPH, make_doc
from ..pipeline.extensions import text_of
from ..pipeline.languages import example_lang
from ..pipeline.pipe import NetworkPipe
from ..pipeline.words import WordView, mark_multiwords
from ..ud.scores import Tally
from ..util.metrics import overall_scores
from ..util.presets import default_settings
from .augmentation import Clitics
from .characters import read_characters
from .inventory import Item, extend_inventory
from .network import Text
from .tokens import Segmentation, find_tokens

METRICS = ("words", "sentences")


class Segmenter(NetworkPipe):
    """spaCy cannot swap a Doc's tokens quickly, so this gives new Docs."""

    annotation = "words with their real spaces"
    preset = "seg"

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._clitics: dict[str, Clitics] = {}  # They hold training text, so they are never saved.

    def training_items(self, example: Example) -> list[Item]:
        reference = example.reference
        # The tokens of an example for NER, say, are only some tokenizer's.
        has_sentences = len(reference) > 1 and reference.has_annotation("SENT_START")
        if not (has_sentences or reference.has_annotation("DEP")):
            return []
        lang, has_real_spaces = self.training_lang(example), not reference.has_unknown_spaces
        return [Item(lang, sentence, has_real_spaces) for sentence in WordView(reference).read()]

    def is_lesson(self, item: Item) -> bool:
        return item.has_real_spaces

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, items: Sequence[Item]
    ) -> Mapping[str, Any]:
        self._clitics = {
            lang: Clitics(item.sentence for item in items if item.lang == lang)
            for lang in {item.lang for item in items}
        }
        return extend_inventory(inventory, items)

    def learn(self, examples: Sequence[Example], items: Sequence[Sequence[Item]]) -> float:
        rng = draw_rng()
        varied = [[self._vary(item, rng) for item in group] for group in items]
        return super().learn(examples, varied)

    def _vary(self, item: Item, rng: random.Random) -> Item:
        clitics = self._clitics.get(item.lang)
        return item._replace(sentence=clitics.vary(item.sentence, rng)) if clitics else item

    def texts_of(self, item: Item) -> Iterable[tuple[str, str]]:
        return [(item.lang, item.sentence.text)]

    def __call__(self, doc: Doc) -> Doc:
        return self.predict([doc])[0]

    def annotate(self, docs: list[Doc]) -> list[Doc]:
        return self.predict(docs)

    def predict(self, docs: Iterable[Doc]) -> list[Doc]:
        """Each Doc segmented, or itself if its tokens are settled or its language is skipped."""
        docs = list(docs)
        texts = {i: text_of(doc) for i, doc in enumerate(docs) if not has_settled_tokens(doc)}
        texts = {index: text for index, text in texts.items() if text.strip()}
        langs = self.choose_languages([(self.policy.asked_of(docs[i]), texts[i]) for i in texts])
        inputs = {
            index: Text(lang, read_characters(texts[index]))
            for index, lang in zip(texts, langs, strict=True)
            if lang
        }
        contractions = self.shim.network.inventory["contractions"]
        outputs = self.model.predict(list(inputs.values()))
        for (index, (lang, characters, _)), probs in zip(inputs.items(), outputs, strict=True):
            found = find_tokens(texts[index], characters, probs, contractions[lang])
            docs[index] = _rebuild(docs[index], found)
            self.note_detection(docs[index], lang)
        return docs

    def score(self, examples: Iterable[Example], **_: Any) -> dict[str, Any]:
        """Scores on paragraphs of the references' text: the Docs may have been given words."""
        by_language = defaultdict(list)
        for example in examples:
            for item in filter(self.is_lesson, self.training_items(example)):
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
    """Whether the words were given, or something is attached that new tokens would lose."""
    attached = doc.to_array([SENT_START, DEP, ENT_IOB, LEMMA, MORPH, POS, TAG])
    attached[:1, 0] = 0  # The first token always starts a sentence.
    has_extensions = any(
        type(key) is tuple and key[:1] == ("._.",) and key[2] is not None for key in doc.user_data
    )
    return bool(
        doc.has_unknown_spaces or attached.any() or has_extensions or any(doc.spans.values())
    )


def _rebuild(earlier: Doc, found: Segmentation) -> Doc:
    doc = Doc(earlier.vocab, found.texts, found.spaces, user_data=dict(earlier.user_data))
    doc.cats, doc._context = earlier.cats, earlier._context  # `nlp.pipe` keeps its tuples there.
    starts = np.full(len(doc), -1)
    starts[found.sentence_starts] = 1
    doc.from_array([SENT_START], cast(Ints2d, starts.astype(np.uint64)))
    mark_multiwords(doc, found.contractions, found.continuations)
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
