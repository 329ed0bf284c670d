"""What a simulated searcher sees in `scenes` and `fashion`: labels, titles and pixels, but no vectors."""

import csv
import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from intently import Hit, Index

SCENES = {
    "T": "tallbuilding",
    "I": "inside city",
    "S": "street",
    "H": "highway",
    "C": "coast",
    "O": "opencountry",
    "M": "mountain",
    "F": "forest",
}
# From the least to the most, after Parikh and Grauman's "Relative Attributes" (2011), as recalled.
ORDERS = {
    "natural": "T IS H COMF",
    "open": "TF IS M HCO",
    "perspective": "O C MF H I S T",
    "large objects": "F OM IS HC T",
    "diagonal planes": "F OM C IS H T",
    "close": "C M O TISHF",
}
_COLOURS = ("black", "white", "blue", "red", "green", "brown", "grey", "pink", "purple")
_TITLES = {"striped": "stripe", "checked": "check", "printed": "print", "leather": "leather"}
_GENDERS = {"Men": -1, "Boys": -1, "Unisex": 0, "Women": 1, "Girls": 1}


@dataclass
class Truth:
    """A row for each picture."""

    hits: list[Hit]
    labels: list[str]
    words: list[str]  # with which a search for it starts
    attributes: list[str]
    amounts: np.ndarray  # of each attribute, as z-scores
    looks: np.ndarray  # what else tells pictures apart: a coarse layout of colours, and the title's words


def truth_of(folder: Path, index: Index) -> Truth:
    named = {}
    with open(folder / "labels.csv", encoding="utf-8") as file:
        for row in csv.DictReader(file):
            named.setdefault(Path(row["path"]).name, row["label"])
    hits = sorted(index.search(limit=len(named)), key=lambda hit: hit.location)
    labels = [named[Path(hit.location).name] for hit in hits]
    pictures = [Image.open(hit.preview).convert("RGB") for hit in hits]
    is_scenes = set(labels) <= set(SCENES.values())
    amounts = _of_scenes(labels) if is_scenes else _of_fashion(labels, hits)
    amounts["dark"], amounts["colourful"] = zip(*(_tones(each, is_scenes) for each in pictures), strict=True)
    layouts = np.array([np.ravel(each.resize((4, 4), Image.Resampling.BOX)) for each in pictures], float)
    titles = [set(re.findall(r"\w+", hit.caption.lower())) for hit in hits]
    words = sorted(set().union(*titles))
    holds = np.array([[word in title for word in words] for title in titles], float)
    values = np.array(list(amounts.values()), float).T
    return Truth(
        hits,
        labels,
        ["" if is_scenes else label.partition("/")[0] for label in labels],
        list(amounts),
        (values - values.mean(axis=0)) / values.std(axis=0),
        np.hstack([each / (np.sqrt(each.var(axis=0).sum()) or 1) for each in (layouts, holds)]),
    )


def _of_scenes(labels: list[str]) -> dict:
    ranks = {
        name: {SCENES[letter]: rank for rank, tied in enumerate(order.split()) for letter in tied}
        for name, order in ORDERS.items()
    }
    return {name: [own[label] for label in labels] for name, own in ranks.items()}


def _of_fashion(labels: list[str], hits: list[Hit]) -> dict:
    kinds = [label.partition("/")[2].split() for label in labels]
    return (
        {"feminine": [_GENDERS[kind[0]] for kind in kinds]}
        | {colour: [kind[-1].lower() == colour for kind in kinds] for colour in _COLOURS}
        | {name: [stem in hit.caption.lower() for hit in hits] for name, stem in _TITLES.items()}
    )


def _tones(picture: Image.Image, is_whole: bool) -> tuple[float, float]:
    """Darkness by HSV's value, and Hasler and Süsstrunk's colourfulness. Of a product, only the middle."""
    pixels = np.asarray(picture, float)
    if not is_whole:
        pixels = pixels[picture.height // 3 : -picture.height // 3, picture.width // 3 : -picture.width // 3]
    red, green, blue = pixels.reshape(-1, 3).T
    opponents = np.array([red - green, (red + green) / 2 - blue])
    spread, bias = np.linalg.norm(opponents.std(axis=1)), np.linalg.norm(opponents.mean(axis=1))
    return -pixels.max(axis=2).mean(), spread + 0.3 * bias
