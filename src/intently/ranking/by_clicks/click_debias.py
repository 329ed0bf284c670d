"""M23: rank by clicks, less the advantage of being shown first (Joachims, Swaminathan and Schnabel, 2017)."""

from intently.core.pool import Pool, Ranking
from intently.core.query import Query
from intently.ranking.by_clicks.click_pool import ClickPool
from intently.ranking.method import Method, Need

_DOUBT = 5  # impressions


def rank(query: Query, pool: Pool) -> Ranking:
    clicks = ClickPool(query, pool)
    counts, shown = clicks.counts, clicks.shown
    rates = counts.corrected / (counts.shown + _DOUBT)
    notes = ("the log does not say where some clicks were made, so those are not corrected",)
    return Ranking(
        rates[: len(shown)],
        shown.prior.evidence,
        shown.unless(pool),
        notes=notes if counts.unplaced.any() else (),
    )


METHOD = Method("click-debias", "click rate, corrected for position", rank, (Need.CLICKS,))
