"""Colour spaces that a file names by numbers instead of a profile: H.273 code points, and PNG's gamma."""

import re
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
from PIL import Image

from intently.core.arrays import Floats

# The x and y of white, red, green and blue.
_SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
_P3 = (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06)
_PRIMARIES = {9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046), 11: _P3, 12: _P3}
_LEVELS = np.linspace(0, 1, 256, dtype=np.float32)
_KNEE = 0.6  # of diffuse white; brighter light is squeezed into what remains
_CODES = re.compile(rb"\0\0\0\x04cICP(.)(.)|colrnclx\0(.)\0(.)", re.DOTALL)


def code_points(data: bytes) -> tuple[int, int] | None:
    """The primaries and transfer of a PNG, AVIF or HEIF file, which Pillow does not pass on."""
    end = data.find(b"IDAT" if data.startswith(b"\x89PNG") else b"ipma")
    found = _CODES.search(data, 0, max(end, 0))
    return (ord(found[1] or found[3]), ord(found[2] or found[4])) if found else None


def from_coded(image: Image.Image, info: Mapping[Any, Any]) -> Image.Image:
    """Convert an RGB picture to sRGB. One that is nearly that already is left alone."""
    primaries, curve = _SRGB, None
    if codes := info.get("code_points"):
        primaries, curve = _PRIMARIES.get(codes[0], _SRGB), _CURVES.get(codes[1])
    elif "srgb" not in info and 0.1 < (gamma := info.get("gamma", 0)) < 10:
        stated = info.get("chromaticity", ())
        primaries = stated if len(stated) == 8 and min(stated[1::2]) > 0 else _SRGB
        curve = (lambda levels: levels ** (1 / gamma)) if abs(gamma - 1 / 2.2) > 0.02 else None
    if curve is None and np.allclose(primaries, _SRGB, atol=0.005):
        return image
    try:
        matrix = np.linalg.solve(_to_xyz(_SRGB), _to_xyz(primaries))
    except np.linalg.LinAlgError:
        return image
    matrix /= matrix.sum(axis=1, keepdims=True)  # white stays white
    light = ((curve or _srgb_light)(_LEVELS)[np.asarray(image)] @ matrix.T.astype(np.float32)).clip(0, 1)
    levels = np.where(light <= 0.0031308, 12.92 * light, 1.055 * light ** (1 / 2.4) - 0.055)
    return Image.fromarray((255 * levels).round().astype(np.uint8))


def _to_xyz(primaries: tuple[float, ...]) -> Floats:
    x, y = np.array(primaries[::2]), np.array(primaries[1::2])
    xyz = np.stack([x, y, 1 - x - y]) / y
    matrix: Floats = xyz[:, 1:] * np.linalg.solve(xyz[:, 1:], xyz[:, 0])
    return matrix


def _srgb_light(levels: Floats) -> Floats:
    return np.where(levels <= 0.04045, levels / 12.92, ((levels + 0.055) / 1.055) ** 2.4)


def _pq_light(levels: Floats) -> Floats:
    root = levels ** (1 / 78.84375)
    nits = 10_000 * ((root - 0.8359375).clip(0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578125)
    return _tone_mapped(nits)


def _hlg_light(levels: Floats) -> Floats:
    bright = (np.exp((levels - 0.55991073) / 0.17883277) + 0.28466892) / 12
    return _tone_mapped(1000 * np.where(levels <= 0.5, levels**2 / 3, bright) ** 1.2)


def _tone_mapped(nits: Floats) -> Floats:
    light = nits / 203  # diffuse white, by ITU-R BT.2408
    return np.where(light < _KNEE, light, _KNEE + (1 - _KNEE) * np.tanh((light - _KNEE) / (1 - _KNEE)))


_CURVES: dict[int, Callable[[Floats], Floats]] = {8: lambda levels: levels, 16: _pq_light, 18: _hlg_light}
