"""An index too large to judge whole answers as if it did. The limits are lowered, so that 12,000 is large."""

import csv
import hashlib
import shutil

import numpy as np
import pytest

from generate_index import ROOT, generate
from helpers import COLOURS, THINGS, ColourEncoder, drawn, save
from intently import Index
from intently.core import limits
from intently.core.arrays import unit
from intently.core.vocabulary import Vocabulary
from intently.encoding.encoder import Space
from intently.store.derived.codes import Codes

COUNT, WIDTH = 12_000, 256
AXES = np.linalg.qr(np.random.default_rng(0).normal(size=(WIDTH, 7))).Q.T.astype(np.float32)
VOCABULARY = Vocabulary.of(THINGS, COLOURS, np.tile(AXES[:6], (2, 1)), 20.0)


class WideEncoder(ColourEncoder):
    """Colours, spread over enough dimensions for one-bit codes, with something of each picture's own."""

    def __init__(self):
        super().__init__()
        self.space = Space("wide", "wide", WIDTH, 16, 0, 20.0, -19.0)
        self.average_text = np.zeros(WIDTH, np.float32)

    def vocabulary(self, build=False):
        return VOCABULARY

    def encode_picture(self, square):
        own = np.random.default_rng(list(hashlib.sha256(square.tobytes()).digest())).normal(size=WIDTH)
        return unit(super().encode_picture(square) @ AXES + 0.02 * own.astype(np.float32))

    def encode_text(self, text):
        return super().encode_text(text) @ AXES


@pytest.fixture(scope="module", autouse=True)
def low_limits():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(limits, "JUDGED_WHOLE", 5000)
        patch.setattr(limits, "SHORTLIST", 1100)
        yield


@pytest.fixture(scope="module")
def built(tmp_path_factory, low_limits):
    """Two in five are red. A caption names a maker, whom the model cannot see, and half name the colour."""
    root, lines = tmp_path_factory.mktemp("large").resolve(), ["path,caption"]
    for n in range(200):
        colour = ["red", "red", "blue", "lime", "yellow"][n % 5]
        drawn(colour, "white", n % 7 / 20, size=(16, 16), mark=n).save(root / f"{n}.png")
        lines.append(
            f"{n}.png,{'acme' if n % 3 else 'zenith' if n % 60 else 'rara'} {colour * (n % 2)} thing"
        )
    (root / "real.csv").write_text("\n".join(lines))
    with Index(root / "real", model=WideEncoder()) as real:
        real.add(root / "real.csv", ocr=False)
    generate(root / "real", root / "index", COUNT)
    return root / "index"


@pytest.fixture
def both(built, monkeypatch):
    """Asks of the large index, and then of the same with everything judged."""

    def ask(call):
        with Index(built, model=WideEncoder()) as index:
            quick = call(index)
        with monkeypatch.context() as patch, Index(built, model=WideEncoder()) as index:
            patch.setattr(limits, "SHORTLIST", COUNT)
            return quick, call(index)

    return ask


def ids(hits):
    return [hit.id for hit in hits]


def test_codes_estimate_products_without_bias(tmp_path):
    random = np.random.default_rng(0)
    vectors = unit(random.normal(size=(4000, WIDTH)) * np.geomspace(1, 0.1, WIDTH) + 0.3).astype(np.float32)
    codes, query = (
        Codes.fitted(tmp_path / "codes", vectors, np.arange(4000), AXES[0]),
        vectors[0] - vectors[1] + AXES[0],
    )
    rough, exact = codes.products(query, 4000), vectors @ query
    assert np.corrcoef(rough, exact)[0, 1] > 0.85
    assert np.polyfit(exact, rough, 1) == pytest.approx([1, 0], abs=0.05)


@pytest.mark.parametrize("where", [None, "shelf=shelf 3", "date>=2010", f"folder={ROOT}/room 1", "price<400"])
@pytest.mark.parametrize(
    ("query", "method"),
    [(words, "auto") for words in ("red", "rara", "zenith blue", "thing -red", '"acme red"')]
    + [("lime", "cosine"), ("acme red", "text")],
)
def test_the_first_results_and_the_counts_are_those_of_judging_all(both, query, method, where):
    quick, exact = both(lambda index: index.search(query, method=method, where=where, limit=100))
    assert not exact.is_estimate and quick.total == exact.total
    assert len({*ids(quick)} & {*ids(exact)}) >= (1 if method == "text" else 0.7) * len(exact)
    assert quick.matches == pytest.approx(exact.matches, rel=0.15 if quick.is_estimate else 0.05)


def test_a_count_says_whether_it_is_an_estimate(both):
    many, few, everything = both(lambda index: [index.search(words) for words in ("red", "rara", "")])[0]
    assert (many.is_estimate, few.is_estimate, everything.is_estimate) == (True, False, False)
    assert everything.matches == COUNT and 0 < few.matches < 1000 < many.matches


def test_a_filter_changes_no_verdict(both):
    def ask(index):
        narrowed = index.search("zenith blue", where="shelf=shelf 3", limit=COUNT)
        return narrowed, {hit.id: hit.confidence for hit in index.search("zenith blue", limit=COUNT)}

    narrowed, confidences = both(ask)[0]
    assert [hit.confidence for hit in narrowed] == pytest.approx([confidences[hit.id] for hit in narrowed])


def test_pages_go_on_to_the_last_result_with_none_lost_or_twice(built):
    with Index(built, model=WideEncoder()) as index:
        liked = index.search("red")[0].id
        for like in ((), liked):
            pages = [index.search("red", like=like, offset=at, limit=1000) for at in range(0, COUNT, 1000)]
            hits = [hit for page in pages for hit in page]
            assert len(hits) == len({*ids(hits)}) == COUNT
            assert [hit.is_match for hit in hits] == sorted((hit.is_match for hit in hits), reverse=True)


def test_an_export_and_an_order_by_date_reach_every_match(built, tmp_path):
    with Index(built, model=WideEncoder()) as index:
        matches = [hit for hit in index.search("red", limit=COUNT) if hit.is_match]
        index.export(tmp_path / "red.csv", "red")
        newest = index.search("red", sort="newest", limit=50)
    with open(tmp_path / "red.csv", encoding="utf-8-sig") as file:
        assert len(list(csv.DictReader(file))) == len(matches) > 3000
    assert [hit.date for hit in newest] == sorted((hit.date for hit in matches), reverse=True)[:50]


def test_facets_are_exact_for_a_listing_and_close_for_a_broad_word(both):
    quick, exact = both(lambda index: [index.counts(words, by="folder")["folder"] for words in ("", "red")])
    assert quick[0] == exact[0] and all(each.is_estimate for each in quick[1])
    assert {each.value: each.count for each in quick[1]} == pytest.approx(
        {each.value: each.count for each in exact[1]}, rel=0.4
    )


@pytest.mark.parametrize("words", ["", "thing"])
def test_an_example_finds_its_nearest_anywhere(both, words):
    def ask(index):
        return index.search(words, like=index.search("lime", offset=1500)[0].id, limit=20)

    for hits in both(ask):
        assert all("red" not in hit.caption and "blue" not in hit.caption for hit in hits) and len(hits) == 20


def test_senses_come_from_all_depths_and_can_be_chosen(built):
    with Index(built, model=WideEncoder()) as index:
        senses = index.senses("thing")
        chosen = [index.search("thing", sense=sense, limit=COUNT) for sense in senses]
        matches = {hit.id for hit in index.search("thing", limit=COUNT) if hit.is_match}
    members = [{hit.id for hit in hits if hit.is_match} for hits in chosen]
    assert len(senses) >= 4 and sum(map(len, members)) == len(matches) and set().union(*members) == matches
    for sense, own, hits in zip(senses, members, chosen, strict=True):
        assert {*ids(sense.hits)} <= own and sense.is_estimate
        assert [sense.size, hits.matches] == pytest.approx([len(own)] * 2, rel=0.4, abs=150)


def test_statements_leave_only_the_matches_that_they_judged(built):
    with Index(built, model=WideEncoder()) as index:
        hits = index.search("thing", attributes="more blue", limit=COUNT)
    assert not hits.is_estimate and 0 < hits.matches == sum(hit.is_match for hit in hits) < COUNT / 2


def test_a_picture_beyond_the_field_has_its_details(built):
    with Index(built, model=WideEncoder()) as index:
        for hit in index.search("red", offset=4000, limit=3):
            assert index.details(hit.id, "red").hit.confidence == pytest.approx(hit.confidence)


def test_a_concept_orders_and_filters_all(both):
    def ask(index):
        index.concepts.add("navy", "blue")
        return index.search(concept="navy", limit=100), index.search("acme", where="concept=navy")

    quick, exact = both(ask)
    assert ids(quick[0]) == ids(exact[0]) and 0 < quick[1].total == exact[1].total < COUNT / 3


def test_a_small_change_rewrites_no_large_file_and_is_found(built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "copy", ignore=shutil.ignore_patterns("*.jpg"))

    def large():
        files = (each for each in (folder / "derived").iterdir() if each.stat().st_size > 200_000)
        return {each.name: each.stat().st_ino for each in files}

    new = [save(tmp_path / "new" / f"okapi {n}.png", "black") for n in range(5)]
    with Index(folder, model=WideEncoder()) as index:
        gone, before = index.search("rara", where="date>=2000", limit=5), large()
        assert {name.partition("-")[0] for name in before} == {"base", "codes", "postings", "vectors"}
        assert index.add(tmp_path / "new").embedded == 5 and large() == before
        index.remove(*ids(gone), quick=True)  # the two that held its words and keys are written anew
        assert {name.partition("-")[0] for name in before.keys() - large().keys()} == {"base", "postings"}
        assert not {*ids(gone)} & {*ids(index.search("rara", limit=1000))}
        for words in ("okapi", "black"):
            found = index.search(words, where="date>=2000", limit=5)
            assert {hit.location for hit in found} == {str(path.resolve()) for path in new}


def test_places_that_are_not_read_yet_are_found_by_their_text(built, tmp_path):
    folder = shutil.copytree(built, tmp_path / "copy", ignore=shutil.ignore_patterns("*.jpg"))
    lines = ["url,caption", *(f"https://shop.test/{n}.png,acme{' thing' * (n >= 30)}" for n in range(3000))]
    (tmp_path / "new.csv").write_text("\n".join(lines))
    with Index(folder, model=WideEncoder()) as index:
        index.add(tmp_path / "new.csv", reads=False)
        quick = index.search("acme", limit=30)
    with pytest.MonkeyPatch.context() as patch, Index(folder, model=WideEncoder()) as index:
        patch.setattr(limits, "SHORTLIST", COUNT)
        exact = index.search("acme", limit=30)
    assert sum(hit.caption == "acme" for hit in exact) > 20 and len({*ids(quick)} & {*ids(exact)}) > 20
