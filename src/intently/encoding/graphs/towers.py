"""SigLIP's picture and text towers as ONNX graphs."""

from collections.abc import Sequence

import numpy as np

from intently.encoding.graphs.graph import Value, ints
from intently.encoding.graphs.layers import Layers
from intently.encoding.graphs.merging import merge_tokens
from intently.encoding.graphs.skipping import Plans, Skipping


def picture_tower(layers: Layers, merges: Sequence[int] = (), batch: Sequence[str] = ()) -> Value:
    """From a square of RGB bytes to its vector, or with a `batch` axis from many to theirs.

    `merges` gives the tokens to merge away, by layer.
    """
    x, count = _patches(layers, batch)
    sizes = layers.graph.op("Identity", np.ones((count, 1), np.float32))
    for layer in range(layers.shape.layers):
        x = layers.attention(x, layers.projections(x, layer), layer, sizes if any(merges[:layer]) else None)
        if merges and merges[layer]:
            x, sizes = merge_tokens(layers, x, sizes, layer, count, merges[layer])
            count -= merges[layer]
        x = layers.mlp(x, layer)
    return _pooling_head(layers, layers.norm(x, *layers.affine("post_layernorm")), sizes)


def text_tower(layers: Layers, plans: Plans | None = None) -> Value:
    """From the token table's rows for a padded text to its vector, which is read at the last position."""
    graph, positions = layers.graph, layers.tensor("embeddings.position_embedding.weight")
    rows = graph.input(np.float32, *positions.shape)
    x, skipping = graph.op("Add", rows, positions), Skipping(layers, plans, rows) if plans else None
    for layer in range(layers.shape.layers):
        queries, keys, values = layers.projections(x, layer)
        if skipping and layer == 0:
            x, queries = skipping.keep(x), skipping.keep(queries)
        elif skipping:
            keys, values = skipping.infer(keys, values, layer)
        if layer == layers.shape.layers - 1:
            x, queries = (graph.op("Gather", each, ints(-1)) for each in (x, queries))
        x = layers.attention(x, (queries, keys, values), layer)
        x = layers.mlp(x, layer)
    return layers.linear(layers.norm(x, *layers.affine("final_layer_norm")), *layers.affine("head"))


def _patches(layers: Layers, batch: Sequence[str]) -> tuple[Value, int]:
    op, side = layers.graph.op, layers.checkpoint.space.side
    kernel = layers.tensor("embeddings.patch_embedding.weight")
    patch = kernel.shape[-1]
    across = side // patch
    pixels = layers.graph.input(np.uint8, *batch, side, side, 3)
    pixels = op("Slice", pixels, ints(0, 0), ints(across * patch, across * patch), ints(-3, -2))
    grid = op("Transpose", op("Reshape", pixels, ints(-1, patch, across, 3 * patch)), perm=[0, 2, 1, 3])
    rows = op("Reshape", grid, ints(*[-1] * len(batch), across**2, 3 * patch**2))
    mean, deviation = (np.tile(values, patch**2) for values in layers.checkpoint.pixel_scaling)
    weight = kernel.transpose(2, 3, 1, 0).reshape(-1, layers.width) / deviation[:, None]
    bias = layers.tensor("embeddings.patch_embedding.bias") + layers.tensor(
        "embeddings.position_embedding.weight"
    )
    return layers.pixel_linear(rows, weight, bias - mean @ weight), across**2


def _pooling_head(layers: Layers, x: Value, sizes: Value) -> Value:
    """Attention from one learned probe. It never changes, so keys and values need no projection per token."""
    op, heads, width = layers.graph.op, layers.shape.heads, layers.width
    to_query, to_key, to_value = layers.tensor("head.attention.in_proj_weight").reshape(3, heads, -1, width)
    query_bias, _, value_bias = layers.tensor("head.attention.in_proj_bias").reshape(3, heads, -1)
    query = (to_query @ layers.tensor("head.probe").ravel() + query_bias) * (width / heads) ** -0.5
    logits = op("Add", op("MatMul", x, np.einsum("hd,hdw->wh", query, to_key)), op("Log", sizes))
    pooled = op("FusedMatMul", op("Softmax", logits, axis=-2), x, transA=1)
    values = op("MatMul", op("Unsqueeze", pooled, ints(-2)), to_value.transpose(0, 2, 1))
    values = op("Add", op("Reshape", values, ints(-1, width)), value_bias.ravel())
    linear = layers.fast_linear if layers.is_quantised else layers.linear
    y = linear(values, *layers.affine("head.attention.out_proj"))
    hidden = linear(layers.norm(y, *layers.affine("head.layernorm")), *layers.affine("head.mlp.fc1"))
    return op("Add", y, linear(op("FastGelu", hidden), *layers.affine("head.mlp.fc2")))
