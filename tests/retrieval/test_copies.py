"""Near-copies: what counts as one, the marks on hits, and the lists of duplicates."""

import io
import json
import random
import shutil
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from helpers import ColourEncoder, encoded, names
from intently import Index
from intently.cli import main
from intently.cli.commands import app
from intently.cli.duplicates import duplicates
from intently.imaging.features.overlay import are_copies
from intently.imaging.features.thumbnail import THUMBNAIL, thumbnail_features
from intently.retrieval import copies
from intently.store.catalogue.records import feature_bytes, features_from
from samples import sample_photos


@cache
def photo(name):
    return Image.open(next(path for path in sample_photos() if path.stem == name)).convert("RGB")


def scaled(image, scale):
    return ImageOps.scale(image, scale, Image.Resampling.LANCZOS)


def cropped(image, left=0.0, top=0.0, right=0.0, bottom=0.0):
    width, height = image.size
    return image.crop((left * width, top * height, (1 - right) * width, (1 - bottom) * height))


def compressed(image, quality):
    return Image.open(io.BytesIO(encoded(image, "JPEG", quality=quality)))


def shirt(colour, badge=None):
    image = Image.new("RGB", (300, 400), "white")
    draw = ImageDraw.Draw(image)
    draw.polygon(
        [(40, 150), (100, 70), (200, 70), (260, 150), (210, 160), (210, 330), (90, 330), (90, 160)], colour
    )
    if badge:
        draw.ellipse((170, 120, 185, 135), badge)
    return image


def page(*seeds):
    """A line of text for each seed."""
    image = Image.new("RGB", (620, 877), "white")
    for line, seed in enumerate(seeds):
        words = random.Random(seed).choices(["a", "of", "the", "from", "letter", "museum", "archive"], k=16)
        ImageDraw.Draw(image).text((50, 80 + 17 * line), " ".join(words), "black", font_size=13)
    return image


def is_copy(one, other):
    first, second = (features_from([feature_bytes(thumbnail_features(image))]) for image in (one, other))
    [verdict] = are_copies(first, second)
    assert [verdict] == are_copies(second, first)
    return verdict


EDITS = {
    "a quarter of the size": lambda image: scaled(image, 0.25),
    "squashed": lambda image: image.resize((200, 300)),
    "quality 30": lambda image: compressed(image, 30),
    "one side cropped": lambda image: cropped(image, left=0.15),
    "all sides cropped": lambda image: cropped(image, 0.1, 0.04, 0.07, 0.11),
    "all at once": lambda image: compressed(scaled(cropped(image, 0.03, 0.08, 0.06), 0.5), 60),
}
OTHER_PICTURES = {
    "mirrored": lambda: (photo("coffee"), ImageOps.mirror(photo("coffee"))),
    "in grey": lambda: (photo("coffee"), photo("coffee").convert("L").convert("RGB")),
    "a detail": lambda: (photo("coffee"), cropped(photo("coffee"), 0.3, 0.3)),
    "colourways of equal brightness": lambda: (shirt("#803030"), shirt("#305080")),
    "black and charcoal": lambda: (shirt("#101010"), shirt("#202020")),
    "with a badge": lambda: (shirt("navy"), shirt("navy", "white")),
    "pages of text": lambda: (page(*range(40)), page(*range(40, 80))),
    "one line changed": lambda: (page(*range(40)), page(*range(20), 99, *range(21, 40))),
    "nearly blank pages": lambda: (page(1), page(2)),
    "blank pages": lambda: (page(), page()),
}


@pytest.mark.parametrize("edit", EDITS)
@pytest.mark.parametrize("name", ["astronaut", "camera", "chelsea", "coffee", "rocket"])
def test_an_edited_photo_is_a_copy(name, edit):
    assert is_copy(photo(name), EDITS[edit](photo(name)))


def test_two_crops_of_one_photo_are_copies():
    assert is_copy(cropped(photo("coffee"), left=0.1, top=0.05), cropped(photo("coffee"), right=0.1))


def test_a_product_on_white_has_copies_too():
    assert is_copy(shirt("navy"), compressed(scaled(shirt("navy"), 0.5), 70))


@pytest.mark.parametrize("case", OTHER_PICTURES)
def test_a_look_alike_is_no_copy(case):
    assert not is_copy(*OTHER_PICTURES[case]())


@pytest.fixture
def encoder():
    """Thumbnails are made from what the encoder sees, so it must see more than a few pixels."""
    encoder = ColourEncoder()
    encoder.space = replace(encoder.space, side=224, resample=Image.Resampling.BILINEAR)
    return encoder


def write(folder, **images):
    folder.mkdir(exist_ok=True)
    for name, image in images.items():
        image.save(folder / f"{name}.jpg", quality=90)
    return folder


@pytest.fixture
def album(photos):
    coffee, cat = photo("coffee"), photo("chelsea")
    return write(
        photos,
        a=scaled(coffee, 0.5),
        b=cat,
        c=coffee,
        d=photo("rocket"),
        e=cropped(cat, top=0.1),
        f=cropped(coffee, 0.05, 0.05),
    )


def marks(hits):
    name_of = {hit.id: Path(hit.location).stem for hit in hits}
    return {name_of[hit.id]: name_of[hit.copy_of] for hit in hits if hit.copy_of}


def stems(groups):
    return [[Path(hit.location).stem for hit in group] for group in groups]


def test_a_mark_points_at_the_first_hit_of_its_stack(index, album):
    index.add(album)
    assert marks(index.search()) == {"c": "a", "f": "a", "e": "b"}
    assert marks(index.search(like=album / "e.jpg", where="height>=270")) == {"b": "e", "f": "c"}


@pytest.fixture
def pan(photos):
    """Views that move across one photo: each is a light crop of its neighbours, but not of distant ones."""
    views = (cropped(photo("coffee"), left=step * 0.06, right=0.42 - step * 0.06) for step in range(8))
    return write(photos, **{f"pan{step}": view for step, view in enumerate(views)})


def test_a_slow_pan_is_not_one_stack(index, pan):
    index.add(pan)
    assert marks(index.search()) == {"pan1": "pan0", "pan3": "pan2", "pan5": "pan4", "pan7": "pan6"}


def test_marks_depend_on_neither_pages_nor_blocks(index, encoder, album, pan, monkeypatch):
    index.add(album)
    whole = [hit.copy_of for hit in index.search()]
    for name in ("_ROWS", "_COLUMNS", "_BATCH", "_MOST_VERDICTS", "_MOST_THUMBNAILS"):
        monkeypatch.setattr(copies, name, 3)
    for limit in (1, 5, 20):
        with Index(index.path, model=encoder) as fresh:
            pages = [fresh.search(limit=limit, offset=offset) for offset in range(0, 20, limit)[::-1]]
        assert [hit.copy_of for hits in pages[::-1] for hit in hits] == whole


def test_a_crowd_of_copies_is_one_stack_and_takes_few_comparisons(index, photos, monkeypatch):
    write(photos, **{f"{side}": photo("coffee").resize((side, side)) for side in range(150, 210)})
    index.add(photos)
    compared = []
    monkeypatch.setattr(copies, "are_copies", lambda *pairs: compared.extend(pairs[0]) or are_copies(*pairs))
    first, *rest = index.search(limit=60)
    assert [hit.copy_of for hit in rest] == [first.id] * 59 and len(compared) <= 4 * 59


def test_an_index_without_thumbnails_gets_them_from_its_previews(index, album):
    index.add(album)
    db = index._store.catalogue.db
    db.rows("DELETE FROM features WHERE family = ? AND picture % 2", THUMBNAIL)
    assert marks(index.search()) == {"c": "a", "f": "a", "e": "b"}
    assert db.value("SELECT count(*) FROM features WHERE family = ?", THUMBNAIL) == 6


def test_unread_pictures_are_never_copies(index, encoder, album, monkeypatch):
    def interrupted(_):
        raise KeyboardInterrupt

    index.add(album)
    write(album, g=photo("coins"), h=photo("coins"))
    monkeypatch.setattr(encoder, "encode_picture", interrupted)
    with pytest.raises(KeyboardInterrupt):
        index.add(album)
    hits = index.search()
    assert [hit.copy_of for hit in hits if not hit.preview] == [None, None]
    assert len(marks(hits)) == 3 and len(index.duplicates()) == 2


def test_flat_pictures_are_copies_only_if_exact(index, photos):
    Image.new("RGB", (32, 32), "red").save(first := photos / "a.png")
    Image.new("RGB", (64, 64), "red").save(photos / "b.png")
    index.add(photos)
    assert index.duplicates() == [] and marks(index.search()) == {}
    shutil.copy(first, photos / "c.png")
    index.add(photos)
    [[hit]] = index.duplicates()
    assert sorted(names(hit.places)) == ["a.png", "c.png"]


def test_groups_have_their_largest_picture_first(encoder, album):
    reports = []
    with Index(model=encoder, progress=reports.append) as index:
        assert index.duplicates() == []
        index.add(album)
        assert stems(index.duplicates()) == [["c", "f", "a"], ["b", "e"]]
        assert stems(index.duplicates("width>=500")) == [["c", "f"]]
    assert ("Looking for copies", 6) in [(report.task, report.total) for report in reports]


def test_between_two_sources_only_what_is_in_both_counts(index, album, tmp_path):
    other = write(tmp_path / "other", x=scaled(photo("chelsea"), 0.5), y=photo("coins"), z=photo("coins"))
    shutil.copy(album / "d.jpg", other / "d.jpg")
    index.add(album, other)
    for here, there in ((album, other), (other, album)):
        assert stems(index.duplicates({"in": here}, {"in": there})) == [["d"], ["b", "e", "x"]]
    assert len(index.duplicates({"in": other})) == 1
    assert index.duplicates({"in": other / "x.jpg"}, {"in": other}) == []


def test_one_photo_under_two_keys_is_a_copy_but_two_rows_for_one_file_are_not(index, manifest, photos):
    rows = [{"id": "k1"}, {"id": "k2", "path": "0.png"}, {"id": "k3", "paint": "red"}]
    index.add(manifest(*rows, {"id": "k3", "path": "2.png"}))
    assert [[hit.key for hit in group] for group in index.duplicates()] == [["k1", "k2"]]
    first, second, third = index.search()
    assert (first.copy_of, second.copy_of, third.copy_of) == (None, first.id, None)


def test_copies_under_one_key_are_listed_without_its_other_photos(index, manifest, album):
    index.add(manifest(*({"id": "k1", "path": f"{name}.jpg"} for name in "abc")))
    [group] = index.duplicates()
    assert [names(hit.places) for hit in group] == [["c.jpg"], ["a.jpg"]]
    assert [hit.copy_of for hit in group] == [None, group[0].id]


@pytest.fixture
def run(capsys, monkeypatch, encoder, photos):
    monkeypatch.setattr("intently.store.model.SiglipEncoder", lambda *_: encoder)
    monkeypatch.setitem(app.commands, "duplicates", duplicates)
    monkeypatch.chdir(photos.parent)

    def command(*arguments):
        with pytest.raises(SystemExit) as exit:
            main(["duplicates", *arguments])
        return exit.value.code, *capsys.readouterr()

    return command


def test_the_listing_gives_sizes_and_every_file(run, album):
    shutil.copy(album / "e.jpg", album / "g\n.jpg")
    code, out, err = run("photos")
    assert (code, err.splitlines()[-1]) == (0, "Found 2 groups of copies.")
    assert out.replace(f"{album}/", "").splitlines() == [
        "best              600x400  c.jpg",
        "near-copy         570x380  f.jpg",
        "near-copy         300x200  a.jpg",
        "",
        "best              451x300  b.jpg",
        "near-copy         451x270  e.jpg",
        "  exact copy      451x270  g .jpg",
    ]
    assert run() == (0, out, "Found 2 groups of copies.\n") and len(list(album.iterdir())) == 7


def test_the_listing_shows_a_shared_file_once(run, manifest, photos):
    one, other = manifest({"id": "k1"}, name="one.csv"), manifest({"id": "k2"}, name="other.csv")
    line = f"best                32x32  {photos / '0.png'}  [k1]  [k2]  (in {one}, {other})\n"
    assert run(str(one), str(other))[1] == line


def test_json_and_filters_between_two_sources(run, album, tmp_path):
    write(tmp_path / "other", x=scaled(photo("chelsea"), 0.5))
    [group] = json.loads(run("photos", "other", "--json")[1])
    assert [(hit["width"], hit["height"]) for hit in group] == [(451, 300), (451, 270), (226, 150)]
    assert run("photos", "other", "--where", "width>300") == (0, "", "No copies found.\n")
    assert run("other", "--json") == (0, "[]\n", "No copies found.\n")


@pytest.mark.parametrize("arguments", [(), ("missing",), ("photos", "missing")])
def test_a_mistake_is_one_line(run, arguments):
    code, out, err = run(*arguments)
    assert (code, out, err.count("\n")) == (1, "", 1) and err.startswith("error: ")


@pytest.mark.model
def test_with_the_real_model(photos):
    edits = {f"edit{number}": edit(photo("coffee")) for number, edit in enumerate(EDITS.values())}
    write(photos, coffee=photo("coffee"), navy=shirt("navy"), black=shirt("black"), **edits)
    with Index() as index:
        index.add(photos)
        [group] = stems(index.duplicates())
        assert sorted(group) == ["coffee", *edits]
        assert np.count_nonzero([hit.copy_of for hit in index.search("coffee")]) == len(edits)
