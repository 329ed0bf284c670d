"""The small indexes that each release made."""

import tarfile
from pathlib import Path

SAMPLES = {
    path.name.removesuffix(".tar.xz"): path
    for path in sorted(Path(__file__).parents[1].glob("formats/*.tar.xz"))
}


def unpacked(name, folder):
    """The folder then holds photos/, index/ and perhaps snapshot/."""
    with tarfile.open(SAMPLES[name]) as archive:
        archive.extractall(folder, filter="data")
    return folder
