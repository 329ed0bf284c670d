"""The application: the routes, the page's files, and how errors are told."""

import logging
import mimetypes
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import partial
from importlib.resources import files
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

import intently
from intently.core import errors
from intently.server.access import Role
from intently.server.guard import Guard
from intently.server.routes import (
    clicking,
    evaluating,
    exporting,
    keeping,
    pictures,
    reranking,
    searching,
    studying,
    teaching,
    training,
    watching,
)
from intently.server.service import Service
from intently.server.shapes import Problem, answer

_PAGE = Path(__file__).with_name("page")
ROUTERS = (
    *(searching.router, pictures.previews, pictures.originals, pictures.uploads, reranking.router),
    *(
        exporting.selections,
        exporting.matches,
        keeping.router,
        clicking.router,
        studying.router,
        studying.imports,
    ),
    *(teaching.listing, teaching.router, teaching.imports, training.router, evaluating.router),
    *(watching.anyone, watching.visitors, watching.monitors),
)
# The first that fits counts. Any other error is the server's own trouble.
_STATUSES = {
    errors.ReadOnlyError: 403,
    errors.NotFoundError: 404,
    errors.BusyError: 409,
    errors.TooLargeError: 413,
    errors.QueryError: 422,
    errors.PictureError: 422,
    errors.SourceError: 422,
    errors.UpstreamError: 502,
}
_ABOUT = (
    "Image search that works out what the searcher means. Send the server's token as a bearer token. "
    "Without it, where the server allows that, answers hold previews and public columns only."
)


def create_app(service: Service) -> FastAPI:
    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        service.start()
        yield
        await service.lanes.log.drain()
        service.close()

    app = FastAPI(
        title="Intently",
        version=intently.__version__,
        description=_ABOUT,
        servers=[{"url": "."}],
        docs_url=None,  # FastAPI's own page loads from a CDN
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
        lifespan=lifespan,
    )
    app.state.service = service
    app.add_middleware(Guard, access=service.access, metrics=service.metrics)
    for kind in (errors.IntentlyError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _problem)
    for router in ROUTERS:
        app.include_router(router)
    _add_pages(app)
    _describe_token(app)
    return app


class _Files(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Response:
        """Browsers ask again each time, so that an upgrade never leaves them half of the old page."""
        response = super().file_response(*arguments, **options)
        response.headers["Cache-Control"] = "no-cache"
        return response


def _add_pages(app: FastAPI) -> None:
    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say otherwise
    app.add_route("/", partial(_page, "index.html"))
    app.add_route("/docs", partial(_page, "docs.html"))
    app.mount("/page", _Files(directory=_PAGE))
    app.mount("/swagger", _Files(directory=str(files("fastapi_swagger.resources"))))


async def _page(name: str, request: Request) -> Response:
    return FileResponse(_PAGE / name, headers={"Cache-Control": "no-cache"})


def _describe_token(app: FastAPI) -> None:
    describe = app.openapi

    def with_token() -> dict[str, Any]:
        schema = describe()
        schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
        schema["security"] = [{"token": []}, {}]
        return schema

    app.openapi = with_token  # type: ignore[method-assign]


async def _problem(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return answer(Problem(error.detail), error.status_code, error.headers)
    if isinstance(error, RequestValidationError):
        return answer(Problem(_invalid(request, error)), 422)
    status = next((status for kind, status in _STATUSES.items() if isinstance(error, kind)), 503)
    if (
        status in (409, 503) or isinstance(error, errors.SourceError)
    ) and request.state.call.role is not Role.OWNER:  # these name local folders
        logging.getLogger("intently").error("error: %s", error)
        return answer(Problem("the server cannot do that now; its log says why"), status)
    return answer(Problem(str(error)), status)


def _invalid(request: Request, error: RequestValidationError) -> str:
    """Name the first few faults, and never echo the input, which may be a whole picture."""
    faults = error.errors()[:3]
    if faults[0]["loc"] == ("body",) and "json" not in request.headers.get("content-type", ""):
        return "send a JSON object, with the header Content-Type: application/json"
    return "; ".join(
        f"{'.'.join(map(str, each['loc'][1:] or each['loc']))[:100]}: {each['msg']}" for each in faults
    )
