"""Base class of the trainable components."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar
from weakref import WeakMethod

import numpy as np
from spacy.language import Language
from spacy.pipeline import TrainablePipe
from spacy.tokens import Doc, Span
from spacy.training import Example, validate_examples, validate_get_examples
from spacy.vocab import Vocab
from thinc.api import Model, Optimizer

from ..language.calibration import grown_curves
from ..language.detection import BUCKETS, LanguageDetector, count_ngrams
from ..storage import bundled
from ..storage.model_file import WEIGHTS_FILE, pack, read_state, unpack, write_state
from ..util.codes import NO_LANGUAGE
from ..util.errors import MLParseError, check_choice, located
from ..util.presets import default_settings
from ..util.progress import Progress
from ..util.randomness import draw_rng
from .corpus import whole_corpus
from .encoders import adapt_transformers, refuse_code
from .extensions import extension_key, text_length, text_of
from .languages import LanguagePolicy, example_lang
from .shim import NetworkShim, design_of

T = TypeVar("T")

# `update_rate` skips no batch during this many first steps.
STEPS_IN_FULL = 200
# A batch ends early at this size, so that a stream of long Docs takes no more memory than one.
CHARACTERS_IN_A_BATCH = 500_000


class NetworkPipe(TrainablePipe):
    """A pipe around one `Network`. Subclasses turn Docs into features, and scores into annotation.

    The arguments are the settings that docs/api.md lists.
    """

    annotation: str  # What training examples need, as errors name it.
    preset: str | None = None  # With this preset's `model`, it starts with the bundled weights.
    precisions: tuple[str, ...] = ("auto", "float32")
    uses_language_table = False  # Whether a new network detects with the shipped table too.
    curves: tuple[str, ...] = ()  # The entries of the inventory that hold calibration curves.

    def __init__(
        self,
        vocab: Vocab,
        model: Model,
        name: str,
        *,
        lang: str | list[str] | None,
        unknown_lang: str,
        precision: str,
        scorer: Callable | None,
        update_rate: float = 1.0,
    ) -> None:
        check_choice("precision", precision, self.precisions)
        if not 0 < update_rate <= 1:
            raise MLParseError(f"`update_rate` must be above 0 and at most 1, not {update_rate}.")
        super().__init__(vocab, model, name)
        self.scorer = scorer
        self.update_rate = update_rate
        self.progress = Progress()
        self.policy = LanguagePolicy(component=name, lang=lang, unknown_lang=unknown_lang)
        self.shim.precision = precision
        self.shim.predict_docs = WeakMethod(self.predict)
        if self.preset is not None and self.encoder is None:
            default = design_of(default_settings(self.preset, self.shim.kind)["model"])
            self.shim.uses_bundled = default.as_config() == self.shim.configured.as_config()

    def training_items(self, example: Example) -> list[Any]:
        """Return an example's training items; none if it lacks the annotation."""
        raise NotImplementedError

    def has_target(self, item: Any) -> bool:
        """Tell whether an item can be learned from. One that cannot only adds its language."""
        return True

    def extend_inventory(self, inventory: Mapping[str, Any] | None, data: Any) -> Mapping[str, Any]:
        """Return an inventory that has all that `inventory` has, and all that `data` needs."""
        raise NotImplementedError

    def texts_of(self, item: Any) -> Iterable[tuple[str, str]]:
        """Return the languages and texts of a training item, for the detector."""
        raise NotImplementedError

    def ngram_counts(self, data: Any) -> Mapping[str, np.ndarray]:
        """Return what the detector learns from the training data, by language."""
        texts = defaultdict(list)
        for item in data:
            for lang, text in self.texts_of(item):
                texts[lang].append(text)
        return {lang: count_ngrams(lang_texts) for lang, lang_texts in texts.items()}

    @property
    def shim(self) -> NetworkShim:
        return self.model.shims[0]

    @property
    def encoder(self) -> Model | None:
        return next(iter(self.model.layers), None)

    @property
    def languages(self) -> tuple[str, ...]:
        return tuple(self.shim.listed("languages"))

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        init_from: str | None = None,
    ) -> None:
        """Build an untrained network for the examples, or grow the one saved in `init_from`."""
        get_examples = whole_corpus(get_examples, nlp)
        if items := self.initial_items(get_examples, grows=init_from is not None):
            self.build_network(items, init_from)

    def initial_items(
        self, get_examples: Callable[[], Iterable[Example]], *, grows: bool = False
    ) -> list[Any]:
        """Return all training items; none if the weights are to stay as they are.

        Args:
            grows: Whether an earlier network is to grow, for which a new language is enough.
        """
        validate_get_examples(get_examples, f"{type(self).__name__}.initialize")
        items = [item for example in get_examples() for item in self.training_items(example)]
        if any(grows or self.has_target(item) for item in items):
            return items
        self.require_weights()
        return []

    def require_weights(self) -> None:
        """Raise if the component has no weights, for when no example can be learned from."""
        if not self.shim.has_weights:
            raise MLParseError(
                f"{self.name} has no weights, and no example has {self.annotation} to learn "
                "from. Give nlp.initialize annotated examples, or take a trained component: "
                f'nlp.add_pipe("{self.shim.kind}", source=spacy.load("OUT/model-best")).'
            )

    def build_network(
        self, data: Any, init_from: str | None, inventory: Mapping[str, Any] | None = None
    ) -> None:
        """Replace the network with one that is sized for the training data.

        Args:
            data: The training data, as `extend_inventory` and `ngram_counts` take it.
            init_from: A bundled model or a saved pipeline, which gives the first weights.
            inventory: Without `init_from`, an inventory to extend.
        """
        earlier = design = None
        if init_from is not None:
            if bundled.is_model(init_from):
                # The config has the architecture, and may have other rates of dropout.
                state = bundled.read_state(self.shim.kind, init_from)
                self.load_state({**state, "overrides_config": False})
            else:
                self.from_disk(Path(init_from) / self.name)
            self.prepare_to_grow(data)
            earlier, design, inventory = self.shim.network, self.shim.design, self.shim.inventory
        else:
            self.shim.set_specialists(())
        grown = dict(self.extend_inventory(inventory, data))
        if self.uses_language_table:
            grown["uses_language_table"] = inventory is None or inventory["uses_language_table"]
        languages, known = grown["languages"], {} if earlier is None else earlier.inventory
        grown.update({name: grown_curves(known.get(name), len(languages)) for name in self.curves})
        counts = grown["ngram_counts"] = np.zeros((len(languages), BUCKETS), np.float32)
        counts[: len(known.get("languages", ()))] = known.get("ngram_counts", 0)
        for lang, found in self.ngram_counts(data).items():
            counts[languages.index(lang)] += found
        network = self.shim.build(grown, design)
        if earlier is not None:
            network.inherit(earlier)

    def prepare_to_grow(self, data: Any) -> None:
        """Choose the weights that are to learn from `data`, among those that were just loaded."""

    def read_saved(self, pipeline: str) -> dict[str, Any]:
        """Return the inventory and weights of the component of this name in a saved pipeline."""
        return self._read_weights(Path(pipeline) / self.name / WEIGHTS_FILE)

    def training_lang(self, example: Example) -> str:
        return example_lang(example, self.policy.lang)

    def update(
        self,
        examples: Iterable[Example],
        *,
        drop: float = 0.0,
        sgd: Optimizer | None = None,
        losses: dict[str, float] | None = None,
    ) -> dict[str, float]:
        """Learn from a batch. `drop` is ignored: each part of the model has its own rate."""
        examples = list(examples)
        validate_examples(examples, f"{type(self).__name__}.update")
        losses = {} if losses is None else losses
        losses.setdefault(self.name, 0.0)
        if not self.takes_batch():
            return losses
        items = [list(filter(self.has_target, self.training_items(eg))) for eg in examples]
        if any(items):
            losses[self.name] += self.learn(examples, items)
            if sgd:
                self.finish_update(sgd)
        return losses

    def takes_batch(self) -> bool:
        """Draw whether to learn from the next batch, as `update_rate` says."""
        may_skip = self.update_rate < 1 and self.progress.step >= STEPS_IN_FULL
        return not may_skip or draw_rng().random() < self.update_rate

    def learn(self, examples: Sequence[Example], items: Sequence[Sequence[Any]]) -> float:
        """Add the gradients of each example's items, and return their loss."""
        raise NotImplementedError

    def backpropagate(self, batch: Any, size: float) -> float:
        """Add the gradients of a batch of features, and return its loss.

        Args:
            size: What the loss is a mean over, such as the batch's number of words.
        """
        loss, backprop = self.model.begin_update(batch)
        backprop(size)
        return loss

    def finish_update(self, sgd: Optimizer) -> None:
        self.shim.finish_update(sgd, self.progress)
        if self.encoder is not None:
            self.encoder.finish_update(sgd)

    def calibrate(self, examples: Sequence[Example], nlp: Language) -> None:
        """Fit the component's probabilities to held-out examples, if it has a way to."""

    def annotate(self, docs: list[Doc]) -> list[Doc]:
        """Return a batch of Docs with their annotation."""
        self.set_annotations(docs, self.predict(docs))
        return docs

    def pipe(self, stream: Iterable[Doc], *, batch_size: int = 128) -> Iterator[Doc]:
        for docs in batches_of(stream, batch_size, text_length):
            try:
                annotated = self.annotate(docs)
            except Exception as error:
                self.get_error_handler()(self.name, self, docs, error)
            else:
                yield from annotated

    def check_input(self, doc: Doc) -> None:
        """Raise any error that `predict` would raise for this Doc, without parsing it."""
        self.shim.require_weights()
        self.policy.choose(self.policy.asked_of(doc), self.languages)

    def choose_languages(
        self, requests: Sequence[tuple[str, str | Doc | Span]]
    ) -> list[str | None]:
        """Return the known language in which to read each code and text; None to skip it."""
        self.shim.require_weights()
        languages = self.languages
        chosen = [self.policy.choose(code, languages) for code, _ in requests]
        texts: dict[tuple[str, ...], dict[int, str]] = defaultdict(dict)
        for index, (_, holder) in enumerate(requests):
            if chosen[index] == self.policy.DETECT:
                among = tuple(self.policy.among(languages, getattr(holder, "doc", None)))
                texts[among][index] = text_of(holder) if isinstance(holder, Doc) else str(holder)
        for among, placed in texts.items():
            detector = self.shim.prepared(language_detector)
            guesses = detector.detect(list(placed.values()), list(map(languages.index, among)))
            for index, guess in zip(placed, guesses, strict=True):
                chosen[index] = languages[guess]
        return chosen

    def doc_languages(self, docs: Sequence[Doc]) -> list[str | None]:
        """Return each Doc's language, or None for a Doc to skip."""
        return self.choose_languages([(self.policy.asked_of(doc), doc) for doc in docs])

    def note_detection(self, doc: Doc, lang: str) -> None:
        """Record `lang` on the Doc if it was a guess, and no earlier component made one."""
        code, key = self.policy.asked_of(doc), extension_key("ml_detected_lang")
        guessed = self.policy.choose(code, self.languages) == self.policy.DETECT
        if guessed and lang != NO_LANGUAGE and doc.user_data.get(key) is None:
            doc.user_data[key] = lang

    # Labels become strings only in the vocabulary of the Doc at hand, so there is none to save.
    def _stored_state(self) -> dict[str, Any]:
        state = self.shim.state()
        if state and self.encoder is not None:
            state["encoder"] = self.encoder.to_bytes()
        return state

    def to_bytes(self, *, exclude: Iterable[str] = ()) -> bytes:
        return pack(self.shim.kind, self._stored_state())

    def from_bytes(self, bytes_data: bytes, *, exclude: Iterable[str] = ()) -> "NetworkPipe":
        return self._restore(unpack(self.shim.kind, bytes_data, self.shim.configured.as_config()))

    def _restore(self, state: Mapping[str, Any]) -> "NetworkPipe":
        if state and ("encoder" in state) != (self.encoder is not None):
            raise MLParseError(
                f"These weights were trained {'with' if 'encoder' in state else 'without'} a "
                "`model.encoder`. Use the settings that they were trained with."
            )
        self.load_state(state)
        if state and self.encoder is not None:
            refuse_code(state["encoder"])
            self.encoder.from_bytes(state["encoder"])
            adapt_transformers(self.encoder)
        return self

    def load_state(self, state: Mapping[str, Any]) -> None:
        self.shim.load_state(state)

    def to_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> None:
        write_state(Path(path) / WEIGHTS_FILE, self.shim.kind, self._stored_state())

    def from_disk(self, path: str | Path, *, exclude: Iterable[str] = ()) -> "NetworkPipe":
        file = Path(path) / WEIGHTS_FILE
        state = self._read_weights(file)
        with located(str(file)):
            return self._restore(state)

    def _read_weights(self, path: Path) -> dict[str, Any]:
        if not path.is_file():
            raise MLParseError(
                f"{path}: There are no weights here. Name a trained pipeline's folder."
            )
        return read_state(path, self.shim.kind, self.shim.configured.as_config())


def language_detector(inventory: Mapping[str, Any], _: object) -> LanguageDetector:
    return LanguageDetector(inventory["ngram_counts"])


def batches_of(items: Iterable[T], most: int, size_of: Callable[[T], int]) -> Iterator[list[T]]:
    """Yield batches of `most` items, or fewer where `size_of` counts many characters in them."""
    batch, characters = [], 0
    for item in items:
        batch.append(item)
        characters += size_of(item)
        if len(batch) >= most or characters >= CHARACTERS_IN_A_BATCH:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def network_pipes(nlp: Language) -> dict[str, NetworkPipe]:
    """Return a pipeline's spacy-mlparse components, by name."""
    return {name: pipe for name, pipe in nlp.pipeline if isinstance(pipe, NetworkPipe)}
