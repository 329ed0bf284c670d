"""Finding a SigLIP checkpoint and reading its settings and weights."""

import hashlib
import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import ml_dtypes  # noqa: F401  (teaches NumPy bfloat16, which fine-tuned checkpoints are often saved in)
import numpy as np
from safetensors import SafetensorError, safe_open
from sentencepiece import SentencePieceProcessor
from sentencepiece.sentencepiece_model_pb2 import ModelProto  # type: ignore[attr-defined]

from intently.core.arrays import Floats
from intently.core.errors import ModelError
from intently.core.reports import OnProgress, silently
from intently.encoding.encoder import Space

TOKEN_TABLE = "text_model.embeddings.token_embedding.weight"

# Each family of checkpoints names its SentencePiece file differently.
_VOCABULARIES = {"tokenizer.model": "gemma", "spiece.model": "t5"}
_SETTINGS, _WEIGHTS = ("config.json", "preprocessor_config.json"), "model*.safetensors"
_FILES = [*_SETTINGS, _WEIGHTS, *_VOCABULARIES]

# What a config.json means by leaving a setting out.
_DEFAULTS = {
    "num_hidden_layers": 12,
    "num_attention_heads": 12,
    "layer_norm_eps": 1e-6,
    "hidden_act": "gelu_pytorch_tanh",
}


@dataclass(frozen=True, slots=True)
class TowerShape:
    """The settings of one tower that its weights do not show."""

    prefix: str
    layers: int
    heads: int
    epsilon: float


class _UnparsedError(ModelError):
    """One of a checkpoint's files cannot be parsed."""


class Checkpoint:
    """A folder in the layout of Hugging Face's `SiglipModel`."""

    def __init__(self, folder: Path, model: str) -> None:
        self.model = model
        settings = [folder / name for name in _SETTINGS]
        try:
            self._config = _parsed(settings[0], _json)
            if self._config.get("model_type") != "siglip":
                raise ValueError(f"its type is {self._config.get('model_type')!r}")
            self._preprocessing = _parsed(settings[1], _json)
            paths = sorted(folder.glob(_WEIGHTS))
            if any("-of-" in path.stem and not path.stem.endswith(f"{len(paths):05}") for path in paths):
                raise ValueError("some parts of its weights are missing")
            shards = [_parsed(path, partial(safe_open, framework="np")) for path in paths]
            self._shards = {name: shard for shard in shards for name in shard.keys()}  # noqa: SIM118
            vocabularies = [folder / name for name in _VOCABULARIES if (folder / name).exists()]
            if TOKEN_TABLE not in self._shards or not vocabularies:
                raise ValueError("it needs model.safetensors, and tokenizer.model or spiece.model")
            _parsed(vocabularies[0], _check_pieces)
        except (OSError, ValueError) as error:
            raise ModelError(f"{model} is not a fixed-size SigLIP or SigLIP 2 checkpoint: {error}") from error
        self.vocabulary = vocabularies[0]
        self.files = [*paths, self.vocabulary, *settings]
        self.tokenizer_style = _VOCABULARIES[self.vocabulary.name]
        self.picture_tower, self.text_tower = self._tower("vision"), self._tower("text")

    @classmethod
    def find(cls, model: str, progress: OnProgress = silently) -> "Checkpoint":
        """Open a local folder, or a name on the Hugging Face hub, which is downloaded once."""
        if Path(model).is_absolute():
            return cls(Path(model), model)
        from intently.encoding import hub  # its client is slow to import

        try:
            return cls(hub.cached(model, _FILES), model)
        except (OSError, ValueError, ModelError) as error:  # not there yet, or only in part
            again = isinstance(error, _UnparsedError)  # the client takes any file in its cache for whole
        return cls(hub.download(model, _FILES, progress, again), model)

    def __getitem__(self, name: str) -> Floats:
        return np.asarray(self._shards[name].get_tensor(name), np.float32)

    def shape(self, name: str) -> list[int]:
        return list(self._shards[name].get_slice(name).get_shape())

    def rows(self, name: str, start: int, stop: int) -> Floats:
        """Read part of a tensor that is too large to hold whole."""
        return np.asarray(self._shards[name].get_slice(name)[start : min(stop, self.shape(name)[0])])

    @property
    def pixel_scaling(self) -> tuple[Floats, Floats]:
        """The mean and deviation per channel, in bytes."""
        mean, deviation = (self._preprocessing.get(key, [0.5] * 3) for key in ("image_mean", "image_std"))
        return 255 * np.array(mean, np.float32), 255 * np.array(deviation, np.float32)

    @cached_property
    def space(self) -> Space:
        side = self._preprocessing.get("size", {}).get("height", 224)
        resample = self._preprocessing.get("resample", 3)
        # The first row of every tensor tells even fine-tuned checkpoints apart, and is quick to read.
        digest = hashlib.sha256(repr((side, resample, np.ravel(self.pixel_scaling).tolist())).encode())
        for name in sorted(self._shards):
            digest.update(self.rows(name, 0, 1).tobytes())
        return Space(
            id=digest.hexdigest()[:16],
            model=self.model,
            dimensions=self.shape("text_model.head.weight")[0],
            side=side,
            resample=resample,
            logit_scale=math.exp(self["logit_scale"].item()),
            logit_bias=self["logit_bias"].item(),
        )

    def _tower(self, name: str) -> TowerShape:
        config: dict[str, Any] = _DEFAULTS | self._config.get(f"{name}_config", {})
        if config["hidden_act"] != _DEFAULTS["hidden_act"]:
            raise ModelError(
                f"{self.model} uses the activation {config['hidden_act']}, which SigLIP does not"
            )
        return TowerShape(
            f"{name}_model",
            config["num_hidden_layers"],
            config["num_attention_heads"],
            config["layer_norm_eps"],
        )


def _parsed(path: Path, parse: Callable[[Path], Any]) -> Any:
    try:
        return parse(path)
    except (ValueError, RuntimeError, SafetensorError) as error:
        raise _UnparsedError(f"{path} is cut short or damaged; copy or fetch the model again") from error


def _json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _check_pieces(path: Path) -> None:
    """A file that was cut between two pieces may still load, but lacks the settings that follow them."""
    SentencePieceProcessor(model_proto=(data := path.read_bytes()))
    if not ModelProto.FromString(data).HasField("normalizer_spec"):
        raise ValueError
