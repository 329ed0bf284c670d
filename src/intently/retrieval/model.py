"""An index's model, which is loaded only when something has to be encoded."""

import threading
from functools import lru_cache
from pathlib import Path

from intently.core.arrays import Floats
from intently.core.errors import ModelError
from intently.core.reports import OnProgress
from intently.encoding.encoder import Encoder, Space
from intently.encoding.recipes import DEFAULT_MODEL, recipe_named
from intently.encoding.siglip import SiglipEncoder, model_name
from intently.store.catalogue import Catalogue


class Model:
    """The model that was asked for or else the one that made the index. Another space is refused."""

    def __init__(
        self, catalogue: Catalogue, asked: str | Path | Encoder | None, recipe: str, progress: OnProgress
    ) -> None:
        self._catalogue, self._recipe, self._progress = catalogue, recipe_named(recipe).name, progress
        self._asked = model_name(asked) if isinstance(asked, str | Path) else asked
        self._encoder: Encoder | None = None
        self._loading = threading.Lock()
        self.text_vector = lru_cache(1024)(self._text_vector)

    def encoder(self) -> Encoder:
        stored = self._catalogue.space
        with self._loading:
            if self._encoder is None:
                chosen = self._asked or (stored.model if stored else DEFAULT_MODEL)
                self._encoder = (
                    SiglipEncoder(chosen, self._recipe, self._progress) if isinstance(chosen, str) else chosen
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

    def check(self) -> None:
        """Refuse a model that was asked for and does not fit, even if nothing is to be encoded."""
        if self._asked:
            self.encoder()

    def close(self) -> None:
        self._encoder = None

    def _text_vector(self, text: str) -> Floats:
        return self.encoder().encode_text(text)
