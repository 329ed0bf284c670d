"""Token merging (after Bolya et al., 2023), guided by learned probes.

Merging two tokens costs their distance, weighted as in Ward's clustering by how much the vector depends on
each. So a picture's plain background is merged long before its subject.
"""

import numpy as np

from intently.encoding.graphs.graph import Graph, Value, ints
from intently.encoding.graphs.layers import Layers

CANDIDATES_PER_MERGE = 1.25
SIZE_POWER = 1.5  # of the number of patches in a token, in its worth


def merge_tokens(
    layers: Layers, tokens: Value, sizes: Value, layer: int, count: int, merges: int
) -> list[Value]:
    """Reduce `count` tokens by `merges`, and return them with the number of patches in each, as a column."""
    graph, op, name = layers.graph, layers.graph.op, f"encoder.layers.{layer}.merging"
    probes, ones = layers.corrections[f"{name}.probes"], np.ones(layers.width, np.float32)
    probed = layers.fast_linear(layers.norm(tokens, ones, 0 * ones), probes.T, 0 * probes[:, 0])
    matters, weighs, looks = graph.split(probed, 1, 1, len(probes) - 2, axis=1)
    worth = op("Mul", op("Exp", matters), op("Pow", sizes, np.float32(SIZE_POWER)))
    kept, leaving, partners = _pairs(graph, looks, worth, count, merges)

    def summed(column: Value) -> list[Value]:
        """The sums for the kept tokens, and each leaving token's share of the sum that it joins."""
        parts = op("Gather", column, leaving)
        sums = op("ScatterND", op("Gather", column, kept), partners, parts, reduction="add")
        return [sums, op("Div", parts, op("GatherND", sums, partners))]

    new_sizes, size_shares = summed(sizes)
    _, weight_shares = summed(op("Mul", sizes, op("Exp", weighs)))
    staying = op("Gather", tokens, kept)
    hosts = op("GatherND", staying, partners)
    gaps = op("Sub", op("Gather", tokens, leaving), hosts)
    # A mean is blander than any real token, which the layers have never seen.
    shift, by_host, by_gap = layers.corrections[f"{name}.mends"]
    mends = op("Add", op("Add", op("Mul", hosts, by_host), op("Mul", op("Abs", gaps), by_gap)), shift)
    moves = op("Add", op("Mul", gaps, weight_shares), op("Mul", mends, size_shares))
    return [op("ScatterND", staying, partners, moves, reduction="add"), new_sizes]


def _pairs(graph: Graph, looks: Value, worth: Value, count: int, merges: int) -> list[Value]:
    """The tokens that are kept, those that leave, and the place among the kept that each of those joins."""
    op = graph.op
    squares = op("ReduceSumSquare", looks, ints(1))
    never_itself = op("Add", op("Transpose", squares), 1e9 * np.eye(count, dtype=np.float32))
    distances = op("Add", op("Gemm", looks, looks, squares, alpha=-2.0, transB=1), never_itself)

    # The tokens that would be missed least are candidates, and each may join one of the others.
    missed = op("Mul", op("ReduceMin", distances, ints(1)), worth)
    offered = int(merges * CANDIDATES_PER_MERGE)
    candidates, others = _least(graph, missed, offered, count)
    lightness = op("Reciprocal", worth)
    costs = op(
        "Div",
        op("Gather", op("Gather", distances, candidates), others, axis=1),
        op("Add", op("Gather", lightness, candidates), op("Transpose", op("Gather", lightness, others))),
    )
    merged, spared = _least(graph, op("ReduceMin", costs, ints(1)), merges, offered)
    kept = op("Concat", others, op("Gather", candidates, spared), axis=0)
    return [kept, op("Gather", candidates, merged), op("Gather", op("ArgMin", costs, axis=1), merged)]


def _least(graph: Graph, column: Value, chosen: int, count: int) -> list[Value]:
    """Split the row numbers of a column into those of its `chosen` smallest values, and the rest."""
    _, order = graph.ops("TopK", 2, graph.op("Reshape", column, ints(-1)), ints(count), largest=0)
    return graph.split(order, chosen, count - chosen)
