"""Array types, and small operations that many steps use."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.floating[Any]]
Ints = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]


def unit(vectors: Floats) -> Floats:
    """Scale the last axis to length one. A zero vector stays zero."""
    scaled: Floats = vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)
    return scaled


def positions_of(values: Ints, ascending: Ints) -> Ints:
    """Where in an ascending array each of the values lies. Values that it lacks are left out."""
    at = np.searchsorted(ascending, values)
    inside = at < len(ascending)
    found: Ints = at[inside][ascending[at[inside]] == values[inside]]
    return found
