"""Embed a folder's pictures with the recipe gpu, and with transformers in half precision.

    python benchmarks/benchmark_gpu.py FOLDER [--cpu]

It prints pictures per second, from squares in memory to vectors in memory, and cosines to the processor's
vectors. It needs PyTorch for CUDA. `--cpu` runs both on the processor, which only shows that they work.
"""

import argparse
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import torch
import transformers

from intently.core.arrays import Floats, unit
from intently.encoding import gpu
from intently.encoding.batching import Batcher
from intently.encoding.checkpoint import Checkpoint
from intently.encoding.graphs.build import build_half_tower
from intently.encoding.recipes import DEFAULT_MODEL
from intently.encoding.runtime import CPU, CUDA, Tower
from intently.encoding.siglip import SiglipEncoder
from intently.imaging.decode import decode

COMPARED = 100

Embed = Callable[[np.ndarray], Floats]


def ours(checkpoint: Checkpoint, path: Path, provider: str) -> Embed:
    build_half_tower(checkpoint, path, provider)
    batcher = Batcher(Tower(path, provider=provider).embed_batch, gpu.BATCH)
    callers = ThreadPoolExecutor(2 * gpu.BATCH)
    return lambda squares: np.stack(list(callers.map(batcher.embed, squares)))


def theirs(checkpoint: Checkpoint, device: str) -> Embed:
    model = transformers.SiglipVisionModel.from_pretrained(checkpoint.model, dtype=torch.float16).to(device)
    mean, deviation = (torch.tensor(values, device=device) for values in checkpoint.pixel_scaling)

    @torch.inference_mode()
    def embed(squares: np.ndarray) -> Floats:
        vectors = [
            model(((batch.to(device) - mean) / deviation).permute(0, 3, 1, 2).half()).pooler_output
            for batch in torch.from_numpy(squares).split(gpu.BATCH)
        ]
        return unit(torch.cat(vectors).float().cpu().numpy())

    return embed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cpu", action="store_true")
    options = parser.parse_args()
    if not options.cpu:
        gpu.check_gpu()
    checkpoint = Checkpoint.find(DEFAULT_MODEL)
    space = checkpoint.space
    pictures = [
        decode(path.read_bytes()).image.resize((space.side, space.side), space.resample)
        for path in sorted(options.folder.iterdir())
    ]
    references = {
        recipe: np.stack(list(map(SiglipEncoder(DEFAULT_MODEL, recipe).encode_picture, pictures[:COMPARED])))
        for recipe in ("float32", "merged")
    }
    squares = np.stack(pictures)
    with tempfile.TemporaryDirectory() as scratch:
        for name, embed in {
            "intently": ours(checkpoint, Path(scratch, "tower.onnx"), CPU if options.cpu else CUDA),
            "transformers": theirs(checkpoint, "cpu" if options.cpu else "cuda"),
        }.items():
            embed(squares[: 4 * gpu.BATCH])  # to warm up
            start = time.perf_counter()
            vectors = embed(squares)
            print(f"{name}: {len(squares) / (time.perf_counter() - start):.1f} pictures/s")
            for recipe, reference in references.items():
                cosines = np.vecdot(vectors[:COMPARED], reference)
                print(f"  cosine to {recipe}: mean {cosines.mean():.4f}, lowest {cosines.min():.4f}")


if __name__ == "__main__":
    main()
