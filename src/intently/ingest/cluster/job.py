"""The writer's end of a job: it hands out locations, and takes readings in."""

import pickle
import subprocess
import threading
import time
from collections.abc import Generator, Iterator
from contextlib import suppress
from queue import Empty, Queue

from intently.core.batches import batches
from intently.core.errors import ClusterError, IntentlyError, MissingError, PictureError, UnavailableError
from intently.core.processes import command_for, start_child
from intently.encoding.encoder import Encoder
from intently.ingest.cluster.digests import Digests
from intently.ingest.cluster.driver import READY, Job
from intently.ingest.lanes import Reading
from intently.ingest.saving import SAVE_SECONDS
from intently.sources.fetch import fetch, position_of
from intently.sources.storage import exists
from intently.store.catalogue.writer import Writer
from intently.store.previews import Previews

_COMMAND = command_for("intently.ingest.cluster.driver")
_ROUND = 1_000_000  # locations that Ray holds at once
_MOST_WAITING = 64  # runs
_JOIN_SECONDS = 120.0


def readings_from(
    address: str, writer: Writer, previews: Previews, encoder: Encoder, locations: list[str]
) -> Generator[list[Reading]]:
    """One for each location, a run at a time, with its preview on the disk. Silences give empty lists."""
    job = Job(address, previews.folder, encoder.space.id, _pickled(encoder), encoder.needs_gpu)
    driver, known = _Driver(address), Digests()
    try:
        driver.send(job)
        yield from driver.readings(_JOIN_SECONDS)
        for round in batches(locations, _ROUND):
            driver.send((round, known := known.up_to_date(writer)))
            yield from driver.readings()
    finally:
        driver.close()


class _Driver:
    def __init__(self, address: str) -> None:
        self._address, self._replies = address, Queue[bytes | None](_MOST_WAITING)
        self._process: subprocess.Popen[bytes] = start_child(_COMMAND, quiet=True)
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()

    def send(self, request: object) -> None:
        assert self._process.stdin
        with suppress(BrokenPipeError):  # its last reply says why
            pickle.dump(request, self._process.stdin)
            self._process.stdin.flush()

    def readings(self, seconds: float = float("inf")) -> Iterator[list[Reading]]:
        """Until it is ready for more."""
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            try:
                reply = self._replies.get(timeout=SAVE_SECONDS)
            except Empty:
                yield []
                continue
            if reply == READY:
                return
            if reply is None:
                raise ClusterError(
                    f"lost the Ray cluster at {self._address}; the same command goes on from where it was"
                )
            if isinstance(outcome := pickle.loads(reply), IntentlyError):
                raise outcome
            yield _checked(*outcome)
        raise ClusterError(
            f"cannot join the Ray cluster at {self._address}; this machine must be one of its nodes, "
            f"as after: ray start --address={self._address} --num-cpus=0"
        )

    def close(self) -> None:
        self._process.kill()  # Ray ends a job's workers when its driver goes
        while self._listener.is_alive():
            with suppress(Empty):
                self._replies.get(timeout=0.01)
        with suppress(OSError), self._process:  # closing a broken pipe fails
            pass

    def _listen(self) -> None:
        assert self._process.stdout
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                self._replies.put(pickle.load(self._process.stdout))
        self._replies.put(None)


def _checked(node: str, readings: list[Reading]) -> list[Reading]:
    """No picture is blamed for what a worker cannot see. One that can see nothing of a run stops the job."""
    unseen = [each for each in readings if isinstance(each.outcome, MissingError | UnavailableError)]
    if unseen and len(unseen) == len(readings) and _can_read(location := unseen[0].location):
        raise ClusterError(
            f"the Ray worker on {node} cannot read {position_of(location)[0] or location} "
            f"({unseen[0].outcome}), though this machine can; "
            "every node needs the same paths and AWS settings"
        )
    hidden = {
        each.location: each._replace(outcome=UnavailableError(f"the Ray worker on {node} cannot see it"))
        for each in unseen
        if isinstance(each.outcome, MissingError) and exists(each.location)
    }
    return [hidden.get(each.location, each) for each in readings] if hidden else readings


def _can_read(location: str) -> bool:
    try:
        fetch(location)
    except PictureError as error:
        return not isinstance(error, MissingError | UnavailableError)
    return True


def _pickled(encoder: Encoder) -> bytes:
    try:
        return pickle.dumps(encoder)
    except (pickle.PicklingError, TypeError, AttributeError) as error:
        raise ClusterError(f"this encoder cannot be sent to Ray's workers: {error}") from error
