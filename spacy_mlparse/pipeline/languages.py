"""Language codes, and the rule that tells a component which language a Doc is in."""

from collections.abc import Sequence

from spacy.tokens import Doc
from spacy.training import Example

from ..util.codes import NO_LANGUAGE, normalize_lang
from ..util.errors import MLParseError, check_choice
from .extensions import extension_key


def example_lang(example: Example, default: str | None = None) -> str:
    """The language of a training or test example; `xx` if nothing names one."""
    code = example.reference._.ml_lang or example.predicted._.ml_lang or default
    return normalize_lang(code or example.predicted.lang_ or NO_LANGUAGE)


class LanguagePolicy:
    """A component's `lang` and `unknown_lang` settings."""

    DETECT = "?"

    def __init__(self, *, component: str, lang: str | None, unknown_lang: str) -> None:
        check_choice("unknown_lang", unknown_lang, ("error", "detect", "skip"))
        self.component = component
        self.lang = normalize_lang(lang) if lang else None
        self.unknown_lang = unknown_lang

    def asked_of(self, doc: Doc) -> str:
        return doc.user_data.get(extension_key("ml_lang")) or self.lang or doc.lang_ or NO_LANGUAGE

    def choose(self, code: str, known: Sequence[str]) -> str | None:
        """The known language to use for `code`, or DETECT, or None to skip the text."""
        code = normalize_lang(code)
        if list(known) == [NO_LANGUAGE]:
            # The training data named no language, so there is none to contradict.
            return NO_LANGUAGE
        if code == NO_LANGUAGE:
            return self.DETECT
        if code in known:
            return code
        if self.unknown_lang == "error":
            raise MLParseError(
                f"{self.component} has no language '{code}'. It knows {', '.join(known)}. "
                f'To borrow a related one, name that instead: doc._.ml_lang = "{known[0]}", '
                "the component's `lang` setting, or --lang. "
                'Or set `unknown_lang` to "detect" or "skip".'
            )
        return self.DETECT if self.unknown_lang == "detect" else None
