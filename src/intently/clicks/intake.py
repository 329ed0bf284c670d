"""Staging a log's records, with the log's numbers for their pictures and queries."""

from collections.abc import Callable, Iterator
from itertools import chain

from intently.clicks.formats.records import SHOWN, Event, Ignored, Line, Name, Search, Total
from intently.clicks.privacy import now
from intently.clicks.tally import BROKEN, LINE_BITS, UNKNOWN_PICTURE, Tally
from intently.clicks.things import Things
from intently.core.batches import batches
from intently.core.limits import MAX_LOGGED_HITS, MAX_LOGGED_QUERY_CHARS
from intently.core.visits import DAY, UNKNOWN, number_of, topic_of
from intently.retrieval.syntax import parse
from intently.store.database import Database
from intently.store.staging import stage

_BATCH_LINES, _BATCH_HITS = 2000, 50_000
_MOST_KEPT = 200_000  # names, and queries
_LONGEST_NAME = 2048
_NOTHING = UNKNOWN.to_bytes(8)

Row = tuple[object, ...]


class Intake:
    def __init__(self, db: Database, things: Things, pseudonym: Callable[[str], str], tally: Tally) -> None:
        self._db, self._things, self._pseudonym, self._tally = db, things, pseudonym, tally
        self._packed, self._topics = dict[Name, bytes](), dict[str, tuple[int, int]]()
        self._spelled, self._latest = list[Row](), now() + DAY  # a time without a zone may be hours ahead
        self.lines, self.partly_known, self.first_partly_known = 0, 0, ""

    def take(self, file: int, lines: Iterator[Line]) -> Iterator[int]:
        """Yields the number of lines so far, now and then."""
        searches, events, totals = (
            list[tuple[int, Search]](),
            list[tuple[int, Event]](),
            list[tuple[int, Total]](),
        )
        first, latest, hits = file << LINE_BITS, self._latest, 0
        for line, records in lines:
            origin = first + line
            for record in records:
                if type(record) is Event and record.time <= latest:
                    events.append((origin, record))
                elif type(record) is Search and record.time <= latest >= record.stamp:
                    searches.append((origin, record))
                    hits += len(record.hits or ())
                elif type(record) is Total and record.time <= latest:
                    totals.append((origin, record))
                elif isinstance(record, Ignored):
                    self._tally.ignore(record.kind)
                else:
                    self._tally.skip(BROKEN, origin, getattr(record, "reason", "its time is in the future"))
                    break
            self.lines += 1
            if not self.lines % _BATCH_LINES or hits > _BATCH_HITS:
                self._stage(searches, events, totals)
                searches, events, totals, hits = [], [], [], 0
                yield self.lines
        self._stage(searches, events, totals)

    def _stage(
        self,
        searches: list[tuple[int, Search]],
        events: list[tuple[int, Event]],
        totals: list[tuple[int, Total]],
    ) -> None:
        if len(self._packed) > _MOST_KEPT or len(self._topics) > _MOST_KEPT:
            self._packed, self._topics = {}, {}
        lists = [each.hits[:MAX_LOGGED_HITS] if each.hits else [] for _, each in searches]
        try:
            shown = self._pack(lists)
        except KeyError:
            self._look_up(set(chain.from_iterable(lists)))
            shown = self._pack(lists)
        self._look_up({each.item for _, each in events} | {each.item for _, each in totals})
        stage(
            self._db,
            searches=[self._search(*each, packed) for each, packed in zip(searches, shown, strict=True)],
            acts=self._events(events),
            totals=[self._total(*each) for each in totals if self._is_known(*each)],
            spelled=self._spelled,
        )
        self._spelled = []

    def _pack(self, lists: list[list[Name]]) -> list[bytes]:
        packed = self._packed.__getitem__
        return [b"".join(map(packed, names)) for names in lists]

    def _look_up(self, names: set[Name]) -> None:
        for batch in batches(names.difference(self._packed), 10_000):
            named = list[Row]()
            found = self._things.named([str(name)[:_LONGEST_NAME] for name in batch])
            for name, thing in zip(batch, found, strict=True):
                self._packed[name] = thing.number.to_bytes(8, "little", signed=True) if thing else _NOTHING
                if thing:
                    named.append((thing.number, *thing, self._packed[name]))
            stage(self._db, named=named)

    def _search(self, origin: int, search: Search, shown: bytes) -> Row:
        if _NOTHING in shown:
            self._note_unknown(origin, search)
        text = search.text[:MAX_LOGGED_QUERY_CHARS]
        topic, is_wordless = self._topics.get(text) or self._topic(text)
        return (
            *(search.id, search.stamp, text, topic, search.time),
            *(self._pseudonym(search.client), 0 if search.hits is None else bytearray(shown)),
            *(
                search.skipped,
                search.columns,
                search.matches,
                1 if search.is_narrowed else is_wordless,
                origin,
            ),
        )

    def _events(self, events: list[tuple[int, Event]]) -> list[Row]:
        """An impression of an unknown picture still takes up its place."""
        packed, pseudonym, number = self._packed, self._pseudonym, int.from_bytes
        return [
            (
                each.search, each.time, pseudonym(each.client),
                number(packed[each.item], "little", signed=True),
                each.action, each.ordinal, each.count, each.spot, origin,
            )
            for origin, each in events
            if packed[each.item] is not _NOTHING or self._is_known(origin, each) or each.action == SHOWN
        ]  # fmt: skip

    def _total(self, origin: int, total: Total) -> Row:
        text = total.text[:MAX_LOGGED_QUERY_CHARS]
        digest = number_of(f"{total.action} {total.time} {total.item}\n{text}")
        thing = int.from_bytes(self._packed[total.item], "little", signed=True)
        topic = self._topics.get(text) or self._topic(text)
        return digest, total.time, text, *topic, thing, total.action, total.count, origin >> LINE_BITS, origin

    def _topic(self, text: str) -> tuple[int, int]:
        """Its number, and 1 if it has no words."""
        topic = topic_of(text)
        found = self._topics[text] = number_of(topic), int(not (text[:1].isalnum() or parse(text).words))
        self._spelled.append((found[0], topic))
        return found

    def _is_known(self, origin: int, record: Event | Total) -> bool:
        if self._packed[record.item] is _NOTHING:
            self._tally.skip(UNKNOWN_PICTURE, origin, f"no picture is known as {str(record.item)[:200]!r}")
            return False
        return True

    def _note_unknown(self, origin: int, search: Search) -> None:
        self.partly_known += 1
        if not self.first_partly_known:
            name = next((each for each in search.hits or () if self._packed.get(each) is _NOTHING), "")
            self.first_partly_known = f"{str(name)[:200]!r} in {self._tally.location(origin)}"
