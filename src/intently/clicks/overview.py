"""Summing up the log, query by query. SQLite sorts on disk, so a large log takes little memory."""

from collections.abc import Sequence

from intently.core.insights import Curve, Insights, LoggedQuery
from intently.core.visits import iso_time, number_of, topic_of
from intently.learning.position import PositionBias
from intently.store.catalogue.records import AMONG, among
from intently.store.database import Database

# As logged or, where a log does not say, an empty first page.
FOUND_NOTHING = "coalesce(matches = 0, length(shown) = 0 AND skipped = 0, 0)"

_SUMS = f"""
CREATE TEMP TABLE sums AS
WITH pages AS (
    SELECT topic, client, time, is_narrowed, skipped = 0 AS is_first,
        shown NOT NULL OR stamp != 0 AS is_search,
        NOT is_narrowed AND {FOUND_NOTHING} AS is_empty,
        (SELECT coalesce(sum(count), 0) FROM events WHERE visit = row AND action != 'dislike') AS clicks
    FROM visits WHERE {{choice}} LIMIT -1 OFFSET 0  -- or each use of `clicks` would read the events again
)
SELECT topic, sum(is_first) AS searches, count(DISTINCT client) AS clients, sum(clicks) AS clicks,
    sum(is_first AND is_search AND clicks) * 1.0 / sum(is_first AND is_search) AS click_rate,
    count(DISTINCT client)  -- a search without a client is one of its own, and so is each click of a total
        + total(iif(client IS NULL AND is_first, iif(is_search, 1, max(clicks, 1)), 0)) AS people,
    2 * sum(is_first AND is_empty) > sum(is_first AND NOT is_narrowed) AS finds_nothing,
    min(time) AS first, max(time) AS last
FROM pages GROUP BY topic
"""


def overview(db: Database, queries: Sequence[str], since: int, limit: int, bias: PositionBias) -> Insights:
    """Of all queries, or of those that are named. `db` is a connection for this alone."""
    choice, parameters = "+time >= ?", list[object]([since])
    if queries:
        choice += f" AND topic {AMONG}"
        parameters.append(among(number_of(topic_of(each)) for each in queries))
    db.rows("BEGIN")  # so that all figures are of one moment
    db.rows(_SUMS.format(choice=choice), *parameters)
    [(searches, clicks, first, last)] = db.rows(
        "SELECT total(searches), total(clicks), min(first), max(last) FROM sums"
    )
    clients = db.value(f"SELECT count(DISTINCT +client) FROM visits NOT INDEXED WHERE {choice}", *parameters)

    def listed(kind: str) -> tuple[LoggedQuery, ...]:
        sql = (
            "SELECT text, searches, clients, clicks, click_rate "
            "FROM sums CROSS JOIN topics ON number = topic "
            f"WHERE text != '' AND {kind} ORDER BY sums.people DESC, clicks DESC, text LIMIT ?"
        )
        return tuple(LoggedQuery(*row) for row in db.rows(sql, limit))

    lists = listed("1"), listed("finds_nothing"), listed("NOT (finds_nothing OR clicks)")
    return Insights(
        int(searches),
        int(clicks),
        clients,
        first and iso_time(first),
        last and iso_time(last),
        *lists,
        _curves(db, since, bias),
    )


def _curves(db: Database, since: int, bias: PositionBias) -> tuple[Curve, ...]:
    """For the whole log, as far down as it has shown results."""
    layouts = db.rows(
        "SELECT columns, sum(skipped = 0), max(skipped + length(shown) / 8) FROM visits "
        "WHERE +time >= ? AND length(shown) GROUP BY 1 ORDER BY 2 DESC, 1",
        since,
    )
    return tuple(
        Curve(
            columns, searches, tuple(bias.curve(columns)[:depth].round(4).tolist()), bias.is_measured(columns)
        )
        for columns, searches, depth in layouts
    )
