"""Adding folders and files, and keeping up with their changes."""

import hashlib
import os
import shutil
from pathlib import Path

import pytest
from PIL import Image, PngImagePlugin

from helpers import drawn, encoded, matching, names, save
from intently import Index, IntentlyError
from intently.ingest import lanes


def test_finds_pictures_by_what_they_show(index, photos):
    for name, colour in {"a": "red", "b": "blue", "c": "lime"}.items():
        save(photos / f"{name}.png", colour)
    report = index.add(photos)
    hits = index.search("blue")
    assert (report.added, report.embedded) == (3, 3)
    assert matching(hits) == ["b.png"] and len(hits) == 3
    assert hits[0].id == hashlib.sha256((photos / "b.png").read_bytes()).hexdigest()
    assert (hits[0].location, hits[0].width, hits[0].height) == (str(photos / "b.png"), 32, 32)


def test_names_of_files_and_of_folders_below_the_root_are_text(index, photos):
    save(photos / "Lisbon 2019" / "tramAtNight.png")
    save(photos / "other.png")
    index.add(photos)
    for words in ("lisbon", "tram", "night", "tramAtNight", "tramatnight"):
        assert matching(index.search(words)) == ["tramAtNight.png"]
    assert matching(index.search("photos")) == matching(index.search("png")) == []


def test_a_single_file_is_a_source(index, photos):
    index.add(save(photos / "only.png"))
    save(photos / "beside.png")
    assert names(index.search()) == ["only.png"]


def test_a_second_add_reads_only_what_changed(index, photos, monkeypatch):
    save(photos / "same.png"), save(photos / "edited.png"), save(photos / "deleted.png")
    (photos / "notes.txt").write_text("no picture")
    index.add(photos)
    read, fetch = [], lanes.fetch
    monkeypatch.setattr(lanes, "fetch", lambda location: read.append(Path(location).name) or fetch(location))
    save(photos / "edited.png", "blue"), save(photos / "new.png"), (photos / "deleted.png").unlink()
    report = index.add(photos)
    assert sorted(read) == ["edited.png", "new.png"]
    assert (report.added, report.updated, report.unchanged, report.removed) == (1, 1, 2, 1)
    assert (report.skipped, report.still_skipped) == ([], 1)
    assert matching(index.search("blue")) == ["edited.png"]
    assert sorted(names(index.search())) == ["edited.png", "new.png", "same.png"]
    assert len(list(index.path.glob("previews/*/*.jpg"))) == 3


def test_a_replacement_of_the_same_size_and_date_is_noticed(index, photos):
    before = save(photos / "a.bmp", "red").stat()
    index.add(photos)
    os.utime(save(photos / "a.bmp", "blue"), ns=(before.st_atime_ns, before.st_mtime_ns))
    index.add(photos)
    assert matching(index.search("blue")) == ["a.bmp"]


def test_copies_are_one_hit_and_moves_cost_no_embedding(index, photos, encoder):
    first = save(photos / "first.png")
    for number in range(5):
        shutil.copy(first, photos / f"copy{number}.png")
    index.add(photos)
    first.rename(photos / "harbour.png")
    index.add(photos)
    [hit] = index.search("harbour")
    assert len(encoder.pictures) == 1
    assert names([hit]) == ["harbour.png"] and len(hit.places) == 6


def test_an_edited_caption_keeps_the_vector_and_the_old_ids(index, photos, encoder):
    save(photos / "other.png", "blue")
    ids = []
    for caption in ("one", "two", "three"):
        (notes := PngImagePlugin.PngInfo()).add_text("Title", caption)
        drawn().save(photos / "a.png", pnginfo=notes)
        index.add(photos)
        ids.append(index.search("red")[0].id)
    assert len(set(ids)) == 3 and len(encoder.pictures) == 2
    assert [index.search(like=old)[0].id for old in ids] == [ids[-1]] * 3


def test_bad_files_are_named_with_reasons_and_the_rest_is_indexed(index, photos):
    save(photos / "good.png")
    noise = encoded(Image.effect_noise((300, 300), 50), "JPEG")
    (photos / "cut.jpg").write_bytes(noise[: len(noise) // 2])
    (photos / "empty.jpg").touch()
    (photos / "text.jpg").write_text("<html>404</html>")
    (photos / "dangling.jpg").symlink_to("nowhere")
    os.mkfifo(photos / "pipe.jpg")
    report = index.add(photos)
    reasons = {Path(each.location).name: each.reason for each in report.skipped}
    assert "truncated" in reasons.pop("cut.jpg")
    assert reasons == {
        "dangling.jpg": "No such file or directory",
        "empty.jpg": "the file is empty",
        "pipe.jpg": "not a regular file",
        "text.jpg": "not a picture in a supported format",
    }
    assert names(index.search("cut")) == ["good.png"]
    assert index.status().skipped == report.skipped
    (photos / "cut.jpg").write_bytes(noise)
    assert index.add(photos).embedded == 1 and matching(index.search("cut")) == ["cut.jpg"]


def test_a_file_that_could_not_be_read_is_tried_again(index, photos, monkeypatch):
    save(photos / "locked.png")

    def refuse(*_):
        raise PermissionError(13, "Permission denied")

    with monkeypatch.context() as patch:
        patch.setattr("intently.sources.fetch.open", refuse, raising=False)
        assert [each.reason for each in index.add(photos).skipped] == ["Permission denied"]
    assert index.add(photos).embedded == 1


def test_source_files_are_never_written(index, photos):
    save(photos / "a.jpg"), save(photos / "sub" / "b.png")

    def state():
        return {path: path.stat().st_ctime_ns for path in [photos, *photos.rglob("*")]}

    before = state()
    index.add(photos), index.search("red", like=photos / "a.jpg", method="classic"), index.remove(photos)
    assert state() == before


def test_hidden_files_litter_and_the_index_itself_are_passed_over(photos, encoder):
    save(photos / "a.png"), save(photos / ".trash" / "b.png"), save(photos / "@eaDir" / "c.png")
    with Index(photos / "my-index", model=encoder) as index:
        index.add(photos)
        report = index.add(photos)
        assert names(index.search()) == ["a.png"] and (report.added, report.skipped) == (0, [])


def test_links_are_followed_once(index, photos, tmp_path):
    save(photos / "sub" / "a.png"), save(tmp_path / "outside" / "b.png")
    (photos / "sub" / "loop").symlink_to(photos)
    (photos / "alias").symlink_to(photos / "sub")
    (photos / "away").symlink_to(tmp_path / "outside")
    (tmp_path / "outside" / "back").symlink_to(photos)
    assert index.add(photos).added == 2


def test_a_linked_folder_can_be_filtered_and_removed_by_its_name(index, photos, tmp_path):
    save(photos / "a.png"), save(tmp_path / "outside" / "b.png")
    (photos / "away").symlink_to(tmp_path / "outside")
    index.add(photos)
    assert names(index.search(where={"folder": photos / "away"})) == ["b.png"]
    assert index.remove(photos / "away") == 1


def test_file_names_that_are_not_utf8_work(index, photos):
    path = save(photos / os.fsdecode(b"caf\xe9 terrace.png"))
    index.add(photos)
    assert index.search("terrace")[0].location == str(path) and index.add(photos).unchanged == 1


def test_a_folder_inside_a_known_one_is_a_part_of_it(index, photos):
    save(photos / "rome" / "a.png"), save(photos / "rome2" / "b.png")
    index.add(photos)
    save(photos / "rome" / "c.png"), save(photos / "rome2" / "d.png"), (photos / "rome" / "a.png").unlink()
    index.add(photos / "rome")
    assert sorted(names(index.search())) == ["b.png", "c.png"]
    assert [source.location for source in index.status().sources] == [str(photos)]


def test_a_folder_around_known_ones_takes_them_in(index, photos, encoder):
    save(photos / "rome" / "a.png"), save(photos / ".private" / "b.png")
    index.add(photos / "rome", photos / ".private")
    index.add(photos)
    assert matching(index.search("rome")) == ["a.png"] and len(encoder.pictures) == 2
    assert [len(hit.places) for hit in index.search()] == [1, 1]


def test_a_root_that_is_gone_or_suddenly_empty_loses_nothing(index, photos, tmp_path):
    save(photos / "a.png")
    index.add(photos)
    photos.rename(tmp_path / "unplugged")
    with pytest.raises(IntentlyError, match="No such file"):
        index.add(photos)
    photos.mkdir()
    assert f"intently remove {photos}" in index.add(photos).warnings[0]
    [hit] = index.search("red")
    assert Image.open(hit.preview).size == (32, 32)
    assert names(index.search(like=hit.id, method="classic")) == ["a.png"]


def test_a_subfolder_that_cannot_be_listed_loses_nothing(index, photos, monkeypatch):
    save(photos / "locked" / "a.png"), save(photos / "b.png")
    index.add(photos)
    scandir = os.scandir

    def refuse(path):
        if str(path).endswith("locked"):
            raise PermissionError(13, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    report = index.add(photos)
    assert report.removed == 0 and "Permission denied" in report.warnings[0] and len(index.search()) == 2


@pytest.mark.parametrize("path", ["missing", "", "nul\0"])
def test_a_bad_path_stops_the_add_before_anything_changes(index, photos, path):
    save(photos / "a.png")
    with pytest.raises(IntentlyError):
        index.add(photos, path)
    assert index.status().sources == []


def test_remove_takes_a_source_a_part_or_a_picture(index, photos):
    save(photos / "a.png", "blue"), save(photos / "sub" / "b.png"), save(photos / "sub2" / "c.png")
    index.add(photos)
    assert index.remove(index.search("blue")[0].id[:10], photos / "sub") == 2
    assert names(index.search()) == ["c.png"]
    with pytest.raises(IntentlyError, match="not a source"):
        index.remove(photos, photos.parent / "unknown")
    assert index.status().pictures == 1
    shutil.rmtree(photos)
    assert index.remove(photos) == 1
    assert (index.status().sources, len(index.search("red"))) == ([], 0)
    assert list(index.path.glob("previews/*/*")) == []
