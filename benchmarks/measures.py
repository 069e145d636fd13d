"""Ways to time and score any system that takes Docs and gives Docs."""

import random
import statistics
import time
from collections import deque
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from spacy.tokens import Doc
from spacy.training import Example
from spacy.util import minibatch
from spacy.vocab import Vocab

from spacy_mlparse.dependency.scorer import score_examples
from spacy_mlparse.pipeline.docs import make_doc
from spacy_mlparse.ud.conllu import read_conllu
from spacy_mlparse.ud.sentence import Sentence, Token

SENTENCES_IN_A_DOC = 10


def read_words(path: Path) -> list[Sentence]:
    """Sentences in which each word is a token, since the peers know no multiword tokens."""
    return [Sentence([Token(w, [w]) for w in sentence.words]) for sentence in read_conllu(path)]


def plain_doc(vocab: Vocab, sentences: Sequence[Sentence], *, boundaries: bool = True) -> Doc:
    tokens = [token for sentence in sentences for token in sentence.tokens]
    starts = [i == 0 for sentence in sentences for i in range(len(sentence.tokens))]
    return Doc(
        vocab,
        words=[token.surface.form for token in tokens],
        spaces=[token.space_after for token in tokens],
        sent_starts=list(starts) if boundaries else None,
    )


def paragraphs(
    vocab: Vocab, sentences: Sequence[Sentence], seed: int, *, boundaries: bool = True
) -> list[Doc]:
    """Each seed deals the sentences out anew, so that no run repeats another's batches."""
    shuffled = random.Random(seed).sample(sentences, len(sentences))
    groups = minibatch(shuffled, SENTENCES_IN_A_DOC)
    return [plain_doc(vocab, group, boundaries=boundaries) for group in groups]


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def words_a_second(system: Any, docs: Sequence[Doc]) -> float:
    return sum(map(len, docs)) / seconds(lambda: deque(system.pipe(docs), maxlen=0))


def latency_ms(system: Any, sentences: Sequence[Sentence]) -> float:
    """The median time for a Doc of one sentence."""
    docs = [plain_doc(system.vocab, [sentence]) for sentence in sentences]
    return 1000 * statistics.median(seconds(lambda doc=doc: system(doc)) for doc in docs)


def las(system: Any, sentences: Sequence[Sentence]) -> float:
    parsed = system.pipe(plain_doc(system.vocab, [sentence]) for sentence in sentences)
    examples = [
        Example(doc, make_doc(system.vocab, [sentence]))
        for doc, sentence in zip(parsed, sentences, strict=True)
    ]
    return 100 * score_examples(examples)["conll_las"]


def product_rate(dtype: torch.dtype) -> float:
    """This machine's best floating-point operations a second on one large matrix product."""
    left, right = torch.randn(4096, 512).to(dtype), torch.randn(512, 1536).to(dtype)
    return 2 * 4096 * 512 * 1536 / min(seconds(lambda: left @ right) for _ in range(10))
