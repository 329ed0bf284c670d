"""The screen-sized copy in a camera's JPEG stands for the photo only while it shows the same."""

import io
import struct

import numpy as np
import pytest
from PIL import Image, ImageOps
from PIL.ExifTags import Base

from intently.imaging.decode import decode
from samples import sample_photos

PHOTO = Image.open(sample_photos()[6]).resize((3300, 2200))
LARGE_THUMBNAIL, SECOND_VIEW = 0x010002, 0x020002


def jpeg(image, **options):
    image.save(file := io.BytesIO(), "JPEG", **options)
    return file.getvalue()


def marked(size=(1616, 1080)):
    """A copy with a green corner, which tells when it was used."""
    copy = PHOTO.resize(size)
    copy.paste("lime", (0, size[1] - 200, 200, size[1]))
    return jpeg(copy)


def camera_file(photo, copy, kind=LARGE_THUMBNAIL, stated_length=None):
    length = len(photo) + 90
    tags = struct.pack("<HHI4sHHIIHHII", 0xB000, 7, 4, b"0100", 0xB001, 4, 1, 2, 0xB002, 7, 32, 50)
    entries = struct.pack("<III4xIII4x", 0x030000, stated_length or length, 0, kind, len(copy), length - 10)
    table = b"MPF\0II*\0\x08\0\0\0\x03\0" + tags + bytes(4) + entries
    return photo[:2] + b"\xff\xe2" + struct.pack(">H", len(table) + 2) + table + photo[2:] + copy


def used_the_copy(decoded):
    return (np.abs(np.asarray(decoded.image, int) - (0, 255, 0)).max(axis=2) < 20).any()


@pytest.mark.parametrize("orientation", [1, 6])
def test_the_copy_gives_the_pixels_and_the_photo_all_else(orientation):
    exif = Image.Exif()
    exif.update({Base.Orientation: orientation, Base.ImageDescription: "An espresso"})
    photo = jpeg(PHOTO, exif=exif)
    quick, whole = decode(camera_file(photo, marked())), decode(photo)
    assert used_the_copy(quick) and not used_the_copy(whole)
    assert (quick.width, quick.height, quick.embedded) == (whole.width, whole.height, whole.embedded)
    assert "An espresso" in repr(quick.embedded)
    differences = np.asarray(quick.image.resize(whole.image.size), int) - np.asarray(whole.image)
    assert np.median(np.abs(differences)) <= 2


def retouched():
    photo = PHOTO.copy()
    photo.paste("black", (1500, 1000, 1800, 1300))
    return camera_file(jpeg(photo), marked(), stated_length=len(jpeg(PHOTO)) + 90)


UNFIT = {
    "retouched": retouched,
    "mirrored": lambda: camera_file(jpeg(ImageOps.mirror(PHOTO)), marked()),
    "brightened": lambda: camera_file(jpeg(PHOTO.point(lambda value: value * 1.15)), marked()),
    "cropped": lambda: camera_file(jpeg(PHOTO.crop((0, 0, 3300, 2140))), marked()),
    "small": lambda: camera_file(jpeg(PHOTO), marked((640, 427))),
    "second view": lambda: camera_file(jpeg(PHOTO), marked(), SECOND_VIEW),
    "cut short": lambda: camera_file(jpeg(PHOTO), marked())[:-3000],
}


@pytest.mark.parametrize("case", UNFIT)
def test_an_unfit_copy_gives_way_to_the_photo(case):
    decoded = decode(UNFIT[case]())
    assert not used_the_copy(decoded) and decoded.image.width == 825


def test_more_detail_than_the_copy_has_comes_from_the_photo():
    assert not used_the_copy(decode(camera_file(jpeg(PHOTO), marked()), detail=2))
