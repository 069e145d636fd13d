"""Spanish commands with attached pronouns, such as "dime" and "cómpralo". Treebanks have few.

Spelling shows them: the pronouns leave the stress so early that it needs a written accent, unless
the verb has one syllable.
"""

import re
from collections.abc import Iterator

_VERB = re.compile(
    r"""\b(?P<verb>
        di | da | haz | pon | ten | ven | ve(?=te)
        | [^\W\d]{0,12}[áéíóú](?:
            [rnz]?(?=(?:[mts]e|nos)l)  # The stress is on its last syllable, as in "dámelo".
            | [^\W\d]{0,6}?(?:[ae]n?|ndo)
        )
    )(?P<first>[mts]e|nos)?(?P<last>[mts]e|nos|l[oae]s?)\b""",
    re.IGNORECASE | re.VERBOSE,
)
# The nouns, adjectives and adverbs that are spelt alike.
_OTHER_WORD = re.compile(
    r"\w*(ente|céfal[oa]s?|[íóú][gm][ae]nos|ángel[ae]s?)"
    r"|(escánd|búf|pét|sép|vánd|sánd|crót|címb|rób|ít|déd|tánt|nísc|cerníc|óv|zóc)al[oa]s?"
    r"|(océ|plát|órg|huérf|méd|ráb|tímp|aránd|témp|tuét|diáf|záng|sót|tét|pámp|éb|táb|carámb)anos"
    r"|(tún|cóct|cárc|níqu|aristót|praxít)eles",
    re.IGNORECASE,
)
# An accent that parts two vowels stays, as in "envía".
_ADDED_ACCENT = re.compile("[áéó]|[íú](?![aeo])", re.IGNORECASE)
_PLAIN = str.maketrans("áéíóúÁÉÍÓÚ", "aeiouAEIOU")


def find_enclitics(text: str) -> Iterator[tuple[int, int, list[str]]]:
    """Yield where each verb with attached pronouns starts and ends, and its words."""
    for found in _VERB.finditer(text):
        before = text[max(0, found.start() - 2) : found.start()]
        is_name = found[0].istitle() and before.rstrip(" -")[-1:].isalpha()  # As in Notre Dame.
        if not is_name and not _OTHER_WORD.fullmatch(found[0]):
            verb = _ADDED_ACCENT.sub(lambda accent: accent[0].translate(_PLAIN), found["verb"])
            yield *found.span(), [verb, *filter(None, found.group("first", "last"))]
