"""Typed values as the text that a clean CSV file would have."""

import json
import math
from datetime import datetime, time
from typing import Any


def as_text(value: Any) -> str:
    match value:
        case str():
            return value.replace("\r\n", "\n").strip()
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
    return {name.strip(): as_text(value) for name, value in record.items()}
