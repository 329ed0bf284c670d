"""Everything that one decode of a picture yields."""

import hashlib
import io
from dataclasses import dataclass
from typing import TYPE_CHECKING

from PIL import Image

from intently.core.arrays import Floats
from intently.core.items import Description
from intently.imaging.features.families import AT_INGEST, FAMILIES

if TYPE_CHECKING:
    from intently.imaging.decode import Decoded

_PREVIEW_QUALITY = 82


@dataclass(frozen=True, slots=True)
class Prepared:
    square: Image.Image  # what the encoder sees
    preview: bytes  # a JPEG without metadata
    features: dict[str, Floats]
    width: int
    height: int
    taken: str | None
    embedded: Description

    @property
    def look(self) -> str:
        return look_of(self.width, self.height, self.preview)


def look_of(width: int, height: int, preview: bytes) -> str:
    """A digest that is equal for files that differ only in their metadata."""
    return hashlib.sha256(b"%dx%d" % (width, height) + preview).hexdigest()[:32]


def picture_id(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()


def prepare(decoded: "Decoded", side: int, resample: int) -> Prepared:
    square, preview = decoded.image.resize((side, side), resample), io.BytesIO()
    decoded.image.save(preview, "JPEG", quality=_PREVIEW_QUALITY)
    features = {family: FAMILIES[family](square) for family in AT_INGEST}
    return Prepared(
        square, preview.getvalue(), features, decoded.width, decoded.height, decoded.taken, decoded.embedded
    )
