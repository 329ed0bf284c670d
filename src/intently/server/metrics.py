"""Figures for Prometheus. They hold no query, path or address."""

from prometheus_client import CollectorRegistry, Gauge, Histogram, ProcessCollector, generate_latest

_SECONDS = (0.005, 0.015, 0.03, 0.06, 0.125, 0.25, 0.5, 1, 2.5, 10)


class Metrics:
    def __init__(self) -> None:
        registry = self._registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._requests = Histogram(
            "intently_request_seconds",
            "Time to answer.",
            ["route", "status"],
            registry=registry,
            buckets=_SECONDS,
        )
        self._results = Gauge("intently_results", "Results that an empty query lists.", registry=registry)
        self._pending = Gauge(
            "intently_pending", "Places whose pictures are still to be read.", registry=registry
        )
        self._indexing = Gauge("intently_indexing", "1 while this server is indexing.", registry=registry)

    def count(self, route: str, status: int, seconds: float) -> None:
        self._requests.labels(route or "other", status).observe(seconds)

    def text(self, results: int, pending: int, is_indexing: bool) -> bytes:
        self._results.set(results)
        self._pending.set(pending)
        self._indexing.set(is_indexing)
        return generate_latest(self._registry)
