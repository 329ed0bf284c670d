"""Long arrays that change a little at a time: a base that stays as it is, and a patch over it."""

from pathlib import Path

import numpy as np

from intently.store.derived.mapped import Arrays, Mapped, write_mapped

_MOST_PATCHED = 1 / 16  # of an array


def read_layers(top: Mapped) -> Arrays:
    """The arrays of a file that `write_layers` wrote. Only the patched pages take private memory."""
    base = Mapped(top.path.with_name(top.header["base"])).arrays
    for name, values in base.items():
        values[top.arrays[f"{name} at"]] = top.arrays[name]
    return {name: base[name][:length] for name, length in top.header["lengths"].items()}


def write_layers(path: Path, header: dict[str, object], arrays: Arrays, old: str | None, new: str) -> str:
    """Patch the base named `old` or, if too much differs, write a `new` one. Return the name used."""
    at = _differences(Mapped(path.with_name(old)).arrays, arrays) if old else None
    base = old if old and at else new
    if not at:
        room = {name: len(each) + int(len(each) * _MOST_PATCHED) for name, each in arrays.items()}
        write_mapped(path.with_name(new), None, arrays, room)
        at = {name: np.zeros(0, np.int64) for name in arrays}
    patch = {name: arrays[name][each] for name, each in at.items()}
    header = header | {"base": base, "lengths": {name: len(each) for name, each in arrays.items()}}
    write_mapped(path, header, patch | {f"{name} at": each for name, each in at.items()})
    return base


def _differences(base: Arrays, arrays: Arrays) -> Arrays | None:
    found = Arrays()
    for name, each in arrays.items():
        if len(each) > len(base[name]):
            return None
        found[name] = np.flatnonzero(each != base[name][: len(each)])
        if len(found[name]) > len(each) * _MOST_PATCHED:
            return None
    return found
