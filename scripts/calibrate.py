"""Measure what a checkpoint's fast recipes are built from, and its average text.

    python scripts/calibrate.py [MODEL]

Peak activations come from scikit-image's sample photos, whole and cropped, from the queries below, and from
seeded words of the thesaurus. The plans for skipping positions are fitted on generated texts.
The results go into the package's data.
"""

import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from itertools import islice
from pathlib import Path

import numpy as np
from PIL import Image
from sentencepiece import SentencePieceProcessor

from intently.core.arrays import Floats, unit
from intently.core.machine import usable_cores
from intently.encoding.checkpoint import Checkpoint
from intently.encoding.graphs import skipping
from intently.encoding.graphs.build import build_tokens, write_graph
from intently.encoding.recipes import DEFAULT_MODEL, FLOAT32, statistics_path
from intently.encoding.runtime import Tower
from intently.encoding.siglip import model_name
from intently.encoding.tokens import Tokens
from intently.encoding.vocabulary import QUALITIES, THINGS
from intently.retrieval.words.thesaurus import general_thesaurus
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

KEPT = (18, 21, 24, 26, 28, 30, 31, 32, 33, 34)  # positions, for a text of one token, two and so on
TEXTS_PER_PLAN = 96
RIDGE = 1e-6
ROUNDING = 0.008  # the step of a constant whose position gets all the attention; others are coarser

Tapped = tuple[Floats, dict[str, Floats]]  # a tower's vector, and its activations by name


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


def generated_texts(checkpoint: Checkpoint) -> Iterator[str]:
    """Phrases, rare words, codes, and random pieces of the vocabulary, which bring in other languages."""
    chance, pieces = random.Random(0), SentencePieceProcessor(str(checkpoint.vocabulary))
    things = [line.partition(",")[0] for line in THINGS.read_text().splitlines()]
    qualities, words = QUALITIES.read_text().splitlines(), sorted(general_thesaurus())

    def thing() -> str:
        quality = chance.choice(qualities) if chance.random() < 0.3 else ""
        return f"{chance.choice(['', '', 'a', 'the', 'two'])} {quality} {chance.choice(things)}"

    while True:
        size = chance.randint(1, 4)
        for others in range(4):
            links = chance.choices(["", " with", " on", " in", " and", ",", " of", " is near"], k=others)
            yield thing() + "".join(f"{link} {thing()}" for link in links) + chance.choice(["", "", "", "."])
        yield " ".join(chance.sample(words, size))
        yield f"{chance.choice(things)}{chance.choice(' _-')}{chance.randrange(10**size)}"
        yield pieces.decode(chance.choices(range(len(pieces)), k=chance.randint(1, len(KEPT))))


def measure_peaks(checkpoint: Checkpoint, tokens: Tokens, scratch: Path) -> None:
    space_id, means = checkpoint.space.id, {}
    for name, inputs in {"picture": pictures(checkpoint), "text": texts(tokens)}.items():
        peaks, vectors = {}, []
        for vector, taps in map(tapped_tower(checkpoint, name, scratch), inputs):
            vectors.append(unit(vector))
            for tap, activations in taps.items():
                if not tap.endswith("attention"):
                    peaks[tap] = np.maximum(
                        peaks.get(tap, 0), np.abs(activations).max(axis=0).astype(np.float16)
                    )
        np.savez_compressed(statistics_path(space_id, f"{name}.npz"), **peaks)
        means[name] = np.mean(vectors[:WORDS], axis=0)
    # Without its part along the mean picture, subtracting it leaves the usual level of cosines as it was.
    along = unit(means["picture"])
    np.save(statistics_path(space_id, "average-text.npy"), means["text"] - (means["text"] @ along) * along)


def fit_plans(checkpoint: Checkpoint, tokens: Tokens, scratch: Path) -> None:
    run, plans = tapped_tower(checkpoint, "text", scratch), []
    layers = [f"encoder.layers.{layer}" for layer in range(1, checkpoint.text_tower.layers)]
    projections = [
        np.vstack([checkpoint[f"text_model.{layer}.self_attn.{part}_proj.weight"] for part in "kv"]).T
        for layer in layers
    ]
    for length, count in enumerate(KEPT, 1):
        fitting = (text for text in generated_texts(checkpoint) if tokens.count(text) == length)
        inputs, attention = [], []
        for text in islice(fitting, TEXTS_PER_PLAN):
            _, taps = run(tokens.rows(text))
            inputs.append([taps[f"{layer}.layer_norm1"] for layer in layers])
            attention.append([taps[f"{layer}.attention"].mean(axis=(0, 1)) for layer in layers])
        plans.append(fit_plan(np.array(inputs), projections, np.mean(attention, axis=0), count))
    *parts, steps = map(np.stack, zip(*plans, strict=True))
    skipping.Plans(*parts).write(statistics_path(checkpoint.space.id, skipping.FILE), steps)


def fit_plan(inputs: Floats, projections: list[Floats], attention: Floats, count: int) -> list[np.ndarray]:
    """Regress all positions on `count` of them. `inputs` is texts by layers by positions by channels."""
    means, covariances = inputs.mean(axis=0), []
    for layer, projection in enumerate(projections):
        keys_and_values = np.hstack((inputs[:, layer] - means[layer]) @ projection)
        covariances.append(np.cov(keys_and_values) + RIDGE * np.eye(len(keys_and_values)))
    covariance = np.stack(covariances)
    kept = telling_positions(covariance, attention, count)
    mixtures = np.zeros_like(covariance, np.float16)  # as they are stored, so the constants make up for it
    mixtures[..., kept] = np.linalg.solve(covariance[:, kept][..., kept], covariance[:, kept]).mT
    return [kept, mixtures, means - mixtures @ means, ROUNDING / np.sqrt(attention)[..., None]]


def telling_positions(covariance: np.ndarray, attention: Floats, count: int) -> np.ndarray:
    """The pooled position, then each time the one that explains most of what is attended to."""
    kept, best = np.zeros(attention.shape[1], bool), -1
    for _ in range(count):
        kept[best] = True
        column = covariance[..., [best]]
        covariance = covariance - column * column.mT / column[:, [best]]
        variances = covariance.diagonal(axis1=1, axis2=2) + RIDGE
        explained = ((covariance**2 * attention[..., None]).sum(axis=1) / variances).sum(axis=0)
        best = np.where(kept, -1, explained).argmax()
    return kept


def tapped_tower(checkpoint: Checkpoint, name: str, scratch: Path) -> Callable[[np.ndarray], Tapped]:
    path = Path(tempfile.mkdtemp(dir=scratch), f"{name}.onnx")
    taps = write_graph(checkpoint, name, path, FLOAT32, tap=True)
    tower = Tower(path, usable_cores())

    def run(values: np.ndarray) -> Tapped:
        vector, *activations = tower.outputs(values)
        return vector[0], dict(zip(taps, activations, strict=True))

    return run


def main() -> None:
    checkpoint = Checkpoint.find(model_name(sys.argv[1]) if sys.argv[1:] else DEFAULT_MODEL)
    with tempfile.TemporaryDirectory() as scratch:
        build_tokens(checkpoint, Path(scratch))
        tokens = Tokens(Path(scratch))
        measure_peaks(checkpoint, tokens, Path(scratch))
        if checkpoint.tokenizer_style == "gemma":  # the other style pads with its end mark, and is untried
            fit_plans(checkpoint, tokens, Path(scratch))


if __name__ == "__main__":
    main()
