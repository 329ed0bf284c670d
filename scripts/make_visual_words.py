"""Learn the visual words that ship with the package, by spherical k-means on generated pictures.

Overlapping shapes of all sizes ("dead leaves") have the local statistics of photographs. Letters add those
of signs and labels. Kept keypoints hold these words, so new ones need a new name in
store/caches/keypoints.py.
"""

import string

import numpy as np
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from intently.core.arrays import unit
from intently.core.inverted import WORDS
from intently.imaging.features.keypoints import sift
from intently.imaging.features.visual_words import FILE

PICTURES, SIDE, ROUNDS = 200, 480, 8


def leaves(random):
    picture = Image.new("L", (SIDE, SIDE), 128)
    draw = ImageDraw.Draw(picture)
    for size in np.sort(np.minimum(random.uniform(3, 12) / random.random(500) ** 0.7, SIDE / 2))[::-1]:
        centre, grey, kind = random.uniform(0, SIDE, 2), int(random.integers(256)), random.integers(4)
        reach = size * random.uniform(0.1, 1, 2)
        if kind == 0:
            draw.polygon((centre + size * random.normal(size=(3, 2))).ravel().tolist(), grey)
        elif kind == 1:
            letters = "".join(random.choice(list(string.ascii_letters + string.digits), 3))
            draw.text(tuple(centre), letters, grey, ImageFont.load_default(2 * size))
        else:
            (draw.ellipse if kind == 2 else draw.rectangle)([*(centre - reach), *(centre + reach)], grey)
    blurred = np.asarray(picture.filter(ImageFilter.GaussianBlur(random.uniform(0.4, 1.5))))
    return (blurred + random.normal(0, 3, blurred.shape)).clip(0, 255).astype(np.uint8)


def main():
    random = np.random.default_rng(0)
    points = unit(np.vstack([sift(leaves(random), 800)[2] for _ in range(PICTURES)]).astype(np.float32))
    centres = points[random.choice(len(points), WORDS, replace=False)]
    for _ in range(ROUNDS):
        nearest = np.concatenate([(part @ centres.T).argmax(axis=1) for part in np.array_split(points, 100)])
        np.add.at(centres, nearest, points)
        centres = unit(centres)
    directions = np.linalg.qr(random.normal(size=(128, 64))).Q.astype(np.float16)
    np.savez_compressed(
        FILE, centres=np.rint(512 * centres).clip(0, 255).astype(np.uint8), directions=directions
    )
    print(f"{WORDS} words from {len(points)} descriptors")


if __name__ == "__main__":
    main()
