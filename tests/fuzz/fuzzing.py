"""How inputs are made: well-formed samples, spoiled with their format's own words and with hostile ones."""

import os
import re
import signal
import tempfile
from collections.abc import Callable
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from unittest.mock import patch

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st

from intently.core.errors import IntentlyError

INPUTS = int(os.environ.get("INTENTLY_FUZZ", 20))  # for each target
SETTINGS = settings(max_examples=INPUTS, suppress_health_check=list(HealthCheck), report_multiple_bugs=False)
CPU_SECONDS = 10  # a guard against work that grows faster than its input; a usual input takes milliseconds
LONG_BYTES = 200_000

HOSTILE = [
    *(each.encode() for each in " \t\n\r\0\"'\\/,;:.-+0a([{<&%#=*İß²٣…‍ \ufeff𝕏"),
    *(
        b"\xff",
        b"\xed\xa0\x80",
        b"\\ud800",
        b"\\u0000",
        b"..",
        b"-1",
        b"1e999",
        b"NaN",
        b"null",
        b"[]",
        b"{}",
    ),
    *(b"9" * 20, b"9" * 5000, b"&#" + b"9" * 5000, b"\xff\xff\xff\xff", b"\0\0\0\0", b"http://[", b"~x/"),
]
TARGETS = {}


@dataclass(frozen=True)
class Target:
    check: Callable[[bytes], None]
    samples: list[bytes]
    words: list[bytes]

    def run(self, data):
        """Nothing but an `IntentlyError` may come out, and that soon."""
        if b"s3:" not in data:  # which names something on the network
            with within_cpu_time(), patch("socket.getaddrinfo", refuse), suppress(IntentlyError):
                self.check(data)

    @property
    def inputs(self):
        usual = st.sampled_from(self.words + [each for sample in self.samples for each in tokens(sample)])
        word = usual | st.sampled_from(self.words + HOSTILE) | st.binary(max_size=4)
        length = st.sampled_from([0] * 30 + [20, 5000, LONG_BYTES])
        edit = st.tuples(st.integers(0, 9999), st.sampled_from([0, 1, 1, 2, 9, 9999]), word, length)
        return st.builds(spoiled, st.sampled_from(self.samples), st.lists(edit, min_size=1, max_size=5))


def refuse(host, *_, **__):
    raise AssertionError(f"a parser asked for the host {host}")


def target(*samples, words=""):
    def register(check):
        coded = [each.encode() if isinstance(each, str) else each for each in samples]
        TARGETS[check.__name__] = Target(check, coded, words.encode().split(b"|"))
        return check

    return register


def tokens(data):
    return re.findall(rb"\w+|\0{9,}|.", data, re.DOTALL)


def spoiled(sample, edits):
    """Each edit puts a word, repeated to some length, in the place of some tokens."""
    parts = tokens(sample)
    for at, count, word, length in edits:
        at %= len(parts) + 1
        parts[at : at + count] = [word * max(1, length // max(len(word), 1))]
    return b"".join(parts)


@contextmanager
def within_cpu_time(seconds=CPU_SECONDS):
    def stop(*_):
        raise Overrun(f"it took over {seconds} seconds of CPU time")

    before = signal.signal(signal.SIGPROF, stop)
    signal.setitimer(signal.ITIMER_PROF, seconds)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, before)


class Overrun(BaseException):
    """No `Exception`, since readers take those for a damaged file."""


@cache
def scratch():
    return tempfile.TemporaryDirectory()


def written(name, data):
    (path := Path(scratch().name).resolve() / name).write_bytes(data)
    return str(path)


def typed(data):
    """As a command line gives it."""
    return data.decode(errors="surrogateescape")


def assert_text(*texts):
    """Half a character can be neither stored nor shown."""
    "".join(texts).encode()


def assert_cells(cells):
    """One may be a path, with bytes that are not UTF-8."""
    os.fsencode("".join([*cells, *cells.values()]))
