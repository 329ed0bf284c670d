"""Gathering calls from many threads into batches."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

import numpy as np
from numpy.typing import NDArray

from intently.core.arrays import Floats


class Batcher:
    """A batch is whatever arrived while the last one ran, so a lone call waits for nothing."""

    def __init__(self, embed_batch: Callable[[NDArray[Any]], Floats], most: int) -> None:
        self._embed_batch, self._most = embed_batch, most
        self._waiting: deque[tuple[NDArray[Any], Future[Floats]]] = deque()
        self._runner = ThreadPoolExecutor(1, "batches")

    def embed(self, values: NDArray[Any]) -> Floats:
        vector: Future[Floats] = Future()
        self._waiting.append((values, vector))
        self._runner.submit(self._run_waiting)
        return vector.result()

    def _run_waiting(self) -> None:
        batch = [self._waiting.popleft() for _ in range(min(len(self._waiting), self._most))]
        if not batch:
            return
        try:
            vectors = self._embed_batch(np.stack([values for values, _ in batch]))
        except Exception as error:
            for _, future in batch:
                future.set_exception(error)
        else:
            for (_, future), vector in zip(batch, vectors, strict=True):
                future.set_result(vector)
