"""Learning an order from pairs."""

import numpy as np

from intently.core.arrays import Floats
from intently.learning.linear import svm

_FOLDS = 3


def ranking_svm(differences: Floats, strength: float = 1.0) -> Floats:
    """The w that minimises ½‖w‖² + strength × Σ max(0, 1 − w·d)², each d being greater less lesser."""
    # Mirrored pairs leave no use for a bias. They double the loss, which the shrinking undoes.
    shrunk = differences * np.sqrt(strength / 2)
    weights = svm(np.vstack([shrunk, -shrunk]), np.arange(2 * len(shrunk)) < len(shrunk))
    direction: Floats = weights[:-1] * np.sqrt(strength / 2)
    return direction


def held_out_margins(differences: Floats) -> Floats:
    """Each pair's margin under a ranking SVM that has not seen it."""
    folds, margins = np.arange(len(differences)) % _FOLDS, np.zeros(len(differences))
    for fold in range(_FOLDS if len(differences) > 1 else 0):
        margins[folds == fold] = differences[folds == fold] @ ranking_svm(differences[folds != fold])
    return margins
