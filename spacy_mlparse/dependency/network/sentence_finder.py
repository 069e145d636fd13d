"""Scores each token as the start of a sentence, from a window of its neighbours."""

import zlib
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from ...nn.layers import Linear
from ...nn.tensors import device_of
from ...ud.sentence import Sentence
from ...util.inventories import index_of
from ...util.text import fold

# A token's text, and whether a space follows it.
Spaced = tuple[str, bool]

BUCKETS = 2**13
WIDTH = 32
HIDDEN = 96
REACH = 4  # Tokens seen on each side of a boundary.


def _features(text: str, spaced: bool) -> list[int]:
    folded = fold(text)
    first = text[0]
    kind = "A" if first.isupper() else "a" if first.isalpha() else "0" if first.isdigit() else first
    shape = f"{kind}{text.isupper()}{min(len(folded), 4)}"
    features = (f"w{folded}", f"e{folded[-2:]}", f"k{kind}{spaced}", f"s{shape}")
    return [zlib.crc32(feature.encode(errors="replace")) % BUCKETS for feature in features]


class SentenceFinder(nn.Module):
    """It has its own small embeddings, so it works the same beside any parsing network."""

    def __init__(self) -> None:
        super().__init__()
        self.embed = nn.Embedding(BUCKETS, WIDTH)
        nn.init.normal_(self.embed.weight, std=0.1)
        self.dropout = nn.Dropout1d(0.25)
        self.score = nn.Sequential(Linear(2 * REACH * WIDTH, HIDDEN), nn.ReLU(), Linear(HIDDEN, 1))

    def forward(self, texts: Sequence[Sequence[Spaced]]) -> Tensor:
        """The log-odds of a start, for the tokens of all `texts` in a row."""
        distinct = index_of(dict.fromkeys(token for text in texts for token in text), 1)
        device = device_of(self)
        features = self.embed(torch.tensor([_features(*t) for t in distinct], device=device))
        # Dropping whole features teaches it to manage without knowing a word.
        vectors = nn.functional.pad(self.dropout(features).sum(1), (0, 0, 1, 0))
        stream = [0] * REACH
        for text in texts:
            stream += [distinct[token] for token in text] + [0] * REACH
        windows = torch.tensor(stream, device=device).unfold(0, 2 * REACH, 1)
        windows = windows[windows[:, REACH] != 0]
        blocks = (nn.functional.embedding(block, vectors) for block in windows.split(2**13))
        return torch.cat([self.score(block.flatten(1)) for block in blocks]).squeeze(1)

    def loss(self, sentences: Sequence[Sentence]) -> Tensor:
        """The summed loss on running text, made by joining the sentences."""
        text = [(t.surface.form, t.space_after) for s in sentences for t in s.tokens]
        starts = [float(i == 0) for sentence in sentences for i in range(len(sentence.tokens))]
        scores = self([text]).float()
        return nn.functional.binary_cross_entropy_with_logits(
            scores[1:], scores.new_tensor(starts[1:]), reduction="sum"
        )
