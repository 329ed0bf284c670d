"""Search by a box, on generated pictures. The encoder sees only colours, so shapes are found by geometry."""

import shutil
import time
from pathlib import Path

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageOps

from helpers import ColourEncoder, drawn, encoded, matching, names
from intently import Index, IntentlyError
from intently.core.inverted import InvertedFile
from intently.imaging.features.keypoints import keypoints_of
from intently.imaging.features.visual_words import postings_of
from intently.ingest.passes import keypoints
from intently.learning.geometry import Affine, fit, pairs_by_word
from intently.ranking.auto import regional
from intently.ranking.by_example import total_recall

METHODS = ["auto", "total-recall"]
BOX = (40, 30, 200, 190)
CORNERS = [(40, 30), (200, 30), (200, 190), (40, 190)]
WARPED = [(110, 40), (270, 70), (250, 210), (90, 180)]


def pattern(seed, size=(160, 160)):
    random, image = np.random.default_rng(seed), Image.new("RGB", size, "grey")
    for _ in range(size[0] * size[1] // 60):
        corners = random.uniform(0, size) + random.normal(0, 7, (3, 2))
        ImageDraw.Draw(image).polygon(corners.ravel().tolist(), (int(random.integers(256)),) * 3)
    return image


def scene(thing, corners=CORNERS, colour="white", size=(320, 240)):
    """The thing, with its top left, top right and bottom left at those corners."""
    there = np.c_[np.array(corners)[[0, 1, 3]], np.ones(3)]
    back = np.linalg.solve(there, [(0, 0), (thing.width, 0), (0, thing.height)]).T.ravel()
    return thing.transform(size, Image.Transform.AFFINE, back, Image.Resampling.BICUBIC, fillcolor=colour)


def shuffled(image, side=8):
    tiles = np.asarray(image).reshape(image.height // side, side, -1, side, 3).swapaxes(1, 2)
    mixed = np.random.default_rng(0).permutation(tiles.reshape(-1, side, side, 3)).reshape(tiles.shape)
    return Image.fromarray(mixed.swapaxes(1, 2).reshape(image.height, image.width, 3))


def filled(index, folder, **pictures):
    for name, image in pictures.items():
        image.save(folder / f"{name}.png")
    index.add(folder)
    return {Path(hit.location).stem: hit.id for hit in index.search(limit=100)}


def regions(hits):
    return {Path(hit.location).stem: hit.region for hit in hits if hit.region}


def near(corners, pixels=4):
    return pytest.approx(np.array(corners), abs=pixels)


THING = pattern(0)
SOURCE = scene(THING)


@pytest.fixture(scope="module")
def built(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pictures")
    with Index(tmp_path_factory.mktemp("built") / "index", model=ColourEncoder()) as index:
        ids = filled(
            index,
            folder,
            source=SOURCE,
            warped=scene(THING, WARPED, "blue"),
            large=scene(THING, np.multiply(CORNERS, 5), "red", (1600, 1200)),
            shuffled=scene(shuffled(THING)),
            other=scene(pattern(1)),
            plain=drawn("lime", size=(320, 240)),
        )
    shutil.rmtree(folder)  # no search reads an original
    return index.path, ids


@pytest.fixture
def shelf(built, tmp_path, encoder):
    with Index(shutil.copytree(built[0], tmp_path / "shelf"), model=encoder) as index:
        yield index


@pytest.fixture
def ids(built):
    return built[1]


@pytest.fixture
def examined(monkeypatch):
    """The previews whose keypoints are computed."""
    seen = []
    monkeypatch.setattr(keypoints, "keypoints_of", lambda each: seen.append(each) or keypoints_of(each))
    return seen


@pytest.mark.parametrize("method", METHODS)
def test_a_warped_copy_verifies_and_a_shuffled_one_does_not(shelf, ids, method):
    hits = shelf.search(like=ids["source"], box=BOX, method=method)
    found = regions(hits)
    assert set(names(hits)[:3]) == {"source.png", "warped.png", "large.png"} <= set(matching(hits))
    assert set(found) == {"source", "warped", "large"} and "plain.png" not in matching(hits)
    assert found["source"] == near(CORNERS, 0) and found["warped"] == near(WARPED)
    assert found["large"] == near(np.multiply(CORNERS, 5), 15)
    assert (
        shelf.details(ids["warped"], like=ids["source"], box=BOX, method=method).hit.region == found["warped"]
    )
    assert method == "auto" or len(matching(hits)) == 3


def test_a_view_that_only_another_leads_to_appears_after_expansion(index, photos, monkeypatch):
    wide = pattern(2, (280, 160))
    left, right = wide.copy(), wide.copy()
    left.paste("grey", (140, 0, 280, 160))
    right.paste("grey", (0, 0, 140, 160))
    corners = [(20, 40), (300, 40), (300, 200), (20, 200)]
    ids = filled(index, photos, both=scene(wide, corners), right=scene(right, corners), other=scene(THING))

    def found():
        index.forget_orders()
        return regions(index.search(like=scene(left, corners), box=(20, 40, 300, 200), method="total-recall"))

    assert set(found()) == {"both", "right"} and found()["right"] == near(corners)
    with monkeypatch.context() as patch:
        patch.setattr(total_recall, "_ROUNDS", 0)
        assert set(found()) == {"both"}
    index.remove(ids["both"])
    assert not found()


def test_a_keypoint_counts_once_however_many_it_resembles():
    found = keypoints_of(THING)
    twice = found[np.tile(np.arange(len(found)), 2)]
    once, doubled = (fit(found, each, pairs_by_word(found, each)).inliers for each in (found, twice))
    assert 20 < doubled <= once <= len(found)


def test_an_affine_map_is_undone_by_its_inverse():
    there, points = Affine(2 - 1j, 0.3 + 0.5j, 7 + 9j), np.array([0, 5 + 1j, -3j])
    assert there.inverse()(there(points)) == pytest.approx(points)


def test_the_inverted_file_gives_the_cosines_of_tf_idf():
    words = [np.array(each) for each in ([1, 1, 2], [2, 3], [2], np.zeros(0, int))]
    file = InvertedFile([postings_of(np.ones((len(each), 128), np.uint8), each[:, None]) for each in words])
    weights = np.array([[2, 1, 0], [0, 1, 1], [0, 1, 0]]) * np.log([5, 5 / 3, 5])
    weights /= np.linalg.norm(weights, axis=1, keepdims=True)
    assert file.cosines(file.vector(words[0])) == pytest.approx([*weights @ weights[0], 0])


def test_auto_finds_a_sign_in_negative_and_upside_down(index, photos):
    turned = WARPED[2:] + WARPED[:2]
    filled(index, photos, negative=scene(ImageOps.invert(THING), turned), other=scene(pattern(1)))
    assert regions(index.search(like=SOURCE, box=BOX)) == {"negative": near(turned)}


@pytest.mark.parametrize("kind", ["path", "bytes", "image", "upload", "rotated"])
def test_every_kind_of_example_takes_a_box(shelf, tmp_path, encoder, kind):
    picture = scene(THING, colour="yellow")
    picture.save(path := tmp_path / "example.png")
    (exif := Image.Exif())[274] = 6
    like = {
        "path": path,
        "bytes": encoded(picture),
        "image": picture,
        "rotated": encoded(picture.rotate(90, expand=True), "JPEG", exif=exif, quality=95),
    }.get(kind) or shelf.remember(encoded(picture))
    with Index(shelf.path, model=encoder) as reopened:
        assert regions(reopened.search(like=[like], box=BOX))["warped"] == near(WARPED)


def test_a_box_is_in_the_pixels_of_the_original_and_a_file_is_read_sharply(shelf, ids):
    assert regions(shelf.search(like=ids["large"], box=np.multiply(BOX, 5)))["warped"] == near(WARPED)
    huge = Image.new("RGB", (4000, 3000), "white")
    huge.paste(THING.resize((80, 80)), (3000, 2000))
    hits = shelf.search(like=encoded(huge, "JPEG", quality=95), box=(3000, 2000, 3080, 2080))
    assert regions(hits)["warped"] == near(WARPED, 8)


def test_an_uploads_pixels_are_kept_for_a_day(shelf, monkeypatch):
    id, later = shelf.remember(encoded(scene(THING, colour="yellow"))), time.time() + 25 * 3600
    monkeypatch.setattr(time, "time", lambda: later)
    assert shelf.search(like=id)
    with pytest.raises(IntentlyError, match="upload it again"):
        shelf.search(like=id, box=BOX)


def test_a_box_without_texture_is_served_by_its_look(shelf):
    halves, box = drawn("red", "lime", 0.5, (200, 200)), (20, 10, 180, 60)
    hits = shelf.search(like=halves, box=box)
    assert matching(hits) == ["plain.png"] and not regions(hits) and "too little detail" in hits.notes[0]
    assert names(shelf.search(like=halves, box=box, method="cosine"))[0] == "plain.png"
    assert names(shelf.search(like=halves, box=(20, 140, 180, 190), method="cosine"))[0] == "large.png"
    with pytest.raises(IntentlyError, match="no local features"):
        shelf.search(like=halves, box=box, method="total-recall")


@pytest.mark.parametrize("method", METHODS)
def test_words_filters_and_hiding_narrow_the_finds(shelf, ids, method):
    shelf.prepare_regions()
    asked = {"like": ids["source"], "box": BOX, "method": method}
    assert matching(shelf.search("warped", **asked)) == ["warped.png"]
    assert names(shelf.search(where="width>1000", **asked)) == ["large.png"]
    shelf.hide(ids["warped"])
    assert set(regions(shelf.search(**asked))) == {"source", "large"}


def test_the_box_lies_on_the_first_of_several_likes(shelf, ids):
    assert set(regions(shelf.search(like=[ids["source"], ids["other"]], box=BOX))) == {
        "source",
        "warped",
        "large",
    }
    assert set(regions(shelf.search(like=[ids["other"], ids["source"]], box=BOX))) == {"other"}


@pytest.mark.parametrize(
    ("box", "message"),
    [
        ((400, 0, 500, 100), "outside the picture, which is 320 × 240"),
        ((-50, -50, -1, -1), "outside"),
        ((10, 10, 10, 90), "covers only 0 × 80"),
        ((0.1, 0.1, 0.9, 0.9), "at least 4 pixels apart"),
        ((318, 0, 900, 100), "covers only 2 × 100"),
        *(
            (each, "four numbers")
            for each in [(), (1, 2, 3), (1, 2, 3, 4, 5), "1234", b"\0\0AA", 7, {1, 2, 30, 40}]
        ),
        *(((0, 0, 50, each), "four numbers") for each in ["50", None, True, np.nan, np.inf, 10**400]),
    ],
    ids=lambda each: str(each)[:24],
)
def test_a_bad_box_gets_a_message(shelf, ids, box, message):
    with pytest.raises(IntentlyError, match=message):
        shelf.search(like=ids["source"], box=box)


def test_a_box_needs_an_example_and_total_recall_a_box(shelf, ids):
    with pytest.raises(IntentlyError, match="a box marks a part of an example"):
        shelf.search("red", box=BOX)
    with pytest.raises(IntentlyError, match="needs a box"):
        shelf.search(like=ids["source"], method="total-recall")


@pytest.mark.parametrize(
    ("box", "meant"),
    [
        ((200, 190, 40, 30), BOX),
        ((-9, -9, 1e9, 1e9), (0, 0, 320, 240)),
        ([0, 99, 320, 103.0], (0, 99, 320, 103)),
    ],
)
def test_a_box_that_is_inverted_or_overhangs_is_repaired(shelf, ids, box, meant):
    assert shelf.search(like=ids["source"], box=box).hits == shelf.search(like=ids["source"], box=meant).hits


@pytest.mark.parametrize("method", METHODS)
def test_only_the_pass_reaches_beyond_the_shortlist(index, photos, monkeypatch, examined, method):
    monkeypatch.setattr(regional, "_BY_LOOK", 1)
    monkeypatch.setattr(regional, "_BY_WORDS", 1)
    monkeypatch.setattr(total_recall, "_SHORTLIST", 2)
    decoys = {f"decoy{seed}": pattern(seed, (24, 24)).resize((160, 160)) for seed in range(1, 5)}
    ids = filled(index, photos, unlike=scene(THING, WARPED, "blue", (640, 480)), **decoys)
    assert not examined
    assert not regions(index.search(like=SOURCE, box=BOX, method=method)) and len(examined) <= 2
    index.search(like=ids["unlike"], box=(0, 0, 640, 480))  # what this keeps must not change the answer
    index.forget_orders()
    assert not regions(index.search(like=SOURCE, box=BOX, method=method))
    assert [index.prepare_regions(), index.prepare_regions()] == [5, 0] and len(examined) == 5
    hits = index.search(like=SOURCE, box=BOX, method=method)
    assert names(hits)[0] == "unlike.png" and hits[0].is_match and hits[0].region == near(WARPED)


@pytest.mark.parametrize("method", METHODS)
def test_a_picture_added_after_the_pass_is_still_verified(shelf, ids, photos, method):
    shelf.prepare_regions()
    filled(shelf, photos, late=scene(THING, colour="yellow"))
    assert regions(shelf.search(like=ids["source"], box=BOX, method=method))["late"] == near(CORNERS)
    assert shelf.prepare_regions() == 1


def test_the_pass_goes_on_where_it_stopped(shelf, encoder, monkeypatch, examined):
    def stop(progress):
        if progress.done:
            raise KeyboardInterrupt

    monkeypatch.setattr(keypoints, "_BATCH", 2)
    with Index(shelf.path, model=encoder, progress=stop) as index, pytest.raises(KeyboardInterrupt):
        index.prepare_regions()
    assert shelf.prepare_regions() == 4 and len(examined) == 6


def test_kept_features_change_no_answer_and_may_be_damaged(shelf, ids, encoder, examined):
    def answer():
        with Index(shelf.path, model=encoder) as index:
            return index.search(like=ids["source"], box=BOX).hits

    first = answer()
    assert answer() == first and len(examined) == 6
    (shelf.path / "cache" / "regions-1.db").write_bytes(b"damaged" * 1000)
    assert answer() == first and len(examined) == 12


def test_a_removed_pictures_features_go_with_it(shelf, ids):
    shelf.prepare_regions()
    shelf.remove(ids["warped"])
    assert set(regions(shelf.search(like=ids["source"], box=BOX))) == {"source", "large"}
    shelf.close()
    kept = (shelf.path / "cache" / "regions-1.db").read_bytes()
    assert ids["source"].encode() in kept and ids["warped"].encode() not in kept


def test_a_lost_preview_costs_only_its_own_picture(shelf, ids):
    Path(shelf.look_up(ids["warped"])[0].preview).unlink()
    assert set(regions(shelf.search(like=ids["source"], box=BOX))) == {"source", "large"}
    assert shelf.prepare_regions() == 5
    with pytest.raises(IntentlyError, match=r"its preview is missing$"):
        shelf.search(like=ids["warped"], box=BOX)


def test_a_pass_that_cannot_write_says_so(shelf):
    (shelf.path / "cache" / "regions-1.db").mkdir(parents=True)
    with pytest.raises(IntentlyError, match="cannot write"):
        shelf.prepare_regions()


@pytest.mark.parametrize("method", METHODS)
def test_an_empty_index_and_a_sliver_of_a_picture_are_no_trouble(index, photos, method):
    assert not index.search(like=SOURCE, box=BOX, method=method)
    filled(index, photos, sliver=pattern(3, (2000, 1)), dot=drawn(size=(1, 1)))
    assert not regions(index.search(like=SOURCE, box=BOX, method=method))
