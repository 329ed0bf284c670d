"""A tower's layers for a GPU: batches, with matrix products and attention in half precision."""

from collections.abc import Sequence

import numpy as np
from onnx import TensorProto

from intently.core.arrays import Floats
from intently.encoding.graphs.graph import Value
from intently.encoding.graphs.layers import Layers


class HalfLayers(Layers):
    """Values are pictures by tokens by channels. Between layers they stay in float32, as do the layer norms,
    because a few tokens grow so large that their squares overflow."""

    def attention(
        self, x: Value, projections: Sequence[Value], layer: int, sizes: Value | None = None
    ) -> Value:
        mixed = self.graph.op("MultiHeadAttention", *projections, num_heads=self.shape.heads)
        return self._updated(x, mixed, *self.affine(f"encoder.layers.{layer}.self_attn.out_proj"))

    def _normed_linears(self, x: Value, norm: str, *affines: tuple[Floats, Floats]) -> list[Value]:
        normed = self.graph.op("Cast", self.norm(x, *self.affine(norm)), to=TensorProto.FLOAT16)
        return [self.fast_linear(normed, *affine) for affine in affines]

    def _updated(self, x: Value, hidden: Value, weight: Floats, bias: Floats) -> Value:
        update = self.graph.op("Cast", self.fast_linear(hidden, weight, bias), to=TensorProto.FLOAT)
        return self.graph.op("Add", x, update)

    def fast_linear(self, x: Value, weight: Floats, bias: Floats) -> Value:
        op = self.graph.op
        return op("Add", op("MatMul", x, weight.astype(np.float16)), bias.astype(np.float16))
