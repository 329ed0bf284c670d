"""Pictures going out, and examples coming in."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote

from fastapi import HTTPException, Request, Response

from intently.answers.files import file_name, original_of
from intently.core.errors import PictureError
from intently.core.limits import MAX_OUTSIDE_BYTES
from intently.imaging.decode import HEAD_BYTES, format_of
from intently.server.access import Role
from intently.server.files import BYTES
from intently.server.routing import Call, Calling, router_for
from intently.server.shapes import answer

previews = router_for(Role.VISITOR, "Pictures", takes_cookie=True)
originals = router_for(Role.OWNER, "Pictures", takes_cookie=True)
uploads = router_for(Role.VISITOR, "Pictures", most_bytes=MAX_OUTSIDE_BYTES)

_WEEK = 7 * 24 * 3600
_SHOWN_BY_BROWSERS = ("JPEG", "PNG", "WEBP", "GIF", "AVIF", "BMP")  # and none can hold a script
_JPEG: dict[int | str, dict[str, Any]] = {
    200: {"content": {"image/jpeg": BYTES}},
    304: {"description": "Unchanged"},
}


@dataclass(frozen=True, slots=True)
class Upload:
    id: str


@previews.get("/pictures/{id}/thumbnail", response_class=Response, responses=_JPEG)
async def thumbnail(call: Calling, id: str, request: Request) -> Response:
    """A JPEG up to 400 pixels high, with no metadata."""
    return await call.service.lanes.pictures.run(_jpeg, call, id, request, call.service.thumbnails.of)


@previews.get("/pictures/{id}/preview", response_class=Response, responses=_JPEG)
async def preview(call: Calling, id: str, request: Request) -> Response:
    """A JPEG up to 1,024 pixels long, with no metadata."""
    return await call.service.lanes.pictures.run(
        _jpeg, call, id, request, lambda path: Path(path).read_bytes()
    )


@originals.get(
    "/pictures/{id}/original", response_class=Response, responses={200: {"content": {"*/*": BYTES}}}
)
async def original(call: Calling, id: str) -> Response:
    """The file itself, if it is still the one that was indexed."""

    def work() -> Response:
        [hit] = call.index.look_up(id)
        try:
            data = original_of(hit)
        except PictureError as error:
            raise HTTPException(404, f"cannot read the original: {error}") from error
        kind = format_of(data[:HEAD_BYTES])
        is_shown = kind in _SHOWN_BY_BROWSERS
        headers = {
            "Content-Disposition": f"{'inline' if is_shown else 'attachment'}; "
            f"filename*=UTF-8''{quote(file_name(hit.location), safe='')}",
            "Content-Security-Policy": "sandbox; default-src 'none'",
            "Cache-Control": f"private, max-age={_WEEK}",
        }
        return Response(
            data, 200, headers, f"image/{kind.lower()}" if is_shown else "application/octet-stream"
        )

    return await call.service.lanes.slow.run(work)


@uploads.post(
    "/uploads",
    response_model=Upload,
    openapi_extra={"requestBody": {"required": True, "content": {"application/octet-stream": BYTES}}},
)
async def upload(call: Calling, request: Request) -> Response:
    """Send a picture as the request's body, and get an id to pass as `like`. It is not indexed or shown."""
    call.service.require_model()
    return answer(Upload(await call.service.lanes.outside.run(call.index.remember, await request.body())))


def _jpeg(call: Call, id: str, request: Request, read: Callable[[str], bytes]) -> Response:
    """An id names bytes, so what is sent for it never changes."""
    [hit] = call.index.look_up(id)
    audience = "public" if call.service.access.is_public else "private"
    headers = {"ETag": f'"{hit.id}"', "Cache-Control": f"{audience}, max-age={_WEEK}, immutable"}
    if headers["ETag"] in request.headers.get("if-none-match", ""):
        return Response(status_code=304, headers=headers)
    try:
        return Response(read(hit.preview or ""), 200, headers, "image/jpeg")
    except OSError as error:
        raise HTTPException(404, "its preview is missing or damaged") from error
