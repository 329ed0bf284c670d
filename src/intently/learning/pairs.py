"""Learning an order from pairs."""

import numpy as np

from intently.core.arrays import Floats
from intently.learning.linear import svm


def ranking_svm(differences: Floats) -> Floats:
    """The w that minimises ½‖w‖² + Σ max(0, 1 − w·d)², where each d is the greater point less the lesser."""
    # Mirrored pairs leave no use for a bias. They double the loss, which the shrinking undoes.
    shrunk = differences / np.sqrt(2)
    weights = svm(np.vstack([shrunk, -shrunk]), np.arange(2 * len(shrunk)) < len(shrunk))
    direction: Floats = weights[:-1] / np.sqrt(2)
    return direction
