"""JPEG XL."""

import io

from PIL import Image

from intently.core.errors import UnavailableError
from intently.core.extras import needs_extra
from intently.imaging.formats.opened import Opened, check_pixels

_BARE = b"\xff\x0a"
JXL_SIGNATURES = (_BARE, b"\0\0\0\x0cJXL \r\n\x87\n")
_RATIOS = (1, 12 / 10, 4 / 3, 3 / 2, 16 / 9, 5 / 4, 2)


def open_jxl(data: bytes) -> Opened:
    check_pixels(*_size(_codestream_head(data)))
    try:
        from pillow_jxl import Decoder
    except ImportError as error:
        raise UnavailableError(needs_extra("JPEG XL", "jxl")) from error
    is_jpeg, header, pixels, profile, boxes = Decoder(num_threads=1)(data)
    if is_jpeg:  # it was repacked from one, and this is that file
        return Opened(Image.open(io.BytesIO(pixels), formats=["JPEG"]))
    image = Image.frombytes(header.mode.replace("F;16", "F"), (header.width, header.height), pixels)
    content = {bytes(box.box_type): bytes(box.data) for box in boxes}
    exif = content.get(b"Exif", b"")
    exif = exif if exif[:2] in (b"II", b"MM") else exif[4 + int.from_bytes(exif[:4]) :]
    image.info = {"icc_profile": bytes(profile or b""), "exif": exif, "xmp": content.get(b"xml ", b"")}
    return Opened(image, orientation=1)  # the decoder has turned it


def _codestream_head(data: bytes) -> bytes:
    at = 0
    while not data.startswith(_BARE, at):
        length, kind, body = int.from_bytes(data[at : at + 4]), data[at + 4 : at + 8], at + 8
        if length == 1:
            length, body = int.from_bytes(data[body : body + 8]), body + 8
        if kind in (b"jxlc", b"jxlp"):
            at = body + 4 * (kind == b"jxlp")
            break
        if length < 8:
            raise ValueError("it has no pixels")
        at += length
    return data[at + 2 : at + 16]


def _size(head: bytes) -> tuple[int, int]:
    """The library tells the size only after decoding, which is too late to refuse."""
    bits = int.from_bytes(head, "little")

    def take(count: int) -> int:
        nonlocal bits
        bits, value = divmod(bits, 1 << count)
        return value

    def side() -> int:
        return 8 * (take(5) + 1) if is_small else take((9, 13, 18, 30)[take(2)]) + 1

    is_small = take(1)
    height, ratio = side(), take(3)
    return int(height * _RATIOS[ratio - 1]) if ratio else side(), height
