"""Measure importing generated click logs, and what clicks add to a warm search. It works on copies.

python benchmarks/benchmark_clicks.py INDEX [--lines 100000 1000000] [--formats ubi metarank ...]

A search lists 30 to 60 of the index's ids and has two events on average. Half of the searches ask one of
200 head queries, with what the index finds for them, and the rest are nearly all different. Each import runs
in a process of its own, whose peak memory is given.
"""

import argparse
import gc
import json
import multiprocessing
import random
import re
import resource
import shutil
import tempfile
import time
import uuid
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime
from importlib.resources import files
from itertools import islice
from pathlib import Path
from statistics import median, quantiles

from intently import Index
from intently.store.activity.access import Activity

HEADS, TIMED = 200, 100
THINGS = files("intently.encoding").joinpath("data/things.txt").read_text("utf-8")
WORDS = random.Random(0).sample(sorted(set(re.findall("^[a-z]+", THINGS, re.MULTILINE))), 1000)


def visits(ids, heads):
    """Endlessly: an id, a client, a time, a query, its hits, and the positions clicked."""
    rng, moment, queries = random.Random(0), time.time() - 30 * 86400, list(heads)
    while True:
        moment += 1
        if rng.random() < 0.5:
            query = queries[int(len(queries) ** rng.random()) - 1]
            hits = heads[query][: rng.randint(30, 60)]
            at = rng.randrange(len(hits) - 3)
            hits[at], hits[at + 3] = hits[at + 3], hits[at]
        else:
            query, hits = (
                f"{rng.choice(WORDS)} {rng.choice(WORDS[:150])}",
                rng.sample(ids, rng.randint(30, 60)),
            )
        clicked = {int(len(hits) ** rng.random()) for _ in range(rng.randrange(5))}
        id, client = uuid.UUID(int=rng.getrandbits(128)), f"client-{rng.randrange(100_000)}"
        yield str(id), client, datetime.fromtimestamp(moment, UTC), query, hits, sorted(clicked)


def ubi(id, client, moment, query, hits, clicked):
    common = {"query_id": id, "client_id": client, "timestamp": moment.isoformat()}
    yield json.dumps(common | {"user_query": query, "query_response_hit_ids": hits})
    for at in clicked:
        attributes = {"object": {"object_id": hits[at - 1]}, "position": {"ordinal": at}}
        yield json.dumps(common | {"action_name": "click", "event_attributes": attributes})


def metarank(id, client, moment, query, hits, clicked):
    common = {"user": client, "timestamp": str(int(moment.timestamp() * 1000))}
    said = {"fields": [{"name": "query", "value": query}], "items": [{"id": hit} for hit in hits]}
    yield json.dumps({"event": "ranking", "id": id} | common | said)
    for at in clicked:
        said = {"ranking": id, "type": "click", "item": hits[at - 1]}
        yield json.dumps({"event": "interaction", "id": f"{id}-{at}"} | common | said)


def impressions(id, client, moment, query, hits, clicked):
    start = f"{id},{client},{moment.isoformat()},{query}"
    return (f"{start},{hit},{at},{int(at in clicked)}" for at, hit in enumerate(hits, 1))


def clickture(id, client, moment, query, hits, clicked):
    return (f"{hits[at - 1]}\t{query}\t{1 + int(id[:4], 16) // at}" for at in clicked)


FORMATS = {each.__name__: each for each in (ubi, metarank, impressions, clickture)}
HEADERS = {"impressions": "visit,client,time,query,item,position,clicks\n"}


def imported(home, log):
    with Index(home) as index:
        start, work = time.perf_counter(), time.process_time()
        report = index.learn(log)
        seconds, work = time.perf_counter() - start, time.process_time() - work
        assert not report.skipped, report.skipped
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> 10
        return report.lines / seconds, report.lines / work, peak, index.log.status().queries


def added_milliseconds(home, groups):
    """Each query is asked with the log and without it, taking turns at being first.

    Encoding the words is left out, since it is the same on both sides, and varies by more than clicks take.
    """

    def timed(view, query):
        start = time.perf_counter()
        view.search(query)
        return 1000 * (time.perf_counter() - start)

    with Index(home) as index, Index(home) as other:
        views = [index, other.with_log(Activity(home / "no log"))]
        for view in views:
            view.warm_up()
        gc.freeze()  # as the server does
        for group, queries in groups.items():
            times = {"new to the process": [], "repeated": [], "after a click": []}
            for number, query in enumerate(queries):
                for view in views:
                    view._model.text_vector(query)
                for case, found in times.items():
                    if case == "after a click":
                        index.log.click(index.log.record(query, index.search(query)), position=1)
                    turn = -1 if number % 2 else 1
                    found.append([timed(view, query) for view in views[::turn]][::turn])
            for case, found in times.items():
                added, without = [one - other for one, other in found], median(other for _, other in found)
                print(
                    f"{group} query, {case}: {without:.1f} ms without the log; clicks add "
                    f"{median(added):.1f} ms (median), {quantiles(added, n=10)[-1]:.1f} ms (90th percentile)"
                )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("index", type=Path)
    parser.add_argument("--lines", nargs="+", type=int, default=[100_000, 1_000_000])
    parser.add_argument("--formats", nargs="+", choices=FORMATS, default=list(FORMATS))
    arguments, spawn = parser.parse_args(), multiprocessing.get_context("spawn")
    with tempfile.TemporaryDirectory() as scratch:
        home, log = Path(scratch, "index"), Path(scratch, "log")
        shutil.copytree(arguments.index, home, ignore=shutil.ignore_patterns("activity.*"))
        with ProcessPoolExecutor(1, spawn) as pool:  # or the model would count toward later processes' peaks
            ids, heads = pool.submit(listed, home).result()
        for name in sorted(arguments.formats, key=lambda name: name == "ubi"):  # whose log the searches use
            for count in arguments.lines:
                lines = (line for visit in visits(ids, heads) for line in FORMATS[name](*visit))
                with log.open("w", encoding="utf-8") as file:
                    file.write(HEADERS.get(name, ""))
                    file.writelines(f"{line}\n" for line in islice(lines, count))
                for old in home.glob("activity.*"):
                    old.unlink()
                with ProcessPoolExecutor(1, spawn) as pool:
                    rate, by_work, peak, queries = pool.submit(imported, home, log).result()
                print(
                    f"{name}, {count:,} lines, {queries:,} queries: {rate:,.0f} lines a second "
                    f"({by_work:,.0f} by processor time), {peak} MB at most",
                    flush=True,
                )
        tails = dict.fromkeys(visit[3] for visit in islice(visits(ids, heads), 1000) if visit[3] not in heads)
        added_milliseconds(home, {"head": list(heads)[:TIMED], "tail": list(tails)[:TIMED]})


def listed(home):
    with Index(home, create=False) as index:
        ids = [hit.id for hit in index.search(limit=20_000)]
        return ids, {word: [hit.id for hit in index.search(word, limit=60)] for word in WORDS[:HEADS]}


if __name__ == "__main__":
    main()
