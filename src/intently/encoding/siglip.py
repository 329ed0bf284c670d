"""The SigLIP encoder, whose parts are built on first use and kept in the user's cache folder."""

import hashlib
import json
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import BadZipFile

import numpy as np
import platformdirs
from PIL import Image

from intently.core.arrays import Floats
from intently.core.errors import ModelError
from intently.core.machine import usable_cores
from intently.core.reports import OnProgress, silently
from intently.core.vocabulary import Vocabulary
from intently.encoding import gpu
from intently.encoding.batching import Batcher
from intently.encoding.calibration import average_text_of
from intently.encoding.encoder import Space
from intently.encoding.parts import built
from intently.encoding.recipes import AUTO, GPU, MERGED, Recipe, recipe_named, statistics_path
from intently.encoding.runtime import CUDA, Tower
from intently.encoding.tokens import Tokens
from intently.encoding.vocabulary import FILE, no_vocabulary, read_vocabulary, write_vocabulary

if TYPE_CHECKING:
    from intently.encoding.checkpoint import Checkpoint

_THINGS_BUILT = 2000  # for a model whose vocabulary does not ship; all would take three times as long
_BUILD_VERSION = 6  # raise it when graphs, recipes or statistics change, so that caches are rebuilt


def model_name(model: str | Path) -> str:
    """Name a local folder by its absolute path, and a model on the hub as it is."""
    folder = Path(os.path.expanduser(model))
    return str(folder.resolve()) if isinstance(model, Path) or folder.is_dir() else model


class SiglipEncoder:
    """A fixed-size SigLIP or SigLIP 2 checkpoint on ONNX Runtime. Each tower loads when first needed."""

    def __init__(self, model: str, recipe: str | None = None, progress: OnProgress = silently) -> None:
        self._model, self._recipe, self._progress = model, recipe_named(recipe), progress
        self._folder = _cache_folder(model)
        self._loading = threading.RLock()

    def __reduce__(self) -> tuple[type["SiglipEncoder"], tuple[str, str]]:
        """Another machine builds its own parts, and finds its own GPU."""
        return SiglipEncoder, (self._model, self._recipe.name)

    @property
    def needs_gpu(self) -> bool:
        return self._recipe.on_gpu

    @property
    def pictures_in_flight(self) -> int:
        return 2 * gpu.BATCH if self._picture_recipe.on_gpu else 0  # one batch gathers while another runs

    @cached_property
    def space(self) -> Space:
        stored = Space(**json.loads((self._tokens_folder / "space.json").read_bytes()))
        return replace(stored, model=self._model)

    @cached_property
    def average_text(self) -> Floats:
        return average_text_of(self.space)

    def vocabulary(self, build: bool = False) -> Vocabulary:
        path = statistics_path(self.space.id, FILE)
        if not path.exists():
            path = cache_root() / "models" / f"{self.space.id}-{FILE}"
        with suppress(OSError, ValueError, EOFError, BadZipFile):  # missing or damaged
            return read_vocabulary(path, self.space)
        if not build:
            return no_vocabulary(self.space)
        try:
            write_vocabulary(self, path, self._progress, _THINGS_BUILT)
        except OSError as error:
            raise ModelError(f"cannot write {path}: {error.strerror}") from error
        return read_vocabulary(path, self.space)

    def load_picture_tower(self) -> Tower | Batcher:
        with self._loading:
            return self._picture_tower

    def encode_picture(self, square: Image.Image) -> Floats:
        return self.load_picture_tower().embed(np.asarray(square))

    def encode_text(self, text: str) -> Floats:
        with self._loading:
            tokens, tower = self._text_parts
        return tower.embed(tokens.rows(text))

    @property
    def _picture_recipe(self) -> Recipe:
        if self._recipe != AUTO:
            return self._recipe
        with self._loading:
            return GPU if gpu.has_gpu() else MERGED

    @cached_property
    def _picture_tower(self) -> Tower | Batcher:
        if not (recipe := self._picture_recipe).on_gpu:
            return Tower(self._graph("picture", recipe))
        gpu.check_gpu()
        return Batcher(Tower(self._graph("picture", recipe), provider=CUDA).embed_batch, gpu.BATCH)

    @cached_property
    def _text_parts(self) -> tuple[Tokens, Tower]:
        graph = self._graph("text", MERGED if self._recipe.skips else self._recipe)  # those share one
        with ThreadPoolExecutor(1) as beside:  # each takes a good part of a cold search
            tokens = beside.submit(Tokens, self._tokens_folder)
            tower = Tower(graph, usable_cores())
        return tokens.result(), tower

    @property
    def _tokens_folder(self) -> Path:
        def make(folder: Path) -> None:
            from intently.encoding.graphs.build import build_tokens

            build_tokens(self._checkpoint, folder)

        return self._part("tokens", make)

    def _graph(self, tower: str, recipe: Recipe) -> Path:
        tokens_folder = self._tokens_folder

        def make(folder: Path) -> None:
            from intently.encoding.graphs.build import build_half_tower, build_tower

            if recipe.on_gpu:
                build_half_tower(self._checkpoint, folder / "tower.onnx", CUDA)
            else:
                build_tower(self._checkpoint, tower, recipe, Tokens(tokens_folder), folder / "tower.onnx")

        return self._part(f"{tower}-{recipe.name}", make) / "tower.onnx"

    @property
    def _checkpoint(self) -> "Checkpoint":
        from intently.encoding.checkpoint import Checkpoint

        return Checkpoint.find(self._model, self._progress)

    def _part(self, name: str, make: Callable[[Path], None]) -> Path:
        return built(self._folder / name, make, self._progress)


def cache_root() -> Path:
    return Path(os.environ.get("INTENTLY_CACHE") or platformdirs.user_cache_dir("intently"))


def _cache_folder(model: str) -> Path:
    """A local checkpoint's folder depends on its files' stamps, so that new weights get new graphs."""
    files = sorted(Path(model).glob("*.safetensors")) if Path(model).is_absolute() else []
    identity = repr(
        (_BUILD_VERSION, model, [(file.stat().st_size, file.stat().st_mtime_ns) for file in files])
    )
    return (
        cache_root() / "models" / f"{Path(model).name}-{hashlib.sha256(identity.encode()).hexdigest()[:12]}"
    )
