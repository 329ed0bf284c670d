"""Logged queries that mean the same as a query, so that their clicks can serve it too."""

from collections.abc import Sequence
from typing import NamedTuple

from intently.core.arrays import Floats, unit
from intently.retrieval.syntax import parse
from intently.store.activity import Activity
from intently.store.model import Model
from intently.store.records import AMONG, among, feature_bytes, features_from

_COMPARED = 3
_LEAST_COSINE, _FULL_COSINE = 0.6, 0.8


class Topic(NamedTuple):
    number: int
    version: int
    clicked_at: int
    weight: float = 1.0


def kin_of(words: str, own: int, best: Sequence[int], activity: Activity, model: Model) -> list[Topic]:
    """Of the queries whose visitors chose this one's best results, those that the model reads alike.

    A logged query is embedded when it is first compared, since a log holds far more than will ever be.
    """
    rows = activity.reader.rows(
        "SELECT number, version, clicked_at, text, iif(space = ?, vector, NULL) FROM topics JOIN ("
        f"SELECT topic, total(clicks) AS shared FROM favourites WHERE thing {AMONG} AND topic != ? "
        f"GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_COMPARED}) ON topic = number",
        *(model.space().id, among(best), own),
    )
    kin = []
    for number, version, clicked_at, text, stored in rows:
        vector = features_from([stored or _embedded(number, text, activity, model)])[0]
        cosine = float(_meaning(vector, model) @ _meaning(model.text_vector(words), model))
        if (weight := min((cosine - _LEAST_COSINE) / (_FULL_COSINE - _LEAST_COSINE), 1)) > 0:
            kin.append(Topic(number, version, clicked_at, round(weight, 3)))
    return kin


def _embedded(topic: int, text: str, activity: Activity, model: Model) -> bytes:
    vector = feature_bytes(model.text_vector(parse(text).words))
    sql = "UPDATE topics SET space = ?, vector = ? WHERE number = ?"
    activity.writer.rows(sql, model.space().id, vector, topic)
    return vector


def _meaning(vector: Floats, model: Model) -> Floats:
    return unit(vector - model.encoder().average_text)
