"""Multiword tokens whose words do not concatenate to them, such as French "du" for "de le"."""

from collections import Counter
from collections.abc import Iterable
from os.path import commonprefix

from ..ud.sentence import Sentence, SurfaceToken
from ..util.text import fold

# A token's words, all folded.
Contractions = dict[str, list[str]]


def is_contraction(token: SurfaceToken) -> bool:
    spelt = "".join(word.form for word in token.words)
    return token.is_multiword and spelt.lower() != token.surface.form.lower()


def count_contractions(sentences: Iterable[Sentence]) -> Counter[tuple[str, ...]]:
    """Count each contraction together with its words."""
    return Counter(
        (fold(token.surface.form), *(fold(word.form) for word in token.words))
        for sentence in sentences
        for token in filter(is_contraction, sentence.tokens)
    )


def commonest(counts: Counter[tuple[str, ...]]) -> Contractions:
    """Return each counted contraction with its commonest words."""
    return {form: words for (form, *words), _ in reversed(counts.most_common())}


def expand(form: str, contractions: Contractions) -> list[str] | None:
    """Return the words of a contraction, in its letter case; None if no known one is like it."""
    words = contractions.get(fold(form)) or _by_analogy(fold(form), contractions)
    if words is None or not form[0].isupper():
        return words
    if len(form) > 1 and form.isupper():
        return [word.upper() for word in words]
    return [words[0].capitalize(), *words[1:]]


def _by_analogy(form: str, contractions: Contractions) -> list[str] | None:
    """Expand by the longest known ending: after "dándole", "mirándole" is "mirando le"."""
    best, longest = None, 2  # A shorter ending says too little.
    for known, (first, *rest) in contractions.items():
        stem = len(commonprefix([known, first]))
        ending = known[stem:]
        if longest < len(ending) < len(form) and form.endswith(ending):
            best, longest = [form[: -len(ending)] + first[stem:], *rest], len(ending)
    return best
