"""The general vocabulary's words, and the file that holds their vectors for one model."""

from functools import cache
from pathlib import Path

import numpy as np

from intently.core.files import replacing
from intently.core.reports import OnProgress, Progress
from intently.core.vocabulary import Vocabulary
from intently.encoding.encoder import Encoder, Space

FILE = "vocabulary.npz"
THINGS, QUALITIES = (Path(__file__).with_name("data") / name for name in ("things.txt", "qualities.txt"))


def write_vocabulary(encoder: Encoder, path: Path, progress: OnProgress, most: int | None = None) -> None:
    lines, qualities = (each.read_text().splitlines() for each in (THINGS, QUALITIES))
    things, kinds = zip(*(line.split(",") for line in lines[:most]), strict=True)
    words, vectors = [*things, *qualities], []
    for done, word in enumerate(words):
        progress(Progress("Embedding the vocabulary (first use only)", done, len(words)))
        vectors.append(encoder.encode_text(word))
    made = Vocabulary.of(things, qualities, np.stack(vectors), encoder.space.logit_scale)
    steps = np.abs(made.coordinates).max(axis=0) / 127 + 1e-12
    with replacing(path) as file:
        np.savez(
            file,
            words=np.frombuffer("\n\n".join(map("\n".join, (things, qualities))).encode(), np.uint8),
            kinds=np.array(kinds, np.int16),
            mean=made.mean,
            axes=made.axes.astype(np.float16),
            steps=steps,
            coordinates=np.rint(made.coordinates / steps).astype(np.int8),
        )


@cache
def read_vocabulary(path: Path, space: Space) -> Vocabulary:
    with np.load(path) as stored:
        things, qualities = (part.splitlines() for part in stored["words"].tobytes().decode().split("\n\n"))
        # By columns, products with a few vectors take half the time.
        coordinates = np.asfortranarray(stored["coordinates"]) * stored["steps"]
        axes = stored["axes"].astype(np.float32)
        kinds = dict(zip(things, stored["kinds"].tolist(), strict=True))
        return Vocabulary(things, qualities, stored["mean"], axes, coordinates, space.logit_scale, kinds)


def no_vocabulary(space: Space) -> Vocabulary:
    return Vocabulary.of([], [], np.zeros((0, space.dimensions), np.float32), space.logit_scale)
