"""New multiword tokens for a language whose treebank has too few to learn from."""

import random
from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable, Sequence

from ..ud.sentence import Sentence, SurfaceToken, Word
from .contractions import is_contraction

HIGHEST_RATE = 0.3
# With more real examples than this, the rate falls in proportion.
FEW_EXAMPLES = 50


def _host_role(word: Word) -> tuple[str | None, str | None, str]:
    return word.upos, word.feats, word.form[-1]


def count_clitics(sentences: Iterable[Sentence]) -> Counter[tuple]:
    """Count the multiword tokens that concatenate, by their first word's role and later forms."""
    return Counter(
        (_host_role(token.words[0]), tuple(word.form for word in token.words[1:]))
        for sentence in sentences
        for token in sentence.tokens
        if token.is_multiword and token.words[0].upos and not is_contraction(token)
    )


class Clitics:
    """Attaches clitics: after "chciał|by|m", any word that is like "chciał" may take "by|m" too.

    Args:
        counts: The items of `count_clitics`.
    """

    def __init__(self, counts: Iterable[tuple[tuple, int]]) -> None:
        self.tails: dict[Hashable, list[Sequence[str]]] = defaultdict(list)
        for (role, forms), count in counts:
            self.tails[tuple(role)] += [forms] * count
        examples = sum(map(len, self.tails.values()))
        self.rate = HIGHEST_RATE * FEW_EXAMPLES / max(examples, FEW_EXAMPLES)

    def vary(self, sentence: Sentence, rng: random.Random) -> Sentence:
        """Return the sentence with clitics on some of its words."""
        if not self.tails:
            return sentence
        return Sentence([self._attach(token, rng) for token in sentence.tokens])

    def _attach(self, token: SurfaceToken, rng: random.Random) -> SurfaceToken:
        if token.is_multiword or rng.random() >= self.rate:
            return token
        if not (tails := self.tails.get(_host_role(token.surface))):
            return token
        words = [token.surface, *map(Word, rng.choice(tails))]
        return SurfaceToken(
            Word("".join(word.form for word in words), misc=token.surface.misc), words
        )
