"""Telling compressed data by its first bytes, and Zstandard, which Python has only since 3.14."""

import sys

if sys.version_info >= (3, 14):
    from compression import zstd as zstd
else:
    from backports import zstd as zstd

GZIP_MAGIC, ZSTD_MAGIC = b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
GZIP_OR_ZLIB = 47  # as zlib names it
