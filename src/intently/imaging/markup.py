"""Parsing XML that anyone may have written."""

from contextlib import suppress
from xml.etree import ElementTree
from xml.parsers import expat

_MOST_GROWTH = 64 << 20


def parse_xml(data: bytes) -> ElementTree.Element:
    """Raises ValueError. Drawing programs declare entities, so those that cannot grow far are allowed."""
    try:
        _check_declarations(data)
        return ElementTree.fromstring(data)
    except (expat.ExpatError, ElementTree.ParseError, LookupError) as error:
        raise ValueError(str(error)) from error


def _check_declarations(data: bytes) -> None:
    room, uses = _MOST_GROWTH, 0

    def declare(value: str | None) -> None:
        nonlocal room, uses
        uses = uses or data.count(b"&") + data.count(b"<")
        room -= len(value or "") * uses
        if value is None or "&" in value or room < 0:
            raise ValueError("it declares entities that are external, nested or too large")

    def stop(*_: object) -> None:
        raise StopIteration

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = lambda _name, _is_parameter, value, *_: declare(value)
    parser.AttlistDeclHandler = lambda _element, name, _type, default, _: declare(name + (default or ""))
    parser.StartElementHandler = stop
    with suppress(StopIteration):
        parser.Parse(data, True)
