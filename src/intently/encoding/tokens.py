"""From a text to the rows of the token table that the text tower takes."""

import json
import string
from pathlib import Path

import numpy as np
from sentencepiece import SentencePieceProcessor

from intently.core.arrays import Floats
from intently.core.limits import MAX_QUERY_CHARS

_END = 1
_NO_PUNCTUATION = str.maketrans("", "", string.punctuation)


class Tokens:
    """Tokenises as the checkpoint was trained: in the style "gemma" (SigLIP 2) or "t5" (SigLIP)."""

    def __init__(self, folder: Path) -> None:
        self._pieces = SentencePieceProcessor(model_proto=(folder / "vocabulary.model").read_bytes())
        self._table = np.load(folder / "tokens.npy", mmap_mode="r")
        settings = json.loads((folder / "tokens.json").read_bytes())
        self._style, self._length = settings["style"], settings["length"]

    def ids(self, text: str) -> list[int]:
        text, padding = text[:MAX_QUERY_CHARS].lower(), 0
        if self._style == "t5":
            text, padding = text.translate(_NO_PUNCTUATION), _END
        ids = [*self._pieces.encode(" ".join(text.split()))[: self._length - 1], _END]
        return ids + [padding] * (self._length - len(ids))

    def count(self, text: str) -> int:
        """The number of tokens before the end mark."""
        return self.ids(text).index(_END)

    def rows(self, text: str) -> Floats:
        return np.asarray(self._table[self.ids(text)], np.float32)
