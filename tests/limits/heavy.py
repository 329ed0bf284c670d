"""Limits that take gigabytes or minutes to reach. They run only when named: pytest tests/limits/heavy.py"""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from caps import MIB, blank_png, capped, index_in, outcome, padded, refused, stretched_jpeg
from helpers import save
from intently import IntentlyError
from intently.sources.fetch import fetch
from intently.sources.network.download import download_public
from intently.sources.tables.table import read_table
from intently.sources.web.crawl.listings import read_listing
from serving import answering
from test_limits_of_files import workbook
from test_limits_of_questions import table, words


@capped(mib=2560, seconds=120)
def test_a_file_of_1_gib(tmp_path):
    with save(path := tmp_path / "a.png").open("ab") as file:
        file.truncate(1024 * MIB)
    assert outcome(index_in(tmp_path), path) == (32, 32)


@capped(mib=2560, seconds=120)
@pytest.mark.parametrize(("bits", "kind"), [(8, 2), (8, 6), (16, 0), (1, 0)], ids=["RGB", "RGBA", "16", "1"])
def test_a_png_of_500_megapixels(tmp_path, bits, kind):
    data = blank_png(25_000, 20_000, bits, kind)
    assert outcome(index_in(tmp_path), tmp_path / "a.png", data) == (25_000, 20_000)


@capped(mib=2048, seconds=120)
@pytest.mark.parametrize(("width", "subsampling"), [(16_384, "4:4:4"), (24_576, "4:2:2")])
def test_a_progressive_jpeg_at_its_limit(tmp_path, width, subsampling):
    data = stretched_jpeg(width, 16_384, progressive=True, subsampling=subsampling)
    assert outcome(index_in(tmp_path), tmp_path / "a.jpg", data) == (width, 16_384)


@capped(mib=2560, seconds=120)
def test_an_svg_of_32_mib(tmp_path):
    shape = (
        b'<path fill="red" d="M10 10l20 20l-20 20l30 30l-9 9l5 -70l1 2l2 1l1 2l2 1l1 2l2 1l1 2l2 1l1 2z"/>'
    )
    data = b'<svg width="900" height="900">' + shape * (32 * MIB // len(shape) - 1) + b"</svg>"
    assert outcome(index_in(tmp_path), tmp_path / "a.svg", data.ljust(32 * MIB)) == (900, 900)


@capped(mib=1024, seconds=120)
def test_a_sheet_of_50_million_cells(tmp_path):
    path, row = tmp_path / "a.xlsx", '<row><c r="XFD1"><v>7</v></c></row>'
    assert len(read_table(workbook(path, row * 3051)).rows) == 3051
    with refused("50,000,000 cells"):
        read_table(workbook(path, row * 300_000))


@capped(mib=1024, seconds=120)
def test_a_sitemap_of_64_mib():
    urls = (b"<url><loc>https://example.org/gallery/%022d.html</loc></url>" % n for n in range(850_000))
    data = (b"<urlset>" + b"".join(urls) + b"</urlset>").ljust(64 * MIB)
    assert len(data) == 64 * MIB and len(read_listing(data, "sitemap").entries) == 850_000


@capped(mib=1024, seconds=120)
def test_pairs_and_votes_at_their_limits(tmp_path):
    index, names = index_in(tmp_path, pictures=4), words(500)
    pairs = [f"{name},0.png,3.png" for name in names]
    index.train("whittle", table(tmp_path / "a.csv", "attribute,more,less", pairs + pairs[:1] * 49_999))
    with pytest.raises(IntentlyError, match="50,000 pairs"):
        index.train("whittle", table(tmp_path / "a.csv", "attribute,more,less", pairs[:1] * 50_001))
    votes = [f"red,{name},{names[0]}" for name in names[1:]]
    index.train("dominance", table(tmp_path / "a.csv", "category,more,less", votes))
    assert index.search("red", attributes=f"more {names[0]}")


@capped(seconds=120)
def test_a_concepts_answers(tmp_path):
    concepts, answers = index_in(tmp_path, pictures=2).concepts, [f"worn,yes,{n:064x}" for n in range(20_001)]
    assert concepts.load(table(tmp_path / "a.csv", "concept,answer,id", answers[1:])).answers == 20_000
    with refused("20,000 answers"):
        concepts.load(table(tmp_path / "a.csv", "concept,answer,id", answers[:1]))


@capped()
def test_downloads_that_drip_or_fall_silent():
    def handle(request):
        request.reply(200, padded(8192), **{"Content-Length": MIB})
        for _ in range(150):
            time.sleep(1)
            request.wfile.write(b"\0" * (request.path == "/drip"))

    def seconds_until(naming, get, *arguments):
        start = time.monotonic()
        with refused(naming):
            get(*arguments)
        return time.monotonic() - start

    with answering(handle) as port, ThreadPoolExecutor() as threads:
        drip, silent = (f"http://127.0.0.1:{port}/{name}" for name in ("drip", "silent"))
        waits = [
            (120, threads.submit(seconds_until, "120 seconds", fetch, drip)),
            (20, threads.submit(seconds_until, "20 seconds", fetch, silent)),
            (20, threads.submit(seconds_until, "20 seconds", download_public, drip, ["127.0.0.1"])),
        ]
        assert all(limit <= wait.result() < limit + 20 for limit, wait in waits)
