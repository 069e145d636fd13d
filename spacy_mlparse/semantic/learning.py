"""The half of `ml_semparser` that takes in tools, names and examples."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any, cast

from spacy.language import Language
from spacy.training import Example

from ..forms.notations import is_typed
from ..forms.notations.json import TOOL_CALLS
from ..forms.notations.typed import is_function
from ..forms.schema.inference import log_schema
from ..forms.schema.reading import Tools, read_tools
from ..pipeline.corpus import whole_corpus
from ..runtime.devices import require_torch
from ..storage import bundled
from ..storage.model_file import read_state
from ..util.errors import MLParseError
from ..util.files import UTF8
from .backend import Backend, Extras, Options
from .examples import texts_with_no_form
from .items import Item
from .model import SEQ2TREE, TOOLS, Design, decoder_of
from .names import Names, read_names, read_values
from .off_topic import read_off_topic
from .saving import SavingPipe
from .symbols import CALL, LEAF
from .tools.offers import OWN_TOOLS_ONLY, tools_of
from .view import (
    NO_FORM,
    check_translations,
    entities_in,
    names_in,
)


class SemanticLearner(SavingPipe):
    """Holds a parser's backends, and gives them what the user knows of the domain."""

    notation: str | None
    beam_width: int
    strict_grammar: bool
    swap_rate: float
    keep_examples: int

    def __init__(self, *args: Any, **settings: Any) -> None:
        super().__init__(*args, **settings)
        self._extras = Extras()
        self._init_from: str | None = None
        self._design = cast(Design, self.shim.configured)
        self._backends: dict[str, Backend] = {}

    def _backend_of(self, decoder: str) -> Backend:
        if decoder not in self._backends:
            if decoder != TOOLS:
                require_torch("This semantic parser")
            self._backends.setdefault(decoder, self._design.decoders[decoder].make_backend(self))
        return self._backends[decoder]

    @property
    def _backend(self) -> Backend:
        """The backend of the current weights, whose decoder may differ from the config's."""
        self.shim.require_weights()
        return self._backend_of(decoder_of(self.shim.inventory))

    @property
    def _tool_backend(self) -> Any:
        """That backend if it is the tool parser's, and otherwise None."""
        return self._backend if decoder_of(self.shim.inventory) == TOOLS else None

    def _use_pretrained(self) -> None:
        """Give a parser that has no weights the pretrained ones."""
        if not self.shim.has_weights and TOOLS in self._design.decoders:
            kind = self.shim.kind
            state = read_state(bundled.weights_path(kind), kind)
            if self.notation is not None and is_typed(self.notation):
                is_json = self.notation == "json"
                state["inventory"]["notation"] = TOOL_CALLS.name if is_json else self.notation
            self.load_state(state)

    @property
    def _options(self) -> Options:
        return Options(
            self.notation, self.beam_width, self.strict_grammar, self.swap_rate, self.keep_examples
        )

    @property
    def schema(self) -> list[Any]:
        """A copy of the tool definitions that it obeys, given or inferred."""
        return copy.deepcopy(tools_of(self.shim.inventory))

    @property
    def labels(self) -> tuple[str, ...]:
        """The functions and constants that it can write without copying them."""
        if offered := self.shim.inventory.get("offered"):
            return tuple(tool["name"] for tool in offered)
        symbols = self.shim.inventory.get("symbols", ())
        named = (symbol.partition(":")[2] for symbol in symbols if symbol.startswith((CALL, LEAF)))
        if self.shim.inventory.get("schema"):
            named = (label for label in named if is_function(label))
        return tuple(filter(None, dict.fromkeys(named)))

    @property
    def lexicon(self) -> list[dict[str, Any]]:
        """A copy of the user's lexicon rows."""
        return [dict(row) for row in self.shim.inventory.get("lexicon", ())]

    def set_tools(self, tools: Tools, encoding: str = UTF8) -> None:
        """Replace the functions that it calls. A parser with no weights takes the pretrained ones.

        Args:
            tools: Definitions, typed functions or a file of definitions, as for `initialize`.
            encoding: That of the file.
        """
        read = read_tools(tools, encoding)
        self._use_pretrained()
        if self._tool_backend is None:
            raise MLParseError(OWN_TOOLS_ONLY)
        self._tool_backend.set_tools(read)

    def add_names(self, names: Names) -> None:
        """Add a table's file, or rows, to the lexicon. They count at once, with no training."""
        self._backend.add_names(names)

    def set_values(self, argument: str, values: Iterable[str] | Mapping[str, str]) -> None:
        """Replace an argument's live values, such as a home's rooms. They count at once.

        Args:
            argument: The argument's name, in every function that has it.
            values: The values, or a dict of what users call them to the values. They replace the
                argument's closed set, if it has one.
        """
        if self._design.default == TOOLS:
            self._use_pretrained()
        backend: Any = self._backend
        if decoder_of(self.shim.inventory) == SEQ2TREE:
            raise MLParseError("`set_values` needs the pointer decoder, as the preset sem has.")
        backend.set_values(argument, read_values(argument, values))

    def training_items(self, example: Example) -> list[Item]:
        reference, predicted = example.reference, example.predicted
        if reference._.logical_form in (None, NO_FORM) or not reference.text.strip():
            return []
        sources = {self.training_lang(example): reference.text}
        given = reference._.ml_translations or predicted._.ml_translations
        for lang, text in check_translations(given).items():
            sources.setdefault(lang, text)
        entities = entities_in(reference)
        if not entities and predicted.ents and predicted.text == reference.text:
            entities = entities_in(predicted)
        return [Item(sources, reference._.logical_form, entities)]

    def extend_inventory(
        self, inventory: Mapping[str, Any] | None, data: Sequence[Item]
    ) -> Mapping[str, Any]:
        if self._init_from is not None:
            had_examples = self.shim.inventory.get("keys") != []
            self.load_examples(self._init_from, warn=self.keep_examples > 0 and had_examples)
            inventory = self.shim.inventory
        backend = self._backend_of(decoder_of(inventory) if inventory else self._new_decoder)
        return backend.extend_inventory(inventory, data, self._extras, self._options)

    @property
    def _new_decoder(self) -> str:
        """What a new parser is to be. One that was given tools goes on with them."""
        return TOOLS if self.shim.inventory.get("offered") else self._design.default

    @property
    def starts_pretrained(self) -> bool:
        return self._new_decoder == TOOLS

    def texts_of(self, item: Item) -> Iterable[tuple[str, str]]:
        return item.sources.items()

    def initialize(
        self,
        get_examples: Callable[[], Iterable[Example]],
        *,
        nlp: Language | None = None,
        init_from: str | None = None,
        warm_start: list[str] | None = None,
        lexicon: Any = None,
        tools: Any = None,
        off_topic: Any = None,
        encoding: str = UTF8,
    ) -> None:
        """Build a network for the examples.

        Args:
            init_from: A saved pipeline whose parser is to grow.
            warm_start: Saved pipelines with the tree decoder, from which each language takes its
                encoder.
            lexicon: Names to add, as for `add_names`.
            tools: The schema: definitions or typed functions, as for `read_tools`.
            off_topic: Requests that are to get no form: a file's path, or the texts.
            encoding: The encoding of those files.
        """
        names = read_names(lexicon or [], encoding)
        offered = self.shim.inventory.get("offered") or []
        tools = offered if tools is None else read_tools(tools, encoding)
        off_topic = read_off_topic(off_topic or [], encoding)
        self._init_from = init_from
        get_examples = whole_corpus(get_examples, nlp)
        self._extras = Extras(names, tools, [*off_topic, *texts_with_no_form(get_examples())])
        if warm_start and init_from is not None:
            raise MLParseError("Use either `warm_start` or `init_from` (--init), not both.")
        takes_tools = tools and (not self.shim.has_weights or self._tool_backend)
        if takes_tools and init_from is None and not any(map(self.training_items, get_examples())):
            self.set_tools(tools)
        elif items := self.initial_items(get_examples, grows=init_from is not None):
            if warm_start:
                saved = [self.read_saved(path) for path in warm_start]
                build = partial(self.build_network, items, None)
                self._backend_of(self._design.default).warm_start(items, saved, build)
                return
            if self._design.default != SEQ2TREE:
                listed = [row for example in get_examples() for row in names_in(example.reference)]
                self._extras = self._extras._replace(names=[*listed, *names])
            self.build_network(items, init_from)
            log_schema(self.shim.inventory)
            if self._tool_backend:
                self._tool_backend.begin_training(self._options, grows=init_from is not None)
        if names:
            self.add_names(names)

    def learn(self, examples: Sequence[Example], items: Sequence[Sequence[Item]]) -> float:
        flat = [item for group in items for item in group]
        batch, backprop_encoder = self._backend.make_batch(flat, self._options)
        loss = self.backpropagate(batch, len(flat))
        backprop_encoder()
        return loss
