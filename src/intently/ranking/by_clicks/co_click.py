"""M26: people who chose this also chose that (Jing, Covell, Tsai and Rehg, 2013)."""

import numpy as np

from intently.core.arrays import Floats, Ints
from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.learning.graphs import squared_distances
from intently.learning.metrics import gains_of, weights_near_one
from intently.ranking.by_clicks.click_pool import ClickPool
from intently.ranking.by_clicks.together import chosen_by, co_clicks
from intently.ranking.method import Method, Need
from intently.ranking.parts.likeness import stacked, standardised

_TRIPLETS = 1000
_USUAL_SQUARE = 10.0  # of the distance between two results, in margins
_SAME_PICTURE = 1e-5  # the squared distance that rounding can make


def rank(query: Query, pool: Pool) -> Ranking:
    clicks, examples, notes = ClickPool(query, pool), stacked(query.like), []
    known, chosen = clicks.known, chosen_by(clicks.clicks, clicks.known.candidates)
    is_example = squared_distances(known.vectors, examples).min(axis=1) < _SAME_PICTURE
    together = co_clicks(chosen, chosen[:, is_example]).max(axis=1, initial=0)
    if not together[~is_example].any():
        notes.append("nobody clicked the example along with another picture, so only distance counts")
    scale = np.ones(examples.shape[1], np.float32)
    if len(triplets := _triplets(chosen[:, clicks.results])):
        scale = np.sqrt(learned_weights(known.vectors[clicks.results], triplets))
    else:
        notes.append("too few pictures were clicked together to learn a distance, so it is the plain one")
    distances = squared_distances(known.vectors * scale, examples * scale).min(axis=1)
    among = np.isin(np.arange(len(known)), clicks.results) & ~is_example
    return clicks.ranking(
        standardised(known, together, among) + standardised(known, -distances, among), *notes
    )


def learned_weights(vectors: Floats, triplets: Ints) -> Floats:
    usual = max(2 * float(vectors.var(axis=0).sum()), _SAME_PICTURE)
    return weights_near_one(gains_of(vectors, triplets) * (_USUAL_SQUARE / usual))


def _triplets(chosen: Floats) -> Ints:
    """A picture, one that was clicked with it, and one that was clicked with it less."""
    together = co_clicks(chosen, chosen).astype(float)
    np.fill_diagonal(together, 0)
    if not len(pairs := np.argwhere(together)):
        return np.zeros((0, 3), np.int64)
    random, strengths = np.random.default_rng(0), together[*pairs.T]
    first, near = random.choice(pairs, _TRIPLETS, p=strengths / strengths.sum()).T
    far = random.integers(len(together), size=_TRIPLETS)
    is_telling = (together[first, near] > together[first, far]) & (far != first)
    triplets: Ints = np.column_stack([first, near, far])[is_telling]
    return triplets


METHOD = Method(
    "co-click",
    "what was clicked with the example, and a distance learned from that",
    rank,
    (Need.CLICKS, Need.EXAMPLE),
)
