"""Removes the marks that UD treebanks write in lemmas, for the bundled weights and for scoring."""

import re
from os.path import commonprefix

from ..util.text import compose

# Their treebanks mark the parts of a compound or of a derived word, which are written together.
_BOUNDARIES = {"fi": "#", "nl": "_", "et": "[_=]", "hu": "[+]", "ab": "·", "kpv": "·", "bm": "[.]"}
# Codes for a symbol or a percentage: [PUNCT], ^excl, &camount; and 50/100.
_CODE = re.compile(r"\[PUNCT]|\^[a-z]+|&c[a-z]+;|[\d.]+/100")
# The treebanks of these languages give many or all names a small first letter.
LOWER_CASE_NAMES = frozenset({"es", "ga", "gl", "id", "is", "jv", "la", "sk", "tr", "vi", "yo"})


def plain_lemma(lemma: str, form: str, lang: str) -> str:
    """Return a treebank's lemma as a word. Of alternatives, such as `a|b`, it is the first.

    A character that the form has too is no mark. Korean keeps the `+` between morphemes, as its
    tokens are phrases that no dictionary lists.
    """
    if _CODE.fullmatch(lemma) or (lemma.isdecimal() and form.isalpha()):
        return form
    plain = lemma
    if "|" not in form:
        plain = plain.partition("|")[0]
    if lang in ("nb", "nn") and plain.count("$") > form.count("$"):
        plain = plain.removeprefix("$")
    if lang == "ka" and "(" not in form:
        plain = re.sub(r"\(.*\)", "", plain)
    if (mark := _BOUNDARIES.get(lang)) and not re.search(mark, form[1:]):
        start = bool(re.match(mark, form) and plain.startswith(form[0]))  # As in a hashtag.
        plain = plain[:start] + _join_parts(re.split(mark, plain[start:]), form[start:])
    if "_" not in form:
        plain = plain.replace("_", " ").strip()
    return plain or lemma


def _join_parts(parts: list[str], form: str) -> str:
    """Join a compound's parts with the form's own links: `volk_partij` is *volkspartij*."""
    *modifiers, head = parts
    stem, low = "".join(modifiers), form.lower()
    if len(low) == len(form) and stem and low[0] == stem[0].lower():
        # The head begins near the modifiers' end, after a hyphen or with its first three letters.
        starts = range(max(1, len(stem) - 2), min(len(low), len(stem) + 3 * len(modifiers) + 1))
        for start in sorted(starts, key=lambda start: abs(start - len(stem))):
            if low.startswith(head[: 1 if low[start - 1] == "-" else 3].lower(), start):
                # Capitals are the lemma's, as far as it has the same letters.
                same = len(commonprefix([low[:start], stem.lower()]))
                link = (low if form.isupper() else form)[same:start]
                # The `ge` of a Dutch participle is no link: *uitgevoerd* is of *uitvoeren*.
                return stem[:same] + link.removesuffix("ge") + head
    return stem + head


def comparable_lemma(lemma: str, form: str, lang: str) -> str:
    """Return a gold or predicted lemma as the benchmarks compare it.

    It has no treebank marks. Capitals are ignored in the languages whose gold names lack them, and
    so is the difference of ß and ss in German, whose gold has the spelling from before 1996.
    """
    plain = plain_lemma(compose(lemma), compose(form), lang)
    if lang == "tr":
        plain = plain.replace("I", "ı").replace("İ", "i")
    if lang == "de":
        return plain.replace("ß", "ss")
    return plain.lower() if lang in LOWER_CASE_NAMES else plain
