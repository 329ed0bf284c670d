"""What is built from a checkpoint is used only while it is whole."""

import os
import resource
import shutil
import signal
import subprocess
import sys

import numpy as np
import pytest
from PIL import Image

from intently.core.reports import silently
from intently.encoding.siglip import SiglipEncoder, cache_root

# It builds the text tower, and stops once at the event whose name and path end as it is told.
BUILDER = """
import sys
from intently.encoding.siglip import SiglipEncoder
model, *stop = sys.argv[1:]
def watch(event, arguments):
    if stop and event == stop[0] and str(arguments[0]).endswith(stop[1]):
        stop.clear()
        print("stopped", flush=True)
        sys.stdin.readline()
    if event == "os.rename" and str(arguments[0]).endswith("text-merged.partial"):
        print("built", flush=True)
sys.addaudithook(watch)
print(SiglipEncoder(model, progress=lambda _: print("preparing", flush=True)).encode_text("dog").tolist())
"""


def builder(checkpoint, *stop):
    command = [sys.executable, "-c", BUILDER, checkpoint, *stop]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def encoded(checkpoint, progress=silently):
    encoder = SiglipEncoder(str(checkpoint), progress=progress)
    return [encoder.encode_text("dog").tolist(), encoder.encode_picture(Image.new("RGB", (44, 44))).tolist()]


@pytest.fixture
def expected(checkpoint):
    found = encoded(checkpoint)
    shutil.rmtree(cache_root() / "models")
    return found


@pytest.mark.parametrize(
    "stop", [("open", "space.json"), ("open", "tower.onnx"), ("os.rename", "text-merged.partial")], ids=str
)
def test_a_build_that_is_killed_is_done_again(checkpoint, expected, stop):
    with builder(checkpoint, *stop) as killed:
        assert "stopped\n" in iter(killed.stdout.readline, "")
        killed.kill()
    assert list(cache_root().rglob("*.partial/*"))
    assert encoded(checkpoint) == expected and not list(cache_root().rglob("*.partial"))


@pytest.mark.parametrize("first_is_killed", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_of_two_processes_one_builds_and_the_other_waits(checkpoint, expected, first_is_killed):
    with builder(checkpoint, "open", "tower.onnx") as first:
        assert "stopped\n" in iter(first.stdout.readline, "")
        with builder(checkpoint) as second:
            assert second.stdout.readline() == "preparing\n"
            if first_is_killed:
                first.kill()
            said = [each.communicate()[0].splitlines() for each in (first, second)]
    done = ["built", str(expected[0])]
    assert said == ([[], done] if first_is_killed else [done, done[1:]])


@pytest.mark.slow
def test_a_full_disk_leaves_nothing_half_built(checkpoint, expected):
    def cap():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    SiglipEncoder(str(checkpoint)).space  # noqa: B018
    command = [sys.executable, "-B", "-m", "intently", "model", "fetch", "--model", checkpoint]
    done = subprocess.run(command, preexec_fn=cap, capture_output=True, text=True)
    assert done.stderr.startswith("error: cannot build the model in") and done.stderr.count("\n") == 1
    assert not list(cache_root().rglob("*.partial")) and encoded(checkpoint) == expected


def overwrite(path):
    with path.open("r+b") as file:
        file.seek(path.stat().st_size // 2)
        file.write(b"\x7f" * 8)


@pytest.mark.parametrize(
    "damage",
    [os.remove, lambda path: os.truncate(path, path.stat().st_size // 2), overwrite],
    ids=["deleted", "cut", "overwritten"],
)
def test_whichever_file_is_damaged_its_part_alone_is_built_again(checkpoint, damage):
    expected = encoded(checkpoint)
    files = sorted(cache_root().glob("models/*/*/*"))
    assert len(files) == 11
    for path in files:
        damage(path)
        if path.exists():
            os.utime(path, (1, 1))  # the clock may not have ticked since it was built
        builds = []
        assert encoded(checkpoint, builds.append) == expected and len(builds) == 1, path


def test_a_copy_of_the_cache_is_not_built_again(checkpoint, tmp_path, monkeypatch):
    expected, builds = encoded(checkpoint), []
    shutil.copytree(cache_root(), tmp_path / "copy", copy_function=shutil.copyfile)
    monkeypatch.setenv("INTENTLY_CACHE", str(tmp_path / "copy"))
    assert encoded(checkpoint, builds.append) == expected and not builds


def test_a_damaged_vocabulary_is_embedded_again(checkpoint, tmp_path, monkeypatch):
    monkeypatch.setattr("intently.encoding.siglip._THINGS_BUILT", 50)
    expected = SiglipEncoder(str(checkpoint)).vocabulary(build=True)
    shutil.copytree(cache_root(), tmp_path / "copy")  # a process reads each path only once
    monkeypatch.setenv("INTENTLY_CACHE", str(tmp_path / "copy"))
    os.truncate(next(cache_root().glob("models/*.npz")), 1000)
    assert not SiglipEncoder(str(checkpoint)).vocabulary().coordinates.size
    assert np.array_equal(SiglipEncoder(str(checkpoint)).vocabulary(build=True).mean, expected.mean)
