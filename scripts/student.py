"""The merging picture tower in PyTorch, with the corrections that fit_merging.py trains.

It computes what intently.encoding.graphs.towers.picture_tower does, for a batch, with products in bfloat16.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import torch
from torch import Tensor
from torch.nn import functional

from intently.encoding.checkpoint import Checkpoint
from intently.encoding.graphs.merging import CANDIDATES_PER_MERGE, SIZE_POWER

RANK = 8
TRUST = 0.7  # in full, changes to the weights suit the pictures that taught them better than others
STEP = 0.3  # a parameter of one moves a value by about this share of its usual spread


@dataclass
class Stage:
    """A layer's tokens."""

    attended: Tensor  # after attention, before merging
    output: Tensor
    members: Tensor  # pictures by tokens by patches: one where the token holds the patch


def rows(values: Tensor, numbers: Tensor) -> Tensor:
    return values.take_along_dim(numbers[..., None], 1)


def added(values: Tensor, numbers: Tensor, additions: Tensor) -> Tensor:
    return values.scatter_add(1, numbers[..., None].expand_as(additions), additions)


def normed(x: Tensor) -> Tensor:
    return functional.layer_norm(x, x.shape[-1:], eps=1e-6)


class Student:
    """Without parameters or merges it is the checkpoint itself. `start` gives it parameters."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.checkpoint, self.shape = checkpoint, checkpoint.picture_tower
        self.tensor = cache(
            lambda name, kind=torch.float32: torch.tensor(checkpoint[f"vision_model.{name}"]).to(kind)
        )
        self.parameters: dict[str, Tensor] = {}
        self.probes: list[Tensor] = []  # by layer, before training
        self._scales: dict[str, Tensor] = {}  # so that one learning rate suits all parameters
        self._is_starting = False

    def start(self, squares: Tensor) -> None:
        """Make parameters that change nothing yet, scaled to the activations of these pictures."""
        self._is_starting = True
        with torch.no_grad():
            _, stages = self(squares)
        self._is_starting = False
        for layer, stage in enumerate(stages):
            name, width = f"encoder.layers.{layer}", stage.output.shape[-1]
            spread = STEP * stage.attended.std(-1).median().item()
            self._add(f"{name}.self_attn.size_powers", torch.zeros(self.shape.heads), 1.0)
            self._add(f"{name}.merging.weight", torch.zeros(width), 0.1)
            self._add(f"{name}.merging.mends", torch.zeros(3, width), torch.tensor([[spread], [0.5], [0.5]]))

    def corrections(self) -> dict[str, Tensor]:
        learned = {name: self._learned(name) for name in self.parameters if not name.endswith(".weight")}
        learned |= {name: TRUST * learned[name] for name in learned if name.endswith((".outputs", ".bias"))}
        for layer in range(self.shape.layers):
            learned[f"encoder.layers.{layer}.merging.probes"] = self._probes(layer)
            learned[f"encoder.layers.{layer}.self_attn.size_powers"] += 1
        return learned

    def __call__(self, squares: Tensor, merges: Sequence[int] = ()) -> tuple[Tensor, list[Stage]]:
        x, stages = self._patches(squares).requires_grad_(not self.probes), []
        members = torch.eye(x.shape[1]).expand(len(x), -1, -1)
        for layer in range(self.shape.layers):
            name = f"encoder.layers.{layer}"
            x = attended = x + self._attention(x, members.sum(-1), name)
            if merges and merges[layer]:
                x, members = self._merge(x, members, layer, merges[layer])
            hidden = self._linear(self._norm(x, f"{name}.layer_norm2").bfloat16(), f"{name}.mlp.fc1")
            x = x + self._linear(functional.gelu(hidden, approximate="tanh"), f"{name}.mlp.fc2")
            stages.append(Stage(attended, x, members))
        return self._head(self._norm(x, "post_layernorm"), members.sum(-1)), stages

    def _patches(self, squares: Tensor) -> Tensor:
        mean, deviation = map(torch.tensor, self.checkpoint.pixel_scaling)
        kernel, bias = self._affine("embeddings.patch_embedding")
        pixels = ((squares - mean) / deviation).permute(0, 3, 1, 2)
        patches = functional.conv2d(pixels, kernel, bias, stride=kernel.shape[-1]).flatten(2).mT
        return patches + self.tensor("embeddings.position_embedding.weight")

    def _attention(self, x: Tensor, sizes: Tensor, name: str) -> Tensor:
        inputs = self._norm(x, f"{name}.layer_norm1").bfloat16()
        queries, keys, values = (
            self._linear(inputs, f"{name}.self_attn.{part}_proj")
            .unflatten(2, (self.shape.heads, -1))
            .transpose(1, 2)
            for part in "qkv"
        )
        logits = (queries @ keys.mT).float() * keys.shape[-1] ** -0.5
        if sizes.max() > 1:
            powers = 1 + self._learned(f"{name}.self_attn.size_powers")
            logits = logits + sizes.log()[:, None, None] * powers[:, None, None]
        mixed = (logits.softmax(-1).bfloat16() @ values).transpose(1, 2).flatten(2)
        return self._linear(mixed, f"{name}.self_attn.out_proj")

    def _merge(self, x: Tensor, members: Tensor, layer: int, merges: int) -> tuple[Tensor, Tensor]:
        probed, sizes = normed(x.detach()) @ self._probes(layer).T, members.sum(-1, keepdim=True)
        with torch.no_grad():
            worth = (probed[..., :1].exp() * sizes**SIZE_POWER)[..., 0]
            distances = torch.cdist(probed[..., 2:], probed[..., 2:]) ** 2 + 1e9 * torch.eye(x.shape[1])
            order, offered = (distances.amin(-1) * worth).argsort(), int(merges * CANDIDATES_PER_MERGE)
            candidates, others = order[:, :offered], order[:, offered:]
            lightness = 1 / worth[..., None]
            costs = rows(rows(distances, candidates).mT, others).mT
            costs, nearest = (costs / (rows(lightness, candidates) + rows(lightness, others).mT)).min(-1)
            merged, spared = costs.argsort()[:, :merges], costs.argsort()[:, merges:]
            kept = torch.cat([others, candidates.gather(1, spared)], 1)
            leaving, partners = candidates.gather(1, merged), nearest.gather(1, merged)

        def summed(values: Tensor) -> Tensor:
            return added(rows(values, kept), partners, rows(values, leaving))

        def shares(values: Tensor) -> Tensor:
            return rows(values, leaving) / rows(summed(values), partners)

        hosts = rows(x, kept.gather(1, partners))
        gaps = rows(x, leaving) - hosts
        shift, by_host, by_gap = self._learned(f"encoder.layers.{layer}.merging.mends")
        mends = shift + by_host * hosts + by_gap * gaps.abs()
        moves = shares(sizes * probed[..., 1:2].exp()) * gaps + shares(sizes) * mends
        return added(rows(x, kept), partners, moves), summed(members)

    def _probes(self, layer: int) -> Tensor:
        matters, looks = self.probes[layer][:1], self.probes[layer][1:]
        return torch.cat(
            [matters, matters / 2 + self._learned(f"encoder.layers.{layer}.merging.weight"), looks]
        )

    def _head(self, x: Tensor, sizes: Tensor) -> Tensor:
        heads, width = self.shape.heads, x.shape[-1]
        to_query, to_key, to_value = self.tensor("head.attention.in_proj_weight").view(3, heads, -1, width)
        query_bias, _, value_bias = self.tensor("head.attention.in_proj_bias").view(3, heads, -1)
        query = (to_query @ self.tensor("head.probe").ravel() + query_bias) * (width / heads) ** -0.5
        logits = x @ torch.einsum("hd,hdw->wh", query, to_key) + sizes.log()[..., None]
        values = torch.einsum("bhw,hdw->bhd", logits.mT.softmax(-1) @ x, to_value) + value_bias
        y = functional.linear(values.flatten(1), *self._affine("head.attention.out_proj"))
        hidden = functional.linear(self._norm(y, "head.layernorm"), *self._affine("head.mlp.fc1"))
        y = y + functional.linear(functional.gelu(hidden, approximate="tanh"), *self._affine("head.mlp.fc2"))
        return functional.normalize(y, dim=-1)

    def _linear(self, x: Tensor, name: str) -> Tensor:
        weight, bias = self.tensor(f"{name}.weight", torch.bfloat16), self.tensor(f"{name}.bias")
        flat = x.flatten(0, 1)
        if f"{name}.bias" not in self.parameters:
            y = functional.linear(flat, weight, bias.bfloat16())
            if self._is_starting:
                self._add_linear(name, flat.float(), y.float())
        else:
            inputs, outputs = (self._learned(f"{name}.{side}").bfloat16() for side in ("inputs", "outputs"))
            y = functional.linear(flat, weight, (bias + self._learned(f"{name}.bias")).bfloat16())
            y = y.addmm_(flat @ inputs.T, outputs)
        return y.unflatten(0, x.shape[:2])

    def _add_linear(self, name: str, x: Tensor, y: Tensor) -> None:
        sizes, spreads = x.square().mean(0).sqrt(), STEP * (y - y.mean(0)).abs().median(0).values
        per_input = 1 / (sizes + sizes.median()) / len(sizes) ** 0.5
        self._add(f"{name}.inputs", STEP * torch.randn(RANK, len(sizes)), per_input)
        self._add(f"{name}.outputs", torch.zeros(RANK, len(spreads)), spreads)
        self._add(f"{name}.bias", torch.zeros(len(spreads)), spreads)

    def _add(self, name: str, initial: Tensor, scale: Tensor | float) -> None:
        self.parameters[name], self._scales[name] = initial.requires_grad_(), torch.as_tensor(scale)

    def _learned(self, name: str) -> Tensor:
        return self.parameters[name] * self._scales[name]

    def _norm(self, x: Tensor, name: str) -> Tensor:
        return functional.layer_norm(x, x.shape[-1:], *self._affine(name), self.shape.epsilon)

    def _affine(self, name: str) -> tuple[Tensor, Tensor]:
        return self.tensor(f"{name}.weight"), self.tensor(f"{name}.bias")
