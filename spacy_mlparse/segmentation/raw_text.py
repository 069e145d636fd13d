"""Lets text reach a segmenter without passing through spaCy's tokenizer.

The segmenter would discard those tokens, and the tokenizer's time grows with the square of a run
of punctuation. `nlp.make_doc` still gives them.
"""

from collections.abc import Callable, Container, Iterable
from functools import cache
from typing import Any

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import raise_error, registry

from ..pipeline.extensions import RAW_TEXT
from ..util.codes import NO_LANGUAGE
from .pipe import Segmenter


def skips_tokenizer(nlp: Language, disable: Container[str] = (), lang: str | None = None) -> bool:
    """Tell whether the first component to run is a segmenter that is sure to give a text tokens.

    Args:
        disable: Components that will not run.
        lang: The language that the text's Doc will name, if any.
    """
    first = next((pipe for name, pipe in nlp.pipeline if name not in disable), None)
    if not isinstance(first, Segmenter) or first.get_error_handler() is not raise_error:
        return False
    if first.keep_tokens:
        return False
    policy, code = first.policy, lang or first.policy.lang or nlp.vocab.lang or NO_LANGUAGE
    return policy.unknown_lang != "skip" or policy.choose(code, first.languages) is not None


def raw_doc(nlp: Language, text: str) -> Doc:
    """Make a Doc that has no tokens, and holds the text for the segmenter to cut."""
    if len(text) > nlp.max_length or not text or text.isspace():
        return nlp.make_doc(text)
    return Doc(nlp.vocab, user_data={RAW_TEXT: text})


def _restore(base: type) -> Language:
    return object.__new__(without_tokenizer(base))


@cache
def without_tokenizer(base: type) -> type[Language]:
    """Return a subclass whose `__call__` and `pipe` pass raw text on, where that is possible."""

    def prepare(nlp: Language, text: Any) -> Any:
        return raw_doc(nlp, text) if isinstance(text, str) else text

    class RawText(base):
        def __call__(self, text: Any, **settings: Any) -> Doc:
            if skips_tokenizer(self, settings.get("disable", ())):
                text = prepare(self, text)
            return super().__call__(text, **settings)

        def pipe(self, texts: Iterable[Any], **settings: Any) -> Any:
            # A generator, as spaCy's is: the components that count are those at the first Doc.
            if skips_tokenizer(self, settings.get("disable", ())):
                if settings.get("as_tuples"):
                    texts = ((prepare(self, text), context) for text, context in texts)
                else:
                    texts = (prepare(self, text) for text in texts)
            yield from super().pipe(texts, **settings)

        def __reduce__(self) -> tuple:
            return _restore, (base,), self.__dict__

    # spaCy names the class in its messages.
    RawText.__name__ = base.__name__
    return RawText


def skip_tokenizer(nlp: Language) -> Language:
    """Give a pipeline the class of `without_tokenizer`. spaCy lets no callback pick it earlier."""
    base: type = type(nlp)
    nlp.__class__ = without_tokenizer(base)
    return nlp


@registry.callbacks("spacy_mlparse.SkipTokenizer.v1")
def create_tokenizer_skipper() -> Callable[[Language], Language]:
    """Make the `after_creation` callback of a pipeline that starts with `ml_segmenter`."""
    return skip_tokenizer
