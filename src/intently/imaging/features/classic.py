"""Hand-made features of colour, edges, texture and shape (M5)."""

import numpy as np
from PIL import Image

from intently.core.arrays import Floats, Ints, unit
from intently.imaging.features.colour import histogram, hsv_bins

# The families in the order in which `classic_features` joins them, with their lengths.
CLASSIC_PARTS = {
    "centre colours": 32,
    "cell colours": 16 * 32,
    "colour moments": 3 * 9,
    "edge histogram": 16 * 5,
    "edge orientation": 36,
    "texture": 9 * 2,
    "gradients": 16 * 9,
    "hu moments": 7,
}

_SIDE, _GRID = 256, 4
_ROOT_2 = np.sqrt(2)
# Vertical, horizontal, the two diagonals, and no direction (Park, Jeon and Won, 2000).
_EDGE_FILTERS = np.array(
    [[1, -1, 1, -1], [1, 1, -1, -1], [_ROOT_2, 0, 0, -_ROOT_2], [0, _ROOT_2, -_ROOT_2, 0], [2, -2, -2, 2]]
)
_EDGE_THRESHOLD = 11


def classic_features(image: Image.Image) -> Floats:
    parts = classic_parts(image)
    return np.concatenate([parts[name].ravel() for name in CLASSIC_PARTS])


def classic_parts(image: Image.Image) -> dict[str, Floats]:
    square = image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR)
    hsv, grey = np.asarray(square.convert("HSV")), np.asarray(square.convert("L"), np.float32)
    colours, row = hsv_bins(hsv, (8, 2, 2)), _SIDE // _GRID
    strength, angle = _sobel(grey)
    gradients = [_orientations(*cell, bins=9) for cell in zip(_cells(strength), _cells(angle), strict=True)]
    return {
        "centre colours": histogram(colours[row:-row, row:-row], 32),
        "cell colours": np.stack([histogram(cell, 32) for cell in _cells(colours)]),
        "colour moments": np.stack([_moments(block) for block in (hsv[:row], hsv[-row:], hsv)]),
        "edge histogram": _edge_histogram(grey),
        "edge orientation": _orientations(strength, angle, bins=36) / max(strength.sum(), 1e-6),
        "texture": _haar_texture(grey),
        "gradients": unit(np.stack(gradients)),
        "hu moments": _hu_moments(strength),
    }


def _cells(plane: np.ndarray, across: int = _GRID) -> np.ndarray:
    """Cut a square into rows of pixels, one for each cell of a grid."""
    side = len(plane) // across
    return plane.reshape(across, side, across, side).swapaxes(1, 2).reshape(across**2, -1)


def _moments(hsv: Ints) -> Floats:
    """Each channel's mean, deviation and skew. Hue is an angle, so it is measured round its circular mean."""
    shares = np.stack([histogram(hsv[..., channel], 256) for channel in range(3)])
    levels = np.arange(256) / 256
    means = shares @ levels
    hue = np.angle(shares[0] @ np.exp(2j * np.pi * levels)) / (2 * np.pi)
    deviations = levels - means[:, None]
    deviations[0] = (levels - hue + 0.5) % 1 - 0.5
    means[0] = (hue + 1 / 6) % 1  # the seam lies at magenta, the rarest hue, and not at red
    spreads, skews = ((shares * deviations**power).sum(axis=1) for power in (2, 3))
    return np.concatenate([means, np.sqrt(spreads), np.cbrt(skews)])


def _edge_histogram(grey: Floats) -> Floats:
    blocks = 32  # across the picture, so 1,024 in all
    means = _cells(grey, 2 * blocks).mean(axis=1).reshape(2 * blocks, -1)
    responses = np.abs(_cells(means, blocks) @ _EDGE_FILTERS.T)
    votes = np.where(responses.max(axis=1) >= _EDGE_THRESHOLD, responses.argmax(axis=1), 5)
    return np.stack([histogram(cell, 6)[:5] for cell in _cells(votes.reshape(blocks, blocks))])


def _sobel(grey: Floats) -> tuple[Floats, Floats]:
    """Each pixel's gradient: its strength, and its direction in half turns."""
    padded = np.pad(grey, 1, mode="edge")
    across, down = padded[:, 2:] - padded[:, :-2], padded[2:] - padded[:-2]
    across = across[:-2] + 2 * across[1:-1] + across[2:]
    down = down[:, :-2] + 2 * down[:, 1:-1] + down[:, 2:]
    return np.sqrt(across**2 + down**2), np.arctan2(down, across) / np.pi


def _orientations(strength: Floats, angle: Floats, bins: int) -> Floats:
    nearest = np.floor(angle * bins + 0.5).astype(np.int32) % bins
    return np.bincount(nearest.ravel(), strength.ravel(), bins).astype(np.float64)


def _haar_texture(grey: Floats) -> Floats:
    haar = np.array([[1, 1, 1, 1], [1, -1, 1, -1], [1, 1, -1, -1], [1, -1, -1, 1]], np.float32) / 4
    measures = []
    for _ in range(3):
        bands = haar @ _cells(grey, len(grey) // 2).T
        grey, details = bands[0].reshape(len(grey) // 2, -1), bands[1:]
        measures += [np.abs(details).mean(axis=1), details.std(axis=1)]
    return np.concatenate(measures)


def _hu_moments(strength: Floats) -> Floats:
    edges = (strength > 8 * _EDGE_THRESHOLD).astype(np.float64)
    mass, steps = edges.sum(), np.arange(_SIDE)
    if not mass:
        return np.zeros(7)
    xs, ys = (np.vander(steps - edges.sum(axis) @ steps / mass, 4, increasing=True) for axis in (0, 1))
    n = xs.T @ edges.T @ ys / mass ** (1 + np.add.outer(range(4), range(4)) / 2)
    # Hu's seven invariants, through complex moments (Flusser, 2000).
    c20 = complex(n[2, 0] - n[0, 2], 2 * n[1, 1])
    c21 = complex(n[3, 0] + n[1, 2], n[2, 1] + n[0, 3])
    c30 = complex(n[3, 0] - 3 * n[1, 2], 3 * n[2, 1] - n[0, 3])
    fifth, sixth = c30 * c21.conjugate() ** 3, c20 * c21.conjugate() ** 2
    hu = np.array(
        [n[2, 0] + n[0, 2], abs(c20) ** 2, abs(c30) ** 2, abs(c21) ** 2, fifth.real, sixth.real, fifth.imag]
    )
    logs: Floats = np.sign(hu) * np.log1p(np.abs(hu) * 1e6)
    return logs
