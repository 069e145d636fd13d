"""From utterances to ranked forms with calibrated probabilities."""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate

import numpy as np
from torch import nn

from ...forms.nodes import Attention, Candidate, Node
from ...nn.tensors import device_of
from ...util.chunking import chunk_by_length
from ..refusals import scaled
from .attention import ForcedSearch
from .domain import Utterance
from .features import batch_questions
from .network.parser import PointerNetwork
from .search import BeamSearch, Step
from .similarity import log_prob_near

TOKENS_AT_ONCE = 8000  # Summed over a chunk's hypotheses.
ONE_SOURCE, SEVERAL_SOURCES = CURVES = [0, 1]


def decode(
    network: PointerNetwork,
    questions: Sequence[Sequence[Utterance]],
    *,
    width: int,
    strict: bool,
    step: Step | None = None,
) -> list[list[Candidate]]:
    """Find each question's likeliest forms by beam search.

    Args:
        questions: Each question's sources.
        width: The beam's width.
        strict: Whether to write only pairs of symbols that the training forms hold.
        step: Runs the decoder, in place of the network.

    Returns:
        Up to `width` candidates for each question, best first. Their probabilities are
        calibrated, and include the probability that the question is in the domain.
    """
    found: list[list[Candidate]] = [[] for _ in questions]
    sizes = [len(q) * (1 + max(len(utterance.keys) for utterance in q)) for q in questions]
    for chunk in chunk_by_length(sizes, [0] * len(sizes), TOKENS_AT_ONCE // width):
        asked = [questions[index] for index in chunk]
        utterances = [utterance for question in asked for utterance in question]
        memory = network.encode(batch_questions(network.domain, utterances, device_of(network)))
        logits = network.score_domain(memory) - network.inventory["domain_margin"]
        in_domain = nn.functional.logsigmoid(logits).tolist()
        beams = BeamSearch(network, memory, asked, width=width, strict=strict, step=step).run()
        firsts, reasons = accumulate(map(len, asked), initial=0), network.likeliest_reasons(memory)
        for index, beam, first in zip(chunk, beams, firsts, strict=False):
            on_topic = [
                in_domain[n] + log_prob_near(network.inventory, utterances[n].context, best.tree)
                for n in range(first, first + len(questions[index]))
                for best in beam[:1]
            ]
            if beam:
                found[index] = scaled(beam, math.exp(sum(on_topic) / len(on_topic)), reasons[first])
    best = np.array([beam[0].log_prob if beam else 0.0 for beam in found])
    probs = network.calibration.apply_to(best, curves_for(map(len, questions))).tolist()
    return [_rescaled(beam, prob) for beam, prob in zip(found, probs, strict=True)]


def domain_logits(network: PointerNetwork, utterances: Sequence[Utterance]) -> list[float]:
    """Return the logits that each text is about the parser's domain, in no particular order."""
    sizes = [1 + len(utterance.keys) for utterance in utterances]
    chunks = chunk_by_length(sizes, [0] * len(sizes), TOKENS_AT_ONCE)
    device, logits = device_of(network), []
    for chunk in chunks:
        batch = batch_questions(network.domain, [utterances[index] for index in chunk], device)
        logits += network.score_domain(network.encode(batch)).tolist()
    return logits


def attention(
    network: PointerNetwork, question: Sequence[Utterance], tree: Node, *, width: int, strict: bool
) -> dict[str, Attention]:
    """Compute the attention weights with which the decoder writes a given form.

    Returns:
        The weights by language. Empty if the search cannot write the form.
    """
    memory = network.encode(batch_questions(network.domain, question, device_of(network)))
    return ForcedSearch(network, memory, [question], width=width, strict=strict).attention(tree)


def curves_for(n_sources: Iterable[int]) -> np.ndarray:
    """Return the calibration curve of each question, given its number of sources."""
    return np.array([ONE_SOURCE if n == 1 else SEVERAL_SOURCES for n in n_sources], dtype=int)


def _rescaled(beam: list[Candidate], prob: float) -> list[Candidate]:
    """Give the best form the calibrated `prob`. The others keep their shares of what is left."""
    if not beam:
        return beam
    best, *others = beam
    left = max(1 - math.exp(best.log_prob), sum(math.exp(c.log_prob) for c in others), 1e-30)
    top, shift = math.log(max(prob, 1e-30)), math.log(max(1 - prob, 1e-30) / left)
    return [
        best._replace(log_prob=top),
        *(c._replace(log_prob=min(top, c.log_prob + shift)) for c in others),
    ]
