"""A small collection in which a box, an attribute and a concept each have one right answer."""

import csv

import numpy as np
from PIL import Image, ImageDraw

from helpers import ColourEncoder, drawn
from intently import Index

BADGES = {"badge 0": (40, 30), "badge 1": (170, 90), "badge 2": (100, 110)}  # by title, its top left corner
SIDE = 120
BOX = "40,30,160,150"
FLAGS = [f"flag {n}" for n in range(10)]  # from all red to nearly all blue


def pattern(seed):
    """Black and white shapes, which have local features. To the model, all patterns look alike."""
    random, image = np.random.default_rng(seed), Image.new("RGB", (SIDE, SIDE), "white")
    for n in range(90):
        corners = random.integers(0, SIDE, 2) + random.integers(-16, 16, (3, 2))
        ImageDraw.Draw(image).polygon(list(map(tuple, corners.tolist())), ("black", "white")[n % 2])
    return image


def badged(corner, seed=0):
    image = Image.new("RGB", (320, 240), "yellow")
    image.paste(pattern(seed), corner)
    return image


def collection(root):
    """Indexes it, and returns the index's folder and, by title, the pictures' ids."""
    pictures = {title: badged(corner) for title, corner in BADGES.items()}
    pictures |= {f"decoy {n}": badged((30 + 40 * n, 60), seed=n + 1) for n in range(4)}
    pictures |= {title: drawn("red", "blue", n / 10, (60, 80)) for n, title in enumerate(FLAGS)}
    with open(root / "list.csv", "w", newline="") as file:
        csv.writer(file).writerows([["path", "title"], *([f"{title}.png", title] for title in pictures)])
    for title, picture in pictures.items():
        picture.save(root / f"{title}.png")
    with Index(root / "index", model=ColourEncoder()) as index:
        index.add(root / "list.csv")
        return root / "index", {hit.caption: hit.id for hit in index.search(limit=100)}


def expected_bounds(title):
    x, y = BADGES[title]
    return [x, y, x + SIDE, y + SIDE]


def bounds(corners):
    return [*np.min(corners, axis=0), *np.max(corners, axis=0)]
