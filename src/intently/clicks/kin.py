"""Logged queries that mean the same as a query, so that their clicks can serve it too."""

from collections.abc import Sequence
from contextlib import closing, suppress
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from intently.core.arrays import Floats, unit
from intently.core.errors import StoreError
from intently.retrieval.words.syntax import parse
from intently.retrieval.words.thesaurus import Thesaurus
from intently.store.activity.access import Activity
from intently.store.activity.migrations import FORMAT
from intently.store.catalogue.records import AMONG, among, feature_bytes, features_from
from intently.store.database import Database
from intently.store.derived.analysis import is_stop_word, stems
from intently.store.model import Model

_CONSIDERED, _COMPARED = 12, 3
_LEAST_SHARED, _FEWEST_CLICKS = 0.5, 10  # a share of fewer clicks is taken as a share of these
# The cosines, about the average text, between which a query comes to count in full.
_REWORDED, _REORDERED, _OTHER_WORDS = (0.55, 0.6), (0.78, 0.85), (0.6, 0.8)
_FILLERS = set(stems("photo photograph picture image"))
_NEGATIONS = {"no", "not"}


class Topic(NamedTuple):
    number: int
    version: int
    clicked_at: int
    weight: float = 1.0


def kin_of(
    words: str, own: int, best: Sequence[int], activity: Activity, model: Model, thesaurus: Thesaurus
) -> list[Topic]:
    """Of the queries whose visitors chose this one's best results, those that read alike.

    A logged query is embedded when it is first compared, since a log holds far more than will ever be.
    """
    rows = activity.reader.rows(
        "SELECT number, version, clicked_at, text, iif(space = ?, vector, NULL), "
        f"shared / max({_FEWEST_CLICKS}, (SELECT total(clicks) FROM favourites WHERE topic = number)) "
        "FROM topics JOIN ("
        f"SELECT topic, total(clicks) AS shared FROM favourites WHERE thing {AMONG} AND topic != ? "
        f"GROUP BY 1 ORDER BY 2 DESC, 1 LIMIT {_CONSIDERED}) ON topic = number ORDER BY shared DESC, number",
        *(model.space().id, among(best), own),
    )
    related = [(bars, row) for row in rows if (bars := _bars(words, parse(row[3]).words, row[5], thesaurus))]
    kin = []
    for bars, (number, version, clicked_at, text, stored, _) in related[:_COMPARED]:
        vector = features_from([stored or _embedded(number, text, activity, model)])[0]
        cosine = _meaning(vector, model) @ _meaning(model.text_vector(words), model)
        if weight := round(float(np.interp(cosine, bars, (0, 1))), 2):
            kin.append(Topic(number, version, clicked_at, weight))
    return kin


def _bars(words: str, other: str, shared: float, thesaurus: Thesaurus) -> tuple[float, float] | None:
    """The model reads "shoes for men" and "shoes for women" as alike as synonyms, so the wording has a say.

    Queries that share some words and differ in others are told apart on purpose.
    """
    ours, theirs = _wording(words, thesaurus), _wording(other, thesaurus)
    if _joined(other) in {_joined(each) for each in (words, *thesaurus.synonyms(words))}:
        return _REWORDED
    fits = np.array([[bool(one & another) for another in theirs] for one in ours], bool)
    if not fits.any():
        return _OTHER_WORDS if shared >= _LEAST_SHARED else None
    if not (fits.any(axis=0).all() and fits.any(axis=1).all()):
        return None
    return _REWORDED if len(ours) == len(theirs) and fits.diagonal().all() else _REORDERED


@lru_cache(maxsize=1 << 12)
def _wording(words: str, thesaurus: Thesaurus) -> list[set[str]]:
    """For each word that matters, its stem and those of its synonyms."""
    telling = (word for word in words.lower().split() if word in _NEGATIONS or not is_stop_word(word))
    return [
        {_joined(each) for each in (word, *thesaurus.synonyms(word))}
        for word in telling
        if _joined(word) not in _FILLERS
    ]


def _joined(words: str) -> str:
    return "".join(stems(words)) or words


def _embedded(topic: int, text: str, activity: Activity, model: Model) -> bytes:
    vector = feature_bytes(model.text_vector(parse(text).words))
    if activity.is_read_only:
        return vector
    # A search does not wait to keep it, as the log's own connections would.
    with suppress(StoreError), closing(Database(activity.path, FORMAT)) as db:
        db.rows("PRAGMA busy_timeout = 0")
        db.rows("UPDATE topics SET space = ?, vector = ? WHERE number = ?", model.space().id, vector, topic)
    return vector


def _meaning(vector: Floats, model: Model) -> Floats:
    return unit(vector - model.encoder().average_text)
