"""What scripts/fit_merging.py learned for one schedule of merges, and the file that holds it.

By a layer's name, it has:
- `merging.probes`: from a normed token to how much it matters, its weight in a merge, and its looks;
- `merging.mends`: what is added to a token that takes in another;
- `self_attn.size_powers`: by head, the power of a token's size to which it draws attention;
- for each linear layer, a change to its `bias`, and one to its weight of low rank, as `inputs.T @ outputs`.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from intently.core.arrays import Floats

Corrections = Mapping[str, Floats]

_STEPS = ".steps"


def corrections_file(recipe: str) -> str:
    return f"corrections-{recipe}.npz"


def write_corrections(path: Path, corrections: Corrections) -> None:
    """Each row is rounded to eight bits."""
    stored: dict[str, Any] = {}
    for name, values in corrections.items():
        stored[name + _STEPS] = steps = np.abs(values).max(axis=-1, keepdims=True) / 127 + 1e-12
        stored[name] = np.rint(values / steps).astype(np.int8)
    np.savez_compressed(path, **stored)


def read_corrections(path: Path) -> Corrections:
    with np.load(path) as stored:
        return {name: stored[name] * stored[name + _STEPS] for name in stored if not name.endswith(_STEPS)}
