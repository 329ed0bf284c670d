"""Orders, counts, suggestions and details, and the view that visitors get."""

import dataclasses
import json

import pytest
from PIL import Image

from helpers import drawn, encoded, matching, names, save
from intently import Columns, IntentlyError
from intently.ingest.embedding import embed
from samples import sample_photos


@pytest.fixture
def archive(index, manifest):
    rows = [
        ("old/paris/a.png", "red", "Harbour at dawn", "1890–92", "Monet", "Smith"),
        ("old/paris/b.png", "red", "Harbour lights", "1891-05-01", "MONET", "Smith"),
        ("old/rome/c.png", "red", "Café terrace", "2001", "Morisot", "Jones"),
        ("new/d.png", "red", "Running horses", "", "Morisot", "Jones"),
        ("new/e.png", "blue", "Harbour lights", "2020", "Turner", "Jones"),
    ]
    columns = ("path", "paint", "title", "date", "artist", "donor")
    index.add(
        manifest(*(dict(zip(columns, row, strict=True)) for row in rows)), columns=Columns(private=["donor"])
    )
    return index


def counted(index, *query, by, **options):
    return [(each.value, each.count) for each in index.counts(*query, by=by, **options)[by]]


def test_matches_can_be_sorted_by_date_with_the_undated_and_then_the_weak_last(archive):
    assert names(archive.search("red", sort="newest")) == ["c.png", "b.png", "a.png", "d.png", "e.png"]
    assert names(archive.search("red", sort="oldest")) == ["a.png", "b.png", "c.png", "d.png", "e.png"]
    assert [names(archive.search(sort="newest", offset=n, limit=1))[0][0] for n in range(5)] == list("ecbad")
    with pytest.raises(IntentlyError, match="choose from relevance, newest, oldest"):
        archive.search(sort="best")


def test_only_matches_are_counted(archive):
    assert counted(archive, "red", by="year") == [("2001", 1), ("1892", 1), ("1891", 2), ("1890", 1)]
    assert [(value.lower(), count) for value, count in counted(archive, "red", by="Artist")] == [
        ("monet", 2),
        ("morisot", 2),
    ]
    assert counted(archive, "yellow", by="artist") == counted(archive, by="site") == []


def test_folders_are_counted_from_where_they_branch(archive, photos):
    assert counted(archive, by="folder") == [(str(photos / "old"), 3), (str(photos / "new"), 2)]
    deeper = counted(archive, by="folder", where={"folder": photos / "old"})
    assert deeper == [(str(photos / "old/paris"), 2), (str(photos / "old/rome"), 1)]
    assert counted(archive, by="folder", where={"folder": photos / "new"}) == []


def test_a_choice_narrows_the_other_counts_but_not_its_own(archive):
    assert len(counted(archive, by="artist", where="artist=Turner")) == 3
    assert counted(archive, by="year", where="artist=Turner") == [("2020", 1)]
    assert len(counted(archive, by="year", where="date=2020")) == 5


@pytest.mark.parametrize("query", ["", "red", "harbour", "blue lights"])
def test_choosing_a_value_gives_as_many_matches_as_were_counted(archive, query):
    counts = archive.counts(query, by=["year", "folder", "artist", "orientation", "title", "column.date"])
    assert counts["artist"]
    for each in (each for values in counts.values() for each in values):
        assert archive.search(query, where=each.filter).matches == each.count


def test_a_filter_changes_no_verdict(index, photos):
    for number in range(30):
        save(photos / ("few" if number % 10 == 9 else "many") / f"{number}.png", "red", "white", number / 40)
    index.add(photos)
    everywhere = {hit.id: hit.confidence for hit in index.search("red", limit=30)}
    narrowed = index.search("red", where={"folder": photos / "few"})
    assert len(narrowed) == 3 and all(hit.confidence == everywhere[hit.id] for hit in narrowed)


def test_a_result_counts_once_and_a_column_may_have_a_built_in_name(index, manifest, site):
    folder, address = site
    save(folder / "far.png")
    index.add(manifest({"id": "a", "site": "Troy"}, {"id": "a", "site": "Troy"}))
    (folder / "far.csv").write_text(f"url\n{address}/far.png\n")
    index.add(folder / "far.csv")
    counts = index.counts(by=["site", "column.site"])
    assert [(each.value, each.count) for values in counts.values() for each in values] == [
        ("127.0.0.1", 1),
        ("Troy", 1),
    ]
    assert [index.search(where=values[0].filter).total for values in counts.values()] == [1, 1]


@pytest.mark.parametrize("name", ["donor", "path", "colour"])
def test_private_columns_and_paths_are_not_counted(archive, name):
    assert archive.columns() == ["artist", "date", "title"]
    with pytest.raises(
        IntentlyError, match=r"choose from year, folder, site, orientation, artist, date, title$"
    ):
        archive.counts(by=name)


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("har", ["harbour", "harbour lights"]),
        ("Harbour ", ["harbour lights"]),
        ("monet li", ["monet lights"]),
        ("turner da", []),
        ("cafe", ["café", "café terrace"]),
        ("runni", ["running", "running horses"]),
        ("che", ["cherry"]),  # which is what the model takes red pictures for
        ("fro", []),
        ("smi", []),
        *((odd, []) for odd in ("", " ", '"', "-har", "\ud800", "x" * 999)),
    ],
)
def test_suggestions(archive, typed, expected):
    assert archive.suggest(typed) == expected


def test_removed_words_are_not_suggested(archive, photos):
    archive.remove(photos / "old/rome")
    assert archive.suggest("caf") == []


def test_details_give_reasons_places_and_copies_from_anywhere(index, photos, encoder):
    encoder.space = dataclasses.replace(encoder.space, side=224, resample=Image.Resampling.BILINEAR)
    picture = Image.open(next(each for each in sample_photos() if each.stem == "coffee"))
    picture.save(photos / "coffee.png"), picture.save(photos / "same.png")
    picture.resize((300, 200)).save(photos / "small.jpg")
    save(photos / "other.png", "black")
    index.add(photos)
    [hit] = index.search('"coffee"')
    details = index.details(hit.id[:12], '"coffee"')
    assert (details.hit.is_match, details.hit.why.words, details.hit.score) == (True, ("coffee",), hit.score)
    assert names(details.hit.places) == ["coffee.png", "same.png"] and names(details.copies) == ["small.jpg"]
    assert not index.details(details.copies[0].id, '"coffee"').hit.is_match


def test_a_key_says_which_product_is_meant(index, manifest):
    index.add(manifest({"id": "a", "path": "x.png"}, {"id": "b", "path": "x.png"}))
    id = index.search()[0].id
    assert [hit.key for hit in index.look_up((id, "b"), (id, "a"), id)] == ["b", "a", "a"]
    for wanted in ("0" * 64, (id, "c"), ""):
        with pytest.raises(IntentlyError, match="no picture in this index"):
            index.look_up(wanted)


def test_a_picture_that_a_hit_shows_can_be_looked_up_before_it_is_published(index, photos, monkeypatch):
    seen = []

    def embed_and_look(store, writer, *rest):
        store.publish(writer)
        monkeypatch.setattr(store, "publish", lambda writer: None)
        embed(store, writer, *rest)
        seen.extend(index.details(hit.id, "a").hit.preview for hit in index.search())
        monkeypatch.undo()

    monkeypatch.setattr("intently.ingest.embedding.embed", embed_and_look)
    index.add(save(photos / "a.png").parent)
    assert len(seen) == 1 and seen[0].endswith(".jpg")


def test_a_remembered_picture_is_an_example_but_no_result(archive):
    id = archive.remember(encoded(drawn("blue", mark=9)))
    assert matching(archive.search(like=id)) == ["e.png"] and archive.search().total == 5
    with pytest.raises(IntentlyError, match="no picture"):
        archive.look_up(id)


def test_visitors_learn_nothing_of_paths_or_private_columns(index, photos, manifest):
    for number in range(20):
        save(photos / "divorce" / f"evidence{number}.png", "red", "white", number / 100)
        save(photos / "holiday" / f"beach{number}.png", "black", "white", number / 100)
    table = manifest(
        {"path": "divorce/evidence0.png", "title": "apple", "scan": "D:\\divorce\\x.tif", "donor": "Smith"}
        | {"link": "/srv/divorce/0.html", "caption": "evidence0.png"},
    )
    index.add(photos, table, columns=Columns(private=["donor"], key="path"))

    def everything(view):
        hits = view.search("", limit=50, explain=True)
        answers = [hits, view.senses(""), [view.details(hit.id, "red") for hit in hits[:3]], view.columns()]
        answers += [view.counts(by=view.columns()), view.suggest("d"), view.suggest("e"), view.suggest("s")]
        text = json.dumps(answers, default=dataclasses.asdict).lower()
        return text.replace(str(index.path).lower(), "")  # previews, which the server does not name

    secrets = [str(photos), "divorce", "evidence", "holiday", "beach"]
    assert all(secret.lower() in everything(index) for secret in secrets)
    public = everything(index.for_visitors())
    assert (
        "apple" in public and [each for each in (*secrets, "smith", "donor") if each.lower() in public] == []
    )


@pytest.mark.parametrize(
    "where",
    [
        "donor=Smith",
        "donor!=x",
        "column.Donor=Smith",
        "folder=/",
        "picture.folder=/",
        "IN=/",
        "path=new/d.png",
        "x=1",
    ],
)
def test_visitors_cannot_probe_with_filters(archive, where):
    with pytest.raises(
        IntentlyError, match=r"^visitors cannot filter by that; choose from site, date.*title$"
    ):
        archive.for_visitors().search(where=where)


def test_visitors_can_use_the_other_filters(archive):
    visitors = archive.for_visitors()
    assert visitors.search(where=["artist=monet", "date>=1892", "width=32", "orientation=square"]).total == 1
    with pytest.raises(IntentlyError, match="visitors cannot"):
        visitors.counts(by="folder")


@pytest.mark.parametrize(
    ("cell", "is_shown"),
    [
        *(
            (cell, False)
            for cell in ("scanned to /srv/scans/1 by Bob", "vault/1.CR2", '["/srv/0"]', "\\\\nas\\x")
        ),
        *((cell, False) for cell in ("https://cdn.test/0.jpg?sig=abc", "C:/scans", "see IMG_1.JPG.")),
        *(
            (cell, True)
            for cell in ("oil / canvas", "and/or 1/2/2020", "https://shop.test/a/b", "Note: a GIF")
        ),
    ],
)
def test_visitors_get_no_cell_with_a_path_in_it(index, manifest, cell, is_shown):
    index.add(manifest({"note": cell}))
    assert index.for_visitors().search()[0].fields == ({"note": cell} if is_shown else {})


def test_every_counted_folder_can_be_chosen(index, photos):
    for name in ("plain", "trailing ", "a=b", "caf\udce9"):
        save(photos / name / "a.png")
    index.add(photos)
    assert [index.search(where=each.filter).total for each in index.counts(by="folder")["folder"]] == [
        1,
        1,
        1,
    ]
