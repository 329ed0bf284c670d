"""Learn which tokens to merge, and corrections that make up for merging, by imitating the whole tower.

    python scripts/fit_merging.py FOLDER... [--model MODEL] [--pictures N] [--passes N]

It needs PyTorch, 7 GB of memory and no labels. Each folder is drawn from equally often, so name one twice to
stress it. Pictures are cropped at random, and cut-outs are pasted on other pictures. The results go into the
package's data. docs/models.md names the pictures behind those that ship.
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import Tensor

from intently.encoding.checkpoint import Checkpoint
from intently.encoding.encoder import Space
from intently.encoding.graphs.corrections import corrections_file, write_corrections
from intently.encoding.recipes import DEFAULT_MODEL, FAST, MERGED, statistics_path
from intently.encoding.siglip import SiglipEncoder, model_name
from student import Stage, Student, normed

BATCH, RATE, WARM_UP = 8, 0.01, 10
PROBED_PICTURES, LOOKS, RIDGE = 160, 94, 1e-3
COMPARED_LAYERS = (4, 7, 9, 11)  # whose tokens are imitated too: one vector a picture says too little


def squares(folders: Sequence[Path], space: Space) -> Iterator[np.ndarray]:
    chance, side = random.Random(0), space.side
    paths = [sorted(path for path in folder.rglob("*") if path.is_file()) for folder in folders]

    @cache
    def opened(path: Path) -> Image.Image:
        (image := Image.open(path).convert("RGBA")).thumbnail((640, 640))
        return image

    def drawn() -> Image.Image:
        image = opened(chance.choice(chance.choice(paths)))
        if image.getchannel("A").getextrema()[0] == 255:
            width, height = (chance.uniform(0.6, 1) * length for length in image.size)
            left, top = chance.uniform(0, image.width - width), chance.uniform(0, image.height - height)
            return image.resize((side, side), space.resample, (left, top, left + width, top + height))
        ground = drawn() if chance.random() < 0.85 else Image.new("RGBA", (side, side), "white")
        scale = chance.uniform(0.5, 1) * side / max(image.size)
        thing = image.resize([max(1, int(scale * length)) for length in image.size], space.resample)
        ground.alpha_composite(thing, tuple(chance.randint(0, side - length) for length in thing.size))
        return ground

    while True:
        yield np.asarray(drawn().convert("RGB"))


def error_axes(model: str) -> Tensor:
    """Errors are measured along these: half as they are, and half by what they do to the scores of words."""
    vocabulary = SiglipEncoder(model).vocabulary(build=True)
    words = torch.tensor(vocabulary.coordinates @ vocabulary.axes)
    width = words.shape[1]
    return torch.linalg.cholesky((torch.eye(width) + words.T @ words * width / words.square().sum()) / 2)


def fit_probes(student: Student, pictures: Tensor, axes: Tensor) -> list[Tensor]:
    """By layer, a row that predicts how much the vector depends on a token, and rows that give its looks."""
    moments, products = 0, 0
    for batch in pictures.split(BATCH):
        vectors, stages = student(batch)
        tokens = [stage.attended for stage in stages]
        gradients = torch.autograd.grad((vectors @ axes * torch.randn_like(vectors)).sum(), tokens)
        x = torch.stack(tokens).detach()
        effects = torch.stack(gradients).square().sum(-1, keepdim=True) * x.var(-1, keepdim=True)
        logarithms = (effects / effects.sum(2, keepdim=True) + 1e-5).log().flatten(1, 2)
        x = (normed(x) - normed(x).mean(2, keepdim=True)).flatten(1, 2)
        share = len(batch) / len(pictures) / x.shape[1]
        moments, products = moments + x.mT @ x * share, products + x.mT @ logarithms * share
    matters = torch.linalg.solve(moments + RIDGE * torch.eye(len(axes)), products)
    variances, directions = torch.linalg.eigh(moments)
    looks = directions[..., -LOOKS:] * variances[:, None, -LOOKS:] ** -0.25  # half-way to white
    return list(torch.cat([matters, looks], -1).mT)


def token_error(stage: Stage, exact: Tensor, matters: Tensor) -> Tensor:
    """How far each token is from the mean of those it stands for, weighted by how much they matter."""
    weights = stage.members * (exact @ matters / 2).softmax(-1)[:, None]
    errors = (normed(stage.output) - normed(weights @ exact)).square().mean(-1)
    return (errors * weights.sum(-1)).sum(-1).mean()


def train(student: Student, merges: Sequence[int], lessons: list[tuple[Tensor, ...]], axes: Tensor) -> None:
    parameters = list(student.parameters.values())
    optimiser = torch.optim.Adam(parameters, betas=(0.9, 0.98), fused=True)
    for step, (batch, exact, *tokens) in enumerate(lessons):
        optimiser.param_groups[0]["lr"] = RATE * min((step + 1) / WARM_UP, 1) * (1 - step / len(lessons))
        vectors, stages = student(batch, merges)
        token_errors = [
            token_error(stages[layer], each.float(), student.probes[min(layer + 1, len(stages) - 1)][0])
            for layer, each in zip(COMPARED_LAYERS, tokens, strict=True)
        ]
        error = ((vectors - exact) @ axes).square().sum(-1).mean()
        optimiser.zero_grad()
        (error + torch.stack(token_errors).mean()).backward()
        torch.nn.utils.clip_grad_norm_(parameters, 0.1)
        optimiser.step()
        if step % 25 == 0:
            print(f"step {step} of {len(lessons)}: error {error.item():.3f}", flush=True)


@torch.no_grad()
def lesson(student: Student, batch: Tensor) -> tuple[Tensor, ...]:
    vectors, stages = student(batch)
    return batch, vectors, *(normed(stages[layer].output).bfloat16() for layer in COMPARED_LAYERS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folders", type=Path, nargs="+")
    parser.add_argument("--model", type=model_name, default=DEFAULT_MODEL)
    parser.add_argument("--pictures", type=int, default=2400)
    parser.add_argument("--passes", type=int, default=2)
    options = parser.parse_args()
    torch.manual_seed(0)
    checkpoint, axes = Checkpoint.find(options.model), error_axes(options.model)
    drawn = squares(options.folders, checkpoint.space)
    pictures = torch.tensor(np.stack([next(drawn) for _ in range(options.pictures)]))
    student = Student(checkpoint)
    student.probes = fit_probes(student, pictures[:PROBED_PICTURES], axes)
    lessons = [lesson(student, batch) for batch in pictures.split(BATCH)]
    student.start(pictures[:BATCH])
    for recipe in (MERGED, FAST):  # the second goes on from the first
        train(student, recipe.merges, lessons * options.passes, axes)
        corrections = {name: values.detach().numpy() for name, values in student.corrections().items()}
        write_corrections(statistics_path(checkpoint.space.id, corrections_file(recipe.name)), corrections)


if __name__ == "__main__":
    main()
