"""M36: which concept some words choose, by weighted links that learn from use (Gao et al., ImageSaker)."""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping

import numpy as np

from intently.clicks.crowd import Crowd
from intently.clicks.privacy import oldest_kept
from intently.core.arrays import Floats, sigmoid
from intently.core.limits import VISITS_LEARNED_FROM
from intently.core.memo import Recent
from intently.core.query import VECTOR
from intently.core.visits import number_of, topic_of
from intently.core.words import stems_of
from intently.retrieval.concepts.book import Book
from intently.retrieval.words.syntax import parse
from intently.store.activity import concepts as stored
from intently.store.activity.visits import COUNTED, NEWEST_FIRST
from intently.store.catalogue.records import AMONG, among
from intently.store.derived.analysis import runs_of

_LEAST_WEIGHT = 0.3
_PRIOR_TRIALS = 5
_FEWEST_CHOOSERS = 3  # of a concept that the owner has not linked, before it counts for everybody

Weights = dict[str, float]  # by a concept's key
Trials = defaultdict[str, Counter[str]]  # by person, how often each concept was chosen; "" is none

_PERSON = "coalesce('client ' || client, id)"
_CHOICES = (
    f"SELECT {_PERSON}, concept, count(*) FROM choices JOIN visits ON visit = row "
    f"WHERE choices.topic {AMONG} AND time >= ? GROUP BY 1, 2 ORDER BY max(time) DESC LIMIT ?"
)
_CLICKS = (
    f"SELECT DISTINCT {_PERSON}, thing FROM events JOIN (SELECT row, id, client FROM visits WHERE topic = ? "
    f"AND time >= ? AND {COUNTED} {NEWEST_FIRST} LIMIT ?) ON visit = row WHERE action != 'dislike'"
)


class Network:
    """Serves one snapshot. What it learns is read from the log each time, and so goes with the visits."""

    def __init__(self, book: Book, crowd: Crowd) -> None:
        self._book, self._crowd = book, crowd
        self._links = Recent[int, dict[str, tuple[set[str], Weights]]](1)

    def choose(self, text: str, results: Floats | None = None) -> str | None:
        """The concept with the largest summed weight, if that is enough."""
        best, weight = next(iter(self.weights(text, results).items()), (None, 0.0))
        return best if weight >= _LEAST_WEIGHT else None

    def weights(self, text: str, results: Floats | None = None) -> Weights:
        """Summed over the linked keywords that the text holds, the heaviest first.

        A text with none is a keyword itself. Its links are guessed from the vectors of its `results`, if any.
        """
        edition = stored.edition(self._book.activity)
        if not edition and results is None:
            return {}
        topic, stems = topic_of(text), stems_of(runs_of(parse(text).words))
        linked = self._links.get(edition, self._read_links) if edition else {}
        keywords = {
            word: links for word, (own, links) in linked.items() if word == topic or (own and own <= stems)
        }
        summed = defaultdict[str, float](float)
        for keyword, links in (keywords or {topic: self._guessed(results)}).items():
            for key, weight in self._learned(links, {number_of(keyword), number_of(topic)}).items():
                summed[key] += weight
        return dict(sorted(summed.items(), key=lambda pair: -pair[1]))

    def _guessed(self, results: Floats | None) -> Weights:
        if results is None or not len(results):
            return {}
        keys = list(self._book.entries())
        return dict(zip(keys, self._chances(keys, results).mean(axis=1).tolist(), strict=True))

    def _learned(self, links: Weights, topics: set[int]) -> Weights:
        trials, known = self._choices(topics), self._book.entries()
        choosers = Counter(key for own in trials.values() for key in own)
        chosen = (key for key, count in choosers.items() if count >= _FEWEST_CHOOSERS)
        keys = [key for key in dict.fromkeys([*links, *chosen]) if key in known]
        if keys and self._crowd.activity.exists:
            self._add_clicks(trials, topics, keys)
        return learned_weights({key: links.get(key, 0.0) for key in keys}, trials.values())

    def _choices(self, topics: set[int]) -> Trials:
        trials, activity = Trials(Counter), self._crowd.activity
        if activity.exists:
            rows = activity.reader.rows(_CHOICES, among(topics), oldest_kept(activity), VISITS_LEARNED_FROM)
            for person, key, count in rows:
                trials[person][key] += count
        return trials

    def _add_clicks(self, trials: Trials, topics: set[int], keys: list[str]) -> None:
        """A click goes to its picture's likeliest concept, or to none if it shows none of them."""
        activity, snapshot = self._crowd.activity, self._book.snapshot
        limits = (oldest_kept(activity), VISITS_LEARNED_FROM)
        rows = [row for topic in topics for row in activity.reader.rows(_CLICKS, topic, *limits)]
        clicked = self._crowd.things.candidates(np.array([thing for _, thing in rows], np.int64))
        if len(seen := np.flatnonzero(np.append(snapshot.has_picture, False)[clicked])):
            chances = self._chances(keys, snapshot.features(VECTOR, clicked[seen]))
            for at, own in zip(seen, chances.T, strict=True):
                trials[rows[at][0]][keys[own.argmax()] if own.max() >= 0.5 else ""] += 1

    def _chances(self, keys: list[str], vectors: Floats) -> Floats:
        """A row for each concept."""
        odds = [self._book.named(key).log_odds(vectors) for key in keys]
        return sigmoid(np.reshape(odds, (len(keys), len(vectors))))

    def _read_links(self) -> dict[str, tuple[set[str], Weights]]:
        links = defaultdict[str, Weights](dict)
        for keyword, key, weight in stored.links(self._book.activity.reader):
            links[keyword][key] = weight
        return {keyword: (stems_of(runs_of(keyword)), own) for keyword, own in links.items()}


def learned_weights(start: Mapping[str, float], people: Collection[Counter[str]]) -> Weights:
    """w = (5·w₀ + chosen) / (5 + trials), where all of one person's trials share one between them."""
    return {
        key: (_PRIOR_TRIALS * weight + sum(own[key] / own.total() for own in people))
        / (_PRIOR_TRIALS + len(people))
        for key, weight in start.items()
    }
