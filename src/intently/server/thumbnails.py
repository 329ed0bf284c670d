"""Small versions of previews, for the grid."""

import threading

from cachetools import LRUCache, cached

from intently.core.display.inline import jpeg_of, shrunk

_BOX = (960, 400)  # rows are about 200 pixels high, on screens that may double that
_MOST_BYTES = 32 << 20


class Thumbnails:
    def __init__(self) -> None:
        self.of = cached(LRUCache(_MOST_BYTES, len), lock=threading.Lock())(_thumbnail)


def _thumbnail(preview: str) -> bytes:
    return jpeg_of(shrunk(preview, _BOX))
