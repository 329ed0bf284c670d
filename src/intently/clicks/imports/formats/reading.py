"""Finding logs, and telling their formats by their content."""

import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

import msgspec

from intently.clicks.imports.formats.metarank import read_metarank
from intently.clicks.imports.formats.records import Broken, BrokenError, Line, Records
from intently.clicks.imports.formats.rows import ROLES, Pseudonym, Rows, roles_in
from intently.clicks.imports.formats.tables import Tables
from intently.clicks.imports.formats.text import DAMAGE, NOT_UTF8, TOO_LONG, lines_of, text_in, values_of
from intently.clicks.imports.formats.ubi import read_ubi
from intently.core.errors import SourceError
from intently.sources.tables.cells import as_text
from intently.store.folder import VISITS

STANDARD_INPUT = "-"

_HEAD_CHARS = 1 << 13
_LOG_NAME = re.compile(r"[^.~].*\.(jsonl?|ndjson|log|csv|tsv|xlsx|parquet)([.-][\d-]+)?(\.gz|\.zstd?)?", re.I)
_SPREAD_OUT = re.compile(r'\s*(\[\s*(\{|\]\s*$)|\{[^\n}]*\n\s*")')  # an array, or a record of many lines
_JSON_LINE = re.compile(r'^\s*\{\s*"', re.MULTILINE)

Reader = Callable[[str], Records | None]


def logs_at(given: Iterable[str | Path]) -> list[str]:
    """A folder stands for the logs in it and below it."""
    logs = []
    for name in map(os.path.expanduser, given):
        if name != STANDARD_INPUT and os.path.isdir(name):
            inside = [
                each
                for each in Path(name).rglob("*")
                if each.name == VISITS or _LOG_NAME.fullmatch(each.name)
            ]
            if not (found := sorted(str(each) for each in inside if each.is_file())):
                raise SourceError(
                    f"{name} holds no logs: .jsonl, .json, .log, .csv, .tsv, .xlsx, .parquet or {VISITS}"
                )
            logs += found
        elif name == STANDARD_INPUT or os.path.exists(name):
            logs.append(name)
        else:
            raise SourceError(f"there is no log at {name}")
    return list(dict.fromkeys(logs))


def check_roles(columns: Mapping[str, str]) -> None:
    for role, name in columns.items():
        if role not in ROLES:
            raise SourceError(f"a log's column has no role {role!r}; choose from {', '.join(ROLES)}")
        if not name.strip("0 "):
            raise SourceError(f"give the column for {role!r} by its name, or by its number from 1")


def read_log(name: str, columns: Mapping[str, str], pseudonym: Pseudonym) -> Iterator[Line]:
    """A compressed file that is cut short gives what it has."""
    line: Line = (0, ())
    try:
        with (
            open(sys.stdin.fileno(), "rb", closefd=False)
            if name == STANDARD_INPUT
            else open(name, "rb") as file
        ):
            for line in _read(name, file, columns, pseudonym):
                yield line
    except DAMAGE:
        yield line[0] + 1, (Broken("the file is damaged or cut short, and was read up to here"),)
    except OSError as error:
        raise SourceError(f"cannot read {name}: {error.strerror or error}") from error


def _read(name: str, file: Any, columns: Mapping[str, str], pseudonym: Pseudonym) -> Iterator[Line]:
    tables = Tables(name, columns, pseudonym)
    if name.lower().endswith(".xlsx"):
        return tables.workbook()
    if name.lower().endswith(".parquet"):
        return tables.parquet()
    text = text_in(file)
    head = text.read(_HEAD_CHARS)
    readers: list[Reader] = [
        read_ubi,
        partial(read_metarank, columns.get("query")),
        _flat(columns, pseudonym),
    ]
    if _SPREAD_OUT.match(head):
        return _read_json(values_of(head, text), readers)
    if _JSON_LINE.search(head) or not head.strip() or re.search(r"\.(nd)?jsonl?(\.\w+)?$", name):
        return _read_json(enumerate(lines_of(head, text), 1), readers)
    return tables.delimited(lines_of(head, text))


def _read_json(values: Iterable[tuple[int, str | None]], readers: list[Reader]) -> Iterator[Line]:
    """Each record is told by itself, since formats may be mixed."""
    for line, text in values:
        if text is None:
            yield line, (TOO_LONG,)
        elif text := text.strip(" \t\n,\ufeff"):
            yield line, _records(text, readers)


def _records(text: str, readers: list[Reader]) -> Records:
    reason = ""
    for read in readers:
        try:
            if records := read(text):
                if read is readers[1]:  # the next record is likely to be of the same format
                    readers[:2] = read, readers[0]
                return records
        except msgspec.ValidationError as error:  # which another format may not mind
            reason = reason or str(error)
        except BrokenError as error:
            return (Broken(str(error)),)
        except UnicodeError:
            return (NOT_UTF8,)
        except msgspec.DecodeError as error:
            return (Broken(f"it is not JSON: {str(error).removeprefix('JSON is malformed: ')}"),)
        except RecursionError:
            return (Broken("it is nested too deeply"),)
    return (
        Broken(reason or "it is no query or event of UBI or Metarank, nor a row with a query and an item"),
    )


def _flat(columns: Mapping[str, str], pseudonym: Pseudonym) -> Reader:
    """Reads a record as a table's row."""
    decode = msgspec.json.Decoder(dict[str, Any]).decode

    @lru_cache(16)
    def under(header: tuple[str, ...]) -> Rows | None:
        roles = roles_in(header, columns)
        return Rows(roles, pseudonym) if {"query", "item", *columns} <= roles.keys() else None

    def read(text: str) -> Records | None:
        record = decode(text)
        if {"action_name", "query_response_hit_ids", "items"} & record.keys() or not (
            rows := under(tuple(record))
        ):
            return None
        return rows.read([as_text(value) for value in record.values()])

    return read
