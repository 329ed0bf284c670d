"""Refreshing, moved roots, unplugged disks and ignore patterns."""

import os
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest
from PIL import Image

from helpers import matching, names, save
from intently import Columns, IntentlyError
from intently.core.items import Description, Item
from intently.ingest import lanes
from intently.ingest.scans import relocating
from intently.sources import folder
from intently.sources.kinds import crawl
from intently.store.catalogue.targets import holder


@pytest.fixture
def read(monkeypatch):
    """The names of the files that are read."""
    found, fetch = [], lanes.fetch
    monkeypatch.setattr(lanes, "fetch", lambda location: found.append(Path(location).name) or fetch(location))
    return found


@pytest.fixture
def mounted(monkeypatch):
    """The mount points that the system reports."""
    points = set()
    monkeypatch.setattr(
        psutil,
        "disk_partitions",
        lambda all: [SimpleNamespace(mountpoint=str(each), fstype="ext4", opts="rw") for each in points],
    )
    return points


@pytest.fixture
def crawled(index, photos, monkeypatch):
    """A source at a URL, whose one picture lies on another host. Its scans are listed."""
    scans, file = [], save(photos.parent / "fetched.png", "yellow")

    @dataclass
    class Site:
        location: str
        kind = "crawl"

        def settings(self):
            return {}

        def items(self, scan):
            scans.append(self.location)
            said = Description(link=f"{self.location}news/café.html")
            yield Item("https://cdn.invalid/a.png", "1", said, origin=str(file))

    def claim(locations, options, known):
        urls = [each for each in locations if each.startswith("https:")]
        return list(map(Site, urls)), urls

    monkeypatch.setattr(crawl, "claim", claim)
    monkeypatch.setattr(crawl, "restored", lambda location, settings: Site(location))
    index.add("https://site.invalid/", save(photos / "b.png"))
    return scans


def sources(index):
    return [Path(source.location) for source in index.status().sources]


def test_a_refresh_takes_each_source_by_itself_and_outlives_failures(index, photos, manifest, tmp_path):
    table, broken = manifest({"caption": "heron"}), manifest({"path": "1.png"}, name="broken.csv")
    for source in (photos, table, broken, save(tmp_path / "a disk" / "far.png").parent):
        index.add(source)
    save(photos / "new.png"), broken.write_text(""), shutil.rmtree(tmp_path / "a disk")
    report = index.add()
    assert (report.added, report.removed, report.joins) == (1, 0, [])
    assert f"stay, unless you run: intently remove '{tmp_path}/a disk'" in report.warnings[0]
    assert report.warnings[1:] == [
        f"{broken} has no rows; the 1 indexed there stay, unless you run: intently remove {broken}"
    ]
    assert matching(index.search("far")) == ["far.png"]


def test_a_refresh_may_leave_crawls_out(index, crawled):
    assert (index.add(crawls=False).unchanged, len(crawled)) == (1, 1)
    assert (index.add().unchanged, len(crawled)) == (2, 2)


def test_a_url_stands_for_its_sources_places(index, crawled, run):
    assert names(index.search(where="in=https://site.invalid")) == ["a.png"]
    assert names(index.search(where="in=https://site.invalid.org")) == []
    assert run("search --in https://site.invalid/ --paths").out == "https://cdn.invalid/a.png\n"
    assert index.remove("https://site.invalid") == 1 and len(sources(index)) == 1


@pytest.mark.parametrize(
    ("url", "count"),
    [
        ("https://cdn.invalid", 1),
        ("http://www.SITE.invalid/news", 1),
        ("https://site.invalid/news/caf%C3%A9.html#top", 1),
        ("https://site.invalid/new", 0),
    ],
)
def test_pictures_are_hidden_by_their_url_their_page_or_their_site(index, crawled, url, count):
    assert index.hide(url) == count and len(index.search()) == 2 - count
    assert index.unhide(url) == count


@pytest.mark.parametrize(
    ("options", "message"),
    [({"ignor": "x"}, "no option 'ignor'"), ({"ignore": "!"}, "not valid")],
)
def test_a_bad_option_is_refused(index, photos, options, message):
    with pytest.raises(IntentlyError, match=message):
        index.add(photos, **options)
    assert sources(index) == []


def test_a_packed_file_stands_for_what_is_read_from_it(photos):
    holds = holder(str(photos / "b.warc"))
    assert holds(f"archive:0.512:{photos}/b.warc") and not holds(f"archive:0.512:{photos}/b.warc.gz")


def test_a_move_between_sources_costs_no_embedding(index, photos, encoder):
    moving = save(photos / "a" / "moving.png", "blue")
    index.add(save(photos / "a" / "1.png").parent, save(photos / "b" / "2.png").parent)
    before = index.search("blue")[0].id
    moving.rename(photos / "b" / "moved.png")
    index.add()
    hit = index.search("blue")[0]
    assert (hit.id, names([hit]), len(hit.places), len(encoder.pictures)) == (before, ["moved.png"], 1, 3)


def test_a_changed_picture_gets_a_new_preview(index, photos):
    index.add(save(photos / "a.png").parent)
    [old] = index.search()
    save(photos / "a.png", "blue")
    index.add()
    [new] = index.search("blue")
    assert (
        new.is_match and Image.open(new.preview).getpixel((5, 5))[2] > 240 and not os.path.exists(old.preview)
    )


def test_an_unchanged_folder_repeats_its_report_without_reading_its_catalogue(index, photos, monkeypatch):
    save(photos / "a1.png"), save(photos / "b2.png"), (photos / "notes.txt").touch()
    (table := photos.parent / "c.csv").write_text("ref,title,date\na1,heron,soon\nz9,lost,2020\n")
    first = index.add(photos, table)
    with monkeypatch.context() as patch:
        patch.setattr(folder, "Joined", None)
        again = index.add()
    assert (again.unchanged, again.still_skipped) == (3, 1)
    assert (again.joins, again.warnings) == (first.joins, first.warnings) and first.warnings
    index.remove(photos / "b2.png")
    assert index.add().added == 1
    index.remove(table), index.add(photos, table)
    assert matching(index.search("heron")) == ["a1.png"]
    table.write_text("ref,title\na1,stork\n")
    assert index.add().updated == 1 and matching(index.search("stork")) == ["a1.png"]


def by_renaming(old, new):
    old.rename(new)


def by_copying(old, new):
    shutil.copytree(old, new), shutil.rmtree(old)


def by_remounting(old, new):
    old.rename(new), old.mkdir()


def by_a_copy_that_cuts_times(old, new):
    by_copying(old, new)
    for path in new.rglob("*"):
        os.utime(path, (int(path.stat().st_mtime),) * 2)


@pytest.mark.parametrize("move", [by_renaming, by_copying, by_remounting, by_a_copy_that_cuts_times])
def test_a_moved_root_is_followed_and_not_read(index, photos, read, move):
    for name in ("a1.png", "sub/b2.png", "secret/c3.png", "drafts/d4.png"):
        save(photos / name)
    (photos / "c.csv").write_text("ref,title,donor\na1,heron,Ashcombe\n")
    index.add(photos, photos / "c.csv", columns=Columns(private=["donor"]), ignore="drafts/")
    index.hide(photos / "secret"), read.clear()
    move(photos, new := photos.parent / "new")
    save(new / "secret" / "later.png")
    report = index.add(new)
    assert [(each.old, each.new) for each in report.moves] == [(str(photos), str(new))]
    assert (read, report.added, report.removed, sources(index)) == (["later.png"], 1, 0, [new])
    assert sorted(hit.location for hit in index.search()) == [str(new / "a1.png"), str(new / "sub/b2.png")]
    assert index.search("heron")[0].fields == {"ref": "a1", "title": "heron"}
    assert [rule.target for rule in index.status().hidden] == [str(new / "secret")]


def test_a_moved_root_still_shows_what_changed(index, photos, read):
    for name in "abc":
        save(photos / f"{name}.png")
    index.add(photos), read.clear()
    photos.rename(new := photos.parent / "new"), save(new / "a.png", "blue", size=(50, 50))
    assert index.add(new).moves and read == ["a.png"] and matching(index.search("blue")) == ["a.png"]


def test_a_catalogue_beside_a_root_follows_it(index, photos):
    save(photos / "scans" / "a1.png"), (photos / "c.csv").write_text("ref,title\na1,heron\n")
    index.add(photos / "scans", photos / "c.csv")
    photos.rename(new := photos.parent / "new")
    index.add(new / "scans")
    assert index.status().sources[0].catalogues == [str(new / "c.csv")] and index.search("heron").matches


def test_a_moved_manifest_is_followed_with_its_roles(index, photos, manifest, read):
    index.add(manifest({"id": "k", "donor": "x"}, {"path": "sub/1.png"}), columns=Columns(private=["donor"]))
    read.clear(), photos.rename(new := photos.parent / "new")
    assert index.add(new / "manifest.csv").unchanged == 2 and read == []
    assert sources(index) == [new / "manifest.csv"] and "donor" not in index.columns()
    assert index.rerank("", ["k"])[0].problem is None


@pytest.mark.parametrize("case", ["the original is there", "a file is missing", "the times differ"])
def test_another_folder_is_not_taken_for_a_moved_root(index, photos, case):
    for name in "abc":
        save(photos / f"{name}.bmp")
    index.add(photos)
    shutil.copytree(photos, other := photos.parent / "other")
    if case != "the original is there":
        shutil.rmtree(photos)
    if case == "a file is missing":
        (other / "a.bmp").unlink()
    for path in other.iterdir() if case == "the times differ" else ():
        os.utime(path, ns=(0, path.stat().st_mtime_ns + 5_000_000))
    report = index.add(other)
    assert (report.moves, report.removed, sources(index)) == ([], 0, [other, photos])


@pytest.mark.parametrize("left", ["nothing", "a folder", "a stray picture", "an empty mount"])
def test_an_unplugged_disk_below_a_root_loses_nothing(index, photos, mounted, read, left):
    save(photos / "a.png"), save(photos / "disk" / "b.png"), save(photos / "deleted" / "c.png")
    mounted.add(disk := photos / "disk")
    index.add(photos)
    disk.rename(photos.parent / "away"), shutil.rmtree(photos / "deleted")
    if left != "nothing":
        disk.mkdir()
    if left != "an empty mount":
        mounted.clear()
    if left == "a stray picture":
        save(disk / "stray.png")
    for turn in range(2):
        save(photos / f"{turn}.png")
        report = index.add()
        assert report.removed == (turn == 0) and "b.png" in names(index.search())
        assert len(report.warnings) == 1 and report.warnings[0].endswith(f"intently remove {disk}")
    assert index.remove(disk) and index.add().warnings == []


def test_files_that_are_deleted_from_a_disk_or_a_plain_folder_go(index, photos, mounted):
    gone = [save(photos / name) for name in ("disk/a.png", "disk/b.png", "plain/c.png")]
    save(photos / "disk" / "kept.png"), mounted.add(photos / "disk")
    index.add(photos)
    for path in gone:
        path.unlink()
    assert index.add().warnings == [] and names(index.search()) == ["kept.png"]


def test_a_root_with_only_empty_folders_loses_nothing(index, photos):
    path = save(photos / "2020" / "a.png")
    (photos / "c.csv").write_text("ref,title\na,heron\n")
    index.add(photos, photos / "c.csv")
    path.unlink(), (photos / "c.csv").unlink(), (photos / "lost+found").mkdir()
    assert "is empty" in index.add().warnings[0] and matching(index.search("heron")) == ["a.png"]


def test_a_folder_around_an_unplugged_source_loses_nothing(index, photos):
    index.add(save(photos / "disk" / "a.png").parent)
    shutil.rmtree(photos / "disk"), save(photos / "b.png")
    assert index.add(photos).removed == 0 and len(index.search()) == 2


def test_a_manifest_whose_disk_is_gone_keeps_its_pictures_and_follows_its_rows(index, photos, manifest, read):
    table = manifest(*({"path": f"disk/sub/{n}.png"} for n in range(3)))
    index.add(table), read.clear()
    (photos / "disk").rename(photos / "away")
    table.write_text("path,caption\ndisk/sub/0.png,heron\ndisk/sub/1.png,\n")
    report = index.add()
    assert (report.removed, report.skipped, len(report.warnings)) == (1, [], 1)
    assert report.warnings[0].endswith(
        f"the 2 indexed there stay, unless you run: intently remove {photos}/disk"
    )
    assert index.search("heron")[0].preview
    (photos / "away").rename(photos / "disk")
    assert index.add().unchanged == 2 and read == []


def test_a_linked_file_whose_disk_is_gone_keeps_its_picture(index, photos, tmp_path):
    (photos / "a.png").symlink_to(target := save(tmp_path / "disk" / "a.png"))
    index.add(photos)
    target.unlink()
    assert len(index.add().warnings) == 1 and index.search("red")[0].preview


def test_ignore_patterns_are_remembered_and_remove_what_they_cover(index, photos):
    for name in ("a.png", "b.bmp", "keep.bmp", "raw/c.png", "sub/raw/d.png"):
        save(photos / name)
    index.add(photos)
    assert index.add(photos, ignore=["*.bmp", "!keep.bmp", "/raw/"]).removed == 2
    index.add(), index.add(photos / "raw"), index.add(photos / "b.bmp")
    assert sorted(names(index.search())) == ["a.png", "d.png", "keep.bmp"]
    assert index.add(photos, ignore=[""]).added == 2


def test_patterns_stay_when_a_folder_is_taken_in(index, photos):
    save(photos / "sub" / "a.png"), save(photos / "sub" / "private.png"), save(photos / "private.png")
    index.add(photos / "sub", ignore="private*")
    assert index.add(photos).added == 1


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_an_ignore_file_works_in_any_folder(index, photos, encoding):
    for name in ("a.png", "büro/b.png", "sub/c.png", "sub/d.png"):
        save(photos / name)
    index.add(photos)
    (photos / ".intentlyignore").write_bytes("büro/\r\n# notes\r\n\r\n".encode(encoding))
    (photos / "sub" / ".intentlyignore").write_text("/c.png")
    assert index.add().removed == 2 and index.add(photos / "büro").added == 0


def test_an_unreadable_ignore_file_adds_and_removes_nothing(index, photos):
    index.add(save(photos / "a.png").parent)
    save(photos / "büro" / "b.png"), (photos / ".intentlyignore").write_bytes("büro/".encode("latin-1"))
    assert "is not UTF-8" in index.add().warnings[0] and names(index.search()) == ["a.png"]


def test_caches_and_the_index_are_passed_over_from_the_first_add(index, tmp_path):
    caches = (
        "@Recycle",
        "#snapshot",
        ".@__thumb",
        "Lr Previews.lrdata",
        "My.photoslibrary/resources",
        "tagged",
    )
    for name in (*caches, "My.photoslibrary/originals"):
        save(tmp_path / name / "a.png")
    (tmp_path / "tagged" / "CACHEDIR.TAG").touch()
    report = index.add(tmp_path)
    assert (report.added, report.skipped) == (1, []) and "originals" in index.search()[0].location


def test_links_that_lead_to_each_other_end(index, photos):
    save(photos / "a.png"), (photos / "x").symlink_to("y"), (photos / "y").symlink_to("x")
    index.add(photos)
    assert names(index.search()) == ["a.png"]


def test_an_index_that_noted_no_mounts_loses_nothing_to_an_unplugged_disk(index, photos, encoder):
    save(photos / "a.png"), save(photos / "deleted" / "b.png"), save(photos / "disk" / "2020" / "c.png")
    index.add(photos)
    with closing(sqlite3.connect(index.path / "catalogue.db")) as db, db:
        db.execute("UPDATE sources SET last_scan = NULL")  # as in format 1
    shutil.rmtree(photos / "deleted")
    away = (photos / "disk" / "2020").rename(photos.parent / "away")
    for new in ("d.png", "e.png"):
        save(photos / new)
        [warning] = index.add().warnings
        assert f"intently remove {photos / 'disk'}" in warning
    away.rename(photos / "disk" / "2020")
    assert index.add().warnings == [] and len(encoder.pictures) == 5
    assert sorted(names(index.search())) == ["a.png", "c.png", "d.png", "e.png"]


def test_adding_many_files_looks_at_each_known_source_once(index, photos, monkeypatch):
    files = [save(photos / f"{number}.png") for number in range(12)]
    index.add(*files[:6])
    looked, is_gone = [], relocating.is_gone
    monkeypatch.setattr(relocating, "is_gone", lambda path: looked.append(path) or is_gone(path))
    assert index.add(*files).added == 6 and len(looked) == 6


def test_an_unchanged_folder_loads_no_reader(index, photos):
    index.add(save(photos / "a.png").parent)
    command = [sys.executable, "-X", "importtime", "-m", "intently", "add", photos]
    loaded = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "intently.sources.folder" in loaded and "intently.imaging.decode" not in loaded


def test_a_sidecar_that_failed_is_tried_again(index, photos, monkeypatch):
    def fail(path):
        raise OSError(5, "Input/output error")

    save(photos / "a.png"), (photos / "a.txt").write_text("regatta")
    with monkeypatch.context() as patch:
        patch.setattr(os.path, "getsize", fail)
        assert len(index.add(photos).warnings) == 1
    assert index.add().warnings == [] and index.search()[0].caption == "regatta"
