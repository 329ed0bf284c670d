"""Objects in S3-compatible storage, seen as files and folders. Failures are `OSError`s, as for those.

Only a name that the owner gave may come here, since it is read with the owner's credentials.
"""

import errno
import io
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import cache
from typing import Any, NamedTuple

from intently.core.errors import SourceError
from intently.core.extras import needs_extra

CREDENTIALS_IN_NAME = "an s3:// name takes no credentials; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"

_MISSING = "No such object or prefix"
_LOOKS_A_PAGE = 10  # a page of a listing costs about as much as this many looks at single objects
_REST_SECONDS = 10.0  # for a server that did not answer, so that a million rows do not each wait for it
_FIRST_READ, _LARGEST_READ = 1 << 17, 1 << 24


class Entry(NamedTuple):
    """An object or a prefix, in the manner of `os.DirEntry`."""

    name: str
    path: str
    size: int = 0
    seconds: int = 0  # when it was written
    etag: str | None = None  # a prefix has none

    def is_dir(self) -> bool:
        return self.etag is None

    def is_file(self) -> bool:
        return self.etag is not None

    def is_symlink(self) -> bool:
        return False


class _Listing:
    """What lies directly under a prefix, as far as it has been asked for."""

    def __init__(self, folder: str) -> None:
        self.folder, self.entries, self.is_whole, self.looks = folder, dict[str, Entry](), False, 0
        self._next: dict[str, str] = {}

    def read_page(self) -> None:
        bucket, key = _split(self.folder)
        prefix = key and f"{key}/"
        with _asking(bucket) as client:
            page = client.list_objects_v2(Bucket=bucket, Prefix=prefix, Delimiter="/", **self._next)
        for each in page.get("Contents", ()):
            if name := each["Key"][len(prefix) :]:  # or it only marks the folder
                self.entries.setdefault(name, _entry(f"{self.folder}/{name}", each["Size"], each))
        for each in page.get("CommonPrefixes", ()):
            name = each["Prefix"][len(prefix) : -1]
            self.entries[name] = Entry(name, f"{self.folder}/{name}")
        self.is_whole = not page.get("IsTruncated")
        if not self.is_whole:
            self._next = {"ContinuationToken": page["NextContinuationToken"]}


_listings: dict[str, _Listing] = {}
_silent: dict[str, tuple[float, str]] = {}  # by bucket, until when it is not asked, and why
_connecting = threading.Lock()


@contextmanager
def afresh() -> Iterator[None]:
    """Answers are kept, since a scan asks many things of the same names. No older one is used in here."""
    _forget()
    try:
        yield
    finally:
        _forget()


def _forget() -> None:
    _listings.clear()
    _silent.clear()
    _client.cache_clear()


def has_credentials(location: str) -> bool:
    """As in s3://KEY:SECRET@bucket, where the secret may hold slashes."""
    bucket = _split(location)[0]
    return "@" in bucket or (":" in bucket and "@" in location)


def entries(folder: str) -> list[Entry]:
    listing = _listing(folder)
    while not listing.is_whole:
        listing.read_page()
    if not listing.entries and _split(folder)[1]:
        raise FileNotFoundError(errno.ENOENT, _MISSING)
    return list(listing.entries.values())


def entry(location: str) -> Entry:
    """Where many names share a prefix, listing it takes over from asking for each."""
    (bucket, key), (folder, _, name) = _split(location), location.rpartition("/")
    listing = _listing(folder if key else location + "/")
    if name not in listing.entries and not listing.is_whole:
        listing.looks += 1
        if key and listing.looks % _LOOKS_A_PAGE == 0:
            with suppress(PermissionError):  # one may be allowed to read, and not to list
                listing.read_page()
    if name not in listing.entries:
        if listing.is_whole:
            raise FileNotFoundError(errno.ENOENT, _MISSING)
        listing.entries[name] = _look_at(location, bucket, key)
    return listing.entries[name]


def _look_at(location: str, bucket: str, key: str) -> Entry:
    if key:
        # Whoever may list only below a prefix is refused the prefix itself.
        with suppress(FileNotFoundError, PermissionError), _asking(bucket) as client:
            answer = client.head_object(Bucket=bucket, Key=key)
            return _entry(location, answer["ContentLength"], answer)
    with _asking(bucket) as client:
        below = client.list_objects_v2(Bucket=bucket, Prefix=key and f"{key}/", MaxKeys=1)
    if key and not below.get("Contents"):
        raise FileNotFoundError(errno.ENOENT, _MISSING)
    return Entry(location.rpartition("/")[2], location)


@contextmanager
def streamed(location: str, **conditions: str) -> Iterator[tuple[Any, int]]:
    """An object's body, and its size."""
    bucket, key = _split(location)
    with _asking(bucket) as client:
        answer = client.get_object(Bucket=bucket, Key=key, **conditions)
        with closing(answer["Body"]) as body:
            yield body, answer["ContentLength"]


class Ranges(io.RawIOBase):
    """One version of an object, as a file. Requests grow while it is read from front to back."""

    def __init__(self, location: str) -> None:
        self.name, self._entry = location, entry(location)
        if self._entry.is_dir():
            raise IsADirectoryError(errno.EISDIR, "Is a prefix")
        self._position, self._start, self._held = 0, 0, b""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self._entry.size)[whence]) < 0:
            raise OSError(errno.EINVAL, "Invalid argument")
        self._position = position
        return position

    def readall(self) -> bytes:
        return self.read(max(0, self._entry.size - self._position))

    def readinto(self, buffer: Any) -> int:
        if self._position >= self._entry.size:
            return 0
        if not 0 <= (at := self._position - self._start) < len(self._held):
            goes_on = 0 <= at < 2 * len(self._held)
            size = max(len(buffer), _FIRST_READ, min(4 * len(self._held), _LARGEST_READ) * goes_on)
            span = f"bytes={self._position}-{min(self._position + size, self._entry.size) - 1}"
            with streamed(self.name, Range=span, IfMatch=f'"{self._entry.etag}"') as (body, _):
                self._held, self._start, at = body.read(), self._position, 0
        data = memoryview(self._held)[at : at + len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)


def _listing(folder: str) -> _Listing:
    return _listings.get(folder) or _listings.setdefault(folder, _Listing(folder))


def _entry(location: str, size: int, said: dict[str, Any]) -> Entry:
    seconds = int(said["LastModified"].timestamp())
    return Entry(location.rpartition("/")[2], location, size, seconds, said.get("ETag", "").strip('"'))


def _split(location: str) -> tuple[str, str]:
    bucket, _, key = location.partition("://")[2].partition("/")
    return bucket, key


@contextmanager
def _asking(bucket: str) -> Iterator[Any]:
    """The library's own messages are not passed on where they may hold a key or an address with one."""
    try:
        from botocore import exceptions
    except ImportError as error:
        raise SourceError(needs_extra("reading from s3://", "s3")) from error
    until, reason = _silent.get(bucket, (0.0, ""))
    if time.monotonic() < until:
        raise ConnectionError(errno.EHOSTUNREACH, reason)
    try:
        with _connecting:
            client = _client()
        yield client
    except exceptions.ClientError as error:
        raise _refusal(error.response) from None
    except (exceptions.ParamValidationError, UnicodeError):
        raise OSError(errno.EINVAL, "not a valid name of a bucket and an object") from None
    except exceptions.ConnectionError as error:
        reason = f"the S3 server does not answer ({type(error).__name__}); check AWS_ENDPOINT_URL"
        _silent[bucket] = (time.monotonic() + _REST_SECONDS, reason)
        raise ConnectionError(errno.EHOSTUNREACH, reason) from None
    except (exceptions.HTTPClientError, exceptions.IncompleteReadError) as error:
        raise ConnectionError(errno.EIO, f"the request to S3 failed ({type(error).__name__})") from None
    except exceptions.BotoCoreError as error:
        raise OSError(errno.EINVAL, f"the AWS settings cannot be used ({type(error).__name__})") from None


def _refusal(answer: dict[str, Any]) -> OSError:
    code, status = answer["Error"].get("Code"), answer["ResponseMetadata"].get("HTTPStatusCode")
    if code == "NoSuchBucket":
        return OSError(errno.ENODEV, "No such bucket")
    if status == 404:
        return FileNotFoundError(errno.ENOENT, _MISSING)
    if status in (401, 403):
        return PermissionError(errno.EACCES, f"S3 refuses access ({code}); check the AWS credentials")
    if status == 412:
        _listings.clear()
        return OSError(errno.ESTALE, "it changed while it was read")
    return OSError(errno.EIO, f"the S3 server answered {status} ({code})")


@cache
def _client() -> Any:
    """With the standard AWS settings. Without credentials it asks anonymously, as public buckets allow."""
    from botocore import UNSIGNED
    from botocore.config import Config
    from botocore.session import get_session

    session = get_session()
    config = Config(
        signature_version=None if session.get_credentials() else UNSIGNED,
        connect_timeout=5,
        read_timeout=20,
        retries={"mode": "standard"},
        max_pool_connections=128,
        response_checksum_validation="when_required",  # some servers give the whole's checksum with a range
    )
    try:
        return session.create_client("s3", config=config)
    except ValueError:
        raise OSError(errno.EINVAL, "AWS_ENDPOINT_URL is not a valid URL") from None
