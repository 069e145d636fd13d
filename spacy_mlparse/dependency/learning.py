"""The training half of `ml_depparser`."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import chain
from typing import Any, cast

import numpy as np
from spacy.language import Language
from spacy.tokens import Doc
from spacy.training import Example

from ..pipeline.encoders import Place, encode_words, initialize_encoder, is_listener
from ..pipeline.shim import NetworkShim
from ..pipeline.treebank import Block, Statistics, TrainingData, TreebankPipe
from ..pipeline.words import WordView
from ..ud.numbered import FORM, HEAD, NumberedSentence
from ..ud.sentence import NO_HEAD, TrainingSentence, check_sentence
from ..util.errors import MLParseError
from ..util.randomness import draw_rng
from .augmentation import Augmenter
from .design import Design
from .inventory import count_words, extend_inventory
from .multiwords import noting_multiwords
from .routing import by_network
from .specialists import learner_for, make_main
from .targets import Instance
from .teacher import Teacher
from .vocabulary import Vocabulary

# Augmentation helps only once the real sentences have been seen often.
PASSES_TO_FULL_SWAP_RATE = 12


class ParserLearner(TreebankPipe):
    """Builds a parser's network for a treebank, and updates it."""

    annotation = "heads and labels"

    def __init__(self, *args: Any, swap_rate: float, **settings: Any) -> None:
        if not 0 <= swap_rate <= 1:
            raise MLParseError(f"`swap_rate` must be from 0 to 1, but got {swap_rate}.")
        super().__init__(*args, **settings)
        self.swap_rate = swap_rate
        self._augmenter: Augmenter | None = None
        self._teacher: Teacher | None = None

    @property
    def vocabulary(self) -> Vocabulary:
        return self.shim.prepared(Vocabulary)

    def can_use(self, item: TrainingSentence) -> bool:
        words = item.sentence.words
        if has_heads := any(word.head is not None for word in words):
            check_sentence([word.form for word in words], len(item.sentence.tokens))
        return has_heads

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        init_from: str | None = None,
        default_treebanks: list[str] | None = None,
        teacher: Any = None,
    ) -> None:
        """Build an untrained network for the examples, or grow the one saved in `init_from`.

        Args:
            default_treebanks: The treebanks or files whose conventions the output is to follow.
            teacher: Another `ml_depparser`, whose scores this one also learns from.
        """
        self._teacher = None if teacher is None else Teacher(teacher)
        super().initialize(
            get_examples, nlp=nlp, init_from=init_from, default_treebanks=default_treebanks
        )

    def count(self, blocks: Iterable[Block]) -> Statistics:
        split: set[str] = set()
        counts = count_words(noting_multiwords(blocks, split))
        return {**counts, "multiword_languages": sorted(split)}

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, data: Statistics
    ) -> Mapping[str, Any]:
        width = 0 if self.encoder is None else initialize_encoder(self.encoder, self.vocab)
        return extend_inventory(inventory, data, width) | data["conventions"]

    def prepare_to_grow(self, data: Statistics) -> None:
        make_main(self.shim, data["languages"])

    def _cached_parsers(self) -> list["ParserLearner"]:
        """Return this parser and its teacher, if they read a frozen encoder's cached output."""
        parsers = [self] if self._teacher is None else [self, self._teacher.parser]
        return [parser for parser in parsers if parser.vocabulary.encoder is not None]

    def _fill_cache(self, sentences: Iterable[list[str]], count: int) -> None:
        if (encoder := self.vocabulary.encoder) is not None:
            encoder.fill_cache(sentences, count, self.shim.device)

    def prepare_augmenter(self, data: TrainingData, statistics: Statistics) -> None:
        self._augmenter = Augmenter(data) if self.swap_rate else None
        for parser in self._cached_parsers():
            known = [found for lang, found in data.by_language.items() if lang in parser.languages]
            forms = (data.strings.look_up(sentence.words[:, FORM]) for sentence in chain(*known))
            parser._fill_cache(forms, sum(map(len, known)))

    def learn(
        self, examples: Sequence[Example], items: Sequence[Sequence[TrainingSentence]]
    ) -> float:
        if self.encoder is None or not is_listener(self.encoder):
            return super().learn(examples, items)
        places = [
            Place([word.form for word in item.sentence.words], number, tokens)
            for number, (example, sentences) in enumerate(zip(examples, items, strict=True))
            for item, tokens in zip(sentences, _predicted_tokens(example), strict=True)
        ]
        instances = list(map(Instance.of, self.numbered(chain.from_iterable(items))))
        return self._learn_encoded(instances, [example.predicted for example in examples], places)

    def learn_sentences(self, sentences: Sequence[NumberedSentence]) -> float:
        sentences = [s for s in sentences if s.rows[:, HEAD].max() != NO_HEAD]
        if not sentences:
            return 0.0
        instances = list(map(Instance.of, sentences))
        if self.encoder is not None:
            places = [Place(instance.text.forms, 0, []) for instance in instances]
            return self._learn_encoded(instances, [Doc(self.vocab)], places)
        rate = self.swap_rate * min(1, self.progress.passes / PASSES_TO_FULL_SWAP_RATE)
        # New sentences would miss a frozen encoder's cache.
        if rate and self._augmenter and not self._cached_parsers():
            rng = np.random.default_rng(draw_rng().getrandbits(64))
            varied = zip(instances, self._augmenter.vary(sentences, rng, rate), strict=True)
            instances = [instance._replace(words=words) for instance, words in varied]
        return self.learn_instances(instances)

    def _learn_encoded(
        self, instances: list[Instance], docs: list[Doc], places: list[Place]
    ) -> float:
        """Learn with the vectors of `model.encoder`, which learns too."""
        assert self.encoder is not None
        with self.shim.autocast():
            vectors, pass_gradients_on = encode_words(self.encoder, docs, places, is_train=True)
        pairs = zip(instances, vectors, strict=True)
        instances = [instance._replace(context=context) for instance, context in pairs]
        loss = self.learn_instances(instances)
        pass_gradients_on()
        return loss

    def learn_instances(self, instances: Sequence[Instance]) -> float:
        """Add the gradients of gold annotation, of a teacher's scores or both; return the loss."""
        losses = []
        for _, places in by_network(self.shim, [instance.lang for instance in instances]):
            chosen = [instances[place] for place in places]
            if (shim := learner_for(self.shim, chosen[0].lang)) is not self.shim:
                chosen = [instance._replace(treebank="") for instance in chosen]
            teacher = self._teacher
            losses.append(
                self._learn_with(shim, teacher(chosen, shim.inventory) if teacher else chosen)
            )
        return sum(losses) / len(losses)

    def _learn_with(self, shim: NetworkShim, instances: Sequence[Instance]) -> float:
        vocabulary, design = shim.prepared(Vocabulary), cast(Design, shim.design)
        languages = [vocabulary.featurizer.language_number(instance.lang) for instance in instances]
        # The curves were fitted to the weights that are about to change.
        vocabulary.calibration.reset(vocabulary.branch_mates(languages))
        dropped = _drop_languages(vocabulary, instances, languages, design.language_dropout)
        batch = vocabulary.make_batch(dropped, shim.device)
        size = batch.n_sentences if design.loss_per_sentence else batch.n_words
        if shim is self.shim:
            return self.backpropagate(batch, size)
        loss, backprop = shim(batch, is_train=True)
        backprop(size)
        return loss


def _drop_languages(
    vocabulary: Vocabulary, instances: Sequence[Instance], languages: Sequence[int], rate: float
) -> list[Instance]:
    """Randomly replace language IDs, so that a small language can use what others learn."""
    dropped = list(instances)
    if rate and vocabulary.shares_all:
        rng = draw_rng()
        for place, language in enumerate(languages):
            if rng.random() < rate:
                lang = vocabulary.languages[rng.choice(vocabulary.branch_mates([language]))]
                dropped[place] = dropped[place]._replace(lang=lang)
    return dropped


def _predicted_tokens(example: Example) -> Iterator[list[int]]:
    """Yield for each sentence with heads the predicted token in which each word begins."""
    view, aligned = WordView(example.reference), example.alignment.y2x
    for (_, _, first, last), sentence in zip(view.extents(), view.read(), strict=True):
        if any(word.head is not None for word in sentence.words):
            yield [int(aligned[position][0]) for position in view.positions[first:last].tolist()]
