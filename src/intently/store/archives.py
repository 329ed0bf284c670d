"""Small files of named arrays, in NumPy's .npz format."""

import io
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from intently.core.files import replacing
from intently.core.pool import Kept


def write_arrays(path: Path, arrays: Kept) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        np.savez(file, allow_pickle=False, **arrays)


def read_arrays(path: Path) -> Kept:
    """A damaged file raises `ValueError`. NumPy alone would not always get as far as the checksums."""
    with path.open("rb") as file:
        try:
            with ZipFile(file) as archive:
                if any(each.comment for each in archive.infolist()):  # it would swallow later entries
                    raise ValueError
                names = archive.namelist()
                return {name.removesuffix(".npy"): np.load(io.BytesIO(archive.read(name))) for name in names}
        except Exception as error:  # zipfile has a kind of error for each field
            raise ValueError(f"{path} is damaged") from error
