"""Passing workers' rows on to the writer, once their previews are on the disk."""

import pickle
import threading
from collections.abc import Callable, Iterable, Mapping
from queue import Queue

from intently.store.previews import Previews

_MOST_WAITING = 64  # runs


def relay(rows: Iterable[Mapping[str, bytes]], previews: Previews, send: Callable[[bytes], None]) -> None:
    """One thread writes on while the other waits for the disk, once for all that came meanwhile."""
    written = Queue[tuple[bytes, list[str]] | BaseException | None](_MOST_WAITING)

    def write() -> None:
        try:
            for row in rows:
                previews.put(jpegs := pickle.loads(row["previews"]))
                written.put((row["outcome"], list(jpegs)))
            written.put(None)
        except BaseException as error:
            written.put(error)

    threading.Thread(target=write, daemon=True).start()
    while True:
        came = [written.get() for _ in range(max(1, written.qsize()))]
        runs = [each for each in came if isinstance(each, tuple)]
        previews.settle([id for _, ids in runs for id in ids])
        for outcome, _ in runs:
            send(outcome)
        if isinstance(came[-1], BaseException):
            raise came[-1]
        if came[-1] is None:
            return
