"""What the rest of Intently asks of a model."""

from dataclasses import dataclass
from typing import Protocol

from PIL import Image

from intently.core.arrays import Floats
from intently.core.vocabulary import Vocabulary


@dataclass(frozen=True, slots=True)
class Space:
    """A checkpoint with its preprocessing. Vectors of different spaces are never mixed."""

    id: str
    model: str  # the name or folder that loads it again
    dimensions: int
    side: int  # pictures are squashed to a square of this many pixels
    resample: int  # with this Pillow filter
    logit_scale: float  # scale * cosine + bias is the model's log-odds that a text describes a picture
    logit_bias: float


class Encoder(Protocol):
    """Turns pictures and texts into unit vectors of one space. Safe to call from several threads."""

    @property
    def space(self) -> Space: ...

    @property
    def average_text(self) -> Floats:
        """The mean vector of varied texts, less its part along the mean picture. Zeros if it is not known."""

    @property
    def pictures_in_flight(self) -> int:
        """How many calls of `encode_picture` should wait for a GPU at once. Zero if each uses a core."""

    @property
    def needs_gpu(self) -> bool:
        """Whether it refuses to work without a GPU."""

    def load_picture_tower(self) -> object:
        """Load now what the first picture would wait for."""

    def vocabulary(self, build: bool = False) -> Vocabulary:
        """The general vocabulary in this space. It is empty until it is built, which may take minutes."""

    def encode_picture(self, square: Image.Image) -> Floats:
        """Embed an RGB picture that is already squashed as the space says."""

    def encode_text(self, text: str) -> Floats:
        """Embed a text, cut to the length that the model takes."""
