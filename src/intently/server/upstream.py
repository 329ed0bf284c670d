"""Another engine as the first stage. Each query's results become a small source of their own."""

import hashlib
import json
import re
import shutil
import time
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from intently.core.columns import Columns
from intently.core.errors import PictureError, SourceError, UpstreamError
from intently.core.memo import Recent
from intently.index import Index
from intently.retrieval.corpora.filters import Scope
from intently.sources.network import download
from intently.sources.network.engine import Engine, Result

MOST_QUERIES, FRESH_SECONDS = 100, 24 * 3600

_DOWNLOADS, _DOWNLOAD_SECONDS = 24, 8
_NAME_BYTES = 200
_COLUMNS = Columns(text=["title"])


class Upstream:
    """`index` is kept for nothing else. A query's places are listed at once, and embedded afterwards."""

    def __init__(self, engine: Engine, index: Index, allowed_hosts: Collection[str]) -> None:
        self._engine, self._index, self._folder = engine, index, index.path / "results"
        self._allowed_hosts = [*allowed_hosts, engine.host]
        self._writer = ThreadPoolExecutor(1)
        self._asked = Recent[tuple[str, int], Scope](MOST_QUERIES)
        (self._folder / "none").mkdir(parents=True, exist_ok=True)

    def close(self) -> None:
        self._writer.shutdown(cancel_futures=True)

    def scope(self, query: str) -> Scope:
        """The filter that leaves this query's results alone. Without words there are none."""
        if not (words := " ".join(query.casefold().split())):
            return Scope("in", "=", str(self._folder / "none"))
        key = words, int(time.time() // FRESH_SECONDS)
        if not Path(self._asked.get(key, partial(self._take_in, words)).value).exists():  # it was the oldest
            self._asked.forget(key)
        return self._asked.get(key, partial(self._take_in, words))

    def _take_in(self, words: str) -> Scope:
        results = self._engine.search(words)
        folder = self._folder / hashlib.sha256(ascii((words, time.time())).encode()).hexdigest()[:16]
        # They match, says the engine. As a folder's name, the words are text that no visitor is shown.
        named = folder / (
            " ".join(re.findall(r"\w+", words)).encode()[:_NAME_BYTES].decode(errors="ignore") or "_"
        )
        named.mkdir(parents=True)
        rows = []
        for number, (result, data) in enumerate(zip(results, self._download_all(results), strict=True), 1):
            if data:
                (path := named / str(number)).write_bytes(data)
                host = urlsplit(result.page or result.urls[0]).hostname
                rows.append({"path": str(path), "title": result.title, "link": result.page, "host": host})
        if not rows:
            shutil.rmtree(folder)
            if results:
                raise UpstreamError(
                    f"none of the upstream engine's {len(results)} pictures could be downloaded"
                )
            return self.scope("")
        (manifest := folder / "results.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
        self._writer.submit(self._index.add, manifest, columns=_COLUMNS, ocr=False, reads=False).result()
        self._writer.submit(self._embed, manifest)
        return Scope("in", "=", str(folder))

    def _download_all(self, results: list[Result]) -> list[bytes | None]:
        """A slow host costs its own pictures only."""
        downloads = ThreadPoolExecutor(_DOWNLOADS)
        futures = [downloads.submit(self._download, result) for result in results]
        done, _ = wait(futures, _DOWNLOAD_SECONDS)
        downloads.shutdown(wait=False, cancel_futures=True)
        return [future.result() if future in done else None for future in futures]

    def _download(self, result: Result) -> bytes | None:
        for url in result.urls:
            with suppress(PictureError):
                return download.download_public(url, self._allowed_hosts)
        return None

    def _embed(self, manifest: Path) -> None:
        self._index.add(manifest)
        oldest_first = sorted(self._folder.glob("*/results.jsonl"), key=lambda each: each.stat().st_mtime_ns)
        for old in oldest_first[:-MOST_QUERIES]:
            with suppress(SourceError):  # it may never have been added
                self._index.remove(old)
            shutil.rmtree(old.parent)
