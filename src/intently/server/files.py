"""Files that come as a request's body or go as an answer's, for calls that read or write a path."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar

from fastapi import Response
from pydantic import Field

from intently.core.errors import IntentlyError

Outcome = TypeVar("Outcome")

Ending = Annotated[
    str, Field(pattern=r"^[a-z]{1,8}(\.[a-z0-9]{1,4})?$", description="Such as csv or tsv.gz.")
]

BYTES = {"schema": {"type": "string", "format": "binary"}}
AS_BODY = {"requestBody": {"content": {"application/octet-stream": BYTES}}}
TYPES = {
    "csv": "text/csv",
    "tsv": "text/tab-separated-values",
    "jsonl": "application/jsonl",
    "npz": "application/octet-stream",
    "zip": "application/zip",
}
AS_ANSWER: dict[int | str, dict[str, Any]] = {200: {"content": {kind: {} for kind in TYPES.values()}}}


def read_by(read: Callable[[Path], Outcome], name: str, body: bytes) -> Outcome:
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, name)).write_bytes(body)
        try:
            return read(path)
        except IntentlyError as error:
            error.args = (str(error).replace(str(path), "the file"),)  # the caller never saw that path
            raise


def written_by(write: Callable[[Path], object], name: str) -> Response:
    with tempfile.TemporaryDirectory() as folder:
        write(path := Path(folder, name))
        return Response(path.read_bytes(), 200, saved_as(name), TYPES[path.suffix[1:]])


def saved_as(name: str) -> dict[str, str]:
    return {"Content-Disposition": f'attachment; filename="{name}"'}
