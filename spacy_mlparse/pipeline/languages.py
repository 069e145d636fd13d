"""Language codes, and the rule that tells a component which language a Doc is in."""

from collections.abc import Iterable, Sequence

from spacy.tokens import Doc
from spacy.training import Example

from ..util.codes import NO_LANGUAGE, UNDETERMINED, known_code, normalize_lang
from ..util.errors import MLParseError, check_choice
from .extensions import extension_key

# In a Doc's `user_data`, the codes among which to detect, in place of any `lang` setting.
CANDIDATES = "ml_candidate_languages"


def language_codes(lang: str | Iterable[str] | None) -> list[str]:
    """Return the distinct codes of a `lang`: one, a list, or several with commas between them."""
    if lang is None:
        return []
    if isinstance(lang, str):
        lang = lang.split(",")
    codes = list(dict.fromkeys(map(normalize_lang, lang if isinstance(lang, Iterable) else [lang])))
    if not codes:
        raise MLParseError(
            "The list of languages is empty. Name some, or omit it to detect among all."
        )
    if len(codes) > 1 and (wrong := {NO_LANGUAGE, UNDETERMINED}.intersection(codes)):
        raise MLParseError(f"'{min(wrong)}' is no language, so it cannot be in a list of them.")
    return codes


def example_lang(example: Example, default: str | None = None) -> str:
    """Return the language of a training or test example.

    That is the first of: `ml_lang` of the reference, that of the predicted Doc, `default`, the
    pipeline's language, and `xx`.
    """
    code = example.reference._.ml_lang or example.predicted._.ml_lang or default
    return normalize_lang(code or example.predicted.lang_ or NO_LANGUAGE)


class LanguagePolicy:
    """Decides which of a component's languages to use for a Doc.

    Args:
        component: The component's name, for error messages.
        lang: The language of Docs that name none, or several to detect among.
        unknown_lang: What to do with a language that the model lacks: `error`, `detect` or `skip`.
    """

    DETECT = "?"

    def __init__(
        self, *, component: str, lang: str | Sequence[str] | None, unknown_lang: str
    ) -> None:
        check_choice("unknown_lang", unknown_lang, ("error", "detect", "skip"))
        self.component = component
        codes = language_codes(None if lang == "" else lang)
        self.lang = codes[0] if len(codes) == 1 else None
        self.candidates = codes if len(codes) > 1 else []
        self.unknown_lang = unknown_lang

    def asked_of(self, doc: Doc) -> str:
        """Return the Doc's `ml_lang`, else the `lang` setting, else the pipeline's, else `xx`.

        A list of candidates gives `xx`.
        """
        is_listed = self.candidates or CANDIDATES in doc.user_data
        default = NO_LANGUAGE if is_listed else self.lang or doc.lang_ or NO_LANGUAGE
        return doc.user_data.get(extension_key("ml_lang")) or default

    def among(self, known: Sequence[str], doc: Doc | None = None) -> list[str]:
        """Return those of the model's languages to which detection is limited; none if it is not.

        Raises:
            MLParseError: A candidate is unknown, and `unknown_lang` is `error`.
        """
        codes = self.candidates if doc is None else doc.user_data.get(CANDIDATES, self.candidates)
        chosen = {self.choose(code, known) for code in codes}
        return sorted(lang for lang in known if lang in chosen) if chosen else []

    def choose(self, code: str, known: Sequence[str]) -> str | None:
        """Resolve a requested language against the model's.

        Args:
            code: The requested language. `xx` asks for detection.
            known: The model's languages.

        Returns:
            One of `known`, or `DETECT`, or None to skip the text.

        Raises:
            MLParseError: The language is unknown, and `unknown_lang` is `error`.
        """
        if code not in known:
            code = known_code(normalize_lang(code), tuple(known))
        if list(known) == [NO_LANGUAGE]:
            # The training data named no language, so there is none to contradict.
            return NO_LANGUAGE
        if code == NO_LANGUAGE:
            has_none = self.candidates and not self.among(known)
            return None if has_none and self.unknown_lang == "skip" else self.DETECT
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
