"""What one file's records hold: pages, pictures, redirects and revisits."""

import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import NamedTuple
from urllib.parse import urljoin

from intently.core.errors import PictureError, UnavailableError
from intently.core.locations import is_url
from intently.core.reports import Skipped
from intently.imaging.decode import HEAD_BYTES
from intently.sources import storage
from intently.sources.sniffing import starts_a_picture
from intently.sources.web.pages.extraction import read_page
from intently.sources.web.pages.markup import MAX_PAGE_BYTES
from intently.sources.web.pages.page import Page
from intently.sources.web.warc.containers import Address, Part, parts_of
from intently.sources.web.warc.records import DamageError, Record, record_at, records_of

PAGE, PICTURE, REDIRECT, REVISIT = "page", "picture", "redirect", "revisit"

MAX_ARCHIVED_PICTURE_BYTES = 256 << 20

_REDIRECTS = ("301", "302", "303", "307", "308")
_HTML = re.compile(r"\s*(text/html|application/xhtml)", re.IGNORECASE)


class Capture(NamedTuple):
    kind: str
    url: str
    time: str  # 14 digits in UTC, or none
    where: str  # a picture's origin, a page's note, a redirect's target, or the URL that a revisit repeats
    digest: str = ""
    record: str = ""  # its id; of a revisit, the id of what it repeats
    first_time: str = ""  # of what a revisit repeats


class UnreadableError(Exception):
    """The rest of a file is lost. The message goes on from the file's name."""


def captures_of(path: str) -> Iterator[tuple[Capture, Page | None] | Skipped]:
    count = 0
    try:
        with storage.opened(path) as file:
            for part in parts_of(file):
                for address, record in records_of(file, part):
                    origin = f"archive:{'.'.join(map(str, (*part, *address)))}:{path}"
                    try:
                        found: tuple[Capture, Page | None] | Skipped | None = _capture(record, origin)
                    except PictureError as error:
                        found = Skipped(record.url, str(error))
                    record.finish()
                    count += 1
                    yield from [found] if found else ()
    except EOFError as error:
        raise UnreadableError(f"is cut short after {count} whole records") from error
    except (DamageError, zlib.error) as error:
        raise UnreadableError(f"is damaged after {count} whole records ({error})") from error
    except (zipfile.BadZipFile, NotImplementedError, struct.error, UnicodeError) as error:
        raise UnreadableError("is a zip file that is cut short or damaged") from error
    if not count:
        raise UnreadableError("has no records")


def _capture(record: Record, origin: str) -> tuple[Capture, Page | None] | None:
    if record.type not in ("response", "resource", "revisit") or not is_url(record.url):
        return None
    url, time = record.url, _timestamp(record.warc("Date"))
    if record.status in _REDIRECTS:
        with suppress(ValueError):
            return Capture(REDIRECT, url, time, urljoin(url, record.http("Location"))), None
    is_html, is_image = (
        bool(_HTML.match(record.content_type)),
        record.content_type.lower().startswith("image/"),
    )
    if record.type == "revisit" and record.status in ("200", "304", ""):
        if record.content_type.lower().startswith(("text/css", "font/")) or "script" in record.content_type:
            return None
        first = record.warc("Refers-To-Target-URI").strip("<>") or url
        refers = record.warc("Refers-To"), _timestamp(record.warc("Refers-To-Date"))
        return Capture(REVISIT, url, time, first, record.warc("Payload-Digest"), *refers), None
    if record.status != "200":
        return None
    head = record.head(HEAD_BYTES)
    looks_like_html = head.lstrip().lower().startswith((b"<!doctype html", b"<html"))
    if looks_like_html or not head:
        is_image = False  # an error page, or a tracker
    elif not is_image:  # servers lie about types
        is_image = starts_a_picture(head, record.content_type)
    if is_image:
        return Capture(PICTURE, url, time, origin, record.digest(), record.warc("Record-ID")), None
    if not (is_html or (looks_like_html and not record.content_type)):
        return None
    data = record.payload(MAX_PAGE_BYTES)
    page = read_page(url, data, record.content_type, record.http("X-Robots-Tag"))
    return Capture(PAGE, url, time, "", record.digest(), record.warc("Record-ID")), replace(page, links=[])


def _timestamp(date: str) -> str:
    digits = re.sub(r"\D", "", date)[:14].ljust(14, "0")
    return digits if moment_of(digits) else ""


def moment_of(timestamp: str) -> datetime | None:
    try:
        return datetime.fromisoformat(f"{timestamp[:8]}T{timestamp[8:]}")
    except ValueError:
        return None


def picture_at(rest: str) -> bytes:
    numbers, _, path = rest.partition(":")
    where = list(map(int, numbers.split(".")))
    try:
        with storage.opened(path) as file:
            return record_at(file, Part(*where[:3]), Address(*where[3:])).payload(MAX_ARCHIVED_PICTURE_BYTES)
    except OSError as error:
        raise UnavailableError(f"cannot read {path}: {error.strerror}") from error
    except (EOFError, DamageError, zlib.error) as error:
        raise UnavailableError(f"{path} has changed since it was added") from error
