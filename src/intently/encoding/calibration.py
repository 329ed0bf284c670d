"""What was measured on labelled pictures, to turn one model's cosines into chances of a match."""

import json
from dataclasses import asdict, dataclass, field
from functools import cache

import numpy as np

from intently.core.arrays import Floats
from intently.encoding.encoder import Space
from intently.encoding.recipes import statistics_path

_NUMBERS, _VECTORS = "calibration.json", "calibration.npz"


@dataclass(frozen=True, slots=True)
class Calibration:
    """The defaults are plain thresholds, for a model that scripts/calibrate_matches.py has not measured."""

    # Weights of a query's traits, which retrieval/scoring/confidence.py names.
    answerable: dict[str, float] = field(default_factory=lambda: {"top": 1.0})
    leniency: dict[str, float] = field(default_factory=dict)
    slope: float = 1.0  # from a score to its log-odds of a match
    errors: list[float] = field(default_factory=list)  # quantiles of reference queries' difficulty
    example_cosine: float = 0.75  # at which a picture matches an example, both less the mean picture
    example_slope: float = 20.0
    mean_picture: Floats | None = None
    name_probe: Floats | None = None  # gives 1 for a name's vector, and 0 for a thing's
    strangers: Floats | None = None  # the vectors of some ordinary names


@cache
def calibration_of(space_id: str) -> Calibration:
    if not statistics_path(space_id, _NUMBERS).exists():
        return Calibration()
    with np.load(statistics_path(space_id, _VECTORS)) as stored:
        vectors = {name: values.astype(np.float32) for name, values in stored.items()}
    return Calibration(**json.loads(statistics_path(space_id, _NUMBERS).read_bytes()), **vectors)


def average_text_of(space: Space) -> Floats:
    path = statistics_path(space.id, "average-text.npy")
    average: Floats = np.load(path) if path.exists() else np.zeros(space.dimensions, np.float32)
    return average


def write_calibration(space_id: str, calibration: Calibration) -> None:
    values = asdict(calibration)
    vectors = {
        name: values.pop(name).astype(np.float16) for name in ("mean_picture", "name_probe", "strangers")
    }
    np.savez(statistics_path(space_id, _VECTORS), **vectors)
    rounded = json.loads(json.dumps(values), parse_float=lambda text: round(float(text), 4))
    statistics_path(space_id, _NUMBERS).write_text(json.dumps(rounded, indent=1) + "\n")
