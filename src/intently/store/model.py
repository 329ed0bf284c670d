"""An index's model, which is loaded only when something has to be encoded."""

import shlex
import threading
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import asdict
from functools import partial
from pathlib import Path

from intently.core.arrays import Floats
from intently.core.errors import ModelError
from intently.core.memo import Recent
from intently.core.reports import OnProgress, Progress
from intently.core.vocabulary import Vocabulary
from intently.encoding.encoder import Encoder, Space
from intently.encoding.recipes import DEFAULT_MODEL, recipe_named, statistics_path
from intently.encoding.siglip import SiglipEncoder, model_name
from intently.encoding.vocabulary import FILE, read_vocabulary
from intently.store.catalogue.reader import Catalogue
from intently.store.catalogue.writer import Writer

_AHEAD = "intently-ahead"


class Model:
    """The model that was asked for or else the one that made the index. Another space is refused.

    It stays with the first space that it finds there, so that a search which is under way while the index
    changes its model ends as it began.
    """

    def __init__(
        self,
        catalogue: Catalogue,
        asked: str | Path | Encoder | None,
        recipe: str | None,
        progress: OnProgress,
        space: Space | None = None,
    ) -> None:
        self._catalogue, self._recipe, self._progress = catalogue, recipe_named(recipe).name, progress
        self._asked = model_name(asked) if isinstance(asked, str | Path) else asked
        self._space = space or catalogue.space
        self._later: dict[str, Model] = {}  # by space
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()
        self._vectors = Recent[str, Floats](1024)
        self.ahead: Future[Floats] | None = None  # whoever next needs the model meets its error again

    def of(self, space: Space | None) -> "Model":
        """The model for the index's vectors, which are of this space: another, if they have been changed."""
        if not space or (own := self._stored) is None or own.id == space.id:
            return self
        if space.id not in self._later:
            self._encoder = None
            self._later[space.id] = Model(self._catalogue, None, self._recipe, self._progress, space)
        return self._later[space.id]

    def now(self) -> "Model":
        if (space := self._catalogue.space) is None:
            self._space = None  # an index without pictures takes any model
        return self.of(space)

    def successor(self, asked: str | Path | Encoder) -> Encoder:
        """The encoder of a model to which the index is about to change."""
        encoder = self._loaded(model_name(asked) if isinstance(asked, str | Path) else asked)
        self._later[encoder.space.id] = Model(
            self._catalogue, encoder, self._recipe, self._progress, encoder.space
        )
        self.now()
        if (own := self._stored) is None or own.id == encoder.space.id:
            self._asked = self._encoder = encoder
            self._vectors.clear()
        return encoder

    def text_vector(self, text: str) -> Floats:
        return self._vectors.get(text, lambda: self.encoder().encode_text(text))

    def encode_ahead(self, text: str) -> None:
        """Load the model and encode a text on another thread, unless anything must be fetched or built."""
        if text and isinstance(self._asked, str | None) and self._space:
            beside = ThreadPoolExecutor(1, _AHEAD)
            self.ahead = beside.submit(self.text_vector, text)
            beside.shutdown(wait=False)

    def encoder(self) -> Encoder:
        stored = self._stored
        with self._loading:
            encoder = self._encoder = self._encoder or self._loaded(self._asked or self._remembered())
        if stored and stored.id != encoder.space.id:
            raise ModelError(
                f"this index holds vectors of {stored.model} ({stored.id}), which cannot be mixed with "
                f"those of {encoder.space.model} ({encoder.space.id}); to change its model, run: "
                f"intently reembed --model {shlex.quote(encoder.space.model)}"
            )
        return encoder

    def space(self) -> Space:
        return self._stored or self.encoder().space

    def vocabulary(self) -> Vocabulary:
        """One that ships with the package needs no model, and so no download."""
        path = statistics_path((space := self.space()).id, FILE)
        return read_vocabulary(path, space) if path.exists() else self.encoder().vocabulary()

    @property
    def was_asked_for(self) -> bool:
        return self._asked is not None

    def record(self, writer: Writer) -> None:
        """Make this the index's model. It may be the same one as before, in another folder."""
        writer.set("space", asdict(self.encoder().space))

    def close(self) -> None:
        wait([self.ahead] if self.ahead else [])
        self._encoder, self._later = None, {}

    @property
    def _stored(self) -> Space | None:
        self._space = self._space or self._catalogue.space
        return self._space

    def _remembered(self) -> str:
        """The catalogue has the newest name, as of a folder that has moved."""
        said = self._catalogue.setting("space") or {"model": DEFAULT_MODEL}
        return self._space.model if self._space and self._space.id != said["id"] else str(said["model"])

    def _loaded(self, chosen: str | Encoder) -> Encoder:
        report = partial(_unless_ahead, self._progress)
        return SiglipEncoder(chosen, self._recipe, report) if isinstance(chosen, str) else chosen


def _unless_ahead(progress: OnProgress, step: Progress) -> None:
    """An encoder reports before all long work. That must not begin where Ctrl-C cannot reach it."""
    if threading.current_thread().name.startswith(_AHEAD):
        raise ModelError("the model has not been built yet")
    progress(step)
