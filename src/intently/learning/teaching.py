"""A classifier that starts from a hunch, and is corrected by a few answers."""

from dataclasses import dataclass

import numpy as np

from intently.core.arrays import Floats, Mask
from intently.learning.linear import logistic

# The prior, in log-odds: how far a hunch is trusted, and how far the answers may move that, the level, and
# the verdict on a typical picture.
_TRUST, _TRUST_DOUBT, _LEVEL_DOUBT, _LOOK_DOUBT = 0.8, 0.4, 2.0, 7.0
_LEAST_SPREAD = 0.3


@dataclass(frozen=True, slots=True)
class Classifier:
    weights: Floats
    trust: float
    bias: float

    def __call__(self, points: Floats, hunches: Floats) -> Floats:
        """The log-odds of a yes."""
        log_odds: Floats = points @ self.weights + self.trust * hunches + self.bias
        return log_odds


def taught(points: Floats, hunches: Floats, is_yes: Mask, usual: Floats, usual_hunch: float) -> Classifier:
    """Logistic regression with a Gaussian prior round the hunches, so answers of one kind, or none, will do.

    `usual` are points from all over the collection, which set the origin and the scale.
    """
    if not len(points):
        return Classifier(np.zeros(usual.shape[1], np.float32), _TRUST, 0.0)
    centre = usual.mean(axis=0)
    scale = _LOOK_DOUBT / max(float(np.sqrt(usual.var(axis=0).sum())), _LEAST_SPREAD)
    features = np.column_stack([scale * (points - centre), _TRUST_DOUBT * (hunches - usual_hunch)])
    basis = np.linalg.qr(features.T.astype(float)).Q  # the answers span few of the dimensions
    found = logistic(features @ basis, is_yes, 1.0, _TRUST * hunches, _LEVEL_DOUBT**-2)
    along = basis @ found[:-1]
    weights, more_trust = scale * along[:-1], _TRUST_DOUBT * float(along[-1])
    bias = found[-1] - weights @ centre - more_trust * usual_hunch
    return Classifier(weights.astype(np.float32), _TRUST + more_trust, float(bias))
