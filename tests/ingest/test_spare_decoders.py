"""A decoder process outlives its `add` for a while."""

import os
import subprocess
import sys

import psutil

from helpers import names, save
from intently.ingest import decoder
from serving import eventually


def children():
    return {each.pid for each in psutil.Process().children()}


def test_the_next_add_uses_the_same_processes_or_replaces_dead_ones(own_decoders, index, photos):
    others = children()
    index.add(save(photos / "a.png").parent)
    first = children() - others
    index.add(save(photos / "b.png").parent)
    assert first and first <= children()
    for pid in children() - others:
        psutil.Process(pid).kill()
    eventually(lambda: not any(each.is_alive for each in decoder._spares))
    assert index.add(save(photos / "c.png").parent).skipped == []
    assert names(index.search()) == ["a.png", "b.png", "c.png"]


def test_an_idle_process_ends_by_itself(own_decoders, monkeypatch):
    monkeypatch.setattr(decoder, "DECODE_SECONDS", 0.05)
    others, one = children(), decoder.Decoder()
    one.start()
    assert children() > others
    one.close()
    eventually(lambda: children() <= others)


FORKING = """
import os
from intently.ingest.decoder import Decoder
def pid():
    (one := Decoder()).start()
    found = one._child.process.pid
    one.close()
    return found
first = pid()
if not os.fork():
    os._exit(pid() == first)
assert os.wait()[1] == 0 and pid() == first
"""


def test_a_fork_shares_no_process_with_its_parent():
    subprocess.run(
        [sys.executable, "-c", FORKING], check=True, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}
    )
