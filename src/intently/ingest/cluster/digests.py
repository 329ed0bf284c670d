"""What an index has, in 16 bytes a picture, so that workers can tell without asking."""

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from intently.store.catalogue.writer import Writer

_Sorted = NDArray[np.uint64]


@dataclass(frozen=True, slots=True)
class Digests:
    """The starts of ids and looks. If two agree by chance, the writer reads that picture itself."""

    ids: _Sorted = field(default_factory=lambda: _numbers(""))
    looks: _Sorted = field(default_factory=lambda: _numbers(""))
    last_row: int = 0

    def up_to_date(self, writer: Writer) -> "Digests":
        ids, looks, last_row = [self.ids], [self.looks], self.last_row
        for last_row, new_ids, new_looks in writer.digests(self.last_row):  # noqa: B007
            ids.append(_numbers(new_ids))
            looks.append(_numbers(new_looks))
        return Digests(np.sort(np.concatenate(ids)), np.sort(np.concatenate(looks)), last_row)

    def picture_with(self, id: str) -> bool:
        return _holds(self.ids, id)

    has_read_metadata = picture_with

    def picture_looking_like(self, look: str) -> bool:
        return _holds(self.looks, look)


def _numbers(digits: str) -> _Sorted:
    return np.frombuffer(bytes.fromhex(digits), "<u8")


def _holds(numbers: _Sorted, digest: str) -> bool:
    [number] = _numbers(digest[:16])
    return bool((at := numbers.searchsorted(number)) < len(numbers) and numbers[at] == number)
