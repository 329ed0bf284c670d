"""Parsing markup that anyone may have written."""

import html
import re
from xml.etree import ElementTree
from xml.parsers import expat

_MOST_GROWTH = 64 << 20
_MOST_NAMESPACE_CHARS = 256  # every name in it repeats it


def unescaped(text: str) -> str:
    """With its entities as characters. Python would raise an error at a number of thousands of digits."""
    return html.unescape(re.sub(r"&#\d{100,};?", "\ufffd", text))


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

    def check_namespaces(_tag: str, attributes: dict[str, str]) -> None:
        for name, value in attributes.items():
            if len(value) > _MOST_NAMESPACE_CHARS and name.startswith("xmlns"):
                raise ValueError(f"a namespace's name is over {_MOST_NAMESPACE_CHARS} characters long")

    parser = expat.ParserCreate()
    parser.EntityDeclHandler = lambda _name, _is_parameter, value, *_: declare(value)
    parser.AttlistDeclHandler = lambda _element, name, _type, default, _: declare(name + (default or ""))
    parser.StartElementHandler = check_namespaces
    parser.Parse(data, True)
