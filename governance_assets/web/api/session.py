"""Who is asking, and how the server stands."""

from fastapi import APIRouter, Request, Response
from pydantic import BaseModel

from governance_assets.ingest.received_events import waiting
from governance_assets.web.api.shapes import Body, Text
from governance_assets.web.services import App, Me, Now
from governance_assets.web.tokens import User

router = APIRouter(tags=["server"])


class Status(BaseModel):
    user: User
    position: int
    graph_problem: str | None
    waiting_events: int
    dagster: str | None


class Credentials(Body):
    token: Text


@router.get("/status")
def status(app: App, me: Me, now: Now) -> Status:
    """Who you are, the journal's position, why the graph is down if it is, and posts not yet loaded."""
    return Status(
        user=me,
        position=now.model.position,
        graph_problem=app.stewarding.graph_problem,
        waiting_events=len(waiting(now.home)),
        dagster=app.settings.dagster,
    )


@router.post("/session")
def sign_in(credentials: Credentials, request: Request, response: Response, app: App) -> User:
    """Trades a token for a cookie that lasts twelve hours."""
    return app.access.sign_in(request, response, credentials.token)


@router.delete("/session", status_code=204)
def sign_out(request: Request, response: Response, app: App) -> None:
    """Ends the cookie's session."""
    app.access.sign_out(request, response)
