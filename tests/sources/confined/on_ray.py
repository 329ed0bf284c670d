"""`add` on a real Ray cluster of two nodes. tests/sources/test_confined.py runs these."""

import os
import shutil
import tempfile

import numpy as np
import psutil
import pytest
from buckets import bucket, collection, contents, loopback, server  # noqa: F401
from PIL import Image, PngImagePlugin
from watched import DoomedEncoder, WatchedEncoder, both_nodes_work, is_early

from helpers import ColourEncoder, drawn, encoded, save
from intently import Index, IntentlyError
from intently.core.query import VECTOR
from serving import eventually

# ruff: noqa: F811


@pytest.fixture(scope="module")
def ray(loopback):
    """The cluster's address."""
    from ray.cluster_utils import Cluster

    patience = {"health_check_failure_threshold": 60, "worker_register_timeout_seconds": 300}
    # Its sockets need a short path.
    with (
        tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setenv("RAY_TMPDIR", folder)
        patch.setenv("RAY_memory_monitor_refresh_ms", "0")
        patch.setenv("RAY_raylet_start_wait_time_s", "300")
        cluster = Cluster()
        try:
            patch.setenv("TEST_NODE", "head")
            cluster.add_node(wait=False, include_dashboard=False, _system_config=patience)
            patch.setenv("TEST_NODE", "second")
            cluster.add_node(wait=False)
            patch.delenv("TEST_NODE")
            cluster.wait_for_nodes(300)
            yield cluster.address
        finally:
            cluster.shutdown()


def test_it_gives_what_one_machine_gives_though_a_worker_is_killed(ray, bucket, photos, tmp_path, site):
    kinds = collection(photos)
    collection(far := tmp_path / "far")
    bucket.mirror(far)
    for number in range(40):
        save(photos / "many" / f"{number}.png", "red", "blue", number / 40)
    (
        (site[0] / "index.html").write_text('<img src="a.png" alt="crawled">'),
        save(site[0] / "a.png", size=(99, 99)),
    )
    sources = [
        *(f"{root}/{kind}" for root in (photos, bucket.url) for kind in kinds),
        photos / "many",
        site[1],
    ]
    watched = WatchedEncoder(tmp_path / "watch", fatal=24, gate=both_nodes_work)
    with Index(tmp_path / "here", model=ColourEncoder()) as local, Index(model=watched) as index:
        for each in (local, index):
            for source in sources:
                each.add(source, reads=False, rate=100)
        expected, report = local.add(), index.add(ray=ray)
        assert (watched.folder / "killed").exists()
        assert contents(index) == contents(local)
        assert (report.embedded, report.skipped) == (expected.embedded, expected.skipped)
        assert index.status().pending == 0 and index.add().still_skipped == local.add().still_skipped == 4
        assert [hit.id for hit in index.search("blue")] == [hit.id for hit in local.search("blue")]


def test_an_interrupted_job_resumes_and_embeds_nothing_known(ray, photos, tmp_path):
    for number in range(40):
        save(photos / f"{number:02}.png", "red", "blue", number / 40)

    def interrupt(progress):
        if progress.task == "Indexing" and progress.done:
            raise KeyboardInterrupt

    stuck = WatchedEncoder(tmp_path / "stuck", gate=is_early)
    with Index(model=stuck, progress=interrupt) as index, pytest.raises(KeyboardInterrupt):
        index.add(photos, ray=ray)
    eventually(lambda: not any(_is_running(int(pid)) for pid, _ in stuck.calls()), 120)
    watched = WatchedEncoder(tmp_path / "watch")
    with Index(model=watched) as index, Index(tmp_path / "here", model=ColourEncoder()) as local:
        kept = [hit.location for hit in index.search(limit=99) if hit.preview]
        assert 0 < len(kept) <= 24
        shutil.copy(kept[0], photos / "copy.png")
        (notes := PngImagePlugin.PngInfo()).add_text("Title", "retitled")
        Image.open(kept[0]).save(photos / "twin.png", pnginfo=notes)
        assert index.add(photos, ray=ray).embedded == 40 - len(kept) == len(watched.calls())
        assert "here" not in {node for _, node in watched.calls()}
        local.add(photos)
        assert contents(index) == contents(local)


def test_a_worker_that_dies_at_every_try_stops_the_job_and_blames_no_picture(ray, index, photos):
    with Index(model=DoomedEncoder()) as doomed, pytest.raises(IntentlyError, match="died at every try"):
        doomed.add(save(photos / "a.png"), ray=ray)
    assert index.status().skipped == [] and index.add().embedded == 1


def _is_running(pid):
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_the_real_model_agrees(ray, photos, tmp_path):
    from skimage import data

    for name in ("chelsea", "coffee", "astronaut"):
        Image.fromarray(getattr(data, name)()).save(photos / f"{name}.jpg")
    with Index() as index, Index(tmp_path / "here") as local:
        assert index.add(photos, ray=ray).embedded == local.add(photos).embedded == 3
        (places, there, _), (expected, here, _) = contents(index), contents(local)
    assert places == expected
    assert min(np.dot(there[name], here[name]) for name in here if name[1] == VECTOR) > 0.999


def test_a_path_that_workers_cannot_see_stops_the_job_and_blames_no_picture(ray, index, photos, monkeypatch):
    (photos / "only-here.png").write_bytes(encoded(drawn()))
    (photos / "list.csv").write_text(
        f"path\n/proc/self/fd/{(held := os.open(photos, os.O_RDONLY))}/only-here.png"
    )
    with pytest.raises(
        IntentlyError, match=r"worker on .* cannot read .*only-here.* though this machine can"
    ):
        index.add(photos / "list.csv", ray=ray)
    assert (index.status().pending, index.status().skipped) == (1, [])
    assert index.add().embedded == 1
    os.close(held)


@pytest.mark.parametrize(
    ("address", "said"),
    [
        ("127.0.0.1:9", "no Ray cluster answers at 127.0.0.1:9: Connection refused"),
        ("127.0.0.1:9000", "something else listens there"),
        ("ray://127.0.0.1:10001", "give its head's HOST:PORT"),
        ("local", "give its head's HOST:PORT"),
    ],
)
def test_a_wrong_address_fails_before_anything_is_done(server, index, photos, address, said):
    with pytest.raises(IntentlyError, match=said):
        index.add(save(photos / "a.png"), ray=address)
    assert index.status().sources == []
