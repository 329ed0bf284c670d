"""The captures of several files together: revisits resolved, and each URL's history."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime

from intently.sources.web.pages.urls import normalised
from intently.sources.web.pages.variants import is_a_picture
from intently.sources.web.warc.captures import PAGE, PICTURE, REDIRECT, REVISIT, Capture, moment_of

_MOST_REDIRECTS = 10


def key_of(url: str) -> str:
    """As in replay, http and https are one."""
    return normalised(url).partition(":")[2]


class Timeline:
    def __init__(self, captures: Iterable[Capture]) -> None:
        self._unresolved: list[Capture] = []
        self._histories: dict[str, list[Capture]] = defaultdict(list)
        originals: dict[str, Capture] = {}
        revisits = []
        for capture in captures:
            if capture.kind == REVISIT:
                revisits.append(capture)
            elif capture.kind != REDIRECT:
                originals[capture.record] = capture
                first = originals.setdefault(capture.digest, capture)
                # Copies of a picture are read once. Those of a page differ in what their links mean.
                self._add(
                    capture._replace(where=first.where) if capture.kind == first.kind == PICTURE else capture
                )
            elif key_of(capture.where) != key_of(capture.url):
                self._add(capture)
        originals.pop("", None)
        self._sort()
        for revisit, original in [(each, self._original(each, originals)) for each in revisits]:
            if original:
                self._add(original._replace(url=revisit.url, time=revisit.time))
            else:
                self._unresolved.append(revisit)
        self._sort()

    def all(self, kind: str) -> list[Capture]:
        """Each URL's captures, oldest first, and one for each second."""
        every = ((key, each) for key, history in self._histories.items() for each in history)
        return list({(key, each.time): each for key, each in every if each.kind == kind}.values())

    def lost_pictures(self) -> list[str]:
        """The URLs of pictures whose only records repeat one that none of the files has."""
        urls = dict.fromkeys(normalised(each.url) for each in self._unresolved)
        return [url for url in urls if is_a_picture(url) and key_of(url) not in self._histories]

    def picture(self, url: str, time: str) -> Capture | None:
        """The capture that is nearest in time, through any redirects."""
        for _ in range(_MOST_REDIRECTS):
            capture = _nearest(self._histories.get(key_of(url), []), time, (PICTURE, REDIRECT))
            if not capture or capture.kind == PICTURE:
                return capture
            if key_of(capture.where) not in self._histories:
                return _nearest(self._histories[key_of(url)], time, (PICTURE,))
            url = capture.where
        return None

    def _original(self, revisit: Capture, originals: dict[str, Capture]) -> Capture | None:
        history = self._histories.get(key_of(revisit.where), [])
        near = _nearest(history, revisit.first_time or revisit.time, (PAGE, PICTURE))
        if near and near.digest == revisit.digest:
            return near
        if named := originals.get(revisit.record) or originals.get(revisit.digest):
            return named
        # Another capture of the URL may be another picture.
        is_meant = near and (near.time == revisit.first_time or not (revisit.digest or revisit.record))
        return near if is_meant else None

    def _add(self, capture: Capture) -> None:
        self._histories[key_of(capture.url)].append(capture)

    def _sort(self) -> None:
        for history in self._histories.values():
            history.sort(key=lambda capture: capture.time)


def _nearest(history: list[Capture], time: str, kinds: tuple[str, ...]) -> Capture | None:
    at, then = bisect_left(history, time, key=lambda capture: capture.time), moment_of(time) or datetime.min
    sides = (range(at - 1, -1, -1), range(at, len(history)))
    near = (next((history[n] for n in side if history[n].kind in kinds), None) for side in sides)
    return min(
        filter(None, near), key=lambda each: abs((moment_of(each.time) or datetime.min) - then), default=None
    )
