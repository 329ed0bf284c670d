"""What a page declares about itself: its own pictures, and what robots may do."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from intently.imaging.markup import unescaped
from intently.sources.web.pages.outline import Attributes

Declared = tuple[str, dict[str, list[str]]]  # a reference to a picture, and its texts

BARS = frozenset({"noindex", "noimageindex"})

_PICTURES = ("og:image", "og:image:url", "twitter:image", "twitter:image:src")
_ABOUT_OTHERS = {"logo", "publisher", "author", "creator", "brand", "provider", "sourceOrganization"}
_OWN_NAMES = ("robots", "intently")
_RULES_WITH_VALUES = ("unavailable_after", "max-snippet", "max-image-preview", "max-video-preview")


def rules_for_robots(header: str, metas: Iterable[Attributes]) -> set[str]:
    """In the header, rules that follow another robot's name are for that robot."""
    said = [meta.get("content") or "" for meta in metas if _name(meta) in _OWN_NAMES]
    rules: set[str] = set()
    for line in (*header.splitlines(), *said):
        is_ours = True
        for rule in line.lower().split(","):
            name, colon, rest = (part.strip() for part in rule.partition(":"))
            if colon and name not in _RULES_WITH_VALUES and re.fullmatch(r"[\w*-]+", name):
                is_ours, rule = name in (*_OWN_NAMES, "*"), rest
            elif colon:
                continue
            if is_ours:
                rules.update(rule.replace(";", " ").split())
    return rules | ({"noindex", "nofollow"} if "none" in rules else set())


def refreshes(metas: Iterable[Attributes]) -> Iterator[str]:
    for meta in metas:
        if (meta.get("http-equiv") or "").lower() == "refresh":
            found = re.match(r"[\s\d.]*+[;,]\s*+(?:url\s*+=)?[\s'\"]*+(.+)", meta.get("content") or "", re.I)
            yield from [found[1].rstrip("'\" ")] if found else []


def in_metas(metas: Iterable[Attributes]) -> list[Declared]:
    found: list[Declared] = []
    for meta in metas:
        name, content = _name(meta), meta.get("content") or ""
        if name in _PICTURES:
            found.append((content, {}))
        elif name in ("og:image:alt", "twitter:image:alt") and found:
            found[-1][1]["alt"] = [content]
    return found


def in_json_ld(script: str) -> Iterator[Declared]:
    try:
        waiting: list[tuple[Any, bool, str]] = [(json.loads(script, strict=False), False, "")]
    except (ValueError, RecursionError):
        return
    while waiting:
        value, is_picture, subject = waiting.pop()
        if isinstance(value, list):
            waiting += [(each, is_picture, subject) for each in reversed(value)]
        elif isinstance(value, str) and is_picture:
            yield value, {"nearby": [subject]}
        elif isinstance(value, dict):
            kind = value.get("@type")
            if kind in ("Organization", "WebSite") or _text(value, "@id").lower().rstrip("/").endswith(
                "logo"
            ):
                continue
            if is_picture or kind == "ImageObject":
                caption = _text(value, "caption") or _text(value, "description") or _text(value, "name")
                url = _text(value, "contentUrl") or _text(value, "url")
                yield url, {"caption": [unescaped(caption)], "nearby": [subject]}
                continue
            subject = unescaped(_text(value, "name") or _text(value, "headline"))
            waiting += [
                (each, name == "image" or (name == "thumbnailUrl" and "image" not in value), subject)
                for name, each in reversed(value.items())
                if name not in _ABOUT_OTHERS
            ]


def _name(meta: Attributes) -> str:
    return (meta.get("property") or meta.get("name") or "").strip().lower()


def _text(values: dict[str, Any], name: str) -> str:
    """JSON can spell half a character, which cannot be stored."""
    value = values.get(name)
    return value.encode(errors="ignore").decode() if isinstance(value, str) else ""
