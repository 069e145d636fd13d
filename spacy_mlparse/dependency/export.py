"""The network's parts as int8 graphs. Tests hold each graph to the module that it copies."""

from functools import cache
from typing import Any

import numpy as np
import torch
from torch import Tensor

from ..runtime.engine import Session
from ..runtime.graph import ByteTable, Graph, Value, normalized_bound
from .network.arcs import BilinearScorer, ProductLabeller
from .network.blocks import GatedConvolution, RelativeAttention
from .network.parser import DependencyNetwork
from .network.readers import ConvReader, EncoderReader
from .network.taggers import BiLSTMTagger, ConvAttentionTagger

MOST_NODES_CACHED = 80
_BARRED = np.float32(-np.inf)
_PLACES = [
    f"{side}_{term}" for side in ("dependent", "head") for term in ("distance", "end", "start")
]


def can_export(network: DependencyNetwork) -> bool:
    """Tell whether all parts have a graph. The paper's have none: the runtime has no int8 GRU."""
    parts = network.reader, network.tagger, network.scorer, network.labeller
    return all(type(part.of(0)) in _EXPORTED for part in parts)


@torch.no_grad()
def export_reader(network: DependencyNetwork, language: int) -> tuple[Session, ByteTable]:
    """Build the graph of `ConvReader`, and the table of its characters.

    Its inputs are `windows`, [words, positions, window * char_width] rows of that table; the
    `languages`, `cases` and `subwords` of `Spellings`; and the `common` words' vectors. It gives
    [words, width].
    """
    graph, reader = Graph(), network.reader.of(language)
    (bank,), table = reader.filters.banks, ByteTable(reader.filters.table())
    responses = graph.linear(graph.input("windows", np.uint8, 3, table.bound), bank.weight)
    pooled = graph.op("Add", graph.op("ReduceMax", responses, axes=[1], keepdims=0), bank.bias)

    def embed(name: str, vectors: Tensor) -> Value:
        return graph.op("Gather", vectors, graph.input(name, np.int64, 1))

    terms = [
        graph.linear(graph.op("Relu", pooled), reader.project.weight),
        embed("languages", reader.languages.weight + reader.project.bias),
        embed("cases", reader.cases.weight),
    ]
    if reader.common is not None:
        terms.append(graph.apply(reader.common.project, graph.input("common", np.float32, 2)))
    if reader.subwords is not None:
        terms.append(graph.apply(reader.subwords, graph.input("subwords", np.float32, 2)))
    return graph.session([graph.layer_norm(graph.op("Sum", *terms), reader.normalize)]), table


@torch.no_grad()
def export_tagger(network: DependencyNetwork, language: int) -> Session:
    """Build the graph of `DependencyNetwork.score`.

    Its inputs are `vectors`, [sentences, nodes, width], a chunk's `words` and `context`, and the
    result of `chunk_inputs`. It gives the arcs, the states as bytes, and the tags if there are any.
    """
    graph, tagger = Graph(), network.tagger.of(language)
    bound = normalized_bound(network.reader.of(language).normalize)
    words = graph.input("vectors", np.float32, 3, bound)
    if (projection := network.context_of(language)) is not None:
        project: Any = projection.project
        context = graph.apply(project[1], graph.input("context", np.float32, 3))
        context = graph.op("Pad", graph.layer_norm(context, project[2]), [0, 1, 0, 0, 0, 0])
        bound = float(np.hypot(bound, normalized_bound(project[2])))
        words = graph.op("Add", words, context)._replace(bound=bound)
    layers = _TAGGERS[type(tagger)](graph, tagger, words)
    arcs = _score_arcs(graph, network.scorer.of(language), layers[-1])
    arcs = graph.op("LogSoftmax", graph.op("Add", arcs, graph.input("barred", np.float32, 3)))
    outputs = [arcs, graph.rearrange("Flatten", graph.quantize(layers[-1]), axis=2)]
    if network.tag_predictor is not None and network.design.tag_layer is not None:
        tagged = graph.quantize(layers[network.design.tag_layer - 1])
        rows = graph.rearrange("Flatten", tagged, axis=2), graph.input("words", np.int64, 1)
        predictor = network.tag_predictor.of(language)
        outputs.append(graph.apply(predictor.output, graph.rearrange("Gather", *rows)))
    return graph.session(outputs)


def _bilstm_tagger(graph: Graph, tagger: Any, words: Value) -> list[Value]:
    """Add `BiLSTMTagger`. The runtime drops the outputs of layers that nothing reads."""
    lengths, layers = graph.input("lengths", np.int32, 1), []
    states = graph.rearrange("Transpose", words, perm=[1, 0, 2])
    for layer, norm in zip(tagger.layers, tagger.norms, strict=True):
        found = graph.bilstm(states, lengths, layer)
        if layer.input_size == tagger.width:
            found = graph.op("Add", states, graph.op("Mul", found, tagger.GAIN))
        states = graph.layer_norm(found, norm)
        layers.append(graph.rearrange("Transpose", graph.quantize(states), perm=[1, 0, 2]))
    return layers


def _conv_attention_tagger(graph: Graph, tagger: Any, words: Value) -> list[Value]:
    """Add `ConvAttentionTagger`."""
    present, lengths = graph.input("present", np.float32, 3), graph.input("lengths", np.int32, 1)
    offsets = graph.input("offsets", np.int32, 2)
    states, layers = graph.apply(tagger.project, words) if tagger.project else words, []
    for layer, norm in zip(tagger.layers, tagger.norms, strict=True):
        if isinstance(layer, RelativeAttention):
            mixed = _attend(graph, layer, states, offsets, lengths)
        else:
            mixed = _convolve(graph, layer, states, present)
        states = graph.layer_norm(graph.op("Add", states, graph.apply(layer.output, mixed)), norm)
        layers.append(states)
    return layers


def _convolve(graph: Graph, layer: GatedConvolution, states: Value, present: Value) -> Value:
    """Add a `GatedConvolution` up to its `output`."""
    gates, values = graph.split_linear(layer.project, states, [layer.output.in_features] * 2)
    # As one image, with a row for each sentence, it gets the runtime's kernel for blocked channels.
    image = graph.op("Unsqueeze", graph.op("Mul", values, present), [0])
    image = graph.op("Transpose", image, perm=[0, 3, 1, 2])
    kernel, pads = layer.taps.T[:, None, None], [0, layer.WINDOW // 2] * 2
    mixed = graph.op("Conv", image, kernel, group=len(kernel), pads=pads)
    mixed = graph.op("Squeeze", graph.op("Transpose", mixed, perm=[0, 2, 3, 1]), [0])
    return graph.op("Mul", graph.op("QuickGelu", gates, alpha=1.0), mixed)


def _attend(
    graph: Graph, layer: RelativeAttention, states: Value, offsets: Value, lengths: Value
) -> Value:
    """Add a `RelativeAttention` up to its `output`.

    Args:
        offsets: [nodes, nodes], each pair's column in the layer's scores for distance.
        lengths: [sentences], as int32.
    """
    inputs = graph.split_linear(layer.project, states, [layer.output.in_features] * 3)
    by_pair = graph.op("Gather", layer.GAIN * layer.distances.T, offsets)
    bias = graph.op("Unsqueeze", graph.op("Transpose", by_pair, perm=[2, 0, 1]), [0])
    return graph.op("MultiHeadAttention", *inputs, None, lengths, bias, num_heads=layer.HEADS)


_TAGGERS = {BiLSTMTagger: _bilstm_tagger, ConvAttentionTagger: _conv_attention_tagger}
_EXPORTED = {ConvReader, EncoderReader, *_TAGGERS, BilinearScorer, ProductLabeller}


def _score_arcs(graph: Graph, scorer: BilinearScorer, states: Value) -> Value:
    """Add `BilinearScorer`, from [sentences, nodes, width] to [sentences, dependent, head]."""
    width, n_distances = scorer.width, scorer.head.out_features
    sizes = [width] * 2 + [scorer.BETWEEN_WIDTH] * 4
    dependents, heads, *between = graph.split_linear(scorer.project, states, sizes)
    dependents, heads = graph.op("Gelu", dependents), graph.op("Gelu", heads)
    queries, by_distance = graph.split_linear(scorer.dependent, dependents, [width, n_distances])
    # The head's own terms have a row for each head, and are transposed at the end.
    sides = []
    for name, by_length, ends, passed in (
        ("dependent", by_distance, between[0], between[2]),
        ("head", graph.apply(scorer.head, heads), between[1], between[3]),
    ):
        # The sum over the words between two is a difference of two entries of these prefix sums.
        through = graph.dot_products(ends, graph.op("CumSum", passed, 1), scorer.BETWEEN_SCALE)
        table = graph.op("Concat", by_length, through, axis=2)
        distance, end, start = (
            graph.op("GatherElements", table, graph.input(f"{name}_{term}", np.int32, 3), axis=2)
            for term in ("distance", "end", "start")
        )
        sides.append(graph.op("Sub", graph.op("Add", distance, end), start))
    by_head = graph.op("Transpose", sides[1], perm=[0, 2, 1])
    return graph.op("Sum", graph.dot_products(queries, heads, width**-0.5), sides[0], by_head)


def chunk_inputs(lengths: np.ndarray, max_distance: int) -> dict[str, np.ndarray]:
    """Return the inputs of `export_tagger`'s graph that depend only on [sentences] lengths."""
    n_nodes = int(lengths[0])
    pairs = _cached_pairs if n_nodes <= MOST_NODES_CACHED else _pairs
    offsets, loops, places = pairs(n_nodes, max_distance)
    is_node = np.arange(n_nodes) < lengths[:, None]
    return {
        **dict(zip(_PLACES, places.repeat(len(lengths), axis=1), strict=True)),
        "offsets": offsets,
        "lengths": lengths.astype(np.int32),
        "present": is_node[..., None].astype(np.float32),
        "barred": np.where(is_node[:, None], loops, _BARRED),
    }


def _pairs(n_nodes: int, max_distance: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return each pair of nodes' column for attention, whether it is barred, and `_PLACES`."""
    own, other = np.indices((n_nodes, n_nodes), np.int32)
    n_distances, reach = 2 * max_distance + 2, RelativeAttention.REACH
    distances = (other - own).clip(-max_distance, max_distance) + max_distance
    distances[:, 0] = n_distances - 1
    starts = n_distances + np.minimum(own, other)
    ends = np.maximum(starts, n_distances + np.maximum(own, other) - 1)
    ends[:, 0] = starts[:, 0]  # An arc from the root passes no words.
    places = np.stack([distances, ends, starts, distances.T, ends.T, starts.T])[:, None]
    offsets = (other - own).clip(-reach, reach) + reach
    return offsets, np.where(own == other, _BARRED, np.float32(0)), places


_cached_pairs = cache(_pairs)


@torch.no_grad()
def export_labeller(network: DependencyNetwork, language: int) -> Session:
    """Build the graph of `ProductLabeller`, whose inputs are rows of the states as bytes."""
    graph, labeller = Graph(), network.labeller.of(language)
    bound = normalized_bound(network.tagger.of(language).norms[-1])
    ends = [
        graph.op("Gelu", graph.apply(layers[0], graph.input(name, np.uint8, 2, bound)))
        for name, layers in (("dependents", labeller.dependent), ("heads", labeller.head))
    ]
    hidden = graph.op("Concat", *ends, graph.op("Mul", *ends), axis=1)
    return graph.session([graph.apply(labeller.output, hidden)])
