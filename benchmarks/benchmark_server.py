"""Time the HTTP API: new and repeated queries, clicks, re-ranking, a load, and searches while indexing.

python benchmarks/benchmark_server.py INDEX [--add SOURCE] [--seconds 60]

Queries are drawn, with a fixed seed, from the collection's own suggestions. Each search asks for 60 hits,
as the page does. All runs on copies of the index, so searches are logged as usual and its own log stays as it
was. SOURCE should hold a few minutes' worth of new pictures.
"""

import argparse
import http.client
import json
import random
import shutil
import string
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlencode, urlsplit

import numpy as np
import psutil

TOKEN, PAGE, QUERIES = "benchmark", 60, 200
CLIENTS, RATE = 32, 100


class Client:
    def __init__(self, port):
        self._connection = http.client.HTTPConnection("127.0.0.1", port)
        self.milliseconds = 0.0

    def call(self, path, body=None, **asked):
        headers = {"Authorization": f"Bearer {TOKEN}", "Content-Type": "application/json"}
        start = time.perf_counter()
        self._connection.request(
            "POST" if body else "GET", f"{path}?{urlencode(asked, True)}", body and json.dumps(body), headers
        )
        response = self._connection.getresponse()
        data = response.read()
        self.milliseconds = 1000 * (time.perf_counter() - start)
        if response.status != 200:
            raise RuntimeError(f"{path} answered {response.status}: {data!r}")
        return json.loads(data)

    def search(self, query, **asked):
        return self.call("/api/v1/search", q=query, **{"limit": PAGE} | asked)["hits"]


@contextmanager
def running(index, *more):
    """A server's port and process, as soon as it says where it is."""
    command = [sys.executable, "-m", "intently", "serve", *more, "--index", index, "--token", TOKEN]
    command += ["--port", "0", "--no-open", "--refresh", "0"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield urlsplit(process.stdout.readline().split()[-1]).port, psutil.Process(process.pid)
        finally:
            process.terminate()


@contextmanager
def serving(index, *sources):
    with (
        tempfile.TemporaryDirectory() as folder,
        running(shutil.copytree(index, f"{folder}/index"), *sources) as server,
    ):
        time.sleep(8)  # until the model is loaded
        yield server


def private_megabytes(process):
    """Less the files that it maps, which the system can drop at any time."""
    memory = process.memory_info()
    return (memory.rss - getattr(memory, "shared", 0)) // 10**6


def report(name, times):
    median, high = np.quantile(times, [0.5, 0.95])
    print(f"{name:<36}{len(times):>6} requests  p50 {median:6.1f} ms  p95 {high:6.1f} ms", flush=True)


def queries_of(client):
    starts = [one + two for one in string.ascii_lowercase for two in "aeiourlh"]
    found = sorted(
        {each for start in starts for each in client.call("/api/v1/suggestions", q=start, limit=4)}
    )
    return random.Random(0).sample(found, min(QUERIES, len(found)))


def one_at_a_time(client, queries, suffix=""):
    times, choose = {}, random.Random(0).choice

    def note(name):
        times.setdefault(name + suffix, []).append(client.milliseconds)

    for query in queries:
        hits = [hit for hit in client.search(query) if hit["thumbnail"]]
        note("new query")
        client.search(query)
        note("repeated query")
        client.call("/api/v1/senses", q=query)
        note("senses")
        client.call("/api/v1/counts", q=query, by=["year", "folder", "site"])
        note("counts")
        client.call("/api/v1/suggestions", q=query[:3])
        note("suggestions")
        shown = [hit for hit in hits if hit["is_match"]] or hits
        for name in ("first click", "click", "click") if shown else ():
            client.search(query, like=choose(shown)["id"])
            note(name)
    for name, each in times.items():
        report(name, each)


def reranking(client, queries):
    """The ids are manifests' keys where there are any. The words are new to the server at first."""
    times = {"re-rank 100 ids, new query": [], "re-rank 100 ids": []}
    for query in queries:
        ids = [hit["key"] or hit["id"] for hit in client.search(query, method="text", limit=100)]
        for each in times.values():
            client.call("/v2/rerank", {"query": query, "documents": ids})
            each.append(client.milliseconds)
    for name, each in times.items():
        report(name, each)


def load(port, server, queries, seconds):
    """Each client alternates between a query of its own and clicks. Time spent behind schedule counts."""
    first = Client(port)
    hits = [first.search(query) for query in queries[:CLIENTS]]
    for query, found in zip(queries, hits, strict=False):
        first.search(query, like=found[0]["id"])
    start = time.perf_counter()

    def run(number):
        client, times, choose = Client(port), [], random.Random(number).choice
        shown = [hit for hit in hits[number] if hit["is_match"]] or hits[number]
        for turn, due in enumerate(np.arange(start + number / RATE, start + seconds, CLIENTS / RATE)):
            time.sleep(max(due - time.perf_counter(), 0))
            client.search(queries[number], like=[choose(shown)["id"]] * ((turn + number) % 2))
            times.append(1000 * (time.perf_counter() - due))
        return times

    with ThreadPoolExecutor(CLIENTS) as clients:
        runs, memory = clients.map(run, range(CLIENTS)), []
        for _ in range(6):
            time.sleep(seconds / 6)
            memory.append(private_megabytes(server))
        report(f"{RATE} a second from {CLIENTS} clients", [each for times in runs for each in times])
    print(f"  done in {time.perf_counter() - start:.1f} s; private MB along the way: {memory}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("index")
    parser.add_argument("--add", metavar="SOURCE")
    parser.add_argument("--seconds", type=float, default=60)
    arguments = parser.parse_args()
    with serving(arguments.index) as (port, server):
        queries = queries_of(client := Client(port))
        one_at_a_time(client, queries)
        load(port, server, queries, arguments.seconds)
    with serving(arguments.index) as (port, _):
        reranking(Client(port), queries)
    if arguments.add:
        with serving(arguments.index, arguments.add) as (port, _):
            one_at_a_time(client := Client(port), queries, ", while indexing")
            print("  at the end:", client.call("/api/v1/activity"))
