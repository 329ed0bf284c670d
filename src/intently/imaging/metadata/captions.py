"""Making one description of what several kinds of metadata say."""

import re
from collections.abc import Collection, Iterable

from intently.core.dates import period_of
from intently.core.items import Description, Period

MAX_TEXT_CHARS, MAX_KEYWORD_CHARS, MAX_KEYWORDS = 5000, 200, 500
_MOST_VERSIONS = 8  # of one field, as in several languages

Said = dict[str, list[str]]  # texts by field, the best first

_PLACE = ("spot", "city", "state", "country")
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]+")
# What cameras and programs write when nobody has written anything.
_BOILERPLATE = re.compile(
    r"""[\W_]* | (?-i:[A-Z\d ]*DIGITAL[ ](STILL[ ])?CAMERA) | digital[ ](still[ ])?camera | <[^<>]*>
    | (sony|minolta)[ ]dsc | samsung([ ]csc|[ ]camera[ ]pictures)? | dcim[\\/].* | exif[_ ]jpeg\w*
    | (img|dsc[fn]?|dji|gopr|pxl|pict|imgp|_mg|_dsc)[-_ ]?[\d_]+(\.\w{3,4})?
    | default | untitled([- ]?\d+)? | unknown | none | picasa | (raw|jhdr|dav|hdr|cof|oznor|mde|sdr|ptr)
    | (created|processed)[ ]with[ ](the[ ])?(gimp|sketch|vsco|inkscape|snapseed)\b.* | lead[ ]technologies.*
    | converted[ ]p[bgnp]m[ ]file | copyright,?([ ]\d{4})?""",
    re.IGNORECASE | re.VERBOSE,
)


def described(sources: Iterable[Said], taken: str | None = None, camera: Collection[str] = ()) -> Description:
    """Earlier sources are trusted more. `camera` has the camera's names, which are no caption."""
    said: Said = {}
    for source in sources:
        for field, texts in source.items():
            said.setdefault(field, []).extend(filter(None, map(tidied, texts[:MAX_KEYWORDS])))
    unwanted = {tidied(name).casefold() for name in camera}

    def versions(field: str) -> list[str]:
        kept: list[str] = []
        for text in said.get(field, ())[:_MOST_VERSIONS]:
            # IPTC cuts long texts short.
            is_repeat = any(each.casefold().startswith(text.casefold()) for each in kept)
            if not (is_repeat or text.casefold() in unwanted or _BOILERPLATE.fullmatch(text)):
                kept.append(text)
        return kept

    captions, titles, creators, rights = map(versions, ("caption", "title", "creator", "rights"))
    keywords, people = (
        _distinct(word[:MAX_KEYWORD_CHARS] for word in said.get(field, ()))[:MAX_KEYWORDS]
        for field in ("keywords", "people")
    )
    tagged = set(map(str.casefold, people))  # photo managers repeat them as keywords
    keywords = [word for word in keywords if word.casefold() not in tagged]
    place = ", ".join(_distinct(text for part in _PLACE for text in versions(part)[:1]))
    fields = {
        "title": "".join(titles[:1]),
        "caption": "".join(captions[:1]),
        "keywords": ", ".join(keywords),
        "creator": ", ".join(creators),
        "rights": "".join(rights[:1]),
        "place": place,
    }
    named = _distinct([fields["caption"], *titles, *captions, *versions("headline")])
    kinds = {
        "caption": named[:1],
        "keywords": _distinct([*named, *keywords])[len(named[:1]) :],
        "name": people,  # as with a file's name, visitors are shown none
        "body": _distinct([*creators, *rights, place]),
    }
    return Description(
        {kind: texts for kind, texts in kinds.items() if texts},
        {name: text for name, text in fields.items() if text},
        date=_date(said, taken),
    )


def tidied(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text[:MAX_TEXT_CHARS]).strip()


def _distinct(texts: Iterable[str]) -> list[str]:
    first: dict[str, str] = {}
    for text in filter(None, texts):
        first.setdefault(text.casefold(), text)
    return list(first.values())


def _date(said: Said, taken: str | None) -> Period | None:
    """A scan's `taken` is the day of scanning, so a stated date that excludes it is the better one."""
    texts = said.get("date", []) + ([] if taken else said.get("digitised", []))
    period = next(filter(None, (period_of(text[:40]) for text in texts[:_MOST_VERSIONS])), None)
    return None if period and taken and period[0] <= taken <= period[1] else period
