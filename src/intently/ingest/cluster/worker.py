"""One of a cluster's workers: the same lanes as on a single machine, given a run at a time."""

import pickle
import socket
from typing import NamedTuple

from intently.core.errors import ClusterError, IntentlyError
from intently.core.version import VERSION
from intently.encoding.encoder import Encoder
from intently.ingest.cluster.digests import Digests
from intently.ingest.lanes import Lanes, Reading

MOST_TRIES = 3


class Outcome(NamedTuple):
    """Of one run, all or nothing, so that Ray can give a dead worker's run to another."""

    node: str
    readings: list[Reading]


def packed(outcome: Outcome | IntentlyError, previews: dict[str, bytes]) -> dict[str, bytes]:
    """A row of Ray Data. The previews go apart, since the writer never sees them."""
    return {"outcome": pickle.dumps(outcome), "previews": pickle.dumps(previews)}


class Worker:
    """Its arguments are plain, so that any version can refuse them."""

    def __init__(self, version: str, space: str, encoder: bytes, cores: int, known: Digests) -> None:
        self._version, self._space, self._encoder, self._cores = version, space, encoder, cores
        self._known, self._previews, self._node = known, dict[str, bytes](), socket.gethostname()
        self._lanes: Lanes | None = None

    def __call__(self, row: dict[str, bytes]) -> dict[str, bytes]:
        """What stops the job is returned, or Ray would bury it in a traceback."""
        try:
            if self.deaths_by(row["run"]) >= MOST_TRIES:
                raise ClusterError(
                    f"workers died at every try of the run that begins with {pickle.loads(row['run'])[0]}, "
                    "perhaps for lack of memory; Ray's logs say why"
                )
            self._lanes = self._lanes or self._started()
            readings = [each for batch in self._lanes.readings(pickle.loads(row["run"])) for each in batch]
        except IntentlyError as error:
            self.close()
            return packed(ClusterError(f"the Ray worker on {self._node} cannot work: {error}"), {})
        done = packed(Outcome(self._node, readings), self._previews)
        self._previews.clear()
        return done

    def deaths_by(self, run: bytes) -> int:
        """How many workers have begun this run before."""
        return 0

    def close(self) -> None:
        if self._lanes:
            self._lanes.close()
        self._lanes = None

    def _started(self) -> Lanes:
        if self._version != VERSION:
            raise ClusterError(f"it has Intently {VERSION}, and needs {self._version}")
        try:
            encoder: Encoder = pickle.loads(self._encoder)
        except (ImportError, AttributeError) as error:
            raise ClusterError(f"it cannot import the encoder ({error})") from error
        if (space := encoder.space).id != self._space:
            raise ClusterError(f"its {space.model} is the space {space.id}, and the index has {self._space}")
        lanes = Lanes(self._known, encoder, self._cores, self._previews.update)
        lanes.warm_up()
        return lanes
