"""Record a checkpoint's peak activations, from which the int8 recipes are built, and its average text.

    python scripts/calibrate.py [MODEL]

The pictures are scikit-image's sample photos, whole and cropped. The texts are the queries below and
seeded words of the thesaurus. The results go into the package's data.
"""

import random
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from PIL import Image

from intently.core.arrays import unit
from intently.core.machine import usable_cores
from intently.encoding.build import build_tokens, write_graph
from intently.encoding.checkpoint import Checkpoint
from intently.encoding.recipes import DEFAULT_MODEL, FLOAT32, statistics_path
from intently.encoding.runtime import Tower
from intently.encoding.siglip import model_name
from intently.encoding.tokens import Tokens
from intently.retrieval.thesaurus import general_thesaurus
from samples import sample_photos

WORDS = 600  # the first texts, and those that are averaged
QUERIES = [
    "two children building a sandcastle while their grandmother reads under a striped umbrella",
    "a black and white photograph of a steam locomotive crossing a viaduct, 1923.",
    "close-up of frost on a leaf",
    "screenshot of a spreadsheet",
    "IMG_0042",
    "SKU 88-1047/B",
    "wedding, Lisbon 2018",
    "?",
    "ein altes Fachwerkhaus am Fluss",
    "un marché aux fleurs sous la pluie",
    "niños jugando al fútbol",
    "закат над озером",
    "قطة نائمة على الأريكة",
    "雨中的老街",
    "桜と富士山",
    "바닷가의 등대",
    "पहाड़ों में मंदिर",
    "ตลาดน้ำ",
    "An oil painting of a harbour town at dawn. " * 10,
]


def pictures(checkpoint: Checkpoint) -> Iterator[np.ndarray]:
    space, chance = checkpoint.space, random.Random(0)
    for path in sample_photos():
        photo = Image.open(path).convert("RGB")
        for share in (1.0, 0.6, 0.35):
            left, top = (chance.uniform(0, 1 - share) * length for length in photo.size)
            box = (left, top, left + share * photo.width, top + share * photo.height)
            yield np.asarray(photo.resize((space.side, space.side), space.resample, box))


def texts(tokens: Tokens) -> Iterator[np.ndarray]:
    words = random.Random(0).sample(sorted(general_thesaurus()), WORDS + 80)
    phrases = [
        f"a photo of a {first} near a {second}"
        for first, second in zip(words[WORDS::2], words[WORDS + 1 :: 2], strict=True)
    ]
    return map(tokens.rows, [*words[:WORDS], *QUERIES, *phrases])


def main() -> None:
    checkpoint = Checkpoint.find(model_name(sys.argv[1]) if sys.argv[1:] else DEFAULT_MODEL)
    space_id, means = checkpoint.space.id, {}
    with tempfile.TemporaryDirectory() as scratch:
        build_tokens(checkpoint, Path(scratch))
        for name, inputs in {"picture": pictures(checkpoint), "text": texts(Tokens(Path(scratch)))}.items():
            path = Path(scratch, f"{name}.onnx")
            taps = write_graph(checkpoint, name, path, FLOAT32, tap=True)
            tower, peaks, vectors = Tower(path, usable_cores()), dict.fromkeys(taps, np.float16(0)), []
            for values in inputs:
                vector, *tapped = tower.outputs(values)
                vectors.append(unit(vector[0]))
                for tap, activations in zip(taps, tapped, strict=True):
                    peaks[tap] = np.maximum(peaks[tap], np.abs(activations).max(axis=0).astype(np.float16))
            np.savez_compressed(statistics_path(space_id, f"{name}.npz"), **peaks)
            means[name] = np.mean(vectors[:WORDS], axis=0)
    # Without its part along the mean picture, subtracting it leaves the usual level of cosines as it was.
    along = unit(means["picture"])
    np.save(statistics_path(space_id, "average-text.npy"), means["text"] - (means["text"] @ along) * along)


if __name__ == "__main__":
    main()
