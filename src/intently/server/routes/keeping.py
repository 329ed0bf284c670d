"""What the owner does with the index."""

from dataclasses import dataclass, replace
from itertools import chain
from typing import Annotated

from fastapi import HTTPException, Query, Response
from pydantic import BaseModel, Field

from intently.core.errors import IntentlyError
from intently.core.limits import MAX_FILTERS, MAX_PAGE_HITS, MAX_SELECTION
from intently.core.locations import location_of
from intently.core.reports import AddReport, Status
from intently.server.access import Role
from intently.server.routing import Calling, router_for
from intently.server.service import Service
from intently.server.shapes import Hit, answer
from intently.server.worker import PREPARING, REGIONS, Job
from intently.sources.files import walk_reaches
from intently.sources.tables.table import is_table

router = router_for(Role.OWNER, "Index")

Name = Annotated[str, Field(min_length=1, max_length=4096, pattern=r"^[^\x00]*$")]
Filters = Annotated[list[str] | None, Query(max_length=MAX_FILTERS)]
Limit = Annotated[int, Query(ge=0, le=MAX_PAGE_HITS)]
Offset = Annotated[int, Query(ge=0, le=10**9)]


class Adding(BaseModel):
    sources: list[Name] = Field(
        [], max_length=100, description="Sources, or parts of their folders. None means all."
    )


class Removing(BaseModel):
    targets: list[Name] = Field(
        min_length=1, max_length=MAX_SELECTION, description="Sources, paths or picture ids."
    )


class Preparing(BaseModel):
    keywords: list[str] = Field(min_length=1, max_length=100)


@dataclass(frozen=True, slots=True)
class Overview:
    """`index.skipped` is a page of `skipped_count`. Errors and warnings are the latest indexing's."""

    index: Status
    skipped_count: int
    errors: list[str]
    warnings: list[str]


@dataclass(frozen=True, slots=True)
class Queued:
    sources: list[str]


@dataclass(frozen=True, slots=True)
class Removed:
    places: int


@dataclass(frozen=True, slots=True)
class Changed:
    pictures: int


@router.get("/status", response_model=Overview)
async def status(call: Calling, limit: Limit = 100, offset: Offset = 0) -> Response:
    """What the index holds, and what was skipped."""
    service = call.service
    found = await service.lanes.searches.run(call.index.status)
    outcomes = [*service.preparing.outcomes.values(), *service.indexing.outcomes.values()]
    reports = [each for each in outcomes if isinstance(each, AddReport)]
    # A row that names no picture has no place, so only the report knows of it.
    skipped = list(dict.fromkeys(chain(found.skipped, *(report.skipped for report in reports))))
    return answer(
        Overview(
            replace(found, skipped=skipped[offset : offset + limit]),
            len(skipped),
            list(dict.fromkeys(str(each) for each in outcomes if isinstance(each, IntentlyError))),
            list(dict.fromkeys(warning for report in reports for warning in report.warnings)),
        )
    )


@router.post("/add", response_model=Queued, status_code=202)
async def add(call: Calling, asked: Adding) -> Response:
    """Index what is new or changed, in the background. Only the command line can name a new source."""
    call.service.require_writable()
    jobs = await call.service.lanes.searches.run(_jobs, call.service, asked.sources)
    if any(isinstance(each, IntentlyError) for each in call.service.preparing.outcomes.values()):
        call.service.preparing.submit(PREPARING)
    call.service.indexing.submit(*jobs)
    return answer(Queued(asked.sources), 202)


@router.post("/remove", response_model=Removed)
async def remove(call: Calling, asked: Removing) -> Response:
    """Take sources, files or pictures out of the index. No file is touched."""
    return answer(Removed(await call.service.lanes.slow.run(call.index.remove, *asked.targets)))


@router.post("/hide", response_model=Changed)
async def hide(call: Calling, asked: Removing) -> Response:
    """Keep pictures out of every answer, by id, path or URL, or COLUMN=VALUE."""
    return answer(Changed(await call.service.lanes.slow.run(call.index.hide, *asked.targets)))


@router.post("/unhide", response_model=Changed)
async def unhide(call: Calling, asked: Removing) -> Response:
    """Undo a rule that hides pictures."""
    return answer(Changed(await call.service.lanes.slow.run(call.index.unhide, *asked.targets)))


@router.get("/duplicates", response_model=list[list[Hit]])
async def duplicates(call: Calling, where: Filters = None, against: Filters = None) -> Response:
    """Groups of copies and near-copies, the best of each first."""
    groups = await call.service.lanes.slow.run(call.index.duplicates, where, against)
    return answer([list(map(Hit.of, group)) for group in groups])


@router.post("/prepare", response_model=dict[str, list[str]])
async def prepare(call: Calling, asked: Preparing) -> Response:
    """Learn keywords' signatures ahead of their first use, and return their reference classes."""
    call.service.require_model()
    return answer(await call.service.lanes.slow.run(call.index.prepare, *asked.keywords))


@router.post("/regions", response_model=Queued, status_code=202)
async def regions(call: Calling) -> Response:
    """Keep every picture's local features, in the background, so that a box finds small objects anywhere."""
    call.service.require_writable()
    call.service.indexing.submit(REGIONS, keeps_outcomes=True)
    return answer(Queued([]), 202)


def _jobs(service: Service, names: list[str]) -> list[Job]:
    """One job for each, since a table that is added with a folder would be joined to it."""
    sources, first = service.index.status().sources, service.settings.first_job
    if not names:
        retried = [first] if first and isinstance(service.indexing.outcomes.get(first), IntentlyError) else []
        return [*retried, Job()]
    known = {each for source in sources for each in (source.location, *source.catalogues)}
    folders = [source.location for source in sources if source.kind == "folder"]
    locations = list(map(location_of, names))
    for name, location in zip(names, locations, strict=True):
        is_part = not is_table(location) and any(walk_reaches(folder, location) for folder in folders)
        if location not in known and not is_part:
            raise HTTPException(
                403, f"{name} is not in any of the index's sources; add it with: intently add"
            )
    return [Job((location,)) for location in locations]
