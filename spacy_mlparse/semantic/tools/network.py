"""The tool parser's network. Nothing in it is sized by a schema but the vectors that training adds.

It reads a request once. It then compares it with the description of each function, and with those
of a function's arguments and their closed values.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from ...encoding.sentences import sentence_encoder
from ...forms.tokens import LONGEST_NAME
from ...nn.layers import Linear, QuickDropout
from ...nn.network import Network, Steps
from ...nn.tagger import ConvAttentionTagger
from ...nn.tensors import length_mask
from .catalogue import Trait
from .features import SHAPES_WIDTH, TURNS, matches_width

IMPOSSIBLE = -1e4
# Cosines differ by tenths, and the added vectors have few steps in which to move.
MATCH_GAIN, ADDED_GAIN = 4.0, 10.0
# The weight of the loss of a request whose function is taken off the list.
OFF_LIST_WEIGHT = 0.5
# The columns of a request's choices.
NO_FUNCTION, NOT_A_COMMAND, FIRST_FUNCTION = range(3)


class Sizes(NamedTuple):
    """Those of a network. An inventory holds them, so that its weights fit under any config."""

    width: int
    depth: int
    pair_width: int
    dropout: float


class Comparer(nn.Module):
    """Gives a state to each pair of a description and a token."""

    def __init__(self, sizes: Sizes, whole_width: int, n_matches: int, n_keys: int) -> None:
        super().__init__()
        width = sizes.pair_width
        self.describe = nn.Sequential(
            QuickDropout(2 * sizes.dropout),
            Linear(whole_width, sizes.width),
            nn.GELU(),
            Linear(sizes.width, 2 * width),
        )
        self.added = nn.Embedding.from_pretrained(
            torch.zeros(1 + n_keys, 2 * width), freeze=False, padding_idx=0
        )
        self.tokens = Linear(sizes.width, 2 * width)
        self.matches = Linear(n_matches, width, bias=False)
        self.norm = nn.LayerNorm(width)

    def forward(
        self, states: Tensor, owners: Tensor, wholes: Tensor, keys: Tensor, matches: Tensor
    ) -> Tensor:
        """Map [requests, positions, width] and the fields of `Rows` to [rows, positions, width]."""
        described = (self.describe(wholes) + ADDED_GAIN * self.added(keys))[:, None]
        width = [self.matches.out_features] * 2
        shifts, gates = described.split(width, dim=2)
        plain, gated = (
            part.index_select(0, owners) for part in self.tokens.in_parts(states, width)
        )
        return self.norm(plain + shifts + gated * gates + MATCH_GAIN * self.matches(matches))


class Chooser(nn.Module):
    """Gives one score to each description."""

    def __init__(self, sizes: Sizes, *widths: int) -> None:
        super().__init__()
        width = sizes.pair_width
        self.compare = Comparer(sizes, *widths)
        self.attention = Linear(width, 2)
        self.score = nn.Sequential(
            Linear(4 * width, width), nn.GELU(), QuickDropout(sizes.dropout), Linear(width, 1)
        )

    def forward(self, states: Tensor, lengths: Tensor, owners: Tensor, *rows: Tensor) -> Tensor:
        pairs = self.compare(states, owners, *rows).relu()
        present = length_mask(lengths.index_select(0, owners), pairs.shape[1])[..., None]
        weights = self.attention(pairs).masked_fill(~present, IMPOSSIBLE).softmax(1)
        attended = (weights.transpose(1, 2) @ pairs).flatten(1)
        return self.score(torch.cat([attended, (pairs * present).amax(1), pairs[:, 0]], 1))[:, 0]


class SpanFinder(nn.Module):
    """Scores the spans that each of a function's arguments may take."""

    def __init__(self, sizes: Sizes, *widths: int) -> None:
        super().__init__()
        width = sizes.pair_width
        settings: dict[str, Any] = {"width": width, "word_dropout": 0.0, "dropout": 0.0}
        self.compare = Comparer(sizes, *widths)
        self.alone = ConvAttentionTagger(width, depth=2, **settings)
        self.claims, self.rivals = Linear(width, width // 2), Linear(width // 2, width)
        self.score = nn.Sequential(Linear(width, width), nn.GELU(), Linear(width, 4))

    def forward(
        self, states: Tensor, lengths: Tensor, owners: Tensor, *rows: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Return the scores of spans, and of each word being in any row's span.

        Returns:
            [rows, positions, longest name] by start and length - 1, where [0, 0] is for no span;
            and [rows, positions], which only a function's leftover row is trained to give.
        """
        lengths = lengths.index_select(0, owners)
        pairs = self.alone(nn.functional.gelu(self.compare(states, owners, *rows)), lengths)[-1]
        # Each argument is told what the strongest of its function's others claims at each token.
        claims = self.claims(pairs).relu().square()
        together = (owners[:, None] == owners).to(claims.dtype) @ claims.flatten(1)
        rivals = ((together.view_as(claims) - claims).relu() + 1e-2).sqrt()
        found = self.score(pairs + self.rivals(rivals)).float()
        starts, insides, ends, taken = found.unbind(2)
        positions = torch.arange(pairs.shape[1], device=pairs.device)
        lasts = positions[:, None] + positions[:LONGEST_NAME]
        totals = insides.cumsum(1)
        closing = nn.functional.pad(ends + totals, (0, LONGEST_NAME))[:, lasts]
        scores = (starts - totals + insides)[..., None] + closing
        is_span = ((positions[:, None] > 0) | (lasts == 0)) & (lasts < lengths[:, None, None])
        return scores.masked_fill(~is_span, IMPOSSIBLE), taken


class ToolNetwork(Network):
    """The network of an inventory that has `sizes`, and the `keys` of its added vectors."""

    predicts_reduced = False

    def __init__(self, inventory: Mapping[str, Any]) -> None:
        super().__init__(inventory)
        sizes, n_in = Sizes(**inventory["sizes"]), inventory["pretrained_width"]
        n_layers = len(inventory["pretrained"]["layers"])
        self.widths = 3 * n_in // n_layers + len(Trait), matches_width(n_layers)
        self.project = nn.Sequential(QuickDropout(sizes.dropout), Linear(n_in, sizes.width))
        self.shapes = Linear(SHAPES_WIDTH, sizes.width, bias=False)
        self.norm = nn.LayerNorm(sizes.width)
        self.tagger = ConvAttentionTagger(
            sizes.width,
            width=sizes.width,
            depth=sizes.depth,
            word_dropout=0.0,
            dropout=sizes.dropout,
        )
        self.turns, self.statement = Linear(sizes.width, len(TURNS)), Linear(sizes.width, 1)
        widths = *self.widths, len(inventory["keys"])
        self.functions, self.options = Chooser(sizes, *widths), Chooser(sizes, *widths)
        self.arguments = SpanFinder(sizes, *widths)

    def read(self, _: int, vectors: Tensor, shapes: Tensor, lengths: Tensor) -> tuple[Tensor, ...]:
        """Return the states, each token's scores of the `TURNS`, and that of being no command."""
        states = self.tagger(self.norm(self.project(vectors) + self.shapes(shapes)), lengths)[-1]
        return states, self.turns(states).float(), self.statement(states[:, 0]).float()

    def score_functions(self, _: int, **inputs: Tensor) -> Tensor:
        return self.functions(*_in_order(inputs)).float()

    def score_spans(self, _: int, **inputs: Tensor) -> tuple[Tensor, Tensor]:
        return self.arguments(*_in_order(inputs))

    def score_options(self, _: int, **inputs: Tensor) -> Tensor:
        return self.options(*_in_order(inputs)).float()

    def steps(self) -> Steps:
        lengths, numbers = torch.tensor([4, 3]), torch.tensor([0, 0, 1])
        vectors = torch.zeros(2, 4, self.inventory["pretrained_width"])
        rows = {
            "states": torch.zeros(2, 4, self.tagger.width),
            "lengths": lengths,
            "owners": numbers,
            "wholes": torch.zeros(3, self.widths[0]),
            "keys": 0 * numbers,
            "matches": torch.zeros(3, 4, self.widths[1]),
        }
        shapes = torch.zeros(2, 4, SHAPES_WIDTH)
        read = {"vectors": vectors, "shapes": shapes, "lengths": lengths}
        return {"read": read, **{f"score_{n}": rows for n in ("functions", "spans", "options")}}

    def encoder_graphs(self) -> Any:
        return sentence_encoder(**self.inventory["pretrained"]).graphs()

    def loss(self, batch: Any) -> Tensor:
        """Return the mean loss of the requests in a `lessons.Batch`."""
        states, turns, statement = self.read(0, *batch.requests)
        read = states, batch.requests.lengths
        loss = nn.functional.cross_entropy(
            turns.flatten(0, 1), batch.turns.flatten(), reduction="sum"
        )
        scores = _at(self.functions(*read, *batch.functions).float(), batch.offered)
        scores = torch.cat([torch.zeros_like(statement), statement, scores], dim=1)
        loss = loss + nn.functional.cross_entropy(scores, batch.chosen, reduction="sum")
        is_gold = nn.functional.one_hot(batch.chosen, scores.shape[1]).bool()
        off_list = scores.masked_fill(is_gold, IMPOSSIBLE).log_softmax(1)[:, NO_FUNCTION]
        loss = loss - OFF_LIST_WEIGHT * off_list[batch.chosen >= FIRST_FUNCTION].sum()
        if batch.arguments is not None:
            spans, taken = self.arguments(*read, *batch.arguments)
            gold, is_known = batch.gold_spans.flatten(1), batch.taken >= 0
            loss = loss + _choice_loss(spans.flatten(1), gold, batch.takes_spans)
            loss = loss + nn.functional.binary_cross_entropy_with_logits(
                taken[is_known], batch.taken[is_known].float(), reduction="sum"
            )
        if batch.options is not None:
            options = _at(self.options(*read, *batch.options).float(), batch.rivals)
            loss = loss + _choice_loss(options, batch.gold_options, batch.takes_options)
        return loss / len(states)


def _in_order(inputs: Mapping[str, Tensor]) -> list[Tensor]:
    return [inputs[name] for name in ("states", "lengths", "owners", "wholes", "keys", "matches")]


def _at(scores: Tensor, places: Tensor) -> Tensor:
    """Look up scores by a table of places, in which -1 is padding."""
    return scores[places].masked_fill(places < 0, IMPOSSIBLE)


def _choice_loss(scores: Tensor, is_gold: Tensor, takes_several: Tensor) -> Tensor:
    """Sum the losses of [rows, choices] scores, in which choice 0 is none of the others.

    Any gold choice of a row is right. In one that takes several, each is weighed against choice 0.
    """
    one = scores.logsumexp(1) - scores.masked_fill(~is_gold, IMPOSSIBLE).logsumexp(1)
    listed = scores[takes_several]
    several = nn.functional.binary_cross_entropy_with_logits(
        listed[:, 1:] - listed[:, :1], is_gold[takes_several, 1:].float(), reduction="sum"
    )
    return one[~takes_several].sum() + several
