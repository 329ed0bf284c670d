"""Staging a log's records, with the log's numbers for their pictures and queries."""

from collections import defaultdict
from collections.abc import Callable, Iterator

from intently.clicks.imports.formats.records import (
    SHOWN,
    Event,
    Forgetting,
    Ignored,
    Line,
    Name,
    Search,
    Total,
)
from intently.clicks.imports.tally import BROKEN, LINE_BITS, UNKNOWN_PICTURE, Tally
from intently.clicks.privacy import now
from intently.clicks.things import Things
from intently.core.batches import batches
from intently.core.limits import MAX_LOGGED_HITS, MAX_LOGGED_QUERY_CHARS
from intently.core.visits import DAY, UNKNOWN, number_of, topic_of
from intently.retrieval.words.syntax import parse
from intently.store.activity.staging import stage
from intently.store.database import Database

_BATCH_LINES, _BATCH_NAMES = 1000, 20_000
_MOST_KEPT = 200_000  # names, and queries
_LONGEST_NAME = 2048
_NOTHING = UNKNOWN.to_bytes(8)

Row = tuple[object, ...]


class Intake:
    """A record becomes a row at once. One with a new name waits until a batch of names is looked up."""

    def __init__(self, db: Database, things: Things, pseudonym: Callable[[str], str], tally: Tally) -> None:
        self._db, self._things, self._pseudonym, self._tally = db, things, pseudonym, tally
        self._numbers, self._packed = dict[Name, int](), dict[Name, bytes]()  # by name
        self._topics, self._latest = dict[str, tuple[int, int]](), now() + DAY  # a zone may be left out
        self._searches, self._acts, self._totals, self._spelled = (list[Row]() for _ in range(4))
        self._rare = defaultdict[str, list[Row]](list)  # by table, rows that only our own exports give
        self._waiting, self._new = list[tuple[int, Search | Event | Total]](), set[Name]()
        self.lines, self.partly_known, self.first_partly_known = 0, 0, ""

    def take(self, file: int, lines: Iterator[Line]) -> Iterator[int]:
        """Yields the number of lines so far, now and then."""
        first, latest = file << LINE_BITS, self._latest
        for line, records in lines:
            for record in records:
                if type(record) is Event and record.time <= latest:
                    self._event(first + line, record)
                elif type(record) is Search and record.time <= latest >= record.stamp:
                    self._search(first + line, record)
                elif type(record) is Total and record.time <= latest:
                    self._total(first + line, record)
                elif type(record) is Forgetting and record.time <= latest:
                    self._rare["forgettings"].append((record.digest, record.time))
                elif isinstance(record, Ignored):
                    self._tally.ignore(record.kind)
                else:
                    self._tally.skip(
                        BROKEN, first + line, getattr(record, "reason", "its time is in the future")
                    )
                    break
            self.lines += 1
            if not self.lines % _BATCH_LINES or len(self._new) > _BATCH_NAMES:
                self._stage()
                yield self.lines
        self._stage()

    def _search(self, origin: int, search: Search) -> None:
        hits = search.hits or []
        del hits[MAX_LOGGED_HITS:]
        try:
            shown = b"".join(map(self._packed.__getitem__, hits))
        except KeyError:
            return self._wait(origin, search, *hits)
        if _NOTHING in shown:
            self._note_unknown(origin, hits)
        if search.concept:
            self._rare["chosen"].append((search.id, search.stamp, search.concept))
        text = search.text[:MAX_LOGGED_QUERY_CHARS]
        topic, is_wordless = self._topics.get(text) or self._topic(text)
        return self._searches.append((
            search.id, search.stamp, text, topic, search.time, self._pseudonym(search.client),
            0 if search.hits is None else bytearray(shown),
            search.skipped, search.columns, search.matches, 1 if search.is_narrowed else is_wordless, origin,
        ))  # fmt: skip

    def _event(self, origin: int, event: Event) -> None:
        """An impression of an unknown picture still takes up its place."""
        thing = self._numbers.get(event.item) or self._lacking(origin, event)
        if thing or (thing is not None and event.action == SHOWN):
            if event.is_stray:
                self._rare["unchecked"].append((origin,))
            self._acts.append((
                event.search, event.time, self._pseudonym(event.client), thing,
                event.action, event.ordinal, event.count, event.spot, origin,
            ))  # fmt: skip

    def _total(self, origin: int, total: Total) -> None:
        if thing := self._numbers.get(total.item) or self._lacking(origin, total):
            text = total.text[:MAX_LOGGED_QUERY_CHARS]
            digest = number_of(f"{total.action} {total.time} {total.item}\n{text}")
            topic, is_wordless = self._topics.get(text) or self._topic(text)
            self._totals.append(
                (total.count, digest, total.time, text, topic, is_wordless, thing, total.action, origin)
            )

    def _lacking(self, origin: int, record: Event | Total) -> int | None:
        """UNKNOWN, or None while the name is still to be looked up."""
        if record.item not in self._numbers:
            self._wait(origin, record, record.item)
            return None
        self._tally.skip(UNKNOWN_PICTURE, origin, f"no picture is known as {str(record.item)[:200]!r}")
        return UNKNOWN

    def _wait(self, origin: int, record: Search | Event | Total, *names: Name) -> None:
        self._waiting.append((origin, record))
        self._new.update(names)

    def _stage(self) -> None:
        self._look_up(self._new.difference(self._numbers))
        for origin, record in self._waiting:
            if isinstance(record, Search):
                self._search(origin, record)
            elif isinstance(record, Event):
                self._event(origin, record)
            else:
                self._total(origin, record)
        stage(self._db, searches=self._searches, acts=self._acts, totals=self._totals, spelled=self._spelled)
        stage(self._db, **self._rare)
        for each in (self._waiting, self._new, self._searches, self._acts, self._totals, self._spelled):
            each.clear()
        self._rare.clear()
        if len(self._numbers) > _MOST_KEPT:
            self._numbers, self._packed = {}, {}
        if len(self._topics) > _MOST_KEPT:
            self._topics = {}

    def _look_up(self, names: set[Name]) -> None:
        for batch in batches(names, _BATCH_NAMES):
            named, found = list[Row](), self._things.named([str(name)[:_LONGEST_NAME] for name in batch])
            for name, thing in zip(batch, found, strict=True):
                number = self._numbers[name] = thing.number if thing else UNKNOWN
                self._packed[name] = number.to_bytes(8, "little", signed=True)
                if thing:
                    named.append((number, *thing, self._packed[name]))
            stage(self._db, named=named)

    def _topic(self, text: str) -> tuple[int, int]:
        """Its number, and 1 if it has no words."""
        topic = topic_of(text)
        found = self._topics[text] = number_of(topic), int(not (text[:1].isalnum() or parse(text).words))
        self._spelled.append((found[0], topic))
        return found

    def _note_unknown(self, origin: int, hits: list[Name]) -> None:
        self.partly_known += 1
        if not self.first_partly_known:
            name = next((each for each in hits if not self._numbers[each]), "")
            self.first_partly_known = f"{str(name)[:200]!r} in {self._tally.location(origin)}"
