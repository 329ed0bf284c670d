"""Linear classifiers."""

from collections.abc import Callable

import numpy as np

from intently.core.arrays import Floats, Ints, Mask, sigmoid
from intently.learning.threads import one_thread

_FOLDS = 3
_FREE = 1e-6  # a penalty that only keeps the equations solvable
_STRENGTHS = (3.0, 30.0, 300.0)

# From signed margins to the loss of each, its slope and its curvature.
Loss = Callable[[Floats], tuple[Floats, Floats, Floats]]


def margins(weights: Floats, points: Floats) -> Floats:
    """The last row of `weights` is the bias."""
    values: Floats = points @ weights[:-1] + weights[-1]
    return values


def svm(points: Floats, is_positive: Mask) -> Floats:
    """The weights that minimise ½‖w‖² plus the squared hinge loss."""

    def loss(signed: Floats) -> tuple[Floats, Floats, Floats]:
        short = (1 - signed).clip(0)
        return short**2, -2 * short, 2.0 * (short > 0)

    return _newton(points, is_positive, loss, 1.0)


def logistic(
    points: Floats,
    is_positive: Mask,
    penalty: float = 0.01,
    offsets: Floats | float = 0.0,
    bias_penalty: float = _FREE,
) -> Floats:
    """`offsets` are log-odds that the points have already, to which their margins add."""
    head_start = np.where(is_positive, 1, -1) * offsets

    def loss(signed: Floats) -> tuple[Floats, Floats, Floats]:
        signed = signed + head_start
        wrong = sigmoid(-signed)
        return np.logaddexp(0, -signed), -wrong, wrong * (1 - wrong)

    return _newton(points, is_positive, loss, penalty, bias_penalty)


def svm_chances(points: Floats, is_positive: Mask, new: Floats) -> Floats:
    """An SVM's chance that each new point is positive, from a sigmoid fitted to held-out margins."""
    return sigmoid(margins(calibrated_svm(points, is_positive), new))


def calibrated_svm(points: Floats, is_positive: Mask) -> Floats:
    """An SVM's weights, scaled so that its margins are log-odds."""
    folds, held_out = np.arange(len(points)) % _FOLDS, np.zeros(len(points))
    for fold in range(_FOLDS):
        held_out[folds == fold] = margins(
            svm(points[folds != fold], is_positive[folds != fold]), points[folds == fold]
        )
    # Held-out margins of twins point the wrong way, which must not pass for skill.
    slope, bias = logistic(held_out[:, None], is_positive)
    weights: Floats = max(slope, 0) * svm(points, is_positive)
    weights[-1] += bias * (slope > 0)
    return weights


def softmax_regression(points: Floats, classes: Ints) -> Floats:
    """Weights with a column for each class. Cross-validation chooses the penalty."""
    from sklearn.linear_model import LogisticRegression
    from sklearn.model_selection import GridSearchCV

    model = LogisticRegression(class_weight="balanced", max_iter=500, tol=1e-3)
    with one_thread():
        best = GridSearchCV(model, {"C": _STRENGTHS}, scoring="neg_log_loss", cv=_FOLDS).fit(points, classes)
    weights = np.vstack([best.best_estimator_.coef_.T, best.best_estimator_.intercept_])
    return (np.hstack([0 * weights, weights]) if weights.shape[1] == 1 else weights).astype(np.float32)


def _newton(
    points: Floats, is_positive: Mask, loss: Loss, penalty: float, bias_penalty: float = _FREE
) -> Floats:
    """Hundreds of small fits are needed at a time, and scikit-learn's checks take longer than each."""
    signed = np.column_stack([points, np.ones(len(points))]) * np.where(is_positive, 1, -1)[:, None]
    penalties = np.append(np.full(points.shape[1], penalty), bias_penalty)

    def cost(weights: Floats) -> float:
        return float(penalties @ weights**2 / 2 + loss(signed @ weights)[0].sum())

    weights = np.zeros(signed.shape[1])
    for _ in range(50):
        _, slopes, curvatures = loss(signed @ weights)
        gradient = penalties * weights + slopes @ signed
        step = np.linalg.solve(signed.T * curvatures @ signed + np.diag(penalties), gradient)
        if gradient @ step < 1e-6:
            break
        before = cost(weights)
        while cost(weights - step) > before:
            step /= 2
        weights = weights - step
    return weights
