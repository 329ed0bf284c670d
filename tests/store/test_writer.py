"""What the writer's work grows with, and the parts of a cluster's job that need no Ray."""

import os
import pickle
import signal
import sqlite3
import sys
import threading
from contextlib import closing

import psutil
import pytest

import benchmark_writer
from helpers import ColourEncoder, drawn, encoded, names, save
from intently import Index, IntentlyError
from intently.core.errors import MissingError, UnavailableError
from intently.core.machine import usable_cores
from intently.core.version import VERSION
from intently.ingest import decoder
from intently.ingest.cluster import driver, job
from intently.ingest.cluster.digests import Digests
from intently.ingest.cluster.runs import runs_of
from intently.ingest.cluster.worker import Worker
from intently.ingest.lanes import Reading
from intently.sources.packed.reading import in_parquet, in_tar
from intently.store.catalogue.writer import Writer


def test_small_changes_take_no_more_sql_steps_in_a_large_index(tmp_path, monkeypatch):
    steps, connect = [], sqlite3.connect

    def counting(*arguments, **options):
        (db := connect(*arguments, **options)).set_progress_handler(lambda: steps.append(1), 10)
        return db

    def cost(size):
        root = tmp_path.resolve() / str(size)
        (root / "list.csv").parent.mkdir()
        (root / "list.csv").write_text(f"path,rights\n{save(root / 'x.png')},closed")
        with Index(root / "index", model=ColourEncoder()) as index:
            index.add(save(root / "big" / "vault" / "a.png").parent.parent), index.add(root / "list.csv")
            with index._store.writing() as writer:  # as if the folder held these
                benchmark_writer.fill(writer, str(root / "big"), size, 7)
            index.hide(root / "big" / "vault", "rights=closed"), index.search("red")
            steps.clear()
            assert index.add(save(root / "big" / "new" / "b.png").parent).embedded == 1
            assert index.add(save(root / "other" / "c.png").parent).embedded == 1
            assert index.add(root / "big" / "new").unchanged == 1
            assert index.remove(root / "big" / "new", root / "other", quick=True) == 2
            with index._store.writing() as writer:
                writer.set("words from", size), writer.pictures_without_words()
        return len(steps)

    monkeypatch.setattr(sqlite3, "connect", counting)
    assert cost(3000) < 1.1 * cost(30)


def test_a_picture_that_lost_its_place_in_an_unfinished_add_is_dropped_by_the_next(index, photos):
    save(photos / "a.png"), save(photos / "b.png", "blue")
    index.add(photos)
    (photos / "a.png").unlink(), save(photos / "b.png", "lime")
    index.add(reads=False), index.add()
    assert len(list(index.path.glob("previews/*/*"))) == len(index._store.catalogue.picture_rows()) == 1


def test_a_manifest_that_has_not_changed_is_not_compared_again(index, manifest, photos, monkeypatch):
    index.add(path := manifest({"title": "heron"}, {"title": "stork"}))
    with monkeypatch.context() as patch:
        patch.setattr(Writer, "known_places", None)
        assert index.add(path).unchanged == 2
    save(photos / "0.png", "blue")
    assert index.add(path).updated == 1
    index.remove(photos / "1.png")
    assert index.add(path).added == 1


def test_a_decoder_that_was_killed_from_outside_costs_no_picture(encoder):
    with closing(decoder.Decoder()) as one:
        one.start()
        os.kill(pid := one._child.process.pid, signal.SIGSTOP)
        one._child.process.stdin.flush = lambda: psutil.pid_exists(pid) and os.kill(pid, signal.SIGKILL)
        assert one.prepare(encoded(drawn()), encoder.space).width == 32


def test_an_encoder_that_gathers_batches_gets_more_pictures_at_once_than_there_are_cores(photos):
    gathered = threading.Barrier(count := usable_cores() + 6, timeout=60)

    class Batching(ColourEncoder):
        pictures_in_flight = count

        def encode_picture(self, square):
            gathered.wait()
            return super().encode_picture(square)

    with Index(model=Batching()) as index:
        assert index.add(*(save(photos / f"{number}.png") for number in range(count))).embedded == count


def test_the_benchmark_feeds_every_picture_through_and_cleans_up(index, photos):
    index.add(save(photos / "a.png"))
    assert benchmark_writer.measure(700, index=index.path).held == 1
    assert names(index.search()) == ["a.png"] and len(list(index.path.glob("previews/*/*"))) == 1


def test_runs_stay_within_a_file_and_follow_its_order():
    tar = [in_tar("/a.tar", offset, 9) for offset in (512, 1024, 10240)]
    table = [in_parquet("s3://b/t.parquet", "jpg", group, row) for group, row in ((0, 9), (0, 10), (1, 0))]
    archive = [f"archive:0.99.0.0.{skip}.1:/c:d.warc.gz" for skip in (8, 70, 600)]
    files = [f"/photos/{number}.png" for number in range(7)]
    mixed = [each for three in zip(tar, table, archive, strict=True) for each in three][::-1]
    assert runs_of(mixed + files, 1) == [archive, table, tar, files[:4], files[4:]]


@pytest.mark.parametrize(
    ("version", "space", "said"),
    [
        ("0.0.1", "colours", f"has Intently {VERSION}, and needs 0.0.1"),
        (VERSION, "other", "the index has other"),
    ],
)
def test_a_worker_of_another_version_or_space_refuses(photos, version, space, said):
    worker = Worker(version, space, pickle.dumps(ColourEncoder()), 1, Digests())
    row = worker({"run": pickle.dumps([str(save(photos / "a.png"))])})
    assert said in str(pickle.loads(row["outcome"])) and pickle.loads(row["previews"]) == {}


def test_a_file_that_only_a_worker_lacks_is_tried_again(photos):
    here, gone = str(save(photos / "a.png")), str(photos / "gone.png")
    readings = [Reading(here, MissingError("no")), Reading(gone, MissingError("no")), Reading("/b.png", "id")]
    assert [type(each.outcome) for each in job._checked("n", readings)] == [
        UnavailableError,
        MissingError,
        str,
    ]


def test_workers_get_a_core_each_or_a_gpu_with_its_share_of_cores():
    nodes = [{"CPU": 16, "GPU": 2}, {"CPU": 6, "GPU": 1}, {"CPU": 4}, {"memory": 1}]
    on_cpus, on_gpus = (driver.Job("head:6379", None, "", b"", needs_gpu) for needs_gpu in (False, True))
    assert (driver._shares(on_cpus, nodes), driver._shares(on_gpus, nodes)) == ((26, 1), (3, 6))
    with pytest.raises(IntentlyError, match="no node with a GPU"):
        driver._shares(on_gpus, nodes[2:])


def test_a_driver_that_dies_leaves_the_pictures_to_the_next_add(index, photos, monkeypatch):
    monkeypatch.setattr(job, "_COMMAND", [sys.executable, "-c", "pass"])
    with pytest.raises(IntentlyError, match="lost the Ray cluster"):
        index.add(save(photos / "a.png"), ray="auto")
    assert index.add().embedded == 1


@pytest.mark.parametrize(
    ("line", "module", "extra"), [("add photos --ray auto", "ray", "ray"), ("add s3://b/p", "botocore", "s3")]
)
def test_a_missing_extra_is_named(run, monkeypatch, line, module, extra):
    monkeypatch.setitem(sys.modules, module, None)
    assert f'pip install ".[{extra}]"' in run(line).err
