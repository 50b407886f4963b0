"""Help for someone who is typing SQL."""

from fastapi import APIRouter
from pydantic import Field

from governance_assets.catalog.assist.assistant import Suggestion
from governance_assets.web.api.shapes import Body, Text
from governance_assets.web.services import Me, Now

router = APIRouter(tags=["assist"])


class Typed(Body):
    sql: str = Field(max_length=100_000)
    cursor: int | None = None
    """How many characters (code points) precede it. By default, all."""
    top: int = Field(10, ge=1, le=100)
    dialect: Text | None = None
    """By default, that of the logs."""
    user: Text | None = None
    """Whose role, team and follows count for more. By default, yours."""


@router.post("/suggestions")
def suggestions(typed: Typed, now: Now, me: Me) -> list[Suggestion]:
    """What comes next at the cursor, likeliest first. The SQL is neither run nor kept, so viewers may ask."""
    user = typed.user or me.name
    return now.assistant.suggest(typed.sql, typed.cursor, top=typed.top, dialect=typed.dialect, user=user)
