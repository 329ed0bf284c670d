"""Local features: SIFT, with the square roots of its descriptors (Arandjelović and Zisserman, 2012)."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from intently.core.region import Box, Keypoints, Points
from intently.imaging.features.visual_words import nearest_words

_NOWHERE = np.zeros(0, np.complex64)
NONE = Keypoints(1 + 1j, _NOWHERE, _NOWHERE, np.zeros((0, 128), np.uint8), np.zeros(0, np.uint16))

_SIDES = (320, 640)  # the least and the most for a picture's longer side
_MOST, _MOST_IN_A_BOX = 1500, 400
_BOX_SIDE, _MARGIN, _MOST_ZOOM = 256, 48, 4
_CONTRAST = 0.03


def keypoints_of(picture: Image.Image) -> Keypoints:
    zoom = float(np.clip(max(picture.size), *_SIDES)) / max(picture.size)
    return _in_view(picture, (0, 0, *picture.size), zoom, 0, _MOST)


def keypoints_in(picture: Image.Image, box: Box) -> Keypoints:
    """Every box is examined at about one size, which gives a small one enough keypoints."""
    width, height = box[2] - box[0], box[3] - box[1]
    zoom = min(_BOX_SIDE / (width * height) ** 0.5, _SIDES[1] / max(width, height), _MOST_ZOOM)
    return _in_view(picture, box, zoom, _MARGIN / zoom, _MOST_IN_A_BOX)


def in_negative(found: Keypoints) -> Keypoints:
    """What light and dark swapped would give: every gradient turns round, and each keypoint with it."""
    descriptors = found.descriptors.reshape(-1, 16, 8)[:, ::-1].reshape(-1, 128)
    return replace(found, axes=-found.axes, descriptors=descriptors, words=nearest_words(descriptors)[:, 0])


def sift(
    grey: NDArray[np.uint8], most: int, mask: NDArray[np.uint8] | None = None
) -> tuple[Points, Points, NDArray[np.uint8]]:
    """The places, axes and descriptors of the strongest keypoints."""
    import cv2

    detector = cv2.SIFT.create(0 if mask is not None else most, contrastThreshold=_CONTRAST)
    found, values = detector.detectAndCompute(grey, mask)
    if not found:
        return NONE.places, NONE.axes, NONE.descriptors
    # OpenCV's order depends on its threads, and its own limit comes before the mask.
    table = np.array([(*each.pt, each.size, each.angle, -each.response) for each in found])
    best = np.lexsort(table.T)[:most]
    x, y, size, angle, _ = table[best].T
    roots = np.sqrt(values[best] / np.maximum(values[best].sum(axis=1, keepdims=True), 1))
    return x + 1j * y, size * np.exp(1j * np.radians(angle)), (512 * roots).clip(0, 255).astype(np.uint8)


def _in_view(picture: Image.Image, box: Box, zoom: float, margin: float, most: int) -> Keypoints:
    """Descriptors near the box's edge need the pixels beyond it."""
    start, end = np.array(box[:2], float), np.array(box[2:], float)
    first, last = np.maximum(start - margin, 0), np.minimum(end + margin, picture.size)
    width, height = np.maximum(np.rint(zoom * (last - first)), 1).astype(int).tolist()
    view = picture.convert("L").resize((width, height), Image.Resampling.BICUBIC, (*first, *last))
    (x0, y0), (x1, y1) = np.rint(zoom * (np.array([start, end]) - first)).astype(int).tolist()
    mask = np.zeros((height, width), np.uint8)
    mask[y0:y1, x0:x1] = 1
    places, axes, descriptors = sift(np.asarray(view), most, mask if margin else None)
    return Keypoints(
        complex(max(x1 - x0, 1), max(y1 - y0, 1)),
        (places - complex(x0, y0)).astype(np.complex64),
        axes.astype(np.complex64),
        descriptors,
        nearest_words(descriptors)[:, 0],
    )
