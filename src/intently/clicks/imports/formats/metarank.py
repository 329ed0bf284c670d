"""Metarank's rankings and interactions."""

from typing import Any

from msgspec import Struct
from msgspec.json import Decoder

from intently.clicks.imports.formats.records import (
    BrokenError,
    Event,
    Ignored,
    Name,
    Records,
    Search,
    action_named,
    id_of,
)
from intently.clicks.imports.formats.times import time_of

_QUERY_FIELDS = ("query", "user_query", "search_query", "search", "q", "keywords")
_OTHER_EVENTS = ("item", "metadata", "user")


class _Field(Struct, gc=False):
    name: str
    value: Any = None


class _Item(Struct, gc=False):
    id: Name
    label: float | None = None  # `relevancy` is left alone, since it often holds the engine's own score


class _Record(Struct, gc=False):
    event: str | None = None
    id: Name | None = None
    timestamp: str | float | None = None
    user: Name | None = None
    session: Name | None = None
    fields: list[_Field] | None = None
    items: list[_Item] | None = None
    type: str | None = None
    item: Name | None = None
    ranking: Name | None = None
    action_name: Any = None  # these two mark a record as UBI
    user_query: Any = None


_decode = Decoder(_Record).decode


def read_metarank(query_field: str | None, text: str) -> Records | None:
    """None if the record is of another format."""
    record = _decode(text)
    if record.action_name is not None or record.user_query is not None:
        return None
    if record.event == "ranking":
        return _ranking(record, (query_field,) if query_field else _QUERY_FIELDS, '"label"' in text)
    if record.event != "interaction":
        return (Ignored(record.event),) if record.event in _OTHER_EVENTS else None
    if record.type is None or record.item is None:
        raise BrokenError("an interaction needs a type and an item")
    if not (action := action_named(record.type)):
        return (Ignored(record.type),)
    return (Event(id_of(record.ranking), time_of(record.timestamp), _client(record), record.item, action),)


def _ranking(record: _Record, query_fields: tuple[str, ...], has_labels: bool) -> Records:
    if not (id := id_of(record.id)) or record.items is None:
        raise BrokenError("a ranking needs an id and items")
    fields = {field.name: field.value for field in record.fields or ()}
    for name in query_fields:
        if isinstance(text := fields.get(name), str):
            break
    else:
        raise BrokenError(f"the ranking has no field {query_fields[0]!r}; name it with --column query=NAME")
    time, client = time_of(record.timestamp), _client(record)
    search = Search(id, time, time, text, client, [each.id for each in record.items])
    judged = (each.id for each in record.items if (each.label or 0) > 0) if has_labels else ()
    return (search, *(Event(id, time, client, item, "click") for item in judged))


def _client(record: _Record) -> str:
    return id_of(record.session if record.user in (None, "") else record.user)
