"""Which pictures the same clients chose, for M26 and M28."""

import numpy as np

from intently.core.arrays import Floats, Ints
from intently.core.clicks import Clicks

_MOST_CLICKS = 20  # of one client, or a bot would tie all pictures together
_DOUBT = 5


def chosen_by(clicks: Clicks, candidates: Ints) -> Floats:
    """A row for each client, with 1 for each of the candidates that it clicked."""
    order = np.lexsort((clicks.choices, clicks.choosers))
    _, starts, clients = np.unique(clicks.choosers[order], return_index=True, return_inverse=True)
    is_counted = np.arange(len(order)) - starts[clients] < _MOST_CLICKS
    table = np.zeros((len(starts), len(clicks.items) + 1), bool)  # the last column is for unknown ones
    table[clients[is_counted], clicks.choices[order][is_counted]] = True
    return table[:, clicks.positions(candidates)].astype(np.float32)


def co_clicks(some: Floats, others: Floats) -> Floats:
    """From columns of `chosen_by`: the clients that each pair shares, beside those that they have."""
    shared: Floats = some.T @ others / (np.sqrt(np.outer(some.sum(axis=0), others.sum(axis=0))) + _DOUBT)
    return shared
