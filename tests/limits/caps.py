"""Running a test in a process whose memory and CPU time the system caps, as it does those of its children."""

import os
import resource
import struct
import time
import zlib
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import wraps
from importlib import import_module
from multiprocessing import get_context

import psutil

from helpers import ColourEncoder, drawn, encoded, save
from intently import Index, IntentlyError

MIB = 1 << 20
SECONDS_TO_REFUSE = 5  # of CPU time; most refusals take milliseconds

_FORKS = get_context("forkserver")
_FORKS.set_forkserver_preload(
    [
        "pytest",
        "intently.ingest.adding",
        "intently.answers.pages",
        "intently.server.app",
        "intently.imaging.decode",
    ]
)


def capped(mib=512, seconds=30):
    """`mib` is beyond what the loaded program takes. The time is a generous guard, and no measurement."""

    def decorate(job):
        @wraps(job)
        def test(**arguments):
            with ProcessPoolExecutor(1, _FORKS) as child:
                child.submit(_run, job.__module__, job.__name__, mib, seconds, arguments).result()

        return test

    return decorate


def _run(module, name, mib, seconds, arguments):
    job = getattr(import_module(module), name).__wrapped__
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])  # each core adds threads and a decoder
    memory = psutil.Process().memory_info().data + mib * MIB
    resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    job(**arguments)


@contextmanager
def quickly():
    start = time.process_time()
    yield
    assert time.process_time() - start < SECONDS_TO_REFUSE


@contextmanager
def refused(naming):
    with quickly():
        try:
            yield
        except IntentlyError as error:
            assert naming in str(error) and "\n" not in str(error), str(error)[:300]
        else:
            raise AssertionError(f"it was not refused with {naming!r}")


def index_in(folder, pictures=0):
    """An index, with so many pictures of its own."""
    index = Index(folder / "index", model=ColourEncoder())
    for number in range(pictures):
        save(folder / "pictures" / f"{number}.png", "red", "blue", number % 32 / 32)
    if pictures:
        index.add(folder / "pictures", ocr=False)
    return index


def outcome(index, path, data=None):
    """Why a file is skipped, or else the size of its picture."""
    if data is not None:
        path.write_bytes(data)
    if skipped := index.add(path, ocr=False).skipped:
        return skipped[0].reason
    [hit] = index.search(where={"in": str(path)})
    return hit.width, hit.height


def padded(size, data=None):
    """A picture, with zeros after it."""
    return (data or encoded(drawn(size=(64, 64)))).ljust(size, b"\0")


def blank_png(width, height, bits=8, kind=2, rows=None):
    """It is never held unpacked. With no `rows` it is only a header, which is enough to be refused."""

    def chunk(name, data):
        return struct.pack(">I", len(data)) + name + data + struct.pack(">I", zlib.crc32(name + data))

    row, packer = bytes(1 + (width * bits * {0: 1, 2: 3, 6: 4}[kind] + 7) // 8), zlib.compressobj(1)
    packed = b"".join(packer.compress(row) for _ in range(height if rows is None else rows)) + packer.flush()
    header = chunk(b"IHDR", struct.pack(">IIBB3x", width, height, bits, kind))
    return b"\x89PNG\r\n\x1a\n" + header + chunk(b"IDAT", packed) + chunk(b"IEND", b"")


def stretched_jpeg(width, height, **options):
    """A small JPEG that states a large size. A decoder takes the room for that, and fills it with grey."""
    data = bytearray(encoded(drawn(), "JPEG", **options))
    frame = data.index(b"\xff\xc2" if options.get("progressive") else b"\xff\xc0")
    struct.pack_into(">HH", data, frame + 5, height, width)
    return bytes(data)
