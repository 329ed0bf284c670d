"""The URLs that a picture's tags give for it, the best first."""

import re
from collections.abc import Iterator, Sequence
from itertools import islice

from intently.core.locations import names_a_picture_file
from intently.sources.web.pages.inline import inline_picture, is_inline
from intently.sources.web.pages.outline import Attributes
from intently.sources.web.pages.urls import path_of, resolved

_MOST_URLS = 24
_FULL = re.compile(
    r"data-(?:orig-file|full(?:-?src|-url)?|zoom-(?:image|src)|large[-_]image|hi-?res(?:-src)?)"
)
_LAZY = re.compile(
    r"data-(?:[\w-]*src|original|lazy(?:-?load)?|echo|url|image|img)|(?:data|lazy|real|_)[-_]?src"
)
# A URL runs to the next space, so it may hold commas. Only those at its end part it from the next.
_CANDIDATE = re.compile(r"([^\s,]\S*+)(?:(?<=,)|\s*+([^,]*+))")
_SIZE = re.compile(r"(\d{1,6}(?:\.\d{1,6})?)([wx])")
_WIDTH_AT_1X = 600  # only to compare densities with widths
_TEMPLATE = re.compile(r"\{\{|\$\{|\{\w+\}|<%")


def picture_url(base: str, reference: str | None) -> str | None:
    reference = (reference or "").strip()
    if is_inline(reference):
        return inline_picture(reference)
    if not reference or reference.startswith("#") or _TEMPLATE.search(reference):
        return None
    url = resolved(base, reference)
    return None if url == base else url


def is_a_picture(url: str) -> bool:
    """Whether a link leads straight to a picture. A wiki's `File:Name.jpg` is a page about one."""
    name = path_of(url).rpartition("/")[2].lower()
    return (names_a_picture_file(name) or name.endswith(".svg")) and not re.search(":|%3a", name)


def variants_of(base: str, tags: Sequence[Attributes]) -> list[str]:
    ranked = sorted((each for tag in tags for each in _ranked(tag)), key=lambda each: each[0], reverse=True)
    references = list(dict.fromkeys(reference for _, reference in ranked))
    del references[_MOST_URLS - 2 : -2]  # the last is `src`, which may be all that was saved
    urls = filter(None, (picture_url(base, reference) for reference in references))
    return sorted(dict.fromkeys(urls), key=is_inline)


def _ranked(tag: Attributes) -> Iterator[tuple[tuple[int, float], str]]:
    for name, value in tag.items():
        if not value:
            continue
        if name == "poster" or (name == "src" and "poster" not in tag):
            yield (0, 0), value
        elif name.endswith("srcset"):
            yield from (((2 if name == "srcset" else 3, width), url) for url, width in _candidates(value))
        elif re.search(r"[./]", value) and value[0] not in "{[":
            if _FULL.fullmatch(name):
                yield (4, 0), value
            elif _LAZY.fullmatch(name) and "poster" not in tag:
                yield (1, 0), value


def _candidates(srcset: str) -> Iterator[tuple[str, float]]:
    for candidate in islice(_CANDIDATE.finditer(srcset), 50):
        size = _SIZE.match(candidate[2] or "")
        width = float(size[1]) * (_WIDTH_AT_1X if size[2] == "x" else 1) if size else _WIDTH_AT_1X
        yield candidate[1].rstrip(","), width
