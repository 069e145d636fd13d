"""Greedy search for a batch of trees, with every open subtree advancing in the same wave."""

from collections import defaultdict
from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from ..forms import MOST_ARGUMENTS
from ..nodes import Candidate
from ..steps import CALL, END, LEAF, START_SUBTREE, START_TREE, SUBTREE, sequences_to_tree
from .attention import rank_within
from .decoder import State, TreeDecoder

MOST_SUBTREES = 100  # As in the authors' code.


def greedy_search(
    decoder: TreeDecoder,
    score: Callable[[Tensor, Tensor], Tensor],
    state: State,
    *,
    symbols: Sequence[str],
    most_waves: int,
) -> list[Candidate]:
    """A well-formed tree for each row of `state`. `score` takes states and their owners."""
    device, n_questions = state.hidden.device, len(state.hidden)
    may_open, may_start, may_follow, only_end, may_follow_flat = _allowed_symbols(symbols, device)
    # A row is an open subtree. Rows stay sorted by the question that owns them.
    owners = subtrees = torch.arange(n_questions, device=device)
    given = torch.full_like(owners, START_TREE)
    lengths, used = torch.zeros_like(owners), torch.ones_like(owners)
    totals = torch.zeros(n_questions, device=device)
    n_subtrees = n_questions
    history: list[Tensor] = []
    while len(owners):
        state = decoder.step(state, given)
        log_probs = score(state.hidden, owners).log_softmax(1)
        has_room = used[owners] + rank_within(owners) < MOST_SUBTREES - 1
        allowed = torch.where(has_room[:, None], may_follow, may_follow_flat)
        is_lone_leaf = (lengths == 1) & ~may_open[given]
        allowed[is_lone_leaf | (lengths > MOST_ARGUMENTS) | (len(history) >= most_waves)] = only_end
        allowed[lengths == 0] = may_open if history else may_start
        best, chosen = log_probs.masked_fill(~allowed, -torch.inf).max(1)
        totals.index_add_(0, owners, best)

        opens = chosen == SUBTREE
        opened = n_subtrees + opens.cumsum(0) - 1
        n_subtrees += int(opens.sum())
        used = used.index_add(0, owners, opens.long())
        history.append(torch.stack([subtrees, chosen, opened], dim=1)[chosen != END])
        # END closes a row. SUBTREE makes two: the row itself, and then its child.
        rows = torch.repeat_interleave((chosen != END).long() + opens)
        is_child = rank_within(rows) == 1
        state, owners = state.select(rows), owners[rows]
        subtrees = torch.where(is_child, opened[rows], subtrees[rows])
        given = torch.where(is_child, START_SUBTREE, chosen[rows])
        lengths = torch.where(is_child, 0, lengths[rows] + 1)

    sequences = defaultdict(list)
    for subtree, symbol, child in torch.cat(history).tolist():
        sequences[subtree].append((symbol, child))
    return [
        Candidate(sequences_to_tree(sequences, root, symbols), total)
        for root, total in enumerate(totals.tolist())
    ]


def _allowed_symbols(symbols: Sequence[str], device: torch.device) -> Tensor:
    """Masks for: a subtree's first step, a tree's first, a later one, END alone, and no SUBTREE."""
    calls = [symbol.startswith(CALL) for symbol in symbols]
    leaves = [symbol.startswith(LEAF) for symbol in symbols]

    def mask(ordinary: list[bool], *reserved: int) -> list[bool]:
        return [n in reserved for n in (END, SUBTREE, START_TREE, START_SUBTREE)] + ordinary

    rows = [
        mask(calls),
        mask([True] * len(symbols)),
        mask(leaves, END, SUBTREE),
        mask([False] * len(symbols), END),
        mask(leaves, END),
    ]
    return torch.tensor(rows, device=device)
