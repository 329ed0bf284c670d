"""Building the files that run a checkpoint, and checking them against float32."""

import json
import logging
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter

from intently.core.errors import ModelError
from intently.core.machine import usable_cores
from intently.encoding.checkpoint import TOKEN_TABLE, Checkpoint
from intently.encoding.graphs import skipping
from intently.encoding.graphs.corrections import Corrections, corrections_file, read_corrections
from intently.encoding.graphs.graph import Graph
from intently.encoding.graphs.half import HalfLayers
from intently.encoding.graphs.layers import Layers, Peaks
from intently.encoding.graphs.towers import picture_tower, text_tower
from intently.encoding.recipes import FLOAT32, GPU, LEAST_AGREEMENT, Recipe, statistics_path
from intently.encoding.runtime import Tower
from intently.encoding.tokens import Tokens

_PROBE_TEXTS = ("a lighthouse at dusk", "zwei Kinder spielen im Schnee", "红色的自行车", "teapot")
_TABLE_ROWS_AT_ONCE = 8192
_LEAST_HALF_AGREEMENT = 0.99

log = logging.getLogger(__name__)


def build_tokens(checkpoint: Checkpoint, folder: Path) -> None:
    """Write the checkpoint's description, its vocabulary, and its token table in half precision."""
    shape = checkpoint.shape(TOKEN_TABLE)
    with (folder / "tokens.npy").open("wb") as file:
        header = {"descr": "<f2", "fortran_order": False, "shape": tuple(shape)}
        np.lib.format.write_array_header_1_0(file, header)
        for start in range(0, shape[0], _TABLE_ROWS_AT_ONCE):
            file.write(checkpoint.rows(TOKEN_TABLE, start, start + _TABLE_ROWS_AT_ONCE).astype("<f2").data)
    shutil.copyfile(checkpoint.vocabulary, folder / "vocabulary.model")
    length = checkpoint.shape("text_model.embeddings.position_embedding.weight")[0]
    (folder / "tokens.json").write_text(json.dumps({"style": checkpoint.tokenizer_style, "length": length}))
    (folder / "space.json").write_text(json.dumps(asdict(checkpoint.space)))


def write_graph(
    checkpoint: Checkpoint,
    tower: str,
    path: Path,
    recipe: Recipe,
    peaks: Peaks | None = None,
    tap: bool = False,
) -> list[str]:
    """Write the "picture" or "text" tower. With `tap`, it also outputs the activations that are named."""
    graph = Graph(path)
    shape = checkpoint.picture_tower if tower == "picture" else checkpoint.text_tower
    layers = (HalfLayers if recipe.on_gpu else Layers)(
        graph, checkpoint, shape, peaks if recipe.quantised else None, _corrections(checkpoint, tower, recipe)
    )
    if tower == "picture":
        merges = recipe.merges if layers.corrections else ()
        vector = picture_tower(layers, merges, batch=["pictures"] if recipe.on_gpu else [])
    else:
        plans = statistics_path(checkpoint.space.id, skipping.FILE)
        vector = text_tower(layers, skipping.Plans.read(plans) if recipe.skips and plans.exists() else None)
    taps = layers.taps if tap else {}
    graph.save(vector, *taps.values())
    return list(taps)


def build_tower(checkpoint: Checkpoint, tower: str, recipe: Recipe, tokens: Tokens, path: Path) -> None:
    """Write a tower with the first of `recipe` and its safer ones that agrees with float32 here."""
    statistics = statistics_path(checkpoint.space.id, f"{tower}.npz")
    if recipe.safer and statistics.exists():
        with np.load(statistics) as stored:
            peaks = {name: values.astype(np.float32) for name, values in stored.items()}
        probes = _probe_pictures(checkpoint.space.side) if tower == "picture" else _probe_texts(tokens)
        exact = _exact(checkpoint, tower, probes, path.parent)
        while recipe.safer:
            write_graph(checkpoint, tower, path, recipe, peaks)
            agreement = float(np.vecdot(exact, _embed(path, probes)).mean())
            if agreement >= LEAST_AGREEMENT[tower]:
                return
            log.warning(
                "the %s tower's recipe %s agrees with float32 by only %.3f here; trying %s",
                *(tower, recipe.name, agreement, recipe.safer.name),
            )
            recipe = recipe.safer
    write_graph(checkpoint, tower, path, FLOAT32)


def build_half_tower(checkpoint: Checkpoint, path: Path, provider: str) -> None:
    """Write the picture tower for a GPU. If it disagrees with float32, nothing stands in for it."""
    probes = _probe_pictures(checkpoint.space.side)
    exact = _exact(checkpoint, "picture", probes, path.parent)
    write_graph(checkpoint, "picture", path, GPU)
    agreement = np.vecdot(exact, Tower(path, provider=provider).embed_batch(np.stack(probes))).mean()
    if not agreement >= _LEAST_HALF_AGREEMENT:  # an overflow gives NaN
        raise ModelError(
            f"in half precision {checkpoint.model} agrees with float32 by only {agreement:.3f}; "
            "use the recipe merged"
        )


def _corrections(checkpoint: Checkpoint, tower: str, recipe: Recipe) -> Corrections:
    path = statistics_path(checkpoint.space.id, corrections_file(recipe.name))
    return read_corrections(path) if tower == "picture" and recipe.merges and path.exists() else {}


def _exact(checkpoint: Checkpoint, tower: str, probes: list[NDArray[Any]], folder: Path) -> NDArray[Any]:
    with tempfile.TemporaryDirectory(dir=folder) as scratch:
        write_graph(checkpoint, tower, path := Path(scratch, "exact.onnx"), FLOAT32)
        return _embed(path, probes)


def _embed(path: Path, probes: list[NDArray[Any]]) -> NDArray[Any]:
    tower = Tower(path, usable_cores())
    return np.stack([tower.embed(probe) for probe in probes])


def _probe_texts(tokens: Tokens) -> list[NDArray[Any]]:
    return [tokens.rows(text) for text in _PROBE_TEXTS]


def _probe_pictures(side: int) -> list[NDArray[Any]]:
    """Seeded scenes of shapes, since no photograph ships with the package."""
    random, probes = np.random.default_rng(0), []
    for _ in range(4):
        ground = Image.fromarray(random.integers(256, size=(3, 3, 3), dtype=np.uint8)).resize((side, side))
        draw = ImageDraw.Draw(ground)
        for shape in (draw.ellipse, draw.rectangle) * 3:
            corners = np.sort(random.integers(side, size=(2, 2)), axis=0).ravel().tolist()
            shape(corners, fill=tuple(random.integers(256, size=3).tolist()))
        probes.append(np.asarray(ground.filter(ImageFilter.SMOOTH)))
    return probes
