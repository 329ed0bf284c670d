"""The stated limits on searches, lists, concepts, training and the server."""

import asyncio
import socket
import threading

import pytest

from caps import MIB, blank_png, capped, index_in, padded, quickly, refused
from intently.cli import sheets
from intently.core.display.gallery import Tile
from intently.ingest.callers.errands import Errands
from intently.server.lanes import Lanes
from serving import serving

pytestmark = pytest.mark.slow


def words(count):
    return ["".join(chr(ord("a") + int(digit)) for digit in f"{number:03}") + "x" for number in range(count)]


def table(path, header, rows):
    path.write_text("\n".join([header, *rows]))
    return path


@capped()
def test_a_query_is_cut(tmp_path):
    index = index_in(tmp_path, pictures=1)
    index.add(table(tmp_path / "a.csv", "path,title", ["pictures/0.png,heron"]))

    def finds(query):
        return any(hit.is_match for hit in index.search(query, method="text"))

    assert finds("heron".rjust(10_000)) and not finds("a" + "heron".rjust(10_004) + " a" * MIB)
    assert [finds("the " * count + "heron") for count in (63, 64)] == [True, False]
    assert [finds('"heron" ' * count + '"crane"') for count in (63, 64)] == [False, True]
    assert [finds("heron" + " -crane" * count + " -heron") for count in (63, 64)] == [False, True]
    for unit in ("a", "a1-", "鹭", "ก", "\ufdfa", "aB", "\u0301\u0316", '"a b" '):
        with quickly():
            index.search(unit * 10_000), index.suggest(unit * 10_000)


@capped()
def test_examples_statements_and_counts(tmp_path):
    index = index_in(tmp_path, pictures=202)
    ids, sense = [hit.id for hit in index.search(limit=202)], index.senses("red")[0]
    statements = [f"more {word}".ljust(200, "x") for word in words(17)]
    for name, given, naming in [
        ("like", ids[:101], "100 likes"),
        ("unlike", ids[:101], "100 likes"),
        ("sense", [sense] * 101, "100 senses"),
        ("attributes", (statements[:16] * 7)[:101], "100 statements"),
        ("attributes", statements, "16 different"),
    ]:
        assert index.search("red", **{name: given[1:]})
        with refused(naming):
            index.search("red", **{name: given})
    with refused("200 characters"):
        index.search("red", attributes=statements[0] + "x")
    assert index.search("red", like=ids[:100], unlike=ids[100:200], attributes=statements[1:])
    assert index.questions("red", limit=200)
    with refused("200"):
        index.questions("red", limit=201)
    index.add(table(tmp_path / "a.csv", ",".join(["path", *words(21)]), ["pictures/0.png" + ",a" * 21]))
    assert len(index.counts(by=words(20))) == 20
    with refused("20 things"):
        index.counts(by=words(21))


@capped()
def test_a_list_to_rerank_and_a_contact_sheet(tmp_path):
    index = index_in(tmp_path, pictures=1)
    texts = [f"{number} plain" for number in range(998)] + [
        "heron".rjust(10_005, "-"),
        "heron".rjust(10_000, "-"),
    ]
    ranked = index.rerank("heron", [{"text": text} for text in texts], method="text")
    assert len(ranked) == 1000 and [each.index for each in ranked[:2]] == [999, 0]
    with refused("1,000 candidates"):
        index.rerank("heron", map(str, range(10**12)))
    tiles = [Tile("", index.search()[0].preview)] * 1001
    sheets.write(tmp_path / "a.html", [("", tiles[1:])], "")
    with refused("1,000 results"):
        sheets.write(tmp_path / "a.html", [("", tiles)], "")


@capped()
def test_concepts(tmp_path):
    concepts = index_in(tmp_path, pictures=2).concepts
    concepts.add("n" * 60, "p" * 1000)
    for naming, said in {"60": ("n" * 61,), "1,000": ("n", "p" * 1001)}.items():
        with refused(naming):
            concepts.add(*said)
    rows = [f"{word},,,red" for word in words(1000 - len(concepts.list()))]
    concepts.load(table(tmp_path / "a.csv", "concept,answer,id,prompt", rows))
    assert len(concepts.list()) == 1000
    with refused("1,000 concepts"):
        concepts.add("one more")


@capped()
def test_classes_pairs_and_votes(tmp_path):
    index, names = index_in(tmp_path, pictures=4), words(501)
    classes = {f"class {n}": [names[n % 500], names[(n + 1 + n // 500) % 500]] for n in range(1000)}
    assert len(index.classify(classes)) == 4
    with refused("1,000 classes"):
        index.classify(classes | {"one more": names[:3]})
    with refused("500 different"):
        index.classify({"a": names[:300], "b": names[300:]})
    pairs = [f"{name},0.png,3.png" for name in names]
    with refused("500 attributes"):
        index.train("whittle", table(tmp_path / "a.csv", "attribute,more,less", pairs))
    with refused("500 attributes"):
        votes = [f"red,{name},{names[0]}" for name in names[1:]]
        index.train("dominance", table(tmp_path / "a.csv", "category,more,less", votes))


@capped(mib=1024)
def test_requests(tmp_path):
    with index_in(tmp_path, pictures=1) as index:
        id = index.search()[0].id
        index.concepts.add("worn", "red")
    event, as_json = {"action_name": "scroll"}, {"Content-Type": "application/json"}
    with serving(index.path) as served:
        get, post = served.owner.get, served.owner.post
        for limit, naming, send in [
            (64 * MIB, "64 MiB", lambda n: post("/uploads", content=padded(n))),
            (12_000, "120 megapixels", lambda n: post("/uploads", content=blank_png(10_000, n, 1, 0))),
            (MIB, "1 MiB", lambda n: post("/events", content=b"[]".ljust(n), headers=as_json)),
            (
                499_998,
                "500,000",
                lambda n: post(
                    "/events",
                    content=b'{"action_name":"a","b":[%s]}' % b",".join([b"0"] * n),
                    headers=as_json,
                ),
            ),
            (1000, "1000", lambda n: get("/search", params={"limit": n})),
            (1000, "1000", lambda n: post("/export", json={"pictures": [{"id": id}] * n})),
            (100, "100", lambda n: get("/search", params={"where": [f"width>{each}" for each in range(n)]})),
            (100, "100", lambda n: post("/events", json=[event] * n)),
            (100, "100", lambda n: post("/events", json=[event | {"query_id": "q" * n}])),
            (1000, "1000", lambda n: post("/concepts/answers", json={"name": "worn", "yes": [id] * n})),
            (
                120,
                "120",
                lambda n: post(
                    f"{served.url}/v1/rerank", json={"query": "a", "documents": ["a"], "deadline": n}
                ),
            ),
            (64 * MIB, "64 MiB", lambda n: post("/log/import", content=b'{"user_query":"a"}\n'.ljust(n))),
        ]:
            within = send(limit)
            assert within.status_code == 200, (naming, within.text)
            with quickly():
                beyond = send(limit + 1)
            assert beyond.status_code in (413, 422) and naming in beyond.text, (naming, beyond.text)
        head = b"GET /health HTTP/1.1\r\nHost: 127.0.0.1\r\nA: ".ljust((64 << 10) - 4, b"a")
        for end, status in ((b"\r\n\r\n", b"200"), (b"aaaaa", b"400")):
            with socket.create_connection(("127.0.0.1", served.port)) as line:
                line.sendall(head + end)
                assert line.recv(12).endswith(status)


@capped(mib=1024)
def test_requests_in_hand():
    async def refusals(lane, count):
        gate = threading.Event()
        calls = [asyncio.ensure_future(lane.run(gate.wait)) for _ in range(count)]
        await asyncio.sleep(0)
        gate.set()
        outcomes = await asyncio.gather(*calls, return_exceptions=True)
        return [each.status_code for each in outcomes if each is not True]

    stated = {"searches": 128, "refined": 32, "pictures": 1024, "outside": 32, "upstream": 16, "slow": 16}
    for name, most in (stated | {"log": 512, "forgetting": 8}).items():
        lanes = Lanes()
        assert asyncio.run(refusals(getattr(lanes, name), most + 1)) == [429], name
        lanes.close()


@capped()
@pytest.mark.parametrize(("most", "size"), [(5000, 1), (256, MIB)])
def test_pictures_that_wait_after_their_deadline(most, size):
    errands, gate = Errands(1), threading.Event()
    errands.begin("first", gate.wait, 0)
    outcomes = [errands.begin(number, lambda: "done", size) for number in range(most + 1)]
    errands.leave(range(most + 1))
    gate.set()
    assert [each.result() for each in outcomes] == ["done"] * most + [None]
