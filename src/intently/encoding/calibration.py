"""What was measured on labelled pictures, to turn one model's cosines into chances of a match."""

import json
from dataclasses import dataclass, field
from functools import cache

from intently.encoding.recipes import statistics_path

FILE = "calibration.json"


@dataclass(frozen=True, slots=True)
class Calibration:
    """The defaults are plain thresholds, for a model that scripts/calibrate_matches.py has not measured."""

    # Weights of a query's traits, which retrieval/confidence.py names.
    answerable: dict[str, float] = field(default_factory=lambda: {"top": 1.0})
    leniency: dict[str, float] = field(default_factory=dict)
    slope: float = 1.0  # from a score to its log-odds of a match
    errors: list[float] = field(default_factory=list)  # percentiles of reference queries' difficulty
    example_cosine: float = 0.75  # at which a picture matches an example, both less the mean picture
    example_slope: float = 20.0
    mean_picture: list[float] = field(default_factory=list)
    name_probe: list[float] = field(default_factory=list)  # gives 1 for a name's vector, and 0 for a thing's


@cache
def calibration_of(space_id: str) -> Calibration:
    path = statistics_path(space_id, FILE)
    return Calibration(**json.loads(path.read_bytes())) if path.exists() else Calibration()
