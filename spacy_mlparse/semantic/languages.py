"""The language that a request is really in, which its parser need not know."""

from collections import Counter
from collections.abc import Collection, Iterable, Mapping
from typing import Any

from ..forms.numbers import read_number
from ..forms.tokens import tokenize
from ..language.guessing import likeliest_language, share_of_languages
from ..util.codes import NO_LANGUAGE, known_code
from .questions import Question

# The languages on which the sentence encoder was trained.
READABLE = (
    "ar bg ca cs da de el en es et fa fi fr gl gu he hi hr hu hy id it ja ka kmr ko lt lv mk mn mr "
    "ms my nb nl pl pt ro ru sk sl sq sr sv th tr uk ur vi zh"
)
# Detection is weak on a few words. Only below this probability is a language doubted at all.
DOUBTED_BELOW = 0.02
DETECTED_AS = {"ms": "id"}  # The table cannot tell them apart.
# With no language named, training requests are in each that is detected for this share of them.
LEAST_SHARE = 0.05


def true_lang(question: Question, text: str) -> str:
    """Return the language in which to read a question's number words and times."""
    if question.named_lang:
        return question.named_lang
    # A number in the parser's own language outweighs detection.
    lang = question.lang or NO_LANGUAGE
    words = (token.text for token in tokenize(text) if token.text.isalpha())
    return lang if any(read_number(word, lang) for word in words) else likeliest_language(text)


def languages_in(requests: Iterable[tuple[str, str]]) -> list[str]:
    """Return the languages of training requests, given the code and the text of each."""
    requests = list(requests)
    named = {lang for lang, _ in requests if lang != NO_LANGUAGE}
    found = Counter(likeliest_language(text) for lang, text in requests if lang == NO_LANGUAGE)
    return sorted(named.union(lang for lang in found if found[lang] >= LEAST_SHARE * found.total()))


def readability(inventory: Mapping[str, Any], question: Question) -> float:
    """Return from 0 to 1 how likely a parser is to be able to read a question or a translation."""
    readable: Collection[str] = inventory.get("readable", ())
    if not readable or len(question.sources) > 1:
        return 1.0
    if question.named_lang and known_code(question.named_lang, tuple(readable)) in readable:
        return 1.0
    if question.named_lang:
        return 0.0
    (text,) = question.sources.values()
    detectable = [DETECTED_AS.get(lang, lang) for lang in readable]
    return min(1.0, share_of_languages(text, detectable) / DOUBTED_BELOW)
