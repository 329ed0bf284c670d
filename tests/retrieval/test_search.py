"""Words, syntax, fusion, filters and paging."""

import io
import math
import os
from datetime import datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from PIL import ExifTags, Image

from arrays import without_clicks
from helpers import drawn, encoded, matching, names, save
from intently import IntentlyError
from intently.answers.questions import Question
from intently.core.limits import MAX_EXAMPLES
from intently.ranking.known import METHODS


@pytest.fixture
def captioned(index, manifest):
    """Indexes captions, and returns a search that gives the captions that match, best first."""

    def add(*captions):
        index.add(manifest(*({"caption": caption} for caption in captions)))
        return lambda words, method="synonyms": [
            hit.caption for hit in index.search(words, method=method) if hit.is_match
        ]

    return add


def test_scores_are_bm25f(index, manifest):
    index.add(
        manifest(
            {"caption": "heron heron reed", "notes": "a heron"}, {"caption": "reed", "notes": "by the mill"}
        )
    )
    frequency = 3 * 2 / (0.25 + 0.75 * 3 / 2) + 1 * 1 / (0.25 + 0.75 * 2 / 2.5)
    expected = math.log(1 + (2 - 1 + 0.5) / (1 + 0.5)) * frequency / (1.2 + frequency)
    assert index.search("heron", method="text")[0].score == pytest.approx(expected)


@pytest.mark.parametrize("method", ["text", "auto"])
def test_a_caption_beats_another_column(index, manifest, method):
    index.add(manifest({"caption": "mill", "notes": "heron"}, {"caption": "heron", "notes": "mill"}))
    assert matching(index.search("heron", method=method)) == ["1.png", "0.png"]


@pytest.mark.parametrize(
    ("query", "caption"),
    [
        ("running dogs", "the dog runs"),
        ("dog's", "dog"),
        ("cafe", "CAFÉ"),
        ("café", "Cafe\u0301"),
        ("strasse", "Straße"),
        ("lodz", "Łódź"),
        ("елка", "Ёлка"),
        ("iphone", "an iPhone case"),
        ("phone", "an iPhone case"),
        ('"iphone case"', "an iPhone case"),
        ("ｆｕｊｉ", "Fuji"),
        ("手机", "新款手机图片"),
        ("手机图片", "图片：新款手机"),
        ("猫", "一只小猫"),
        ("チューリップ", "色とりどりのチューリップ"),
        ("東京のタワー", "東京タワーの夜景"),
        ("いぬ", "かわいいいぬです"),
        ("고양이", "고양이가 잔다"),
        ("แมว", "แมวนอนหลับ"),
        ("मंदिर", "पुराना मंदिर"),
        ("W10264L1", "Dial Watch w10264l1"),
        ("ab1234", "part AB-1234"),
        ("AB 1234", "part AB1234"),
        ("the who", "The Who"),
        ("the", "The"),
    ],
)
def test_words_are_found_in_any_form(captioned, query, caption):
    assert captioned(caption, "something else 别的 べつ मदर")(query) == [caption]


def test_a_chinese_word_beats_the_same_characters_across_two_words(captioned):
    assert captioned("产品和服务", "漂亮的和服")("和服")[0] == "漂亮的和服"


def test_a_file_name_finds_that_file_first(index, photos):
    for name in ("IMG_2041_edit", "IMG_2040", "IMG_20411", "IMG_2041", "2041_IMG", "DSC_2041"):
        save(photos / f"{name}.jpg")
    index.add(photos)
    for query in ("IMG_2041", "img2041", "IMG_2041.JPG"):
        assert matching(index.search(query)) == ["IMG_2041.jpg", "IMG_2041_edit.jpg"]


def test_a_code_that_no_text_holds_has_no_match_whatever_the_model_sees(index, manifest, encoder):
    index.add(manifest({"paint": "red"}))
    red = encoder.encode_text("red")
    encoder.encode_text = lambda _: red
    assert matching(index.search("anything")) == ["0.png"] and matching(index.search("XK-4410")) == []


def test_synonyms_are_found_below_the_word_and_are_shown(index, captioned):
    search = captioned("couch", "sofa", "sofa", "sofa", "table")
    assert search("sofas") == search("sofas", "auto") == ["sofa"] * 3 + ["couch"]
    assert index.search("sofas").synonyms == {"sofas": ["couch"]}
    assert search("sofa", "text") == search('"sofa"') == ["sofa"] * 3


def test_the_owner_has_a_list_of_synonyms(index, captioned):
    search = captioned("NYC skyline", "New York harbour", "York minster")
    assert search("nyc") == ["NYC skyline"]
    (index.path / "synonyms.txt").write_text("# places\r\nNYC, New York ; Big Apple\r\n", "utf-8-sig")
    assert search("nyc") == ["NYC skyline", "New York harbour"]
    assert search("big apple skyline") == ["NYC skyline"]


def test_a_quoted_phrase_is_required(index, manifest):
    index.add(
        manifest(
            {"caption": "mill pond"}, {"caption": "pond by a mill"}, {"caption": "old mill", "title": "pond"}
        )
    )
    assert names(index.search('"mill pond"')) == names(index.search("“mill ponds” white")) == ["0.png"]


def test_a_minus_excludes_what_is_named_or_seen(index, manifest, encoder):
    rows = [{"caption": "boat"}, {"caption": "boat at sea"}, {"caption": "boat", "paint": "red"}]
    index.add(manifest(*rows, {"caption": "sea-boat"}))
    assert names(index.search("boat -sea -red")) == ["0.png"]
    assert sorted(names(index.search('boat -"at sea"'))) == ["0.png", "2.png", "3.png"]
    assert len(index.search("sea-boat")) == len(index.search("boat - sea")) == 4
    assert encoder.texts[:3] == ["sea", "red", "boat"]


class TestFusion:
    def test_the_model_leads_where_it_sees_what_the_words_mean(self, index, manifest):
        filler = " ".join(f"tag{letter}" for letter in "abcdefghijklmnopqrstuvwxyz")
        tagged = [{"paint": "red", "caption": f"red {filler}"}] * 12
        others = [{"paint": "blue", "caption": filler}] * 20
        index.add(
            manifest(
                {"path": "mistagged.png", "paint": "blue", "caption": f"red {filler}"},
                {"path": "untagged.png", "paint": "red"},
                *tagged,
                *others,
            )
        )
        found = matching(index.search("red", limit=50))
        assert len(found) == 13 and "untagged.png" in found and "mistagged.png" not in found

    def test_text_leads_where_the_model_is_blind(self, index, manifest):
        shares = [0.0, 0.1, 0.2, 0.3, 0.4, 0.45]
        rows = [
            {"paint": ("red", "white", share), "caption": f"{brand} red cotton shirt for summer and for work"}
            for share in shares
            for brand in ("Norvik", "Altamar", "Quill")
        ]
        index.add(manifest(*rows))
        assert [hit.caption.split()[0] for hit in index.search("altamar red", limit=6)] == ["Altamar"] * 6


class TestFilters:
    @pytest.fixture(autouse=True)
    def collection(self, index, manifest, photos):
        (exif := Image.Exif()).get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = (
            "2019:07:14 10:00:00"
        )
        (photos / "trip").mkdir()
        drawn(size=(200, 100)).save(photos / "trip" / "wide.jpg", exif=exif)
        tall = save(photos / "trip2" / "tall.bmp", size=(40, 80))
        os.utime(tall, (datetime(2021, 3, 1, 12).timestamp(),) * 2)
        index.add(photos / "trip", photos / "trip2")
        index.add(
            manifest(
                {
                    "path": "monet.png",
                    "Artist": "Claude Monet",
                    "date": "1890-1895",
                    "price": "$1,200",
                    "site": "Giverny",
                },
                {"path": "morisot.png", "Artist": "Morisot", "date": "", "price": "80.50"},
            )
        )

    @pytest.mark.parametrize(
        ("where", "expected"),
        [
            ("orientation=landscape", "wide"),
            ("orientation != square", "tall wide"),
            (["orientation=portrait", "orientation=landscape"], "tall wide"),
            ("width>=40", "tall wide"),
            (["width>=40", "height<100"], "tall"),
            ("height=50..90", "tall"),
            ("filesize>9KB", "tall"),
            ("megapixels>=1", ""),
            ("date=2019", "wide"),
            ("date=2019-07-15", ""),
            ("date>2019", "tall"),
            ("date<=2019-07", "monet wide"),
            ("date=2019..2021-02", "wide"),
            ("date=2020..", "tall"),
            ("date=1892", "monet"),
            ("artist=claude monet", "monet"),
            ("artist=claude", ""),
            ({"artist": ["Morisot", "Claude Monet"]}, "monet morisot"),
            ("price<100", "morisot"),
            ("price=100..2000", "monet"),
            ("price=80.50", "morisot"),
            ("column.site=giverny", "monet"),
        ],
    )
    def test_a_filter_chooses(self, index, where, expected):
        assert (
            sorted(name.partition(".")[0] for name in names(index.search("red", where=where)))
            == expected.split()
        )

    def test_by_folder_and_by_source(self, index, photos):
        assert names(index.search(where={"folder": photos / "trip"})) == ["wide.jpg"]
        assert names(index.search(where={"in": photos / "manifest.csv"})) == ["monet.png", "morisot.png"]

    @pytest.mark.parametrize(
        ("where", "message"),
        [
            ("painter=x", "no filter 'painter'; choose from .*Artist"),
            ("landscape", "is not a filter"),
            ("orientation=round", "one of landscape"),
            ("date=01/02/2024", "not a clear date"),
            ("date=2024-13-45", "not a clear date"),
            ("width>big", "takes a number"),
            ("price>cheap", "takes a number"),
            ("folder>a", "takes = or !="),
            ("folder=/no/such/folder", "there is no /no/such/folder"),
            ("site=giverny", "say picture.site or column.site"),
        ],
    )
    def test_a_bad_filter_is_explained(self, index, where, message):
        with pytest.raises(IntentlyError, match=message):
            index.search("red", where=where)


def test_words_and_filters_must_meet_in_one_place(index, manifest):
    index.add(manifest({"caption": "heron", "room": "A"}, {"path": "0.png", "caption": "crane", "room": "B"}))
    assert [hit.is_match for hit in index.search("heron", where="room=B")] == [False]
    assert [hit.caption for hit in index.search("crane")] == ["crane"]


class TestBeyondThePool:
    @pytest.fixture(autouse=True)
    def collection(self, index, manifest, monkeypatch):
        monkeypatch.setattr("intently.retrieval.search.POOL_SIZE", 12)
        rows = [
            {"paint": ("red", "blue", n % 17 / 16), "id": n // 2 if n < 20 else n, "n": n} for n in range(50)
        ]
        index.add(manifest(*(row | {"caption": "boat" * (row["n"] % 3 == 0)} for row in rows)))

    @pytest.mark.parametrize("method", without_clicks(METHODS))
    def test_pages_are_cuts_of_one_falling_order(self, index, photos, method):
        asked = {"query": "red boat", "like": photos / "5.png", "method": method}
        whole = index.search(**asked, limit=100)
        paged = [hit for offset in range(0, 49, 7) for hit in index.search(**asked, limit=7, offset=offset)]
        assert paged == list(whole) and len({hit.key for hit in whole}) == len(whole) == whole.total == 40
        for values in ([hit.score for hit in whole], [hit.is_match for hit in whole]):
            assert values == sorted(values, reverse=True)
        assert whole.matches == len(matching(whole))

    def test_matches_go_on_past_the_pool(self, index):
        assert index.search("red").matches > 12

    def test_filters_apply_before_the_pool_is_cut(self, index):
        assert matching(index.search("red", where="n=33")) == [] and names(
            index.search("red", where="n=33")
        ) == ["33.png"]


class TestExamples:
    @pytest.fixture(autouse=True)
    def collection(self, index, manifest):
        paints = ["red", "lime", ("lime", "yellow", 0.3), ("red", "yellow", 0.3)]
        index.add(
            manifest(
                *({"caption": "apple", "paint": paint} for paint in paints),
                {"caption": "frog", "paint": "lime"},
            )
        )

    def test_one_click_reorders_the_words_matches(self, index):
        assert names(index.search("apple", like=[drawn("lime")]))[:2] == ["1.png", "2.png"]
        assert names(index.search("apple", like=[drawn("red")]))[:2] == ["0.png", "3.png"]
        assert "4.png" not in matching(index.search("apple", like=[drawn("lime")]))

    def test_a_dislike_sinks_with_its_look_alikes(self, index, photos):
        hits = index.search("apple", unlike=[photos / "0.png"])
        assert matching(hits)[-1] == "3.png" and "0.png" not in matching(hits)

    def test_every_kind_of_example_gives_the_same_results(self, index, photos, encoder):
        path = photos / "3.png"
        [id] = [hit.id for hit in index.search() if hit.location == str(path)]
        orders = [names(index.search(like=[each])) for each in (id, id[:8], path, path.read_bytes())]
        assert len(encoder.pictures) == 5
        orders += [
            names(index.search(like=each)) for each in (Image.open(path), encoded(Image.open(path), "BMP"))
        ]
        assert orders == [orders[0]] * 6 and orders[0][:2] == ["3.png", "0.png"]

    def test_a_bad_example_is_explained(self, index, photos):
        cut = Image.open(io.BytesIO(encoded(Image.effect_noise((99, 99), 50))[:3000]))
        for example, message in [
            ("0123456789", "has the id '0123456789'"),
            (str(photos / "0.png"), "pass a Path"),
            (photos / "lost.png", "lost.png as an example: No such file"),
            (b"not a picture", "not a picture in a supported format"),
            (cut, "truncated"),
            (7, "an example is an id"),
        ]:
            with pytest.raises(IntentlyError, match=message):
                index.search("apple", like=[example])
        with pytest.raises(IntentlyError, match="at most"):
            index.search(like=[photos / "0.png"] * (MAX_EXAMPLES + 1))

    @settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
    @given(
        st.lists(
            st.sampled_from([*'"- \0.\ud800', "apple", "红色", "の", "A1", "AND"]) | st.text(max_size=4)
        ).map("".join)
    )
    def test_any_text_is_a_query(self, index, text):
        scores = [hit.score for hit in index.search(text)]
        assert all(map(math.isfinite, scores)) and scores == sorted(scores, reverse=True)

    def test_a_very_long_query_is_cut(self, index):
        assert index.search("frog " * 200_000)[0].caption == "frog"


def test_an_empty_index_answers_without_the_model(index, encoder):
    assert (list(index.search("red")), encoder.texts) == ([], [])


def test_a_filter_ignores_typographic_punctuation(index, manifest):
    index.add(manifest({"artist": "O’Keeffe,\u00a0Georgia"}))
    assert len(index.search(where="artist=o'keeffe, georgia")) == 1


def test_forty_searchers_at_once_each_find_their_pool_again(index, photos):
    index.add(save(photos / "a.png").parent)

    def pools():
        return [index._current().open(Question(f"red {n}"), METHODS["auto"]).pool for n in range(40)]

    assert pools() == pools()
