"""An index's model, which is loaded only when something has to be encoded."""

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
    """The model that was asked for or else the one that made the index. Another space is refused."""

    def __init__(
        self,
        catalogue: Catalogue,
        asked: str | Path | Encoder | None,
        recipe: str | None,
        progress: OnProgress,
    ) -> None:
        self._catalogue, self._recipe, self._progress = catalogue, recipe_named(recipe).name, progress
        self._asked = model_name(asked) if isinstance(asked, str | Path) else asked
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()
        self._vectors = Recent[str, Floats](1024)
        self.ahead: Future[Floats] | None = None  # whoever next needs the model meets its error again

    def text_vector(self, text: str) -> Floats:
        return self._vectors.get(text, lambda: self.encoder().encode_text(text))

    def encode_ahead(self, text: str) -> None:
        """Load the model and encode a text on another thread, unless anything must be fetched or built."""
        if text and isinstance(self._asked, str | None) and self._catalogue.space:
            beside = ThreadPoolExecutor(1, _AHEAD)
            self.ahead = beside.submit(self.text_vector, text)
            beside.shutdown(wait=False)

    def encoder(self) -> Encoder:
        stored = self._catalogue.space
        with self._loading:
            if self._encoder is None:
                remembered = self._catalogue.setting("space") or {"model": DEFAULT_MODEL}
                chosen = self._asked or remembered["model"]
                report = partial(_unless_ahead, self._progress)
                self._encoder = (
                    SiglipEncoder(chosen, self._recipe, report) if isinstance(chosen, str) else chosen
                )
            encoder = self._encoder
        if stored and stored.id != encoder.space.id:
            raise ModelError(
                f"this index holds vectors of {stored.model} ({stored.id}), which cannot be mixed with "
                f"those of {encoder.space.model} ({encoder.space.id}); use another index for that model"
            )
        return encoder

    def space(self) -> Space:
        return self._catalogue.space or self.encoder().space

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
        self._encoder = None


def _unless_ahead(progress: OnProgress, step: Progress) -> None:
    """An encoder reports before all long work. That must not begin where Ctrl-C cannot reach it."""
    if threading.current_thread().name.startswith(_AHEAD):
        raise ModelError("the model has not been built yet")
    progress(step)
