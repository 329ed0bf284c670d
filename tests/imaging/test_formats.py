"""JPEG XL, SVG, camera RAW, animations, and colour spaces that have no profile."""

import base64
import gzip
import io
import struct
import zlib

import numpy as np
import pillow_jxl
import pytest
import tifffile
from PIL import ExifTags, Image, PngImagePlugin

from helpers import drawn, encoded, names
from intently.core.errors import PictureError, TooLargeError
from intently.imaging.decode import decode, format_of
from intently.ingest.decoder import end_spare_decoders

RED, BLUE, WHITE = (255, 0, 0), (0, 0, 255), (255, 255, 255)


@pytest.fixture(autouse=True)
def pillow_keeps_its_limit(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    format_of(encoded(drawn()))  # registers HEIF


def colour(data, x=0.5, y=0.5):
    image = decode(data).image
    return pytest.approx(image.getpixel((int(x * image.width), int(y * image.height))), abs=12)


def svg(body='<rect width="100%" height="100%" fill="blue"/>', size='width="60" height="30"', prolog=""):
    spaces = 'xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink"'
    return f"{prolog}<svg {spaces} {size}>{body}</svg>".encode()


def dng(preview_side, orientation=1):
    """A sensor that saw red above blue, with a preview that shows lime above blue."""
    sensor = np.zeros((600, 900), np.uint16)
    sensor[:300:2, ::2] = sensor[301::2, 1::2] = 60_000
    preview = np.asarray(drawn("blue", "lime", 0.5, size=(preview_side, preview_side * 2 // 3)))
    tags = [(50706, "B", 4, (1, 4, 0, 0)), (274, "H", 1, orientation), (271, "s", 0, "Maker")]
    tags += [(272, "s", 0, "Model"), (270, "s", 0, "Harbour at dusk")]
    pattern = [(33421, "H", 2, (2, 2)), (33422, "B", 4, (0, 1, 1, 2))]
    with tifffile.TiffWriter(data := io.BytesIO()) as file:
        file.write(
            preview, subfiletype=1, subifds=1, extratags=tags[:-1], description=tags[-1][3], metadata=None
        )
        file.write(sensor, photometric="cfa", extratags=pattern, metadata=None)
    return data.getvalue()


def png_claiming(width, height):
    data = bytearray(encoded(drawn()))
    data[16:24] = struct.pack(">II", width, height)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    return bytes(data)


def test_whatever_is_indexed_can_be_a_query(index, photos):
    files = {"drawing": svg(), "negative": dng(900), "modern": encoded(drawn("yellow"), "JXL")}
    for name, data in files.items():
        (photos / name).write_bytes(data)
    assert index.add(photos).embedded == 3
    for name, data in files.items():
        assert names(index.search(like=[data + b"\n"]))[0] == name


@pytest.mark.parametrize(
    "data",
    [
        b"\xef\xbb\xbf" + svg(),
        svg(prolog='<?xml version="1.0"?>\n<!-- a -->\n<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG//EN" "x.dtd">'),
        svg(prolog=f"<!-- {'licence ' * 1000} -->"),
        svg('<rect width="60" height="30" fill="&ink;"/>', prolog='<!DOCTYPE svg [<!ENTITY ink "blue">]>'),
        svg('<defs><rect id="a" width="60" height="30" fill="blue"/></defs><use xlink:href="#a"/>'),
        svg("<style>rect {fill: blue}</style><rect width='60' height='30'/>"),
        svg(size='viewBox="0 0 60 30"'),
        svg(size='width="100%" height="100%" viewBox="0,0,60,30"'),
        svg(size='width="45pt" height="22.5pt"'),
        svg().decode().encode("utf-16"),
        b'<svg width="60" height="30"><rect width="60" height="30" fill="blue"/></svg>',
        gzip.compress(svg()),
    ],
    ids=range(12),
)
def test_an_svg_is_drawn_large_but_keeps_its_size(data):
    decoded = decode(data)
    assert (decoded.width, decoded.height, decoded.image.size) == (60, 30, (1024, 512))
    assert colour(data) == BLUE


@pytest.mark.parametrize(
    "data", [b"<!DOCTYPE html><svg/>", b"<?xml version='1.0'?><a/>", gzip.compress(b"text", mtime=0)]
)
def test_other_markup_is_no_picture(data):
    with pytest.raises(PictureError, match="not a picture"):
        format_of(data)


def test_an_svg_shows_its_inline_pictures_but_no_file(tmp_path):
    (secret := tmp_path / "secret.png").write_bytes(encoded(drawn()))
    image = '<image width="60" height="30" {}="{}"/>'.format
    inline = "data:image/{};base64,{}".format
    nested = inline("svg+xml", base64.b64encode(svg(image("href", secret))).decode())
    filtered = (
        f'<filter id="f"><feImage href="{secret}"/></filter><rect width="60" height="30" filter="url(#f)"/>'
    )
    for body in (image("href", secret), image("xlink:href", secret), image("href", nested), filtered):
        assert colour(svg(body)) != RED
    assert colour(svg(image("href", inline("png", base64.b64encode(secret.read_bytes()).decode())))) == RED
    with pytest.raises(TooLargeError):
        decode(svg(image("href", inline("png", base64.b64encode(png_claiming(30_000, 30_000)).decode()))))


@pytest.mark.parametrize(
    "declared",
    ['<!ENTITY a SYSTEM "a.txt">', '<!ENTITY b "b"><!ENTITY a "&b;&b;">', f'<!ENTITY a "{"a" * 9999}">'],
    ids=range(3),
)
def test_entities_that_could_read_files_or_fill_memory_are_refused(declared):
    with pytest.raises(PictureError, match="entities"):
        decode(svg("&a;" * 9999, prolog=f"<!DOCTYPE svg [{declared}]>"))


def test_an_svg_is_bounded():
    assert decode(svg(size='width="9000000" height="4500000"')).image.size == (1024, 512)
    assert decode(svg(size='width="10" height="1000"')).image.height == 1024
    with pytest.raises(TooLargeError, match="32 MiB"):
        decode(gzip.compress(svg(" " * (33 << 20)), 1))


@pytest.mark.parametrize(("preview_side", "is_developed"), [(90, True), (750, False)])
def test_a_raw_file_is_developed_only_if_its_preview_is_small(preview_side, is_developed):
    decoded = decode(dng(preview_side, orientation=6))
    assert (decoded.width, decoded.height) == (600, 900) and decoded.image.height >= 750
    left, right = (np.argmax(decoded.image.getpixel((x, 300))) for x in (20, decoded.image.width - 20))
    assert (left, right) == (2, 0 if is_developed else 1)
    assert decoded.embedded.fields == {"caption": "Harbour at dusk"}


def test_a_broken_raw_file_is_not_taken_for_its_thumbnail():
    with pytest.raises(PictureError, match="RAW"):
        decode(encoded(drawn(size=(8, 8)), "TIFF", tiffinfo={50706: b"\1\4\0\0"}))


@pytest.mark.parametrize("size", [(64, 64), (96, 64), (102, 601), (9000, 13)])
@pytest.mark.parametrize("use_container", [False, True])
def test_jpeg_xl_is_measured_from_its_header(size, use_container):
    data = encoded(drawn("blue", size=size), "JXL", use_container=use_container, effort=1)
    decoded = decode(data, most_pixels=size[0] * size[1])
    assert (decoded.width, decoded.height) == size and colour(data) == BLUE
    with pytest.raises(TooLargeError):
        decode(data[:100], most_pixels=size[0] * size[1] - 2)


def test_jpeg_xl_repacked_from_a_jpeg_is_upright_and_keeps_its_caption():
    (exif := Image.Exif()).update({ExifTags.Base.Orientation: 6, ExifTags.Base.ImageDescription: "A pier"})
    jpeg = encoded(drawn(size=(64, 96)), "JPEG", exif=exif)
    encoder = pillow_jxl.Encoder(
        "RGB",
        lossless=False,
        quality=90,
        decoding_speed=0,
        effort=1,
        use_container=True,
        use_original_profile=False,
        num_threads=1,
    )
    decoded = decode(bytes(encoder(jpeg, 64, 96, jpeg_encode=True)))
    assert (decoded.width, decoded.height, decoded.embedded.fields) == (96, 64, {"caption": "A pier"})


def test_jpeg_xl_keeps_its_caption():
    (exif := Image.Exif())[ExifTags.Base.ImageDescription] = "A pier"
    assert decode(encoded(drawn(), "JXL", exif=exif.tobytes())).embedded.fields == {"caption": "A pier"}


def test_a_file_that_lacked_its_extra_is_tried_again(index, photos, tmp_path, monkeypatch, own_decoders):
    (photos / "a.jxl").write_bytes(encoded(drawn(), "JXL"))
    (tmp_path / "pillow_jxl.py").write_text("raise ImportError")
    with monkeypatch.context() as patch:
        patch.syspath_prepend(tmp_path)
        assert 'pip install ".[jxl]"' in index.add(photos).skipped[0].reason
    end_spare_decoders()
    assert index.add(photos).embedded == 1


@pytest.mark.parametrize("format", ["GIF", "PNG", "WEBP"])
@pytest.mark.parametrize(("first", "expected"), [(drawn("white"), BLUE), (drawn("white", "red", 0.5), RED)])
def test_an_animation_is_shown_by_its_first_frame_unless_that_is_blank(format, first, expected):
    later = [drawn("white", "blue", 0.5), drawn("white", "blue", 0.6)]
    assert (
        colour(encoded(first, format, save_all=True, append_images=later, lossless=True), y=0.2) == expected
    )


@pytest.mark.parametrize("order", "<>")
def test_sixteen_bit_lab_keeps_its_colours(order):
    lab = np.full((8, 8, 3), (0.52 * 65535, -8 * 256, -33 * 256)).astype(int).astype(np.uint16)
    tifffile.imwrite(data := io.BytesIO(), lab, photometric="cielab", byteorder=order)
    assert colour(data.getvalue()) == (70, 130, 180)


@pytest.mark.parametrize(
    ("chunk", "stored", "expected"),
    [
        ((b"gAMA", struct.pack(">I", 100_000)), (55, 55, 55), (128, 128, 128)),
        ((b"gAMA", struct.pack(">I", 45_455)), (9, 55, 200), (9, 55, 200)),
        ((b"cICP", bytes([12, 13, 0, 1])), (234, 51, 35), RED),
        ((b"cICP", bytes([9, 16, 0, 1])), (108, 108, 108), (124, 124, 124)),
        ((b"cICP", bytes([9, 18, 0, 1])), (97, 97, 97), (101, 101, 101)),
    ],
)
def test_a_png_is_read_in_the_colour_space_that_it_names(chunk, stored, expected):
    (info := PngImagePlugin.PngInfo()).add(*chunk)
    decoded = decode(encoded(Image.new("RGB", (8, 8), stored), pnginfo=info))
    assert decoded.image.getpixel((4, 4)) == pytest.approx(expected, abs=3)


@pytest.mark.parametrize("format", ["AVIF", "HEIF"])
def test_wide_colours_without_a_profile_are_converted(format):
    data = encoded(
        Image.new("RGB", (64, 64), (234, 51, 35)),
        format,
        quality=100,
        save_nclx_profile=True,
        matrix_coefficients=6,
    )
    at = data.index(b"colrnclx") + 8
    assert colour(data[:at] + b"\0\x0c" + data[at + 2 :]) == RED


@pytest.mark.filterwarnings("ignore::PIL.Image.DecompressionBombWarning")
def test_a_progressive_jpeg_that_would_fill_the_memory_is_refused_with_advice():
    data = bytearray(encoded(drawn(), "JPEG", progressive=True, subsampling=0))
    struct.pack_into(">HH", data, data.index(b"\xff\xc2") + 5, 20_000, 20_000)
    with pytest.raises(TooLargeError, match=r"268 megapixels.*baseline"):
        decode(bytes(data))


def test_an_svg_with_one_side_given_is_as_small_as_that():
    icon = decode(b'<svg height="24" viewBox="0 0 960 480"><path d="M0 0h9v9z"/></svg>')
    assert (icon.width, icon.height) == (48, 24)
