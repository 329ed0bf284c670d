"""A process that has loaded Intently, and forks a child for each job, which then meets a fault.

A job is a line of JSON, and so is its outcome. A child's *moments* are its SQL statements that write, and
its calls that change a file. It is killed at one of them or a little later, perhaps inside SQLite or tantivy.
For a full disk or a loss of power it mounts a small disk, and must have a mount namespace of its own.
"""

import ctypes
import itertools
import json
import os
import pkgutil
import shutil
import signal
import sqlite3
import subprocess
import sys
import traceback
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path

import intently
from helpers import drawn, encoded
from intently.core.errors import StoreError
from intently.imaging.decode import decode
from intently.imaging.prepare import prepare
from intently.ingest.decoder import Decoder
from scenarios import STEPS, opened

_CHANGING = {"os.rename", "os.remove", "os.mkdir", "os.rmdir", "os.link"}
_WRITING = ("INSERT", "UPDATE", "DELETE", "CREATE", "ALTER", "COMMIT", "VACUUM", "PRAGMA user_version =")
_JOBS = STEPS | {
    "search": [lambda index, _: index.search("heron")],
    "snapshot": [lambda index, _: index.snapshot(index.path.with_name("copy"))],
    "restore": [lambda index, _: index.restore(index.path, index.path.with_name("copy")).close()],
}


def warm_up():
    """Small work then takes many commits and publishings, as large work does, and starts no decoder."""
    for package in ("store", "clicks", "answers", "retrieval", "ranking", "concepts", "ingest.passes"):
        home = import_module(f"intently.{package}")
        for module in pkgutil.walk_packages(home.__path__, f"{home.__name__}."):
            import_module(module.name)
    for name in (
        "index",
        "ingest.adding",
        "ingest.embedding",
        "ingest.removing",
        "ingest.hiding",
        "ingest.reembedding",
    ):
        import_module(f"intently.{name}")
    for module in (intently.ingest.saving, intently.ingest.embedding, intently.ingest.reembedding):
        module.SAVE_SECONDS = 0.002
    store, merging = intently.store.store, intently.clicks.imports.merging
    store._FIRST_PUBLISH_SECONDS, store._PUBLISH_SECONDS, store._PUBLISH_SHARE = 0.01, 0.01, 0.5
    merging._VISITS, merging._EVENTS, intently.clicks.forgetting._BATCH = 50, 20, 8
    Decoder.start = lambda _: None
    Decoder.prepare = lambda _, data, space, *more: prepare(decode(data, *more), space.side, space.resample)
    prepare(decode(encoded(drawn())), 16, 0)


def kill_in(microseconds):
    """By a timer of the kernel's, which needs no thread to be running."""
    if not microseconds:
        os.kill(os.getpid(), signal.SIGKILL)
    libc, timer = ctypes.CDLL(None), ctypes.c_void_p()
    assert libc.timer_create(1, (ctypes.c_int * 16)(0, 0, signal.SIGKILL), ctypes.byref(timer)) == 0
    assert libc.timer_settime(timer, 0, (ctypes.c_long * 4)(0, 0, 0, 1000 * microseconds), None) == 0


def work(job, say):
    moments, connect = itertools.count(), sqlite3.connect

    def moment():
        if next(moments) == job.get("moment"):
            kill_in(job["delay"])

    def audit(event, arguments):
        if event in _CHANGING or (event == "open" and arguments[2] & (os.O_WRONLY | os.O_RDWR)):
            moment()

    def tracing(*arguments, **options):
        db = connect(*arguments, **options)
        db.set_trace_callback(
            lambda sql: sql.lstrip().startswith(_WRITING) and "TEMP" not in sql and moment()
        )
        return db

    sqlite3.connect = tracing
    sys.addaudithook(audit)
    try:
        with opened(job["index"]) as index:
            for done, step in enumerate(_JOBS[job["scenario"]], 1):
                step(index, Path(job["root"]))
                say(acknowledged=done)
                if done == job.get("last"):
                    kill_in(0)
    except StoreError as error:
        say(error=str(error))
    say(moments=next(moments))


def in_child(job):
    reading, writing = os.pipe()
    if not (child := os.fork()):
        try:
            work(job, lambda **said: os.write(writing, f"{json.dumps(said)}\n".encode()))
        except BaseException:
            os.write(writing, json.dumps({"crash": traceback.format_exc()}).encode())
        os._exit(0)
    os.close(writing)
    outcome = {"acknowledged": 0}
    with open(reading) as lines:
        for line in lines:
            outcome |= json.loads(line)
    return outcome | {"status": os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])}


@contextmanager
def mounted(disk, *what):
    subprocess.run(["mount", *what, disk], check=True)
    try:
        yield
    finally:
        subprocess.run(["umount", disk], check=True)


def on_full_disk(job, home, disk):
    """The index goes from its home to the small disk, and comes back as the child has left it."""
    with mounted(disk, "-t", "tmpfs", "-o", "size=8m", "tmpfs"):
        shutil.move(home, disk / "home")
        with open(disk / "filling", "wb") as filling:
            os.posix_fallocate(filling.fileno(), 0, shutil.disk_usage(disk).free - job["free"])
        outcome = in_child(job) | {"search": in_child(job | {"scenario": "search"})}
        shutil.move(disk / "home", home)
    return outcome


def losing_power(job, home, disk):
    """The disk is a file, whose copy lacks all that the kernel has not yet written to it."""
    image, left = disk.with_suffix(".image"), disk.with_suffix(".left")
    subprocess.run(["mkfs.ext4", "-qF", "-b", "4096", image, "16M"], check=True, stdout=subprocess.DEVNULL)
    with mounted(disk, "-o", "loop,commit=600,noauto_da_alloc", image):
        shutil.move(home, disk / "home")
        subprocess.run(["sync", "-f", disk], check=True)
        outcome = in_child(job)
        shutil.copyfile(image, left)
    with mounted(disk, "-o", "loop", left):
        shutil.move(disk / "home", home)
    return outcome


def outcome_of(job, disk):
    fault = on_full_disk if "free" in job else losing_power if job.get("power") else None
    moved = job | {"index": str(disk / "home" / "index")}
    return fault(moved, Path(job["index"]).parent, disk) if fault else in_child(job)


if __name__ == "__main__":
    warm_up()
    for job in map(json.loads, sys.stdin):
        print(json.dumps(outcome_of(job, Path(sys.argv[1]))), flush=True)
