"""Decoding, and the process in which it happens."""

import io
import struct
import sys
import zlib

import numpy as np
import pytest
from PIL import ExifTags, Image, ImageCms

from helpers import drawn, encoded, names, save
from intently import IntentlyError
from intently.core.errors import PictureError
from intently.imaging.decode import decode, format_of
from intently.imaging.prepare import prepare
from intently.ingest import decoder


@pytest.fixture(autouse=True)
def pillow_keeps_its_limit(monkeypatch):
    monkeypatch.setattr(Image, "MAX_IMAGE_PIXELS", Image.MAX_IMAGE_PIXELS)
    format_of(encoded(drawn()))  # registers HEIF


def centre(image):
    return image.getpixel((image.width // 2, image.height // 2))


@pytest.mark.parametrize(
    "format", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP", "AVIF", "HEIF", "PPM", "JPEG2000"]
)
def test_formats_are_known_by_content(format):
    decoded = decode(encoded(drawn("blue", size=(96, 64)), format))
    assert (decoded.width, decoded.height, decoded.image.mode) == (96, 64, "RGB")
    assert centre(decoded.image) == pytest.approx((0, 0, 255), abs=8)


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF", "AVIF", "HEIF"])
@pytest.mark.parametrize("size", [(120, 80), (1800, 1200)])
def test_pictures_are_turned_upright_once(format, size):
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 6
    stored = drawn("lime", "blue", 0.5, size=size).rotate(90, expand=True)
    decoded = decode(encoded(stored, format, exif=exif.tobytes()))
    assert (decoded.width, decoded.height) == size
    assert decoded.image.getpixel((decoded.image.width - 9, 9)) == pytest.approx((0, 0, 255), abs=12)


def test_a_heif_photo_whose_container_does_not_turn_it_follows_its_exif():
    (exif := Image.Exif())[ExifTags.Base.Orientation] = 1
    data = encoded(drawn(size=(80, 120)), "HEIF", exif=exif.tobytes())
    entry = struct.pack(">HHIH", ExifTags.Base.Orientation, 3, 1, 1)
    decoded = decode(data.replace(entry, entry[:-1] + b"\6"))
    assert (decoded.width, decoded.height) == (120, 80)


def test_a_large_jpeg_is_decoded_at_reduced_size():
    decoded = decode(encoded(drawn(size=(4032, 3024)), "JPEG"))
    assert (decoded.image.size, decoded.width, decoded.height) == ((1008, 756), 4032, 3024)


def test_a_very_thin_picture_keeps_a_pixel():
    assert decode(encoded(Image.new("RGB", (5000, 1)))).image.size == (1024, 1)


@pytest.mark.parametrize(
    ("image", "format", "expected"),
    [
        (Image.new("CMYK", (8, 8), (0, 255, 255, 0)), "JPEG", (255, 0, 0)),
        (Image.fromarray(np.full((8, 8), 0x8000, np.uint16)), "PNG", (128, 128, 128)),
        (Image.fromarray(np.full((8, 8), 0.5, np.float32)), "TIFF", (128, 128, 128)),
        (Image.new("1", (8, 8), 1), "TIFF", (255, 255, 255)),
        (Image.new("LAB", (8, 8), (255, 128, 128)), "TIFF", (255, 255, 255)),
    ],
)
def test_other_modes_keep_their_colours(image, format, expected):
    assert centre(decode(encoded(image, format)).image) == pytest.approx(expected, abs=3)


@pytest.mark.parametrize(("ink", "ground"), [("black", (255, 255, 255)), ("white", (64, 64, 64))])
def test_a_drawing_on_transparency_stays_visible(ink, ground):
    image = Image.new("RGBA", (20, 20))
    image.paste(ink, (0, 0, 5, 5))
    assert centre(decode(encoded(image)).image) == ground


def test_a_colour_profile_is_applied_and_a_broken_one_is_ignored():
    srgb = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    swapped = srgb.replace(b"rXYZ", b"....").replace(b"bXYZ", b"rXYZ").replace(b"....", b"bXYZ")
    swapped = swapped.replace("sRGB".encode("utf-16-be"), "sBGR".encode("utf-16-be"))
    for profile, expected in ((swapped, (0, 0, 255)), (b"broken", (255, 0, 0))):
        assert centre(decode(encoded(drawn(), icc_profile=profile)).image) == pytest.approx(expected, abs=3)


def test_a_preview_carries_no_metadata():
    (exif := Image.Exif()).get_ifd(ExifTags.IFD.GPSInfo)[ExifTags.GPS.GPSLatitudeRef] = "N"
    data = encoded(drawn(), "JPEG", exif=exif, comment="secret", xmp=b"secret")
    preview = prepare(decode(data), 16, 2).preview
    assert b"secret" not in preview and not Image.open(io.BytesIO(preview)).getexif()


def test_too_many_pixels_are_refused_from_the_header():
    data = bytearray(encoded(drawn()))
    data[16:24] = struct.pack(">II", 30_000, 30_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    with pytest.raises(PictureError, match="limit of 500 megapixels"):
        decode(bytes(data))


def test_too_many_bytes_are_refused_unread(index, photos):
    with save(photos / "huge.png").open("ab") as file:
        file.truncate(2 << 30)
    assert [each.reason for each in index.add(photos).skipped] == ["larger than the limit of 1024 MiB"]


FRAGILE_DECODER = """
import os, time
from intently.imaging import decode as imaging
from intently.ingest import decoder
def fragile(data, most_pixels, detail, decode=imaging.decode):
    if data.endswith(b"crash"):
        os.kill(os.getpid(), 9)
    if data.endswith(b"hang"):
        time.sleep(99)
    return decode(data)
imaging.decode = fragile
decoder.serve()
"""


def test_a_picture_that_crashes_or_hangs_its_decoder_costs_only_itself(
    index, photos, monkeypatch, own_decoders
):
    monkeypatch.setattr(decoder, "_COMMAND", [sys.executable, "-c", FRAGILE_DECODER])
    monkeypatch.setattr(decoder, "DECODE_SECONDS", 3)
    for fault in ("crash", "hang"):
        (photos / f"{fault}.png").write_bytes(encoded(drawn()) + fault.encode())
    good = [save(photos / f"ok{number}.png").name for number in range(8)]
    reasons = [each.reason for each in index.add(photos).skipped]
    assert reasons == ["the decoder crashed on it, or ran out of memory", "decoding took over 3 seconds"]
    assert names(index.search()) == good and index.add(photos).still_skipped == 2


def test_pictures_are_not_blamed_for_a_decoder_that_does_not_start(index, photos, monkeypatch, own_decoders):
    monkeypatch.setattr(decoder, "_COMMAND", [sys.executable, "-c", "raise SystemExit(1)"])
    with pytest.raises(IntentlyError, match="does not start"):
        index.add(save(photos / "a.png"))
    assert (index.status().pending, index.status().skipped) == (1, [])
