from intently.sources.web.pages.extraction import read_page
from intently.sources.web.pages.places import Found, Visit, items_of


def visit(name, html, capture="", at="https://example.org/"):
    return Visit(read_page(at + name, html.encode()), at + name, capture=capture)


def places(visits, find=lambda url, _: Found(url, "")):
    return list(items_of(lambda: visits, find))


def pages_of(name, visits):
    return [
        each.description.link.rpartition("/")[2] for each in places(visits) if each.location.endswith(name)
    ]


def site(frame, count=6, **where):
    return [
        visit(f"{n}.html", f"<title>Bird {n} | Acme</title>{frame}<img src=birds/{n}.jpg>", **where)
        for n in range(count)
    ]


def test_what_most_pages_repeat_is_furniture_on_that_host_only():
    visits = [
        *site("<img src=/logo.png>"),
        visit("x", "<img src=//example.org/logo.png>", at="https://b.org/"),
    ]
    assert pages_of("logo.png", visits) == ["x"]
    assert len(places(visits)) == 7


def test_a_logo_is_no_teaser_for_the_home_page():
    visits = [*site("<a href=index.html><img src=logo.png></a>"), visit("index.html", "<img src=logo.png>")]
    assert pages_of("logo.png", visits) == []


def test_a_teaser_stays_where_it_is_content():
    story = visit("story", "<img src=t.jpg>")
    assert pages_of("t.jpg", [*site("<a href=story><img src=t.jpg></a>"), story]) == ["story"]
    story = visit("story", "<article><img src=t.jpg></article>")
    assert pages_of("t.jpg", [*site("<aside><img src=t.jpg></aside>"), story]) == ["story"]


def test_a_default_og_image_is_furniture_but_a_repeated_figure_is_not():
    assert pages_of("og.png", site("<meta property=og:image content=og.png>")) == []
    assert len(pages_of("t.jpg", site("<figure><img src=t.jpg><figcaption>Original</figure>"))) == 6
    assert len(pages_of("full.jpg", site("<a href=full.jpg><img src=t.jpg></a>"))) == 6


def test_captures_and_copies_of_a_page_are_no_repetition():
    captures = [visit("p", f"<title>{n}</title><img src=a.jpg>", capture=str(n)) for n in range(5)]
    found = places(captures + captures)
    assert len({each.occurrence for each in found}) == len(found) == 5
    assert all(0 <= each.occurrence < 2**63 for each in found)
    assert len(places([visit(f"p?sort={n}", "<img src=a.jpg>") for n in range(5)])) == 5


def test_texts_do_not_depend_on_where_a_site_is_kept_or_what_it_is_called():
    here, there = (places(site("", at=at)) for at in ("https://example.org/", "http://b.org:81/docs/en/"))
    assert [each.description.texts for each in here] == [each.description.texts for each in there]
    assert here[0].description.texts == {"name": ["0"], "page": ["Bird 0"], "url": ["birds"]}


def test_the_first_url_that_a_source_has_is_taken():
    visits = [visit("p", "<a href=full.jpg><img src=thumb.jpg></a><img src=gone.jpg>")]
    [item] = places(visits, lambda url, _: Found("/t", "1", "archive:t") if "thumb" in url else None)
    assert (item.location, item.stamp, item.origin) == ("/t", "1", "archive:t")


def test_a_data_url_has_a_short_location():
    url = "data:image/png;base64," + "A" * 1000
    [item] = places([visit("p", f"<img src='{url}'>")], find=None)
    assert item.origin == url
    assert item.location.startswith("https://example.org/p#")
    assert len(item.location) < 60
