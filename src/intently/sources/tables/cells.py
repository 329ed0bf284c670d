"""Typed values as the text that a clean CSV file would have."""

import json
import math
from datetime import datetime, time
from typing import Any

import regex

# JSON can spell half a character, as where an emoji was cut. The halves left out stand for a path's bytes.
_HALF = regex.compile("[\ud800-\udc7f\udd00-\udfff]")
# Normalising takes quadratic time over a pile of accents. No language needs over 30 (Unicode's annex 15).
_PILE = regex.compile(r"([\p{M}ﾞﾟ]{30})[\p{M}ﾞﾟ]+")


def tamed(text: str) -> str:
    return text if text.isascii() else _PILE.sub(r"\1", _HALF.sub("\ufffd", text))


def as_text(value: Any) -> str:
    match value:
        case str():
            return tamed(value).replace("\r\n", "\n").strip()
        case None | bytes():
            return ""
        case bool():
            return json.dumps(value)
        case float():
            return "" if math.isnan(value) else repr(value).removesuffix(".0")
        case datetime():
            return str(value.date() if value.time() == time() else value)
        case dict():
            return as_text(list(value.values()))
        case list() | tuple():
            return ", ".join(filter(None, map(as_text, value)))
    return str(value)


def cells_of(record: dict[str, Any]) -> dict[str, str]:
    """Empty ones too."""
    return {tamed(name).strip(): as_text(value) for name, value in record.items()}
