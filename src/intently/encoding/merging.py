"""Token merging (after Bolya et al., 2023), guided by attention.

Merging two tokens costs their distance, weighted as in Ward's clustering by the attention that each
receives. So a picture's plain background is merged long before its subject.
"""

import numpy as np

from intently.encoding.graph import Graph, Value, ints

_CANDIDATES_PER_MERGE = 1.25


def merge_tokens(
    graph: Graph, tokens: Value, sizes: Value, looks: Value, attention: Value, count: int, merges: int
) -> tuple[Value, Value]:
    """Reduce `count` tokens by `merges`, and return them with the number of patches in each.

    Tokens are compared by their `looks`. `attention` is heads by queries by keys, and `sizes` one column.
    """
    op = graph.op
    per_query = op("ReduceSum", attention, ints(0), keepdims=0)
    # Two steps, so that attention counts for more when it comes from a token that is itself attended to.
    received = op("MatMul", op("FusedMatMul", sizes, per_query, transA=1), per_query)
    received = op("Add", op("Transpose", received), np.float32(1e-6))
    looks = op("LpNormalization", looks)
    never_itself = 1 + 9 * np.eye(count, dtype=np.float32)
    distances = op("Sub", never_itself, op("FusedMatMul", looks, looks, transB=1))

    # The tokens that would be missed least are candidates, and each may join one of the others.
    missed = op("Mul", op("ReduceMin", distances, ints(1)), received)
    offered = int(merges * _CANDIDATES_PER_MERGE)
    candidates, others = _least(graph, missed, offered, count)
    lightness = op("Reciprocal", received)
    costs = op(
        "Div",
        op("Gather", op("Gather", distances, candidates), others, axis=1),
        op("Add", op("Gather", lightness, candidates), op("Transpose", op("Gather", lightness, others))),
    )
    merged, spared = _least(graph, op("ReduceMin", costs, ints(1)), merges, offered)
    partners = op("Gather", op("ArgMin", costs, axis=1), merged)
    kept = op("Concat", others, op("Gather", candidates, spared), axis=0)
    leaving = op("Gather", candidates, merged)

    def summed(rows: Value) -> Value:
        return op(
            "ScatterND", op("Gather", rows, kept), partners, op("Gather", rows, leaving), reduction="add"
        )

    new_sizes = summed(sizes)
    return op("Div", summed(op("Mul", tokens, sizes)), new_sizes), new_sizes


def _least(graph: Graph, column: Value, chosen: int, count: int) -> list[Value]:
    """Split the row numbers of a column into those of its `chosen` smallest values, and the rest."""
    _, order = graph.ops("TopK", 2, graph.op("Reshape", column, ints(-1)), ints(count), largest=0)
    return graph.split(order, chosen, count - chosen)
