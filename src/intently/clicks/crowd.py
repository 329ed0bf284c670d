"""What the log says about a query, ready for the methods."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from intently.clicks.bias import kept_bias
from intently.clicks.impressions import Impressions
from intently.clicks.kin import Topic, kin_of
from intently.clicks.privacy import now, oldest_kept
from intently.clicks.things import Things
from intently.core.clicks import Clicks
from intently.core.limits import VISITS_LEARNED_FROM
from intently.core.memo import Recent
from intently.core.visits import DAY, Thing, number_of, topic_of
from intently.learning.position import PositionBias
from intently.retrieval.corpora.snapshot import Snapshot
from intently.retrieval.words.syntax import parse
from intently.retrieval.words.thesaurus import thesaurus_with
from intently.store.activity.access import Activity
from intently.store.activity.dispensable import Dispensable
from intently.store.activity.visits import COUNTED, NEWEST_FIRST
from intently.store.folder import SYNONYMS
from intently.store.model import Model

_ENOUGH_VISITS = 100  # with which a query does without its kin
_MOST_KEPT = 500


class Heard(NamedTuple):
    """One query's clicks, by the log's numbers and by a snapshot's candidates."""

    by_number: Clicks
    by_candidate: Clicks


class Crowd:
    """Serves one snapshot. Clicks have the age that they had at `when`, or else now."""

    def __init__(self, snapshot: Snapshot, model: Model, activity: Activity, when: int | None = None) -> None:
        self.activity = Dispensable(activity)
        self.things = Things(snapshot, self.activity)
        self._snapshot, self._model, self._when = snapshot, model, when
        self._heard, self._biases = Recent[object, Heard](_MOST_KEPT), Recent[int, PositionBias](1)

    def hear(self, text: str, best: Callable[[], Sequence[Thing | None]]) -> Heard | None:
        """`best` gives the query's best results, by which its kin are found.

        Visits since the latest click are left for the next one, so that mere searching changes no order.
        """
        if not (self.activity.exists and (words := parse(text).words)):
            return None
        number, db = number_of(topic_of(text)), self.activity.reader
        sql = "SELECT visits, version, clicked_at FROM topics WHERE number = ? AND clicked_at NOT NULL"
        own = db.rows(sql, number)
        topics = [Topic(number, *each[1:]) for each in own]
        if not own or own[0][0] < _ENOUGH_VISITS:
            things = [thing.number for thing in best() if thing]
            thesaurus = thesaurus_with(self._snapshot.store.folder / SYNONYMS)
            topics += kin_of(words, number, things, self.activity, self._model, thesaurus) if things else []
        if not topics:
            return None
        edition, today = self.activity.setting("edition", 0), (self._when or now()) // DAY
        return self._heard.get((*topics, edition, today), lambda: self._read(topics, today * DAY))

    @property
    def bias(self) -> PositionBias:
        if not self.activity.exists:
            return PositionBias()
        return self._biases.get(self.activity.setting("edition", 0), lambda: kept_bias(self.activity.reader))

    def _read(self, topics: list[Topic], today: int) -> Heard:
        choice = f"topic = ? AND time BETWEEN ? AND ? AND {COUNTED} {NEWEST_FIRST} LIMIT ?"
        db, oldest, parts = self.activity.reader, oldest_kept(self.activity), []
        for topic in topics:
            seen = Impressions.read(
                db, choice, topic.number, oldest, topic.clicked_at, VISITS_LEARNED_FROM // len(topics)
            )
            parts.append(seen.tally(self.bias, today).weighted(topic.weight))
        whole = Clicks.joined(parts)
        candidates = self.things.candidates(whole.items)
        return Heard(whole, whole.among(candidates, self._snapshot.candidates.groups))
