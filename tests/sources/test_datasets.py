"""img2dataset's output and WebDataset's tar files as sources."""

import io
import json
import os
import shutil
import sys
import tarfile

import pyarrow
import pyarrow.parquet
import pytest

from helpers import drawn, encoded, matching, names, save
from intently import Columns, IntentlyError
from intently.sources.fetch import fetch

LAYOUTS = ["files", "webdataset", "parquet"]
BIRDS = {"heron": "red", "crane": None, "stork": "blue"}  # one failed to download


def jpeg(colour):
    return encoded(drawn(colour), "JPEG")


def write_tar(path, members):
    with tarfile.open(path, "w") as tar:
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return path


def write_shard(folder, layout, birds=BIRDS, shard="00000"):
    rows, members = [], {}
    for number, (caption, colour) in enumerate(birds.items()):
        key, status = f"{shard}{number:04}", "success" if colour else "failed_to_download"
        row = {
            "url": f"http://pictures.invalid/{number}.jpg",
            "caption": caption,
            "donor": "Ashcombe",
            "key": key,
        }
        row |= {"status": status, "original_width": 777, "exif": '{"Make": "Nikon"}', "sha256": "abcdef"}
        rows.append(row | ({"jpg": colour and jpeg(colour)} if layout == "parquet" else {}))
        if colour:
            members |= {f"{key}.jpg": jpeg(colour), f"{key}.txt": caption.encode()}
            members[f"{key}.json"] = json.dumps(row, indent=4).encode()
    folder.mkdir(exist_ok=True)
    pyarrow.parquet.write_table(
        pyarrow.Table.from_pylist(rows), folder / f"{shard}.parquet", row_group_size=2
    )
    (folder / f"{shard}_stats.json").write_text(
        json.dumps({"count": len(rows), "successes": len(members) // 3})
    )
    if layout == "webdataset":
        write_tar(folder / f"{shard}.tar", members)
    for name, data in members.items() if layout == "files" else ():
        (folder / shard).mkdir(exist_ok=True)
        (folder / shard / name).write_bytes(data)


def shown(index):
    return {hit.caption: fetch(hit.places[0].origin or hit.location) for hit in index.search()}


@pytest.mark.parametrize("named", [".", "*", "00000.parquet"])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_layout_gives_the_same_however_it_is_named(index, photos, layout, named):
    write_shard(photos, layout)
    report = index.add(*([photos] if named == "." else photos.glob(named)))
    assert (report.added, report.skipped, len(report.warnings)) == (2, [], 1)
    assert "1 of its rows have no picture" in report.warnings[0]
    assert shown(index) == {"heron": jpeg("red"), "stork": jpeg("blue")}
    assert index.search("stork")[0].fields["url"] == "http://pictures.invalid/2.jpg"
    assert len(matching(index.search("ashcombe"))) == 2
    for bookkeeping in ("success", "777", "nikon", "abcdef", "000000002", "00000", "invalid"):
        assert matching(index.search(bookkeeping)) == []


@pytest.mark.parametrize("layout", LAYOUTS)
def test_roles_are_remembered_and_a_changed_shard_is_read_again(index, photos, layout):
    write_shard(photos, layout)
    index.add(photos, columns=Columns(private=["donor"], link="url"))
    write_shard(photos, layout, {"egret": "lime"}, "00001")
    report = index.add(photos / "00001.parquet")
    assert (report.added, report.unchanged, len(index.status().sources)) == (1, 2, 1)
    write_shard(photos, layout, {"swan": "white"}, "00001")
    index.add(photos)
    assert shown(index)["swan"] == jpeg("white") and matching(index.search("ashcombe")) == []
    assert index.search("swan")[0].link == "http://pictures.invalid/0.jpg"


def test_equal_keys_in_two_datasets_stay_apart(index, photos):
    write_shard(photos / "a", "webdataset"), write_shard(photos / "b", "parquet", {"egret": "lime"})
    index.add(photos / "a", photos / "b")
    assert sorted(shown(index)) == ["egret", "heron", "stork"]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_only_the_parquet_layout_needs_pyarrow(index, photos, monkeypatch, layout):
    write_shard(photos, layout)
    monkeypatch.setitem(sys.modules, "pyarrow.parquet", None)
    if layout == "parquet":
        with pytest.raises(IntentlyError, match=r'pip install "\.\[parquet\]"'):
            index.add(photos)
    else:
        assert index.add(photos).added == 2


def test_a_row_group_is_read_once(index, photos, monkeypatch):
    write_shard(photos, "parquet", {"heron": "red", "stork": "blue"})
    groups, read = [], pyarrow.parquet.ParquetFile.read_row_group
    monkeypatch.setattr(
        pyarrow.parquet.ParquetFile, "read_row_group", lambda *args: groups.append(args[1]) or read(*args)
    )
    assert (index.add(photos).embedded, groups) == (2, [0])


def test_a_plain_tar_file_works_and_one_cut_short_loses_nothing(index, photos):
    members = {"./x/a.jpg": jpeg("red"), "./x/a.txt": b"heron", "./x/._a.jpg": b"litter"}
    members |= {"y/a.cls": b"7", "y/a.json": b"{", "y/a.left.jpg": jpeg("blue")}
    path = write_tar(photos / "birds.tar", members)
    report = index.add(path)
    assert report.skipped == [] and "such as y/a.json" in report.warnings[0]
    assert [hit.fields for hit in index.search()] == [{"caption": "heron"}, {"class": "7"}]
    path.write_bytes(path.read_bytes()[:3072])
    report = index.add(path)
    assert report.removed == 0 and "is cut short" in report.warnings[0]


def test_an_unplugged_folder_or_a_damaged_shard_removes_nothing(index, photos):
    write_shard(photos, "parquet"), write_shard(photos, "parquet", {"egret": "lime"}, "00001")
    index.add(photos)
    (photos / "00000.parquet").write_bytes(b"PAR1")
    assert index.add(photos).removed == 0
    shutil.rmtree(photos), photos.mkdir()
    assert f"intently remove {photos}" in index.add(photos).warnings[0]
    assert len(index.search()) == 3


def test_photos_beside_a_tar_file_or_in_a_numbered_folder_are_no_dataset(index, photos):
    write_tar(photos / "backup.tar", {"a.jpg": jpeg("red")}), save(photos / "2019" / "1.png")
    index.add(photos / "2019"), index.add(photos)
    assert ([each.kind for each in index.status().sources], names(index.search())) == (["folder"], ["1.png"])


def test_ignored_shards_and_pictures_stay_out(index, photos):
    write_tar(photos / "a.tar", {"heron.jpg": jpeg("red"), "draft.jpg": jpeg("lime")})
    write_tar(photos / "b.tar", {"stork.jpg": jpeg("blue")})
    (photos / ".intentlyignore").write_text("b.tar")
    index.add(photos, ignore="draft*")
    index.add()
    assert names(index.search("")) == ["heron.jpg"]


def test_a_caption_is_not_read_from_a_pipe_or_from_outside_the_shard(index, photos):
    write_shard(photos, "files")
    (secret := photos.parent / "secret.txt").write_text("swordfish")
    first, second = sorted(photos.glob("00000/*.txt"))
    first.unlink(), first.symlink_to(secret)
    second.unlink(), os.mkfifo(second)
    assert "the text of 2 files" in index.add(photos).warnings[0]
    assert {hit.caption for hit in index.search("")} == {"heron", "stork"}


def test_a_tar_file_beside_photos_of_odd_names_makes_no_dataset(index, photos):
    write_tar(photos / "backup.tar", {"notes.txt": b"x"})
    (photos / "heron.jpg_large").write_bytes(jpeg("red"))
    index.add(photos)
    assert names(index.search("")) == ["heron.jpg_large"]
