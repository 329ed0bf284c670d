import base64
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from helpers import drawn, encoded
from intently.core.errors import PictureError
from intently.sources.fetch import fetch
from intently.sources.web.pages.extraction import read_page
from intently.sources.web.pages.markup import MAX_TAGS, parsed, pieces_of
from intently.sources.web.pages.page import Page
from intently.sources.web.pages.urls import normalised

AT = "https://example.org/a/"


def read(html, **headers):
    return read_page(AT + "page.html", html.encode(), **headers)


def urls(html):
    return [[url.removeprefix(AT) for url in each.urls] for each in read(html).mentions if not each.furniture]


def said(html, kind):
    return [each.texts.get(kind) for each in read(html).mentions]


@pytest.mark.parametrize(
    ("written", "normal"),
    [
        ("HTTP://Example.ORG:80/a/../b/./c d.png#top", "http://example.org/b/c%20d.png"),
        ("https://example.org:443", "https://example.org/"),
        ("https://bücher.example/é.png?q=é", "https://xn--bcher-kva.example/%C3%A9.png?q=%C3%A9"),
        ("https://example.org/%c3%a9%7e%2f[1]100%.png", "https://example.org/%C3%A9~%2F%5B1%5D100%25.png"),
        ("http://[::1]:8/a", "http://[::1]:8/a"),
        ("http://[", "http://["),
        ("urn:x:1", "urn:x:1"),
    ],
)
def test_a_url_has_one_spelling(written, normal):
    assert normalised(written) == normal == normalised(normal)


def test_each_kind_of_text_is_kept_apart():
    [mention] = read(
        "<title>Birds</title><p>Seen <b>to</b>day.<script>code()</script><figure><a href=more.html>"
        "<img src='grey heron.jpg' alt='A  heron' title=Fishing>More</a><figcaption>At dawn</figure>It flew."
    ).mentions
    assert mention.urls == [AT + "grey%20heron.jpg"]
    assert mention.texts == {
        "alt": ["A heron"],
        "tooltip": ["Fishing"],
        "caption": ["At dawn"],
        "anchor": ["More"],
        "name": ["grey heron"],
        "page": ["Birds"],
        "nearby": ["Seen today. More It flew."],
    }


@pytest.mark.parametrize(
    ("html", "captions"),
    [
        (
            "<div class=wp-caption><img src=a.png><p class=wp-caption-text>A</div><img src=b.png>",
            [["A"], None],
        ),
        (
            "<div class=figure><p class=title><b>Both</b></p><div><div><img src=a.png><div class=caption><p>A"
            "</div></div><div><img src=b.png></div></div></div>",
            [["A", "Both"], ["Both"]],
        ),
        ("<img src=a.png><img src=b.png><i class=caption>B</i><img src=c.png>", [None, ["B"], None]),
        ("<dl class=gallery-item><dt><a href=p><img src=a.png></a><dd class=gallery-caption>A</dl>", [["A"]]),
        ("<img src=a.png><figure><iframe></iframe><figcaption>A film</figure>", [None]),
        ("<figure itemid=a.png itemtype=http://schema.org/ImageObject><figcaption>A</figure>", [["A"]]),
    ],
)
def test_captions_go_to_their_own_pictures(html, captions):
    assert said(html, "caption") == captions


def test_nearby_words_are_the_nearest_fifty_or_those_of_its_own_cell():
    words = [f"w{number}" for number in range(200)]
    html = f"<p>{' '.join(words[:100])}<nav>Menu</nav><img src=a.png> {' '.join(words[100:])}"
    assert said(html, "nearby") == [[" ".join(words[75:125])]]
    cells = "<table><td><img src=a.png><br><span>Ann</span><td><img src=b.png><br><span>Bob</span></table>"
    assert said(cells, "nearby") == [["Ann"], ["Bob"]]


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        (
            "<img src=s.jpg srcset='w_1,h_2/m.jpg 300w,w_9,h_9/l.jpg 900w'>",
            [["w_9,h_9/l.jpg", "w_1,h_2/m.jpg", "s.jpg"]],
        ),
        ("<img srcset='a.jpg, b.jpg 2x'>", [["b.jpg", "a.jpg"]]),
        ("<picture><source srcset='l.webp 2x'><img src=s.jpg></picture>", [["l.webp", "s.jpg"]]),
        ("<img src=blank.gif width=1 data-src=a.jpg><noscript><img src=a.jpg></noscript>", [["a.jpg"]]),
        (
            "<img src=wait.gif data-original=a.jpg><img src=wait.gif data-lazy-src=b.jpg>",
            [["a.jpg"], ["b.jpg"]],
        ),
        (
            "<img src='data:image/gif;base64,R0lGODlhAQABAAAAACw='><noscript><img src=a.jpg></noscript>",
            [["a.jpg"]],
        ),
        ("<a href=full.jpg><img src=thumb.jpg></a><img src=thumb.jpg>", [["full.jpg", "thumb.jpg"]]),
        (
            "<a href=full.jpg><img src=zoom.png width=16></a><a href=map.png>Map</a>",
            [["full.jpg"], ["map.png"]],
        ),
        ("<a href=/wiki/File:A.jpg><img src=a.jpg></a>", [["a.jpg"]]),
        (
            "<meta property=og:image content=a.jpg><meta name=twitter:image content=b.jpg><img src=a.jpg>",
            [["a.jpg"], ["b.jpg"]],
        ),
        ("<base href=b/><video src=film.mp4 poster=a.jpg></video>", [["b/a.jpg"]]),
        ("<img src=''><img src='{{x}}'><img src=file:///a.png><img src=javascript:1><img src=page.html>", []),
    ],
)
def test_a_picture_is_one_mention_with_its_best_url_first(html, expected):
    assert urls(html) == expected


def test_json_ld_gives_pictures_but_no_logos():
    graph = [
        {"@type": "Product", "name": "Kettle", "image": ["a.jpg", {"url": "b.jpg", "caption": "Lid \ud800"}]},
        {"publisher": {"logo": {"@type": "ImageObject", "url": "logo.png"}}},
    ]
    scripts = (json.dumps({"@graph": graph}), "{broken", "[" * 5000)
    html = "".join(f"<script type=application/ld+json>{each}</script>" for each in scripts)
    assert urls(html) == [["a.jpg"], ["b.jpg"]]
    assert said(html, "caption") == [None, ["Lid"]]
    assert said(html, "nearby") == [["Kettle"], ["Kettle"]]


@pytest.mark.parametrize(
    ("html", "is_kept"),
    [
        ("<img src=a.png width=1 height=1>", False),
        ("<img src=a.png style='height: 20px'>", False),
        ("<img src=a.png width=20% style='line-height: 20px'>", True),
        ("<img src=a.png role=presentation>", False),
        ("<img src=a.png class='avatar photo'>", False),
        ("<body><noscript><img src=a.png style=display:none></noscript>", False),
        ("<nav><img src=a.png></nav>", False),
        ("<div id=footer><img src=a.png></div>", False),
        ("<header><img src=a.png></header>", False),
        ("<header><img src=a.png width=900 height=500></header>", True),
        ("<article><header><img src=a.png></header></article>", True),
        ("<body class='header nav'><img src=a.png>", True),
        ("<nav><img src=a.png></nav><img src=a.png>", True),
    ],
)
def test_what_a_page_shows_to_be_furniture(html, is_kept):
    assert bool(urls(html)) == is_kept


def test_links_include_frames_and_refreshes():
    page = read(
        "<meta http-equiv=Refresh content=\"0; URL='next.html'\"><a href=b#one></a><a href=b#two></a>"
        "<a href=ad rel='sponsored NoFollow'></a><a href=mailto:a@b></a><a href=a.jpg></a>"
        "<iframe src=in></iframe>"
    )
    assert page.links == [AT + "b", AT + "in", AT + "next.html"]
    assert read("<frameset><frame src=left></frameset>").links == [AT + "left"]


@pytest.mark.parametrize(
    ("meta", "header", "has_pictures", "has_links"),
    [
        ("NOINDEX, follow", "", False, True),
        ("noimageindex", "", False, True),
        ("nofollow", "", True, False),
        ("none", "", False, False),
        ("max-image-preview: none", "", True, True),
        ("", "max-snippet: 9, noindex", False, True),
        ("", "otherbot: noindex, nofollow", True, True),
        ("", "otherbot: nofollow, Intently: noindex", False, True),
        ("", "otherbot: nofollow\nnoindex", False, True),
    ],
)
def test_rules_for_robots(meta, header, has_pictures, has_links):
    page = read(f"<meta name=Robots content='{meta}'><img src=a.png><a href=b></a>", robots=header)
    assert (bool(page.mentions), bool(page.links)) == (has_pictures, has_links)


@pytest.mark.parametrize(
    ("title", "encoding", "head", "header"),
    [
        ("Скульптор", "cp1251", "<meta charset=windows-1251>", ""),
        ("Скульптор", "koi8-r", "<meta charset=windows-1251>", "text/html; charset=koi8-r"),
        ("人工智能", "utf-8", "<meta charset=gb2312>", ""),
        ("话剧镕", "gb18030", "<script charset=utf-8></script><meta charset=gb2312>", ""),
        ("チューリップ①", "cp932", "<meta charset=Shift_JIS>", ""),
        ("チューリップ", "iso2022_jp", "<meta charset=iso-2022-jp>", ""),
        ("Brücke – €", "cp1252", "<meta charset=ISO-8859-1>", ""),
        ("Die Brücke über den Fluß", "cp1252", "", ""),
        ("Скульптор и его работы", "cp1251", "", ""),
        ("Brücke", "utf-16", "", ""),
        ("Bridge", "ascii", "<meta charset=utf-16>", ""),
    ],
)
def test_pages_are_decoded(title, encoding, head, header):
    assert read_page(AT, f"{head}<title>{title}</title>".encode(encoding), header).title == title


def test_a_data_url_gives_its_bytes():
    data = encoded(drawn(size=(60, 60)), "BMP")
    [[origin]] = urls(f"<img src='DATA:image/bmp;base64,{base64.encodebytes(data).decode().rstrip('= ')}'>")
    assert fetch(origin) == data
    with pytest.raises(PictureError, match="damaged"):
        fetch("data:image/png;base64,AAAAA")


def test_the_parser_is_never_given_much_nesting_formatting_or_attributes():
    pieces, is_cut = pieces_of("<div>" * (MAX_TAGS + 1))
    assert is_cut
    assert max(piece.count("<") for piece in pieces) <= 20_000
    assert len(parsed("<p>" + "".join(f"<b id={n}>" for n in range(200)) + "<p>x" * 200).css("*")) < 500
    many = " ".join(f"a{n}='>'" for n in range(9000))
    tree = parsed(f'<textarea><!-- <a x="</textarea><img {many}><body a=1><body b=2>')
    assert len(tree.css_first("img").attributes) == 500
    assert tree.body.attributes == {}


def test_long_and_deep_pages_keep_their_pictures():
    page = read("<span>" * 5000 + "<img src=a.png>" + "<br>" * 30_000 + "<img src=b.png>")
    assert [each.texts["name"] for each in page.mentions] == [["a"], ["b"]]
    assert not page.is_cut


TOKENS = [
    "<img",
    "src=",
    "srcset=",
    "a.png",
    ",",
    "2x",
    ">",
    "<a",
    "href=",
    "</a>",
    "<figure>",
    "<figcaption>",
    "<noscript>",
    "<table>",
    "<base",
    '"',
    "\x00",
    "é",
]


@given(
    st.binary() | st.lists(st.sampled_from(TOKENS)).map(" ".join).map(str.encode),
    st.sampled_from(["", "hex", "idna"]),
)
def test_any_bytes_give_a_page_that_can_be_stored(data, charset):
    page = read_page(AT, data, f"text/html; charset={charset}")
    assert Page.from_json(json.loads(json.dumps(page.as_json(), ensure_ascii=False).encode())) == page
