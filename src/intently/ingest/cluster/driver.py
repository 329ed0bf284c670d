"""Ray's driver, in a process of its own.

Ray ends a driver that loses its cluster, takes over signals and logging, and cannot be hurried. None of that
reaches the caller from here, and previews are written without holding the writer's interpreter lock.
"""

import os
import pickle
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from queue import SimpleQueue
from typing import Any, NamedTuple

from intently.core.errors import ClusterError, IntentlyError, StoreError
from intently.core.processes import line_to_parent
from intently.core.version import VERSION
from intently.ingest.cluster.digests import Digests
from intently.ingest.cluster.relay import relay
from intently.ingest.cluster.runs import runs_of
from intently.ingest.cluster.worker import MOST_TRIES, Worker
from intently.store.previews import Previews

READY = b""  # for the next round

Rows = Iterable[Mapping[str, bytes]]
Reader = Callable[[list[str], Digests], Rows]


class Job(NamedTuple):
    address: str
    previews: Path
    space: str
    encoder: bytes
    needs_gpu: bool


class _Tries:
    """Ray Data gives a dead worker's run to another for ever, and its option against that is deprecated."""

    def __init__(self) -> None:
        self._begun = Counter[bytes]()

    def begin(self, run: bytes) -> int:
        """Return how often it was begun before."""
        self._begun[run] += 1
        return self._begun[run] - 1


def connected(job: Job) -> Reader:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    import ray.data

    ray.init(job.address, log_to_driver=False)
    context = ray.data.DataContext.get_current()
    context.enable_progress_bars, context.max_consecutive_actor_init_deaths = False, MOST_TRIES

    def read(locations: list[str], known: Digests) -> Iterator[Mapping[str, bytes]]:
        workers, cores = _shares(job, [node["Resources"] for node in ray.nodes() if node["Alive"]])
        runs = [{"run": pickle.dumps(run)} for run in runs_of(locations, workers)]
        pool = ray.data.ActorPoolStrategy(
            min_size=1, initial_size=min(workers, len(runs)), max_tasks_in_flight_per_actor=2
        )
        tries = ray.remote(num_cpus=0, max_restarts=-1, max_task_retries=-1)(_Tries).remote()
        rows: Any = ray.data.from_items(runs, override_num_blocks=len(runs)).map(
            _Actor,
            fn_constructor_args=(VERSION, job.space, job.encoder, cores, ray.put(known), tries),
            compute=pool,
            num_cpus=cores,
            num_gpus=int(job.needs_gpu),
        )
        yield from rows.iter_rows()

    needs_gpu = job.needs_gpu

    class _Actor(Worker):
        def __init__(
            self, version: str, space: str, encoder: bytes, cores: int, known: Any, tries: Any
        ) -> None:
            if not needs_gpu:  # or the default recipe would take one that Ray has given to others
                os.environ["CUDA_VISIBLE_DEVICES"] = ""
            super().__init__(version, space, encoder, cores, ray.get(known))  # a node's workers share it
            self._tries = tries

        def deaths_by(self, run: bytes) -> int:
            return int(ray.get(self._tries.begin.remote(sha256(run).digest())))

    return read


def _shares(job: Job, nodes: list[dict[str, float]]) -> tuple[int, int]:
    """How many workers there is room for, and each one's cores: one, or those that come with a GPU."""
    unit = "GPU" if job.needs_gpu else "CPU"
    if not (nodes := [node for node in nodes if node.get(unit, 0) >= 1 and node.get("CPU", 0) >= 1]):
        raise ClusterError(f"the Ray cluster at {job.address} has no node with a {unit} to work on")
    cores = max(1, min(int(node["CPU"] // node[unit]) for node in nodes))
    return sum(int(min(node[unit], node["CPU"])) for node in nodes), cores


def serve(connect: Callable[[Job], Reader] = connected) -> None:
    """Take a job, and then rounds of locations. Each reply is a pickle, or `READY`."""
    replies, rounds = line_to_parent(), SimpleQueue[tuple[list[str], Digests]]()
    job: Job = pickle.load(sys.stdin.buffer)

    def send(reply: bytes) -> None:
        pickle.dump(reply, replies)
        replies.flush()

    def listen() -> None:
        with suppress(EOFError, pickle.UnpicklingError):
            while True:
                rounds.put(pickle.load(sys.stdin.buffer))
        os._exit(0)  # the caller is gone, and another writer may come

    threading.Thread(target=listen, daemon=True).start()
    try:
        read = connect(job)
        while True:
            send(READY)
            relay(read(*rounds.get()), Previews(job.previews), send)
    except Exception as error:
        send(pickle.dumps(_explained(error, job)))


def _explained(error: Exception, job: Job) -> IntentlyError:
    if isinstance(error, IntentlyError):
        return error
    if isinstance(error, OSError) and error.errno and not type(error).__module__.startswith("ray"):
        return StoreError(f"cannot write {error.filename or job.previews}: {error.strerror}")
    said = str(error).strip()
    if "No module named 'intently" in said:
        return ClusterError(
            f"a node of the Ray cluster at {job.address} lacks Intently {VERSION}; install it"
        )
    last = " ".join(said.split() if len(said) < 600 else said.splitlines()[-1].split())
    return ClusterError(f"the Ray cluster at {job.address} failed: {last or type(error).__name__}")


if __name__ == "__main__":
    serve()
