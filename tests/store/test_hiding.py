"""Hiding pictures by id, location and column."""

import os
import shutil

import pytest
from PIL import PngImagePlugin

from helpers import drawn, matching, names, save
from intently import Columns, IntentlyError
from serving import serving


@pytest.fixture
def secret(index, manifest, photos):
    """The hit that the tests hide. One other picture stays."""
    rows = (
        {"path": "vault/x.png", "id": "k1", "caption": "zebra", "Lent By": "O’Neil", "paint": "blue"},
        {"path": "vault2/y.png", "id": "k2", "caption": "heron"},
    )
    index.add(manifest(*rows), columns=Columns(private=["Lent By"]))
    return index.search("zebra")[0]


@pytest.mark.parametrize("by", ["id", "folder", "file", "column"])
def test_a_hidden_picture_is_in_no_answer_until_it_is_unhidden(index, secret, photos, tmp_path, encoder, by):
    targets = {
        "id": secret.id[:10],
        "folder": photos / "vault",
        "file": secret.location,
        "column": "lentby=o'neil",
    }
    assert index.suggest("zeb") == ["zebra"] and index.hide(targets[by]) == 1
    index.add()
    for words in ("", "zebra", "blue"):
        assert names(index.search(words)) == ["y.png"]
    assert index.senses("zebra") == [] and index.suggest("zeb") == index.suggest("wha") == []
    assert [count.value for count in index.counts(by="caption")["caption"]] == ["heron"]
    assert index.export(tmp_path / "out.csv").exported == 1
    for ask in (index.look_up, index.details, lambda id: index.search(like=id)):
        with pytest.raises(IntentlyError, match="no picture"):
            ask(secret.id)
    ranked = index.rerank("blue", [secret.id, "k1", secret.location, "k2"], paths=False)
    assert sum(each.problem is None for each in ranked) == 1
    status = index.status()
    assert (status.pictures, [rule.pictures for rule in status.hidden]) == (1, [1])
    assert index.unhide(targets[by]) == 1 and index.status().hidden == []
    assert matching(index.search("zebra")) == ["x.png"] and len(encoder.pictures) == 2
    assert index.rerank("", ["k1"])[0].problem is None


def test_a_running_server_stops_sending_a_hidden_picture(index, secret):
    with serving(index.path) as served:
        paths = [f"/pictures/{secret.id}{part}" for part in ("", "/thumbnail", "/preview", "/original")]
        assert {served.owner.get(path).status_code for path in paths} == {200}
        index.hide(secret.id)
        assert {served.owner.get(path).status_code for path in paths} == {404}


def test_a_hidden_file_still_serves_as_an_example(index, secret, photos):
    index.hide(secret.id)
    assert names(index.search(like=photos / "vault" / "x.png")) == ["y.png"]


def test_rules_cover_later_pictures_and_all_copies(index, photos, encoder):
    first = save(photos / "vault" / "a.png")
    shutil.copy(first, photos / "copy.png"), save(photos / "open.png")
    index.add(photos), index.hide(photos / "vault")
    (
        shutil.copy(save(photos / "vault" / "later.png"), photos / "copy2.png"),
        shutil.copy(first, photos / "copy3.png"),
    )
    index.add()
    assert names(index.search()) == ["open.png"] and len(encoder.pictures) == 3


def test_a_picture_stays_hidden_through_an_edit_of_metadata_and_a_removal(index, photos):
    def add(caption):
        (notes := PngImagePlugin.PngInfo()).add_text("Title", caption)
        drawn().save(photos / "a.png", pnginfo=notes)
        index.add(photos)
        return index.search()

    index.hide(add("one")[0].id)
    assert len(add("two")) == 0
    index.remove(photos)
    assert len(add("three")) == 0
    assert index.unhide(index.status().hidden[0].target) == 1


def test_what_leaves_a_hidden_folder_stays_hidden_until_it_is_released(index, photos):
    save(photos / "vault" / "a.png"), save(photos / "vault" / "b.png")
    index.add(photos), index.hide(photos / "vault")
    (photos / "vault" / "a.png").rename(photos / "a.png")
    index.add()
    assert len(index.search()) == 0
    with pytest.raises(IntentlyError, match=f"run: intently unhide {photos / 'vault'}"):
        index.unhide(photos / "vault" / "b.png")
    assert index.unhide(photos / "a.png") == 1 and names(index.search()) == ["a.png"]


def test_a_column_rule_follows_the_cells(index, manifest):
    index.add(manifest({"state": "draft"}, {"state": "done"}))
    index.hide("state=draft")
    index.add(manifest({"state": "done"}, {"state": "Draft"}, {"state": "draft"}))
    assert names(index.search()) == ["0.png"]


def test_odd_and_linked_paths_can_be_hidden(index, photos, tmp_path):
    odd = save(photos / os.fsdecode(b"caf\xe9=1.png"))
    (photos / "away").symlink_to(save(tmp_path / "outside" / "b.png").parent)
    index.add(photos)
    assert index.hide(str(odd), photos / "away") == 2 and index.unhide(str(odd), photos / "away") == 2


@pytest.mark.parametrize(
    "target", ["", "nul\0", "nowhere", "0123456789", "shade=x", "caption!=zebra", "caption="]
)
def test_a_mistyped_rule_is_refused_with_the_others(index, secret, target):
    with pytest.raises(IntentlyError):
        index.hide(secret.id, target)
    with pytest.raises(IntentlyError):
        index.unhide(target)
    assert index.status().hidden == [] and len(index.search()) == 2


def test_a_picture_that_a_column_hides_is_not_served_while_it_moves(index, manifest, photos):
    index.add(manifest({"path": "a.png", "state": "draft"}))
    [hit] = index.search()
    index.hide("state=draft")
    (photos / "a.png").rename(photos / "b.png")
    index.add(manifest({"path": "b.png", "state": "draft"}), reads=False)
    assert len(index.search()) == 0
    with pytest.raises(IntentlyError, match="no picture"):
        index.search(like=hit.id)
    index.add(manifest({"path": "b.png", "state": "done"}))
    assert names(index.search()) == ["b.png"]


def test_renaming_a_column_releases_nothing(index, manifest):
    index.add(manifest({"rights": "restricted"}, {"rights": "open"}))
    index.hide("rights=restricted")
    index.add(manifest({"licence": "restricted"}, {"licence": "open"}))
    assert names(index.search()) == ["1.png"] and index.unhide("rights=restricted") == 1
