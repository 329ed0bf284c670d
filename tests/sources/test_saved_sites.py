import base64
import shutil
from pathlib import Path

import pytest

from helpers import drawn, encoded, matching, save
from intently.core.errors import SourceError
from intently.sources.web.saved import contents


def picture(path, side=64):
    made = save(
        Path(path).with_name("new" + (".jpg" if str(path).endswith(".jpg") else ".png")), size=(side, side)
    )
    return made.rename(path)


def page(path, html):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(html, encoding="utf-8")
    return path


def listed(index, root):
    places = [place for hit in index.search("", limit=100) for place in hit.places]
    return sorted({place.location.removeprefix(f"{root}/") for place in places})


def kinds(index):
    return [source.kind for source in index.status().sources]


@pytest.fixture
def saved(photos):
    page(
        photos / "index.html", "<nav><img src=logo.png></nav><img src=img/a.png alt=heron><img src=icon.png>"
    )
    page(
        photos / "sub/b.html", "<img src='/img/b%20%C3%A9.png' alt=stork><img src=https://cdn.example/c.png>"
    )
    for name in ("logo.png", "img/a.png", "img/b é.png"):
        picture(photos / name)
    picture(photos / "icon.png", 32)
    return photos


def test_a_folder_of_pages_gives_their_pictures_without_furniture(index, saved):
    report = index.add(saved)
    assert listed(index, saved) == ["img/a.png", "img/b é.png"]
    assert index.search("stork")[0].link == str(saved / "sub/b.html")
    assert report.warnings == [f"{saved}: left out 1 picture only on the web, which --live would fetch"]


def test_a_base_url_gives_the_links_and_is_remembered(index, saved):
    page(saved / "c.html", "<img src=/docs/d.png><img src=https://example.org/docs/e.png>")
    picture(saved / "d.png"), picture(saved / "e.png")
    index.add(saved, base_url="https://example.org/docs")
    assert index.add(saved).updated == 0
    assert index.search("stork")[0].link == "https://example.org/docs/sub/b.html"
    assert {hit.link for hit in index.search("", limit=9)} >= {"https://example.org/docs/c.html"}
    with pytest.raises(SourceError, match="base URL"):
        index.add(saved, base_url="example.org")


def test_a_page_that_a_browser_saved(index, photos):
    inline = base64.b64encode(encoded(drawn("blue", size=(60, 60)), "BMP")).decode()
    one = page(
        photos / "My page.html",
        "<!-- saved from url=(0022)https://example.org/p --><img src='./My page_files/a.png' alt=heron "
        f"srcset='https://example.org/big.png 2x'><img src='data:image/bmp;base64,{inline}' alt=sky>",
    )
    picture(photos / "My page_files/a.png"), picture(photos / "other.png")
    assert not index.add(one).warnings
    assert [name[:21] for name in listed(index, photos)] == ["My page.html#picture-", "My page_files/a.png"]
    assert index.search("heron")[0].link == "https://example.org/p"
    assert index.search("sky")[0].width == 60


def test_a_mirror_that_wget_made(index, photos):
    page(photos / "example.org/index.html", "<img src='/i.php?id=1'><img src='i.php%3Fid=2'>")
    page(
        photos / "example.org/blog/post?p=2", "<html><img src=//cdn.example/a.png><img src='/100%25.png?v=3'>"
    )
    files = ["cdn.example/a.png", "example.org/100%.png", "example.org/i.php?id=1", "example.org/i.php?id=2"]
    for name in files:
        picture(photos / name)
    index.add(photos)
    assert listed(index, photos) == files
    assert all(hit.link for hit in index.search("", limit=9))


def test_a_page_cannot_lead_out_of_its_folder(index, saved):
    secret = picture(saved.parent / "secret.png")
    picture(saved / ".hidden/h.png")
    (saved / "link.png").symlink_to(secret)
    (saved / "up").symlink_to(saved.parent)
    ways = ["../secret.png", "..%2Fsecret.png", "%2e%2e/secret.png", secret, secret.as_uri(), f"/{secret}"]
    ways += ["link.png", "up/secret.png", ".hidden/h.png", "a%00.png", "//../secret.png"]
    one = page(saved / "out.html", "".join(f"<img src='{way}'>" for way in ways))
    index.add(saved)
    index.add(one)
    assert listed(index, saved) == ["img/a.png", "img/b é.png"]


def test_the_web_is_asked_only_if_live_and_only_for_what_was_not_saved(index, photos, monkeypatch):
    asked = []
    data = encoded(drawn(size=(60, 60)))
    monkeypatch.setattr(
        "intently.sources.kinds.crawl.read", lambda url: asked.append(url) or data, raising=False
    )
    one = page(
        photos / "p.html",
        "<img src=a.png srcset='//cdn.example/a.png 2x'><img src=//cdn.example/b.png><img src=c.png>",
    )
    picture(photos / "a.png")
    index.add(one)
    assert asked == []
    index.add(one, live=True)
    assert asked == ["https://cdn.example/b.png"]
    assert listed(index, photos) == ["a.png", "https://cdn.example/b.png"]


@pytest.mark.parametrize(("shown", "kind"), [(0, "folder"), (1, "folder"), (3, "site")])
def test_photos_beside_a_page_are_all_indexed(index, photos, shown, kind):
    names = [picture(photos / f"{number}.png").name for number in range(4)]
    page(photos / "index.html", "".join(f"<img src={name}>" for name in names[:shown]))
    index.add(photos)
    assert (kinds(index), listed(index, photos)) == ([kind], names)


def test_a_gallery_that_says_noindex_is_a_folder_but_one_such_page_is_obeyed(index, saved):
    page(saved / "own/index.html", "<meta name=robots content=noindex><img src=p.png>")
    picture(saved / "own/p.png")
    index.add(saved)
    assert "own/p.png" not in listed(index, saved)
    index.add(saved / "own")
    assert "own/p.png" in listed(index, saved)


def test_a_large_photo_is_not_lost_as_furniture(index, photos):
    page(photos / "index.html", "<header><img src=photo.jpg><img src=banner.jpg></header>")
    picture(photos / "photo.jpg", 900), picture(photos / "banner.jpg", 200)
    index.add(photos)
    assert listed(index, photos) == ["photo.jpg"]


def test_a_few_unused_graphics_of_a_large_site_are_left_out(index, photos):
    for number in range(20):
        page(photos / f"{number}.html", f"<img src={picture(photos / f'{number}.png').name}>")
    picture(photos / "background.png"), picture(photos / "photo.jpg")
    assert "left out 1 picture on no page" in index.add(photos).warnings[0]
    assert {"background.png", "photo.jpg"} & set(listed(index, photos)) == {"photo.jpg"}


def test_a_known_folder_stays_one(index, photos):
    picture(photos / "sub/a.png")
    index.add(photos)
    page(photos / "index.html", "<img src=sub/a.png>"), page(photos / "sub/index.html", "<img src=a.png>")
    index.add(photos, photos / "sub")
    assert kinds(index) == ["folder"]


def test_a_rescan_reads_only_changed_pages(index, saved, monkeypatch):
    index.add(saved)
    read, real = [], contents.read_page
    monkeypatch.setattr(contents, "read_page", lambda url, data: read.append(url) or real(url, data))
    page(saved / "sub/b.html", "<img src='../img/b é.png' alt=egret>")
    report = index.add(saved)
    assert (len(read), report.updated, report.embedded) == (1, 1, 0)
    assert matching(index.search("egret")) == ["b é.png"]
    (saved / "sub/b.html").unlink(), (saved / "img/b é.png").unlink()
    assert index.add(saved).removed == 1


def test_an_empty_root_removes_nothing(index, saved):
    index.add(saved)
    shutil.rmtree(saved)
    saved.mkdir()
    report = index.add(saved)
    assert report.removed == 0
    assert "intently remove" in report.warnings[0]
    assert listed(index, saved) == ["img/a.png", "img/b é.png"]


def test_an_unreadable_page_keeps_its_pictures(index, saved):
    index.add(saved)
    (saved / "index.html").unlink()
    (saved / "index.html").symlink_to(saved / "nowhere")
    assert index.add(saved).removed == 0
    assert index.search("heron")[0].caption == "heron"


def test_ignored_pages_and_pictures_stay_out(index, saved):
    page(saved / "drafts/d.html", "<img src=../img/a.png alt=draft>")
    index.add(saved, ignore=["drafts/", "b *.png"])
    index.add(saved)
    assert listed(index, saved) == ["img/a.png"]
    assert len(index.search("heron")[0].places) == 1


def test_a_page_that_is_about_the_words_beats_one_that_mentions_them(index, tmp_path):
    from helpers import save

    filler = "<p>red fox " + " ".join(f"word{chr(97 + n)}" for n in range(20))
    for name, title, share in (("about", "Red fox", 0.3), ("other", "Woodland walks", 0.0)):
        save(tmp_path / "saved" / f"{name}.png", "red", "white", share, size=(200, 200))
        (tmp_path / "saved" / f"{name}.html").write_text(
            f'<title>{title}</title>{filler}<img src="{name}.png">'
        )
    for number in range(8):
        save(tmp_path / "saved" / f"{number}.png", "blue", size=(200, 200))
    (tmp_path / "saved" / "index.html").write_text(
        "".join(f'<img src="{number}.png">' for number in range(8))
    )
    index.add(tmp_path / "saved")
    assert index.search("red fox")[0].location.endswith("about.png")
