"""What searchers do with results, as UBI events, and their right to be forgotten."""

from dataclasses import dataclass, field
from functools import partial
from typing import Annotated

from fastapi import Body, HTTPException, Response
from pydantic import BaseModel, Field

from intently.core.errors import QueryError
from intently.core.visits import WORTH
from intently.server.access import Role
from intently.server.actions import Action
from intently.server.callers import LoggedId, is_secret
from intently.server.routing import Call, Calling, needs_token, router_for
from intently.server.shapes import answer

router = router_for(Role.VISITOR, "Click log")

MAX_EVENTS = 100
_OF_A_SHOP = ("add_to_cart", "purchase")  # they count for more, and only its server knows that they are true


class Object(BaseModel):
    object_id: str | None = Field(
        default=None, max_length=4096, coerce_numbers_to_str=True, description="An id, a key or a URL."
    )


class Position(BaseModel):
    ordinal: int | None = Field(default=None, description="From 1, counting earlier pages too.")


class Attributes(BaseModel):
    object: Object | None = None
    position: Position | None = None


class Event(BaseModel):
    """Other fields are accepted and not kept. The time is the server's, and the client is the search's."""

    action_name: str = Field(max_length=100, description=f"{', '.join(WORTH)}. Any other is ignored.")
    query_id: LoggedId | None = None
    event_attributes: Attributes | None = None

    def action(self) -> Action:
        said = self.event_attributes or Attributes()
        name, position = (said.object or Object()).object_id, (said.position or Position()).ordinal
        if not self.query_id or (not name and position is None):
            raise QueryError(
                "an event needs a query_id, and object.object_id or position.ordinal in event_attributes"
            )
        return Action(
            self.action_name, self.query_id, name and name.encode(errors="replace").decode(), position
        )


class Client(BaseModel):
    client_id: LoggedId = Field(min_length=1)


@dataclass(frozen=True, slots=True)
class Refused:
    index: int
    message: str


@dataclass(slots=True)
class Receipt:
    recorded: int = 0
    ignored: int = 0
    refused: list[Refused] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Forgotten:
    visits: int


@router.post("/events", response_model=Receipt)
async def events(
    call: Calling, asked: Annotated[Event | Annotated[list[Event], Field(max_length=MAX_EVENTS)], Body()]
) -> Response:
    """Log clicks, and answer once they are kept. In a list, one that is refused does not stop the others."""
    listed = asked if isinstance(asked, list) else [asked]

    def work() -> Receipt:
        receipt, is_logged = Receipt(), call.is_logged and call.index.log.is_on
        for index, event in enumerate(listed):
            if not (is_logged and event.action_name in WORTH):
                receipt.ignored += 1
                continue
            try:
                _record(call, event)
                receipt.recorded += 1
            except (QueryError, HTTPException) as error:
                if event is asked:
                    raise
                receipt.refused.append(Refused(index, getattr(error, "detail", str(error))))
        return receipt

    return answer(await call.service.lanes.log.run(work))


@router.post("/log/forget", response_model=Forgotten)
async def forget(call: Calling, asked: Client) -> Response:
    """Delete a client's visits and what was learned from them. Only a random UUID needs no token."""
    if call.role is not Role.OWNER and not is_secret(asked.client_id):
        raise needs_token("forgetting a client whose id is not a random UUID")
    lanes, work = (
        call.service.lanes,
        partial(call.index.log.forget, asked.client_id, at_once=call.role is Role.OWNER),
    )
    return answer(Forgotten(await lanes.after_log(work, lanes.forgetting)))


def _record(call: Call, event: Event) -> None:
    if event.action_name in _OF_A_SHOP and call.role < Role.CALLER:
        raise needs_token(event.action_name)
    call.service.actions.record(event.action(), call.role)
