"""User Behavior Insights 1.3.0, also as OpenSearch and Solr wrap it."""

import re
from typing import Any

from msgspec import Struct, field
from msgspec.json import Decoder

from intently.clicks.imports.formats.records import (
    FORGET,
    NO_ORDINAL,
    BrokenError,
    Event,
    Forgetting,
    Ignored,
    Name,
    Records,
    Search,
    action_named,
    derived_id,
    id_of,
    whole,
)
from intently.clicks.imports.formats.times import time_of
from intently.core.limits import MAX_COLUMNS, MAX_LOGGED_NAME_CHARS

_ROW = 1e6  # wider than any screen
_Other = str | float | bool | list[Any] | None


class _Point(Struct, gc=False):
    x: float = 0.0
    y: float = 0.0


class _Position(Struct, gc=False):
    ordinal: Any = None
    xy: _Point | None = None


class _Object(Struct, gc=False):
    object_id: Name | None = None


class _EventAttributes(Struct, gc=False):
    object: _Object | None = None
    position: _Position | int | None = None
    total_count: Any = None
    intently_stray: bool = False
    intently_client: str = ""


class _QueryAttributes(Struct, gc=False):
    offset: Any = None
    columns: Any = None
    matches: Any = None
    narrowed: Any = None
    intently_stamp: int | None = None  # in our own exports, where it is not the time
    intently_concept: str = ""


class _Extensions(Struct, gc=False):
    ubi: "_Record | None" = None


class _Record(Struct, gc=False):
    query_id: Name | None = None
    timestamp: str | float | None = None
    client_id: Name | None = None
    user_id: Name | None = None
    session_id: Name | None = None
    action_name: str | None = None
    event_attributes: _EventAttributes | None = None
    user_query: Name | None = None
    query_attributes: _QueryAttributes | str | None = None
    query_response_hit_ids: list[Name] | None = None
    query_response_object_ids: list[Name] | None = None
    # UBI allows further keys, so these may hold anything.
    ext: _Extensions | _Other = None  # a request to OpenSearch
    source: "_Record | _Other" = field(default=None, name="_source")  # a dump of its index
    params: "_Record | _Other" = None  # a request to Solr


_decode = Decoder(_Record).decode


def read_ubi(text: str) -> Records | None:
    """None if the record is of another format."""
    record: _Record | None = _decode(text)
    while record and record.action_name is None and record.user_query is None:
        inner = (record.source, record.params, getattr(record.ext, "ubi", None))
        record = next((each for each in inner if isinstance(each, _Record)), None)
    if record is None:
        return None
    if record.action_name is None:
        if record.event_attributes:
            raise BrokenError("the event has no action_name")
        return (_search(record),)
    if not (action := action_named(record.action_name)):
        return (_forgetting(record) if record.action_name == FORGET else Ignored(record.action_name),)
    attributes = record.event_attributes
    if not (attributes and attributes.object and attributes.object.object_id is not None):
        if action == action_named("view"):  # of a page, and not of a result
            return (Ignored(record.action_name),)
        raise BrokenError("the event has no event_attributes.object.object_id")
    time, item, position = time_of(record.timestamp), attributes.object.object_id, attributes.position
    event = Event(id_of(record.query_id), time, _client(record), item, action)
    if isinstance(position, _Position):
        event.ordinal = whole(position.ordinal, NO_ORDINAL)
        if position.xy:
            event.spot = (position.xy.y + _ROW) * _ROW + position.xy.x
    else:
        event.ordinal = whole(position, NO_ORDINAL)
    if attributes.total_count:
        event.count = whole(attributes.total_count, 1, least=1)
    event.is_stray = attributes.intently_stray
    return (event,)


def _forgetting(record: _Record) -> Forgetting:
    digest, time = (record.event_attributes or _EventAttributes()).intently_client, time_of(record.timestamp)
    if not (time and re.fullmatch("-?[0-9]{1,19}", digest) and abs(int(digest)) < 1 << 63):
        raise BrokenError("a forgetting needs a timestamp and event_attributes.intently_client")
    return Forgetting(int(digest), time)


def _search(record: _Record) -> Search:
    text, time = str(record.user_query), time_of(record.timestamp)
    hits = record.query_response_object_ids or None
    hits = hits if record.query_response_hit_ids is None else record.query_response_hit_ids
    search = Search(
        id_of(record.query_id) or derived_id(text, time, hits), time, time, text, _client(record), hits
    )
    if isinstance(said := record.query_attributes, _QueryAttributes):
        search.skipped, search.matches = whole(said.offset, 0), whole(said.matches, -1)
        search.columns = whole(said.columns, 0, most=MAX_COLUMNS)
        search.is_narrowed = said.narrowed in (True, "true")
        search.stamp = whole(said.intently_stamp, time, most=time)
        search.concept = said.intently_concept[:MAX_LOGGED_NAME_CHARS]
    return search


def _client(record: _Record) -> str:
    given = record.client_id
    return id_of(given if given or given == 0 else record.user_id or record.session_id)
