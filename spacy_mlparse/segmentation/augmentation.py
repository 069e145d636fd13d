"""New multiword tokens for a language whose treebank has too few to learn from."""

import random
from collections import defaultdict
from collections.abc import Hashable, Iterable

from ..ud.sentence import Sentence, Token, Word
from .contractions import is_contraction

HIGHEST_RATE = 0.3
# With more real examples than this, the rate falls in proportion.
FEW_EXAMPLES = 50


def _host_role(word: Word) -> Hashable:
    return word.upos, word.feats, word.form[-1]


class Clitics:
    """After "chciał|by|m", any word that is like "chciał" may take "by|m" too."""

    def __init__(self, sentences: Iterable[Sentence]) -> None:
        self.tails: dict[Hashable, list[list[Word]]] = defaultdict(list)
        for token in (token for sentence in sentences for token in sentence.tokens):
            if token.is_multiword and token.words[0].upos and not is_contraction(token):
                self.tails[_host_role(token.words[0])].append(token.words[1:])
        examples = sum(map(len, self.tails.values()))
        self.rate = HIGHEST_RATE * FEW_EXAMPLES / max(examples, FEW_EXAMPLES)

    def vary(self, sentence: Sentence, rng: random.Random) -> Sentence:
        if not self.tails:
            return sentence
        return Sentence([self._attach(token, rng) for token in sentence.tokens])

    def _attach(self, token: Token, rng: random.Random) -> Token:
        if token.is_multiword or rng.random() >= self.rate:
            return token
        if not (tails := self.tails.get(_host_role(token.surface))):
            return token
        words = [token.surface, *rng.choice(tails)]
        return Token(Word("".join(word.form for word in words), misc=token.surface.misc), words)
