import base64
import io
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import intently
from arrays import without_clicks
from helpers import ColourEncoder, drawn, encoded, save
from intently import Index, IntentlyError
from intently.core.limits import MAX_CANDIDATES
from intently.ingest.callers.outside import Url
from intently.ranking.known import GROUPERS, METHODS
from intently.store.derived.analysis import codes, stems
from intently.store.derived.places import new_places
from intently.store.derived.postings import PostingsWriter
from intently.store.derived.words import WordList, WordReader, writing_words
from serving import eventually

RED, BLUE, LIME = (encoded(drawn(colour)) for colour in ("red", "blue", "lime"))


def order(ranked):
    return [each.index for each in ranked]


def inline(data):
    return "data:image/png;base64," + base64.b64encode(data).decode()


@pytest.fixture
def shop(index, manifest):
    index.add(
        manifest(
            {"id": "A-1", "title": "wool scarf", "paint": "blue"},
            {"id": "B-2", "title": "wool scarf", "paint": "red"},
            {"id": "C 3", "title": "silk scarf", "paint": "lime"},
            {"id": "C 3", "title": "silk scarf", "paint": "yellow"},
        )
    )
    return index


def test_every_kind_of_candidate_is_seen(shop, photos, tmp_path, site):
    folder, address = site
    save(folder / "far.png", "red")
    [hit] = [hit for hit in shop.search() if hit.key == "B-2"]
    reds = [
        *("B-2", hit.id, hit.location, hit, {"id": "B-2", "text": "ignored or not"}, {"image": "B-2"}),
        *(RED, drawn("red", mark=1), save(tmp_path / "a.png"), str(save(tmp_path / "b.png"))),
        *(inline(RED), {"image": base64.b64encode(RED).decode()}, f"{address}/far.png", "a red thing"),
        {"id": "unknown-7", "image": inline(RED)},
    ]
    with Index(shop.path, model=ColourEncoder(), allowed_hosts="127.0.0.1") as index:
        ranked = index.rerank("red", [BLUE, "A-1", "a blue thing", *reds])
    assert [each.problem for each in ranked] == [None] * 18
    assert sorted(order(ranked)[: len(reds)]) == list(range(3, 18))
    assert [each.is_match for each in ranked] == [True] * len(reds) + [False] * 3
    assert all(each.candidate is reds[each.index - 3] for each in ranked[: len(reds)])


def test_the_callers_order_stands_among_equals(index):
    pictures = [encoded(drawn("red", mark=mark)) for mark in range(12)]
    for query in ("red", "cherry", "", "something that nothing shows"):
        assert order(index.rerank(query, pictures)) == list(range(12))
        assert order(index.rerank(query, pictures[::-1])) == list(range(12))


def test_bare_pictures_keep_an_order_that_rests_on_what_the_model_cannot_see(index):
    """The first is a little less red, but only the engine knows the brand."""
    pictures = [encoded(drawn("red", "white", share)) for share in (0.25, 0, 0.1)]
    assert order(index.rerank("red acme", [*pictures[:1], BLUE, *pictures[1:]])) == [0, 2, 3, 1]


def test_texts_are_ranked_by_their_words_too(index):
    texts = ["a wooden table", "two old couches for sale", "a sofa"]
    assert order(index.rerank("sofa", texts)) == [2, 1, 0]


def test_a_products_best_photo_stands_for_it(shop):
    photos = {colour: shop.search(colour)[0].id for colour in ("lime", "yellow")}
    for colour, id in photos.items():
        best, _ = shop.rerank(colour, ["A-1", "C 3"])
        assert (best.candidate, best.id) == ("C 3", id)


@pytest.mark.parametrize(
    "like", ["B-2", RED, drawn("red"), inline(RED)], ids=["key", "bytes", "image", "uri"]
)
def test_a_like_outranks_the_callers_order(shop, like):
    assert shop.rerank("scarf", ["A-1", "C 3", "B-2"], like=like)[0].candidate == "B-2"
    assert shop.rerank(None, ["A-1", "C 3", "B-2"], like=[like])[0].candidate == "B-2"
    assert shop.rerank("scarf", ["B-2", "A-1", "C 3"], unlike=like)[-1].candidate == "B-2"


def test_a_results_id_serves_as_a_like(index):
    first = index.rerank("", [BLUE, RED, encoded(drawn("red", mark=1))])
    assert order(index.rerank("", [each.id for each in first], like=first[1].id))[-1] == 0


def test_what_cannot_be_seen_keeps_its_place_and_says_why(shop, tmp_path):
    unseen = [
        b"not a picture",
        "NEW-9",
        tmp_path / "gone.png",
        "gone.png",
        "",
        {"image": "%%"},
        "data:image/png;base64,@",
    ]
    candidates = ["A-1", *unseen, "B-2"]
    ranked = shop.rerank("red", candidates)
    assert order(ranked) == [8, *range(1, 8), 0]
    assert [bool(each.problem) for each in ranked] == [False, *[True] * 7, False]
    assert "not a picture" in ranked[1].problem and not any(each.is_match for each in ranked[1:])


def test_a_key_whose_picture_failed_keeps_its_place(index, manifest, photos):
    (photos / "bad.png").write_bytes(b"nothing")
    index.add(
        manifest({"id": "x", "paint": "blue"}, {"id": "y", "path": "bad.png"}, {"id": "z", "paint": "red"})
    )
    ranked = index.rerank("red", ["x", "y", "z"])
    assert [each.candidate for each in ranked] == ["z", "y", "x"] and "not been read" in ranked[1].problem


def test_what_the_query_excludes_comes_last(shop):
    assert [each.candidate for each in shop.rerank("scarf -wool", ["A-1", "B-2", "C 3"])] == [
        "C 3",
        "A-1",
        "B-2",
    ]


def test_without_paths_no_string_reaches_a_file(shop, encoder, tmp_path, photos):
    secret, embedded = str(save(tmp_path / "secret.png")), len(encoder.pictures)
    names = [secret, f"file://{secret}", str(photos / "1.png")]
    ranked = shop.rerank("red", [*names, *({"image": name} for name in names)], paths=False)
    assert all(each.problem and each.id is None for each in ranked) and len(encoder.pictures) == embedded
    with pytest.raises(IntentlyError, match="cannot use an example"):
        shop.rerank("red", ["A-1"], like=secret, paths=False)


def test_a_picture_is_embedded_once_even_across_processes(index, encoder, tmp_path):
    candidates = [RED, BLUE, RED, inline(BLUE), drawn("lime"), "some words"]
    first = index.rerank("blue", candidates)
    assert len(encoder.pictures) <= 5 and index.rerank("blue", candidates) == first
    with Index(index.path, model=(other := ColourEncoder())) as reopened:
        assert reopened.rerank("blue", candidates) == first
    assert (other.pictures, other.texts) == ([], ["blue"])
    assert index.status().pictures == 0


def test_another_model_recalls_nothing(index):
    index.rerank("red", [RED])
    with Index(index.path, model=(other := ColourEncoder("other"))) as reopened:
        reopened.rerank("red", [RED])
    assert len(other.pictures) == 1


@pytest.mark.parametrize("damage", [Path.unlink, lambda path: path.write_bytes(b"rubbish" * 1000)])
def test_the_memory_can_be_lost(index, damage):
    index.rerank("red", [RED])
    index.close()
    damage(index.path / "cache" / "outside.db")
    for embedded in (1, 0):
        with Index(index.path, model=(encoder := ColourEncoder())) as reopened:
            assert reopened.rerank("red", [RED])[0].is_match and len(encoder.pictures) == embedded


def test_the_memory_is_bounded_in_size_and_age(index, monkeypatch):
    monkeypatch.setattr("intently.store.caches.memory.MAX_CACHE_BYTES", 200_000)
    memory = index._store.memory
    for number in range(100):
        memory.put(str(number), bytes(10_000), 60)
    memory.put("stale", b"x", -1)
    assert memory.get("99") and not memory.get("stale")
    assert 5 < sum(bool(memory.get(str(number))) for number in range(100)) < 25


def test_past_the_deadline_unseen_ones_keep_their_place_and_are_embedded_afterwards(index, encoder):
    index.rerank("", [BLUE, RED])
    gate, encode = threading.Event(), encoder.encode_picture
    encoder.encode_picture = lambda square: gate.wait(30) and encode(square)
    candidates = [BLUE, encoded(drawn("red", mark=5)), RED]
    hurried = index.rerank("red", candidates, deadline=0.05)
    assert order(hurried) == [2, 1, 0] and "deadline" in hurried[1].problem
    index.rerank("red", candidates, deadline=0)
    gate.set()
    eventually(lambda: order(index.rerank("red", candidates, deadline=0)) == [1, 2, 0])
    assert len(encoder.pictures) == 3


def test_the_backlog_is_bounded(index, encoder, monkeypatch):
    monkeypatch.setattr("intently.ingest.callers.errands._MOST_LEFT", 20)
    gate, encode = threading.Event(), encoder.encode_picture
    encoder.encode_picture = lambda square: gate.wait(30) and encode(square)
    index.rerank("red", [encoded(drawn(mark=mark)) for mark in range(200)], deadline=0)
    waiting = len(index._outside._readings._left)
    gate.set()
    assert 0 < waiting <= 20  # a thread that starts late takes one of them


@pytest.mark.parametrize("method", without_clicks(METHODS))
def test_every_method_serves_a_callers_list(shop, method):
    candidates = ["A-1", BLUE, "B-2", RED, "a red scarf", "C 3", b"broken"]
    ranked = shop.rerank("red scarf", candidates, like=encoded(drawn("red", mark=3)), method=method)
    assert sorted(order(ranked)) == list(range(7)) and ranked[0].index in (2, 3, 4) and ranked[6].index == 6


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    with Index(tmp_path_factory.mktemp("bare"), model=ColourEncoder()) as index:
        yield index


@given(
    st.text(max_size=12),
    st.lists(st.sampled_from([RED, BLUE, LIME, b"", "red"]) | st.text(max_size=9), max_size=9),
)
def test_each_candidate_gets_exactly_one_result_and_scores_fall(bare, query, candidates):
    ranked = bare.rerank(query, candidates)
    scores = np.float32([each.score for each in ranked])
    assert sorted(order(ranked)) == list(range(len(candidates)))
    assert (np.diff(scores) < 0).all() and ((scores >= 0) & (scores <= 1)).all()
    assert all(each.index == place for place, each in enumerate(ranked) if each.problem)


@pytest.mark.parametrize("method", without_clicks(GROUPERS))
def test_senses_of_candidates(index, method):
    candidates = [
        {"image": encoded(drawn(colour, "white", mark / 100, mark=mark)), "text": f"apple {kind}"}
        for mark in range(12)
        for colour, kind in (("red", "fruit"), ("black", "laptop"))
    ]
    senses = index.senses("apple", [*candidates, b"broken"], method=method)
    groups = [{each.index for each in sense.hits} for sense in senses]
    assert sorted(index for group in groups for index in group) == list(range(24))
    assert all(len({index % 2 for index in group}) == 1 for group in groups)
    assert all(sense.cover.index in group for sense, group in zip(senses, groups, strict=True))
    if method == "auto":
        assert sorted(sense.name for sense in senses) == ["apple fruit", "apple laptop"]


@pytest.mark.parametrize(
    ("candidates", "options", "message"),
    [
        ("a string", {}, "a list, not str"),
        ([3], {}, "a candidate is"),
        ([{"title": "x"}], {}, "mapping with id, image or text"),
        ([{"text": 3}], {}, "its text a string"),
        (["x"] * (MAX_CANDIDATES + 1), {}, "at most 1,000"),
        ([RED], {"deadline": -1}, "seconds"),
        ([RED], {"deadline": float("nan")}, "seconds"),
        ([RED], {"method": "multi-select"}, "needs an example"),
        ([RED], {"like": b"x"}, "cannot use an example"),
    ],
)
def test_bad_calls_say_why(index, candidates, options, message):
    with pytest.raises(IntentlyError, match=message):
        index.rerank("red", candidates, **options)


def test_the_shortcuts_use_the_default_index_and_keep_it_open(shop, encoder, monkeypatch):
    monkeypatch.setattr("intently.store.model.SiglipEncoder", lambda *_: encoder)
    assert [each.candidate for each in intently.rerank("red", iter(["A-1", "B-2"]))] == ["B-2", "A-1"]
    assert [sense.size for sense in intently.senses("red", ["A-1", "B-2"])] == [1]
    assert encoder.texts.count("red") == 1


def test_words_in_memory_are_found_as_in_the_index(tmp_path):
    texts = [
        {"caption": ["Red apples, red APPLE", "town hall"], "name": ["IMG_2041"]},
        {"caption": ["hall town"], "body": ["redApple 北京大学 " + "red " * 20]},
        {},
    ]
    places = new_places([3, 5, 9]) | {"is_listed": np.ones(3, bool)}
    postings = PostingsWriter(tmp_path, (), 0, places["written"])
    with writing_words(tmp_path, postings) as writer:
        lengths = [writer.add(at, row, texts[at]) for at, row in enumerate(places["row"].tolist())]
    stored, listed = WordReader(tmp_path, {0: "."}, postings.finish(), places), WordList(texts)
    assert json.dumps(listed.lengths) == json.dumps(lengths)
    for tokens in (
        *map(stems, ("red", "apple", "town hall", "apple town", "北京", "2041", "re")),
        codes("img-2041"),
    ):
        for kind in ("caption", "name", "body"):
            assert list(listed.occurrences(tokens, kind)) == list(stored.occurrences(tokens, kind))


@pytest.mark.parametrize(
    "encode",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", " \r\n\r\n").encode("utf-8-sig"),
        lambda text: text.rstrip().replace("\n", "\r").encode("utf-16"),
    ],
)
def test_the_command_prints_a_list_as_it_came_in_the_new_order(run, shop, tmp_path, encode):
    save(tmp_path / "lists" / "near é.png", "red", "white", 0.45)
    lines = ["A-1", "NEW-9", '{"image": "near é.png", "price": 3}', "B-2"]
    (tmp_path / "lists" / "found.txt").write_bytes(encode("\n".join([*lines, ""])))
    done = run("rerank red --from lists/found.txt")
    assert done.out.splitlines() == [lines[3], lines[1], lines[2], lines[0]]
    assert done.err.startswith("warning: NEW-9 kept its place")


def test_the_command_takes_arguments_or_stdin(run, shop, monkeypatch):
    assert run("rerank scarf A-1 photos/1.png --like B-2 -n 1").out == "photos/1.png\n"
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"A-1\nB-2\n")))
    [best] = json.loads(run("rerank red --matches --json").out)
    assert (best["index"], best["candidate"], best["is_match"]) == (1, "B-2", True)
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(b"A-1\nB-2\n")))
    assert run("senses red --from -").out == "red\tB-2\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a\n{oops", "line 2, is not valid JSON"),
        ('{"sku": 1}', "line 1, has no id"),
        ('["a", "b"]', "JSON array"),
    ],
)
def test_a_bad_list_names_its_line(run, tmp_path, text, message):
    (tmp_path / "found.txt").write_text(text)
    done = run("rerank red --from found.txt")
    assert done.code == 1 and message in done.err


@pytest.mark.parametrize(
    "text",
    [
        "File:Red apple.jpg",
        "https://a.test sells red cars",
        "红色的汽车2辆",
        {"id": "x2", "image": "", "text": "red"},
        "a \ud800 b",
    ],
)
def test_odd_texts_are_texts(shop, text):
    assert [each.problem for each in shop.rerank("red", ["A-1", text])] == [None, None]


def test_the_start_of_an_id_serves_as_a_like(shop):
    assert shop.rerank("", ["A-1", "B-2"], like=shop.search("red")[0].id[:16])[0].candidate == "B-2"


def test_a_backlog_holds_up_no_later_call_and_closing_frees_those_who_wait(index, monkeypatch):
    gate = threading.Event()
    monkeypatch.setattr(
        "intently.sources.network.download.download_public",
        lambda url, _: ("fast" in url or gate.wait(30)) and RED,
    )
    slow = [f"https://slow.test/{number}" for number in range(40)]
    index.rerank("red", slow, deadline=0)
    assert order(index.rerank("", ["blue sky", "red car"], like="https://fast.test/", deadline=20)) == [1, 0]
    with ThreadPoolExecutor(1) as caller:
        waiting = caller.submit(index._outside.read_all, [Url(slow[-1])], None)
        eventually(lambda: Url(slow[-1]) in index._outside._downloads._awaited)
        index.close()
        assert waiting.result(10) == [None]
    gate.set()


def test_remembering_again_renews_a_picture(index):
    id = index.remember(RED)
    (index.path / "cache" / "outside.db").unlink()
    index.remember(RED)
    with Index(index.path, model=ColourEncoder()) as reopened:
        assert reopened.rerank("", [BLUE, RED], like=id)[0].index == 1
