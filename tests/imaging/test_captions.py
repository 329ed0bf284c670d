"""Text inside pictures' files, and in sidecars."""

import json
import sqlite3
import struct
from contextlib import closing

import pytest
from PIL import Image, PngImagePlugin
from PIL.ExifTags import GPS, IFD, Base

from helpers import drawn, encoded, matching, save
from intently import Columns
from intently.imaging.decode import decode, format_of
from intently.sources import sidecar_text
from intently.sources.files import file_item
from intently.sources.sidecars import with_sidecars
from intently.store.catalogue.notes import StoredNotes
from intently.store.store import Store


@pytest.fixture(autouse=True)
def pillow_keeps_its_limit(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    format_of(encoded(drawn()))  # registers HEIF


def xmp(attributes="", **lists):
    body = "".join(
        f"<dc:{name}><rdf:Bag>{''.join(f'<rdf:li>{text}</rdf:li>' for text in texts)}</rdf:Bag></dc:{name}>"
        for name, texts in lists.items()
    )
    return (
        '<x:xmpmeta xmlns:x="adobe:ns:meta/"><rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">'
        '<rdf:Description xmlns:dc="http://purl.org/dc/elements/1.1/" '
        f'xmlns:ps="http://ns.adobe.com/photoshop/1.0/" {attributes}>'
        f"{body}</rdf:Description></rdf:RDF></x:xmpmeta>"
    ).encode()


def jpeg(tags=None, iptc=(), taken=None, **options):
    (exif := Image.Exif()).update(tags or {})
    exif.get_ifd(IFD.GPSInfo)[GPS.GPSLatitude] = (52.0, 31.0, 7.0)
    if taken:
        exif.get_ifd(IFD.Exif)[Base.DateTimeOriginal] = taken
    records = b"".join(struct.pack(">BBBH", 28, 2, number, len(text)) + text for number, text in iptc)
    segment = b"Photoshop 3.0\x008BIM\4\4\0\0" + struct.pack(">I", len(records)) + records
    data = encoded(drawn(), "JPEG", exif=exif, **options)
    return data[:2] + b"\xff\xed" + struct.pack(">H", len(segment) + 2) + segment + data[2:]


def test_text_that_is_repeated_or_cut_short_counts_once():
    packet = xmp(
        'ps:City="Oslo" ps:Country="Norway"',
        title=["Harbour lights"],
        description=["Boats"],
        subject=["sea", "Oslo"],
    )
    iptc = [
        (5, b"Harbour li"),
        (120, b"Boats"),
        (25, b"Sea"),
        (25, b"night"),
        (80, b"Ann Lee"),
        (90, b"Oslo"),
    ]
    said = decode(jpeg({Base.ImageDescription: "Boats  ", Base.Copyright: "CC0"}, iptc, xmp=packet)).embedded
    assert said.texts == {
        "caption": ["Boats"],
        "keywords": ["Harbour lights", "sea", "Oslo", "night"],
        "body": ["Ann Lee", "CC0", "Oslo, Norway"],
    }
    assert said.fields == {
        "title": "Harbour lights",
        "caption": "Boats",
        "keywords": "sea, Oslo, night",
        "creator": "Ann Lee",
        "rights": "CC0",
        "place": "Oslo, Norway",
    }


@pytest.mark.parametrize("format", ["PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
def test_xmp_is_read_in_any_format(format):
    packet = xmp(title=["東京"])
    (info := PngImagePlugin.PngInfo()).add_itxt("XML:com.adobe.xmp", packet.decode())
    data = encoded(drawn(), format, xmp=packet, pnginfo=info, tiffinfo={Base.XMLPacket: packet})
    assert decode(data).embedded.fields == {"title": "東京"}


@pytest.mark.parametrize("text", ["Zoë’s café", "Café"])
@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_old_and_new_encodings_are_read(text, encoding):
    for data in (
        jpeg(iptc=[(120, text.encode(encoding))]),
        jpeg({Base.ImageDescription: text.encode(encoding)}),
    ):
        assert decode(data).embedded.fields == {"caption": text}


def test_windows_tags_are_read():
    tags = {Base.XPTitle: "Москва\0".encode("utf-16-le"), Base.XPKeywords: "a b;c\0".encode("utf-16-le")}
    assert decode(jpeg(tags)).embedded.fields == {"title": "Москва", "keywords": "a b, c"}


@pytest.mark.parametrize(
    "text", ["   ", "KONICA MINOLTA DIGITAL CAMERA ", "SONY DSC", "DCIM\\101MEDIA", "IMG_0042.JPG", "Acme X1"]
)
def test_boilerplate_is_no_caption(text):
    tags = {Base.ImageDescription: text, Base.Make: "Acme", Base.Model: "X1"}
    assert decode(jpeg(tags, xmp=xmp(description=[text]))).embedded.texts == {}


def test_a_caption_about_a_camera_is_kept_despite_broken_xmp():
    said = decode(jpeg({Base.ImageDescription: "My first digital camera"}, xmp=b"<x:xmp")).embedded
    assert said.fields == {"caption": "My first digital camera"}


def test_text_is_bounded():
    packet = xmp(description=["word " * 9000], subject=[f"k{number}" for number in range(900)])
    [caption], keywords = decode(encoded(drawn(), "WEBP", xmp=packet)).embedded.texts.values()
    assert (len(caption), len(keywords)) == (4999, 500)


@pytest.mark.parametrize(
    ("stated", "expected"),
    [("1952", ("1952-01-01", "1952-12-31")), ("2020", None), ("2020-05-06T10:00", None)],
)
def test_a_stated_date_counts_where_it_differs_from_the_cameras(stated, expected):
    decoded = decode(jpeg(taken="2020:05:06 10:00:00", xmp=xmp(f'ps:DateCreated="{stated}"')))
    assert (decoded.taken, decoded.embedded.date) == ("2020-05-06", expected)


def test_a_tables_date_comes_first(index, photos, manifest):
    (photos / "a.jpg").write_bytes(jpeg(xmp=xmp('ps:DateCreated="1952"', title=["Regatta"])))
    index.add(manifest({"path": "a.jpg", "date": "1960-02-03"}))
    assert index.search("regatta")[0].places[0].date == "1960-02-03"


def test_editing_a_caption_costs_no_embedding(index, photos, encoder):
    for word in ("regatta", "harvest"):
        (photos / "a.jpg").write_bytes(jpeg(xmp=xmp(description=[word])))
        index.add(photos)
        assert index.search(word)[0].caption == word
    assert len(encoder.pictures) == 1 and not matching(index.search("regatta"))


def test_a_picture_from_an_earlier_release_gains_its_text_without_embedding(index, photos, encoder, tmp_path):
    (photos / "a.jpg").write_bytes(jpeg(xmp=xmp(description=["regatta"])))
    index.add(photos)
    with closing(sqlite3.connect(tmp_path / "index" / "catalogue.db")) as db, db:
        db.execute("UPDATE pictures SET embedded = NULL")
        db.execute("UPDATE places SET stamp = '', description = given, given = NULL")
        db.execute("UPDATE sources SET last_scan = NULL")
    index.add(photos)
    assert index.search("regatta")[0].caption == "regatta" and len(encoder.pictures) == 1


def takeout(word):
    return json.dumps({"title": "x.png", "description": word, "photoTakenTime": {"timestamp": "1000036800"}})


@pytest.mark.parametrize("only_the_file", [False, True])
@pytest.mark.parametrize(
    ("picture", "sidecar", "write"),
    [
        ("a.png", "a.xmp", lambda word: xmp(description=[word])),
        ("a.PNG", "A.png.XMP", lambda word: xmp(description=[word]).decode().encode("utf-16")),
        ("a.png", "a.txt", lambda word: f"{word}\r\n".encode("utf-8-sig")),
        ("a.png", "a.png.json", lambda word: takeout(word).encode()),
        ("a(1).png", "a.png.supplemental-met(1).json", lambda word: takeout(word).encode()),
    ],
)
def test_a_sidecar_describes_its_picture_alone(
    index, photos, encoder, picture, sidecar, write, only_the_file
):
    pictures = [save(photos / picture), save(photos / "ab.png"), save(photos / "below" / picture)]
    for word in ("regatta", "harvest"):
        (photos / sidecar).write_bytes(write(word))
        report = index.add(*(pictures if only_the_file else [photos]))
        assert (report.skipped, report.warnings) == ([], [])
        assert {hit.location: hit.caption for hit in index.search() if hit.caption} == {
            str(pictures[0]): word
        }
    assert len(encoder.pictures) == 3


def test_a_sidecar_comes_before_the_files_own_text_until_it_is_deleted(index, photos):
    (photos / "a.jpg").write_bytes(jpeg(xmp=xmp(title=["old"], creator=["Ann"])))
    (photos / "a.xmp").write_bytes(xmp(title=["new"]))
    index.add(photos)
    assert index.search()[0].fields == {"title": "new", "creator": "Ann"}
    (photos / "a.xmp").unlink()
    index.add(photos)
    assert index.search()[0].fields == {"title": "old", "creator": "Ann"}


@pytest.mark.parametrize(
    ("name", "data"),
    [("a.xmp", b"<x:xmp"), ("a.xmp", b"<a/>"), ("a.png.json", b"{"), ("a.txt", b"caf\xe9 noir")],
)
def test_a_broken_sidecar_gives_a_warning(index, photos, name, data):
    save(photos / "a.png")
    (photos / name).write_bytes(data)
    report = index.add(photos)
    assert (report.embedded, report.skipped) == (1, [])
    assert [name in warning for warning in report.warnings] == [True]


def test_takeouts_date_counts_where_the_camera_gave_none(index, photos):
    for name, taken in (("a.jpg", None), ("b.jpg", "2020:05:06 10:00:00")):
        (photos / name).write_bytes(jpeg(taken=taken))
        (photos / f"{name}.json").write_text(takeout(""))
    index.add(photos)
    assert sorted(hit.places[0].date[:7] for hit in index.search()) == ["2001-09", "2020-05"]


def test_other_text_files_are_no_captions(index, photos):
    save(photos / "a.png")
    (photos / "a.txt").write_text("0 0.5 0.5 0.2 0.1")
    (photos / "notes.txt").write_text("regatta")
    assert [each.location for each in index.add(photos).skipped] == [str(photos / "notes.txt")]
    assert index.search()[0].caption == ""


def test_an_unchanged_sidecar_is_not_parsed_again(index, photos, tmp_path, monkeypatch):
    index.add(picture := save(photos / "a.png"))
    parsed, parse = [], sidecar_text.read_xmp
    monkeypatch.setattr(sidecar_text, "read_xmp", lambda data: parsed.append(data) or parse(data))
    with closing(Store(tmp_path / "index", False)) as store, store.writing() as writer:
        notes = StoredNotes(writer.db, writer.has_source(str(picture)))
        for word in ("regatta", "late harvest"):
            (photos / "a.xmp").write_bytes(xmp('ps:DateCreated="1952"', title=[word]))
            first, again = (
                list(
                    with_sidecars([file_item(str(picture), str(photos))], [str(photos / "a.xmp")], [], notes)
                )
                for _ in range(2)
            )
            assert first == again and again[0].description.fields == {"title": word}
    assert len(parsed) == 2


@pytest.mark.parametrize("in_sidecar", [False, True])
@pytest.mark.parametrize(
    ("tag", "column", "cell"),
    [
        ("creator", "Creator", "Zelda"),
        ("creator", "Creator:", "someone"),
        ("creator", "creator", ""),
        ("creator", "Taken by", "ZELDA"),
        ("description", "caption", "something"),
        ("subject", "Keywords", "something"),
    ],
)
def test_a_private_column_withholds_the_metadata_that_it_stands_for(
    index, photos, manifest, tag, column, cell, in_sidecar
):
    packet = xmp(rights=["copyleft"], **{tag: ["Zelda"]})
    (photos / "a.jpg").write_bytes(jpeg(xmp=packet))
    if in_sidecar:
        (photos / "a.xmp").write_bytes(packet)
    index.add(photos, manifest({"path": "a.jpg", column: cell}), columns=Columns(private=[column]))
    visitors = index.for_visitors()
    [hit] = visitors.search("copyleft")
    assert hit.is_match and (hit.caption, hit.fields) == ("", {"rights": "copyleft"})
    assert not matching(visitors.search("zelda")) and visitors.suggest("zel") == []


def test_only_the_first_caption_is_displayed_and_all_are_searched(index, photos, manifest):
    (photos / "a.jpg").write_bytes(jpeg(xmp=xmp(description=["regatta"])))
    (photos / "a.xmp").write_bytes(xmp(description=["harvest"]))
    index.add(photos)
    assert index.search()[0].caption == "harvest"
    index.add(photos, manifest({"path": "a.jpg", "caption": "wedding"}))
    for word in ("regatta", "harvest", "wedding"):
        assert [hit.caption for hit in index.search(word) if hit.is_match] == ["wedding"]


def test_a_tagged_person_is_not_shown_as_a_keyword(index, photos):
    people = 'xmlns:e="http://iptc.org/std/Iptc4xmpExt/2008-02-29/" e:PersonInImage="Zelda Fitz"'
    (photos / "a.jpg").write_bytes(jpeg(xmp=xmp(people, subject=["sea", "Zelda Fitz"])))
    index.add(photos)
    [hit] = index.for_visitors().search("zelda")
    assert hit.is_match and (hit.caption, hit.fields) == ("sea", {"keywords": "sea"})
