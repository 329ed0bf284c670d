"""Getting a model from the hub, and doing without the network."""

import os
import shutil
import socket
import subprocess
import sys

import pytest

from intently.encoding.recipes import DEFAULT_MODEL
from intently.encoding.siglip import SiglipEncoder
from samples import sample_photos
from small import write_checkpoint

INTENTLY = [sys.executable, "-m", "intently"]
DOWNLOAD = """
from intently.encoding.checkpoint import Checkpoint
def report(step):
    print(step.task, step.done, step.total, sep=",", flush=True)
print(Checkpoint.find("some/model", report).space.id)
"""


def downloaded(**settings):
    done = subprocess.run(
        [sys.executable, "-c", DOWNLOAD], env=os.environ | settings, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout.splitlines()


def test_a_download_reports_its_megabytes_draws_no_bar_and_tells_the_hub_nothing_more(hub):
    *lines, _ = downloaded(TQDM_POSITION="-1")  # which makes the hub draw its bars without a terminal
    done = [int(line.split(",")[1]) for line in lines]
    assert done == sorted(done) and done[0] < 25 and lines[-1] == "Downloading the model (MB),25,25"
    assert all("/some/model" in path and agent.count(";") == 2 for path, agent in hub.requests)


@pytest.mark.slow
def test_a_download_that_is_killed_is_neither_used_nor_kept(hub, checkpoint, tmp_path):
    hub.stalls = "config.json"
    with subprocess.Popen([sys.executable, "-c", DOWNLOAD], stdout=subprocess.PIPE) as killed:
        assert any(int(line.split(b",")[1]) for line in killed.stdout)
        killed.kill()
    assert list(tmp_path.rglob("*.incomplete"))
    hub.stalls = None
    assert downloaded()[-1] == SiglipEncoder(str(checkpoint)).space.id
    assert not list(tmp_path.rglob("*.incomplete"))


@pytest.mark.slow
def test_a_file_that_is_cut_in_the_hub_s_cache_is_fetched_again(hub, tmp_path):
    expected = downloaded()[-1]
    os.truncate(min(tmp_path.glob("hf/**/snapshots/*/*.safetensors")), 9000)
    assert downloaded()[-1] == expected


def test_no_network_on_first_use_is_one_line(tmp_path):
    with socket.socket() as unanswered:
        unanswered.bind(("127.0.0.1", 0))
        hub = {
            "HF_ENDPOINT": f"http://127.0.0.1:{unanswered.getsockname()[1]}",
            "HF_HUB_CACHE": str(tmp_path / "hub"),
        }
        command = [*INTENTLY, "search", "cat", "--in", sample_photos()[0]]
        environment = os.environ | hub | {"INTENTLY_CACHE": str(tmp_path / "cache")}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert done.stderr.startswith(f"error: cannot download {DEFAULT_MODEL}")


@pytest.mark.slow
def test_a_fetched_folder_serves_a_machine_that_has_no_network(hub, tmp_path):
    unshare = ["unshare", "-n" if shutil.which("unshare") and os.geteuid() == 0 else "-rn"]
    if not os.environ.get("CI") and (not shutil.which("unshare") or subprocess.call([*unshare, "true"])):
        pytest.skip("this system gives no network namespace")
    subprocess.check_call([*INTENTLY, "model", "fetch", "--model", "some/model", "--to", tmp_path / "stick"])
    shutil.copytree(tmp_path / "stick", tmp_path / "there", symlinks=True)
    for gone in ("stick", "hf", "small"):
        shutil.rmtree(tmp_path / gone)
    photo = sample_photos()[0]
    subprocess.check_call([*unshare, *INTENTLY, "add", photo, "--model", tmp_path / "there"])
    found = subprocess.check_output([*unshare, *INTENTLY, "search", "dog", "--json"], text=True)
    assert photo.name in found


def test_after_fetching_nothing_is_left_to_build(run, checkpoint, monkeypatch):
    monkeypatch.setattr("intently.encoding.siglip._THINGS_BUILT", 50)
    assert run(f"model fetch --model {checkpoint}").code == 0
    encoder = SiglipEncoder(str(checkpoint), progress=lambda step: pytest.fail(step.task))
    assert encoder.load_picture_tower() and encoder.encode_text("dog").any()
    assert encoder.vocabulary(build=True).coordinates.size


def test_copying_goes_on_where_it_stopped_and_writes_over_nothing(run, checkpoint, tmp_path):
    def contents():
        return {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}

    assert run(f"model fetch --model {checkpoint} --to out").code == 0
    whole = contents()
    (tmp_path / "out" / "spiece.model").unlink()
    assert run(f"model fetch --model {checkpoint} --to out").code == 0 and contents() == whole
    other = write_checkpoint(tmp_path / "other", seed=1)
    assert "choose a new or empty folder" in run(f"model fetch --model {other} --to out").err
    assert contents() == whole
    assert "cannot write" in run(f"model fetch --model {other} --to out/config.json").err
