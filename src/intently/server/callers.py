"""How callers and their searches are named in the log, and who has asked to stay out of it."""

import re
from typing import Annotated

from pydantic import AfterValidator, BaseModel, Field

from intently.core.limits import MAX_COLUMNS
from intently.server.access import Headers, Role

ANONYMOUS = "anonymous"

_RANDOM = re.compile(r"[0-9a-f]{8}-?[0-9a-f]{4}-?4[0-9a-f]{3}-?[89ab][0-9a-f]{3}-?[0-9a-f]{12}", re.I)


def _printable(name: str) -> str:
    if not name.isprintable():
        raise ValueError("an id is made of printable characters")
    return name


LoggedId = Annotated[str, Field(max_length=100, coerce_numbers_to_str=True), AfterValidator(_printable)]


def is_secret(id: str) -> bool:
    """Nobody can guess a random UUID, so whoever knows one has a right to it."""
    return bool(_RANDOM.fullmatch(id))


def visit_id(query_id: str, role: Role) -> str:
    """An id that can be guessed, such as "q1", is kept apart for each role."""
    return query_id if role is Role.OWNER or is_secret(query_id) else f"{role.name.lower()}:{query_id}"


def client_of(client_id: str | None, role: Role) -> str | None:
    """Nameless requests are one vote in all, unless the token says that they stand for many people."""
    return client_id or (None if role is Role.OWNER else ANONYMOUS)


def wants_no_log(headers: Headers) -> bool:
    """A browser's prefetch was seen by nobody."""
    return "1" in (headers.get("sec-gpc"), headers.get("dnt")) or "prefetch" in headers.get("sec-purpose", "")


class Visiting(BaseModel):
    """What a search or a re-ranking says for the log's sake."""

    client_id: LoggedId | None = Field(default=None, description="Who is searching, such as a random UUID.")
    columns: int = Field(
        default=0, ge=0, le=MAX_COLUMNS, description="Results in a row: 1 for a list, and 0 if unknown."
    )
    log: bool = Field(default=True, description="False if no person will see the results.")
