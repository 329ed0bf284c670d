"""A small encoder that sees only colours, and pictures for it to see."""

import io
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
from PIL import Image, ImageColor

from intently import Index
from intently.core.arrays import unit
from intently.core.vocabulary import Vocabulary
from intently.encoding.encoder import Space

COLOURS = ["red", "lime", "blue", "yellow", "white", "black"]
PALETTE = np.array([ImageColor.getrgb(name) for name in COLOURS])


THINGS = ["cherry", "frog", "whale", "banana", "swan", "crow"]  # one of each colour
VOCABULARY = Vocabulary.of(THINGS, COLOURS, np.tile(np.eye(6, 7, dtype=np.float32), (2, 1)), 20.0)


class ColourEncoder:
    """A picture is its shares of six colours. A text is the colours that it names, if any."""

    pictures_in_flight, needs_gpu = 0, False

    def __init__(self, space_id="colours", seconds_each=0.0):
        self.space = Space(space_id, space_id, 7, 16, Image.Resampling.NEAREST, 20.0, -15.0)
        self.average_text = np.zeros(7, np.float32)
        self.pictures, self.texts, self.seconds_each = [], [], seconds_each

    def vocabulary(self, build=False):
        return VOCABULARY

    def load_picture_tower(self):
        pass

    def encode_picture(self, square):
        self.pictures.append(square)
        time.sleep(self.seconds_each)
        pixels = np.asarray(square, int).reshape(-1, 1, 3)
        nearest = np.abs(pixels - PALETTE).sum(axis=2).argmin(axis=1)
        return unit(np.bincount(nearest, minlength=7).astype(np.float32))

    def encode_text(self, text):
        self.texts.append(text)
        named = [colour in text.lower().split() for colour in COLOURS]
        return unit(np.array([*named, not any(named)], np.float32))


def drawn(colour="red", other=None, share=0.0, size=(32, 32), mark=0):
    """A picture of one colour, with a band of another over `share` of it. Each `mark` gives other bytes."""
    image = Image.new("RGB", size, colour)
    if other:
        image.paste(other, (0, 0, size[0], round(share * size[1])))
    image.putpixel((0, size[1] - 1), tuple(mark.to_bytes(3)))
    return image


def encoded(image, format="PNG", **options):
    data = io.BytesIO()
    image.save(data, format, **options)
    return data.getvalue()


def save(path, colour="red", *more, **options):
    """Write a picture that differs from those at all other paths, but only by a few pixels."""
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    save.count += 1
    image = drawn(colour, *more, **options)
    for bit in range(16):
        if save.count >> bit & 1:
            image.putpixel((2 * bit % image.width, image.height - 2), (128, 128, 128))
    image.save(path)
    return path


save.count = 0


def indexed(folder, lines):
    """The path of a closed index, made from a manifest of these lines."""
    (folder / "manifest.csv").write_text("\n".join(lines))
    with Index(folder / "index", model=ColourEncoder()) as index:
        index.add(folder / "manifest.csv", ocr=False)
    return folder / "index"


def names(hits):
    return [Path(hit.location).name for hit in hits]


def matching(hits):
    return names(hit for hit in hits if hit.is_match)


def on_disk(paths):
    """The files' bytes. Another process reads them: closing a file here would drop SQLite's locks on it."""
    program = "import sys; [sys.stdout.buffer.write(open(path, 'rb').read()) for path in sys.argv[1:]]"
    return subprocess.check_output([sys.executable, "-c", program, *paths])
