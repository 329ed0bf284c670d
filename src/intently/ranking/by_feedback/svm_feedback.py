"""M38: an SVM from rounds of yes and no, which asks about its own boundary (Tong and Chang, 2001).

The variants follow Tao, Tang, Li and Wu (2006), and Dong and Bhanu (2003).
"""

from dataclasses import replace

import numpy as np

from intently.core.arrays import Floats, Ints, Mask
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.learning.graphs import kernel
from intently.learning.kernels import kernel_margins
from intently.learning.mixtures import mixture_likelihoods
from intently.learning.subspace import principal_axes
from intently.ranking.asker import Asker, answers_of, at_random, latest
from intently.ranking.method import Method, Need, Option
from intently.ranking.parts.likeness import by_look

_MEMBERS = 10
_GAUSSIANS, _COMPONENTS = 3, 20
_LEAST_VARIANCE = 0.5  # as a share of the pool's mean one, since a few likes say little of their spread


def rank(query: Query, pool: Pool, variant: str = "single") -> Ranking:
    points, is_yes = _answers(query, pool)
    if not is_yes.any() or (is_yes.all() and variant != "mixture"):
        lacking = "dislike" if is_yes.any() else "like"
        return replace(pool.prior, notes=(f"until there is a {lacking}, this is the first stage's order",))
    return by_look(pool, _VARIANTS[variant](points, is_yes, pool.vectors))


def ask(query: Query, pool: Pool, choices: Ints, count: int, variant: str = "single") -> Ints:
    points, is_yes = _answers(query, pool)
    if is_yes.all() or not is_yes.any():
        return at_random(query, pool, choices, count)
    margins = _VARIANTS[variant](points, is_yes, pool.vectors)[choices]
    return choices[np.argsort(np.abs(margins), kind="stable")[:count]]


def _answers(query: Query, pool: Pool) -> tuple[Floats, Mask]:
    points, is_yes = answers_of(query, pool)
    return points[kept := latest(is_yes)], is_yes[kept]


def _single(points: Floats, is_yes: Mask, new: Floats) -> Floats:
    likeness = kernel(new)
    return kernel_margins(likeness(points, points), is_yes, likeness(new, points))


def _ensemble(points: Floats, is_yes: Mask, new: Floats) -> Floats:
    """Each member has all the yeses, as many noes drawn afresh, and half of the dimensions."""
    random, total, yeses = np.random.default_rng(0), np.zeros(len(new)), np.flatnonzero(is_yes)
    for _ in range(_MEMBERS):
        rows = np.append(yeses, random.choice(np.flatnonzero(~is_yes), len(yeses)))
        half = random.permutation(points.shape[1])[::2]
        total += _single(points[rows].take(half, axis=1), is_yes[rows], new.take(half, axis=1))
    return total / _MEMBERS


def _mixture(points: Floats, is_yes: Mask, new: Floats) -> Floats:
    centre = new.mean(axis=0)
    axes, variances = principal_axes(new - centre, _COMPONENTS)
    floor = _LEAST_VARIANCE * float(variances.mean()) + 1e-4
    liked, along = ((each - centre).astype(float) @ axes for each in (points[is_yes], new))
    return mixture_likelihoods(liked, along, _GAUSSIANS, floor)


_VARIANTS = {"single": _single, "ensemble": _ensemble, "mixture": _mixture}

METHOD = Method(
    "svm-feedback",
    "an SVM between likes and dislikes",
    rank,
    (Need.WORDS_OR_EXAMPLE,),
    options={"variant": Option.among(*_VARIANTS)},
)
ASKER = Asker(
    "svm-feedback",
    "the pictures nearest an SVM's boundary",
    ask,
    options={"variant": Option.among("single", "ensemble")},  # a mixture has no boundary
)
