"""A tower's transformer layers, in float32 or with 8-bit matrix products.

Plain dynamic quantisation ruins SigLIP, because a few channels are far larger than the rest. Given each
channel's peak activation, these layers move that range into the weights (SmoothQuant, Xiao et al., 2023)
and leave the largest channels of an MLP in float.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from intently.core.arrays import Floats
from intently.encoding.checkpoint import Checkpoint, TowerShape
from intently.encoding.graphs.corrections import Corrections
from intently.encoding.graphs.graph import Graph, Value, ints

Peaks = Mapping[str, Floats]

_SMOOTHING = 0.6
_WEIGHT_RANGE = 63  # seven bits, because x86 without VNNI saturates on eight
_OUTLIER_RATIO = 7  # an MLP has outliers when its largest peak is this many times its median peak
_FLOAT_CHANNELS = 64


class Layers:
    """Adds one tower's layers to a graph. Values are matrices of tokens by channels."""

    def __init__(
        self,
        graph: Graph,
        checkpoint: Checkpoint,
        shape: TowerShape,
        peaks: Peaks | None = None,
        corrections: Corrections | None = None,
    ) -> None:
        self.graph, self.shape = graph, shape
        self.checkpoint, self._peaks, self.corrections = checkpoint, peaks, corrections or {}
        self.width = len(self.tensor("encoder.layers.0.layer_norm1.bias"))
        self.taps: dict[str, Value] = {}  # the activations that calibration measures

    @property
    def is_quantised(self) -> bool:
        return bool(self._peaks)

    def tensor(self, name: str) -> Floats:
        return self.checkpoint[f"{self.shape.prefix}.{name}"]

    def affine(self, name: str) -> tuple[Floats, Floats]:
        """A layer's weight, as inputs by outputs, and its bias."""
        weight, bias = self.tensor(f"{name}.weight").T, self.tensor(f"{name}.bias")
        if f"{name}.bias" not in self.corrections:
            return weight, bias
        inputs, outputs, shift = (
            self.corrections[f"{name}.{part}"] for part in ("inputs", "outputs", "bias")
        )
        return weight + inputs.T @ outputs, bias + shift

    def linear(self, x: Value, weight: Floats, bias: Floats) -> Value:
        return self.graph.op("Add", self.graph.op("MatMul", x, weight), bias)

    def fast_linear(self, x: Value, weight: Floats, bias: Floats) -> Value:
        if not self._peaks:
            return self.linear(x, weight, bias)
        step = np.maximum(np.abs(weight).max(axis=0), 1e-8) / _WEIGHT_RANGE
        levels = np.round(weight / step).astype(np.int8)
        return self.graph.op("DynamicQuantizeMatMul", x, levels, step, np.zeros(len(step), np.int8), bias)

    def pixel_linear(self, pixels: Value, weight: Floats, bias: Floats) -> Value:
        """A linear layer on rows of RGB bytes."""
        op, middle = self.graph.op, np.uint8(128)
        bias = bias + middle * weight.sum(axis=0)
        if not self._peaks:
            return self.linear(op("Sub", op("Cast", pixels, to=1), np.float32(middle)), weight, bias)
        step = np.maximum(np.abs(weight).max(axis=0), 1e-8) / (_WEIGHT_RANGE - 1)
        # Each rounding error is carried to the next pixel, which is much the same, so that they cancel.
        sums = np.round((weight / step).reshape(-1, 3, len(step)).cumsum(axis=0))
        levels = np.diff(sums, axis=0, prepend=0).reshape(weight.shape).astype(np.int8)
        return op("Add", op("MatMulIntegerToFloat", pixels, levels, np.float32(1), step, middle), bias)

    def norm(self, x: Value, gain: Floats, shift: Floats) -> Value:
        return self.graph.op("LayerNormalization", x, gain, shift, epsilon=self.shape.epsilon)

    def projections(self, x: Value, layer: int) -> list[Value]:
        """Return the tokens' queries, keys and values."""
        name = f"encoder.layers.{layer}"
        affines = [self.affine(f"{name}.self_attn.{part}_proj") for part in "qkv"]
        return self._normed_linears(x, f"{name}.layer_norm1", *affines)

    def attention(
        self, x: Value, projections: Sequence[Value], layer: int, sizes: Value | None = None
    ) -> Value:
        """Return the tokens after attention.

        There is a query for each token of `x`, but there may be more keys and values.
        `sizes` says how many patches each token stands for; a larger one draws more attention.
        """
        graph, name, heads = self.graph, f"encoder.layers.{layer}", self.shape.heads
        # Tokens by heads by channels. The products below read them by head without a copy.
        queries, keys, values = (
            graph.op("Reshape", projected, ints(0, heads, -1)) for projected in projections
        )
        scale = (self.width / heads) ** -0.5
        logits = graph.op("FusedMatMul", queries, keys, transBatchA=1, transBatchB=1, transB=1, alpha=scale)
        if sizes:
            powers = self.corrections[f"{name}.self_attn.size_powers"][:, None, None]
            logarithms = graph.op("Reshape", graph.op("Log", sizes), ints(-1))
            logits = graph.op("Add", logits, graph.op("Mul", logarithms, powers))
        self.taps[f"{name}.attention"] = probabilities = graph.op("Softmax", logits)
        by_head = graph.op("FusedMatMul", probabilities, values, transBatchB=1)
        mixed = graph.op("Reshape", graph.op("Transpose", by_head, perm=[1, 0, 2]), ints(0, -1))
        return self._updated(x, mixed, *self.affine(f"{name}.self_attn.out_proj"))

    def mlp(self, x: Value, layer: int) -> Value:
        graph, name = self.graph, f"encoder.layers.{layer}"
        (up, up_bias), (down, down_bias) = self.affine(f"{name}.mlp.fc1"), self.affine(f"{name}.mlp.fc2")
        peaks = self._peaks[f"{name}.mlp"] if self._peaks else np.ones(len(down))
        has_outliers = peaks.max() > _OUTLIER_RATIO * np.median(peaks)
        if has_outliers:
            largest_first = np.argsort(-peaks, kind="stable")
            up, up_bias, down = up[:, largest_first], up_bias[largest_first], down[largest_first]
        hidden = graph.op("FastGelu", *self._normed_linears(x, f"{name}.layer_norm2", (up, up_bias)))
        self.taps[f"{name}.mlp"] = hidden
        if has_outliers:
            large, hidden = graph.split(hidden, _FLOAT_CHANNELS, len(down) - _FLOAT_CHANNELS, axis=1)
            x = graph.op("Add", x, graph.op("MatMul", large, down[:_FLOAT_CHANNELS]))
            down = down[_FLOAT_CHANNELS:]
        return self._updated(x, hidden, down, down_bias)

    def _updated(self, x: Value, hidden: Value, weight: Floats, bias: Floats) -> Value:
        return self.graph.op("Add", x, self.fast_linear(hidden, weight, bias))

    def _normed_linears(self, x: Value, norm: str, *affines: tuple[Floats, Floats]) -> list[Value]:
        """One layer norm, and the layers that read it."""
        (gain, shift), smoothing = self.affine(norm), np.ones(self.width, np.float32)
        if self._peaks:
            activation_peaks = np.maximum(self._peaks[norm], 1e-4)
            weight_peaks = np.abs(np.hstack([weight for weight, _ in affines])).max(axis=1).clip(1e-4)
            smoothing = activation_peaks**_SMOOTHING / weight_peaks ** (1 - _SMOOTHING)
        self.taps[norm] = normed = self.norm(x, gain / smoothing, shift / smoothing)
        return [self.fast_linear(normed, weight * smoothing[:, None], bias) for weight, bias in affines]
