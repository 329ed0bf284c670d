"""Changing an index's model."""

import json
import shutil
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from helpers import COLOURS, ColourEncoder, drawn, encoded, matching, names, save
from intently import Index, IntentlyError
from intently.core import limits
from intently.store.derived.publishing import Derived
from intently.store.store import Store
from intently.store.trained import Shelf


class Mirrored(ColourEncoder):
    """As many dimensions, in another order, so that a mixture would give wrong answers and no error."""

    def __init__(self, most=None):
        super().__init__("mirrored")
        self.most = most

    def encode_picture(self, square):
        if self.most is not None and len(self.pictures) >= self.most:
            raise KeyboardInterrupt
        return super().encode_picture(square)[::-1].copy()

    def encode_text(self, text):
        return super().encode_text(text)[::-1].copy()


@pytest.fixture
def filled(index, photos, monkeypatch):
    encoders = {"colours": ColourEncoder, "mirrored": Mirrored}
    monkeypatch.setattr("intently.store.model.SiglipEncoder", lambda name, *_: encoders[name]())
    for number in range(12):
        save(photos / f"{number}.png", COLOURS[number % 6], "black", number / 100)
    index.add(photos)
    return index


def answers(index, photos):
    own = index.search("blue")[0].id
    asked = [("red", ()), ("", own), ("", encoded(drawn("lime"))), ("", photos / "3.png")]
    found = [index.search(words, like=like, method="cosine") for words, like in asked]
    return [[(hit.id, round(hit.score, 3)) for hit in hits if hit.is_match] for hits in found]


def vectors(index):
    revision = index._store.revision()
    return revision.vectors[np.argsort(revision.slots)]


def test_all_that_the_owner_and_the_searchers_gave_stays(filled, photos):
    hits = filled.search("red")
    filled.log.record("red", hits, query_id="q", client="ann"), filled.log.click("q", hits[1].id)
    filled.concepts.add("sea"), filled.concepts.answer("sea", yes=filled.search("blue")[0].id)
    filled.hide(photos / "1.png")

    def kept():
        liked = matching(filled.search(concept="sea"))
        return filled.log.status(), filled.concepts.answers("sea"), filled.status().hidden, liked

    before, ids, old = kept(), {hit.id for hit in filled.search()}, vectors(filled)
    report = filled.reembed(Mirrored())
    assert (report.model, report.embedded, report.from_previews) == ("mirrored", 12, 0)
    assert np.array_equal(vectors(filled), old[:, ::-1]) and filled.status().model == "mirrored"
    assert kept() == before and {hit.id for hit in filled.search()} == ids and len(ids) == 11
    assert filled.unhide(photos / "1.png") == 1 and "1.png" in matching(filled.search("lime"))
    assert filled.add(save(photos / "new.png", "yellow")).embedded == 1
    assert "new.png" in matching(filled.search("yellow")) and filled.check().problems == []


@pytest.mark.parametrize("most_without_codes", [100, 4])
def test_a_reader_has_the_old_space_until_the_switch_and_then_the_new(
    filled, photos, monkeypatch, most_without_codes
):
    monkeypatch.setattr(limits, "JUDGED_WHOLE", most_without_codes)
    filled.add(save(photos / "white.png", "white"))
    seen, write = [], Derived._write

    def look(*_):
        with Index(filled.path) as fresh:
            seen.extend((answers(each, photos), each._store.revision().space.id) for each in (filled, fresh))

    before = answers(filled, photos)
    monkeypatch.setattr(Derived, "_write", lambda *all: (look(), write(*all)))  # the catalogue has switched
    with Index(filled.path, progress=lambda step: step.done == 6 and look()) as other:
        other.reembed("mirrored")
    assert all(before) and seen == [(before, "colours")] * 4
    assert answers(filled, photos) == before and filled._store.revision().space.id == "mirrored"
    assert filled.check().problems == []


def test_a_stopped_one_goes_on_and_takes_in_what_has_changed_since(filled, photos, tmp_path):
    with pytest.raises(KeyboardInterrupt):
        filled.reembed(Mirrored(most=8))
    assert filled.status().model == "colours" and filled.check().problems == []
    save(photos / "new.png", "lime"), (photos / "0.png").unlink(), filled.add()
    assert 5 <= filled.reembed(Mirrored()).embedded < 12
    with Index(tmp_path / "fresh", model=Mirrored()) as fresh:
        fresh.add(photos)
        assert list(map(sorted, answers(filled, photos))) == list(map(sorted, answers(fresh, photos)))


def test_a_kill_between_the_catalogue_and_the_derived_files_is_finished_by_a_reader(
    filled, photos, monkeypatch
):
    before = answers(filled, photos)
    with monkeypatch.context() as patch, Index(filled.path) as other, pytest.raises(ZeroDivisionError):
        patch.setattr(Derived, "_write", lambda *_: 1 / 0)
        other.reembed("mirrored")
    assert answers(filled, photos) == before and filled._store.revision().space.id == "mirrored"


def test_naming_the_present_model_gives_a_stopped_one_up(filled, encoder):
    with pytest.raises(KeyboardInterrupt):
        filled.reembed(Mirrored(most=8))
    assert filled.reembed(encoder).embedded == 0 and filled.reembed(Mirrored()).embedded == 12


def test_previews_stand_in_for_originals_that_are_changed_remote_or_unplugged(filled, photos, site):
    save(site[0] / "far.png", "yellow")
    (table := site[0] / "list.csv").write_text(f"url\n{site[1]}/far.png")
    filled.add(table), save(photos / "0.png", "blue"), (photos / "1.png").unlink()
    assert filled.reembed(Mirrored()).from_previews == 3
    assert sorted(matching(filled.search("red"))) == ["0.png", "6.png"]
    shutil.rmtree(photos)
    assert filled.reembed(ColourEncoder()).from_previews == 13
    assert sorted(matching(filled.search("yellow"))) == ["3.png", "9.png", "far.png"]


def test_a_picture_with_neither_holds_the_switch_back(filled, photos):
    lost = filled.search(like=photos / "2.png", method="cosine")[0]
    Path(lost.preview).unlink(), Path(lost.location).unlink()
    with pytest.raises(IntentlyError, match=f"not changed yet: 1 of the pictures, such as {lost.id[:10]}"):
        filled.reembed(Mirrored())
    assert filled.status().model == "colours" and filled.remove(lost.id) == 1
    assert filled.reembed(Mirrored()).embedded == 0 and filled.status().model == "mirrored"


def test_nothing_that_was_made_in_the_old_space_is_used(filled):
    upload = filled.remember(encoded(drawn("lime")))
    Shelf.now(filled.path / "trained").put("prototype", {"weights": np.ones(3)})
    filled._current().snapshot.kept("x", lambda: {"space": np.array("old")})
    assert filled.reembed(Mirrored()).untrained == ["prototype"]
    assert filled._current().snapshot.kept("x", lambda: {"space": np.array("new")})["space"] == "new"
    assert not filled.untrain("prototype")
    with pytest.raises(IntentlyError, match="no picture"):
        filled.search(like=upload)
    assert names(filled.search(like=filled.remember(encoded(drawn("lime")))))[0] in ("1.png", "7.png")


def test_a_stray_model_is_refused_and_told_the_command(run, filled, monkeypatch):
    stray = run("add photos --model mirrored")
    assert stray.code and stray.err.endswith("run: intently reembed --model mirrored\n")
    assert json.loads(run("reembed --model mirrored --json").out)["embedded"] == 12
    assert run("add photos --model mirrored").code == 0
    with closing(Store(filled.path)) as store:
        assert store.catalogue.space.id == "mirrored"
