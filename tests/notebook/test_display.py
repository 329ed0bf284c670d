"""What a notebook shows for results."""

import base64
import io
import shutil
from html.parser import HTMLParser

import pytest
from PIL import Image

from helpers import COLOURS, PALETTE, drawn, encoded, save
from intently import Results, Sense

MARKUP = '"><script>alert(1)</script>'


class Shown(HTMLParser):
    def __init__(self, found):
        super().__init__()
        self.html, self.tags, self.texts = found._repr_html_(), [], []
        self.feed(self.html)

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data.strip())

    def values(self, attribute):
        return [attributes[attribute] for _, attributes in self.tags if attribute in attributes]

    @property
    def colours(self):
        return [colour_of(source.removeprefix("data:image/jpeg;base64,")) for source in self.values("src")]


def colour_of(coded):
    picture = Image.open(io.BytesIO(base64.b64decode(coded, validate=True)))
    distances = abs(PALETTE - picture.getpixel((picture.width // 2, picture.height // 2))).sum(axis=1)
    return COLOURS[distances.argmin()] if distances.min() < 30 else "blank"


@pytest.fixture
def three(index, manifest):
    index.add(manifest(*({"id": f"sku-{colour}", "paint": colour} for colour in ("red", "lime", "blue"))))


def test_results_their_slices_and_a_hit_are_pictures_also_once_the_index_is_closed(index, three):
    results = index.search("blue")
    index.close()
    colours, shown = [hit.key.removeprefix("sku-") for hit in results], Shown(results)
    assert shown.colours == colours and colours[0] == "blue"
    assert shown.texts.index("1. sku-blue") < shown.texts.index("Weaker results")
    assert (Shown(results[1:]).colours, Shown(results[0]).colours) == (colours[1:], ["blue"])
    assert results[1:] == results.hits[1:]
    assert "No pictures found." in Shown(Results()).texts


def test_a_preview_that_is_gone_or_damaged_leaves_a_blank(index, three):
    results = index.search("blue")
    shutil.move(results[1].preview, results[1].preview + ".away")
    with open(results[2].preview, "r+b") as file:
        file.truncate(100)
    assert Shown(results).colours == ["blue", "blank", "blank"]


def test_each_sense_has_its_own_row(index, manifest):
    kinds = [{"title": "crane bird", "paint": "white"}, {"title": "crane tower", "paint": "yellow"}]
    index.add(manifest(*kinds * 12))
    senses = index.senses("crane", limit=2)
    assert {"crane bird (12)", "crane tower (12)"} < set(Shown(senses).texts)
    assert sorted(Shown(senses).colours) == ["white", "white", "yellow", "yellow"]
    assert Shown(senses[0]).colours == Shown(senses[:1]).colours == Shown(senses).colours[:2]


def test_a_reranked_list_shows_the_index_s_pictures_and_the_caller_s_own(index, three, tmp_path):
    given = {
        "red": "sku-red",
        "blue": {"id": "new", "image": encoded(drawn("blue", mark=7))},
        "yellow": drawn("yellow"),
        "black": save(tmp_path / "own.png", "black"),
        "white": str(save(tmp_path / "named.png", "white")),
        "blank": "sku-404",
    }
    ranked = index.rerank("yellow", list(given.values()))
    assert Shown(ranked).colours == [list(given)[each.index] for each in ranked]
    assert Shown(ranked[:1]).colours == Shown(ranked[0]).colours == ["yellow"]
    assert Shown(index.senses("red", ["sku-red"])).colours == ["red"]


def test_a_stranger_s_string_shows_no_local_file(index, three, tmp_path):
    secret = str(save(tmp_path / "secret.png", "black"))
    secret = shutil.move(secret, secret.replace(".png", " note"))  # which is ranked as a text
    assert Shown(index.rerank("black", [secret, {"image": secret}], paths=False)).colours == ["blank"] * 2


def test_text_stays_text(index, manifest):
    index.add(manifest({"id": MARKUP, "caption": MARKUP, "link": "javascript:alert(1)"}))
    [hit] = index.search("alert")
    for found in (hit, Sense("", MARKUP, "", 1, hit, (hit,)), index.rerank("red", [f"red {MARKUP}"])):
        shown = Shown(found)
        assert "script" not in dict(shown.tags) and any(MARKUP in text for text in shown.texts)
        assert all(address.startswith("file:") for address in shown.values("href"))


def test_its_size_is_bounded(index, manifest):
    index.add(manifest({"id": "k" * 900, "caption": "long " * 2000}))
    [hit] = index.search("long")
    shown = Shown(Results((hit,) * 1000))
    assert len(shown.colours) == 60 and "940 more are not shown." in shown.texts and len(shown.html) < 200_000
    senses = index.senses("long")
    senses[:] = [Sense("", f"kind {size}", "", size, hit, (hit,) * size) for size in (500, 2, 500)]
    assert [part.count("<img") for part in senses._repr_html_().split("<h2>")[1:]] == [38, 2, 20]
