"""Who read data, who can, and what a change would break."""

from datetime import date
from typing import Annotated

from fastapi import APIRouter, Depends, Response
from pydantic import Field

from governance_assets.catalog.compliance import audit as auditing
from governance_assets.catalog.compliance.access import Access, who_can_read
from governance_assets.catalog.compliance.copies import Copies, Hidden
from governance_assets.catalog.compliance.impact import Impact, impact
from governance_assets.catalog.compliance.report import html_report
from governance_assets.catalog.compliance.review.finding import Finding
from governance_assets.catalog.compliance.review.proposals import of_text
from governance_assets.catalog.compliance.review.review import Reviewer
from governance_assets.pipeline.masking_rules import masking_rules
from governance_assets.sql.catalogue import Context
from governance_assets.sql.dialects import dialect_named
from governance_assets.web.api.shapes import Body, Name, Page, Paged, Text
from governance_assets.web.services import Now

router = APIRouter(tags=["compliance"])


def _copies(now: Now) -> Copies:
    return Copies(now.model, masking_rules())


Asked = Annotated[auditing.Question, Depends()]
Traced = Annotated[Copies, Depends(_copies)]


class AuditPage(Page[auditing.Reader]):
    days: list[date]
    gaps: list[Hidden]


class Proposed(Body):
    sql: str = Field(max_length=1_000_000)
    dialect: Text | None = None
    path: Text = "proposed.sql"
    """What the findings call it."""
    user: Text | None = None
    """Also checks that this person may read what it reads."""


@router.get("/audit", response_model=AuditPage)
def audit(copies: Traced, question: Asked, window: Paged) -> object:
    """Who read some data or its unmasked copies. By default, all sensitive data."""
    found = auditing.audit(copies, question)
    return window.page(found.readers, days=found.days, gaps=found.gaps)


@router.get("/audit.csv", response_class=Response, responses={200: {"content": {"text/csv": {}}}})
def audit_as_csv(copies: Traced, question: Asked) -> Response:
    text = "\ufeff" + auditing.readers_as_csv(auditing.audit(copies, question).readers)
    return Response(text, media_type="text/csv", headers=_saved_as("audit.csv"))


@router.get("/audit.html", response_class=Response, responses={200: {"content": {"text/html": {}}}})
def audit_as_html(copies: Traced, question: Asked) -> Response:
    """One self-contained report for an auditor."""
    return Response(html_report(copies, question), media_type="text/html", headers=_saved_as("audit.html"))


@router.get("/access", response_model=Page[Access])
def access(copies: Traced, question: Asked, window: Paged) -> object:
    """Who is granted some data, and when they last read it."""
    return window.page(who_can_read(copies.model, auditing.data_asked(copies, question)))


@router.get("/impact", name="impact")
def impact_of(now: Now, name: Name) -> Impact:
    """What breaks if a table or column is dropped or renamed, and whom to tell."""
    return impact(now.model, name)


@router.post("/review")
def review(copies: Traced, proposed: Proposed) -> list[Finding]:
    """What SQL would break or violate. Nothing is run or written."""
    context = Context(dialect_named(proposed.dialect) if proposed.dialect else "")
    return Reviewer(copies).review(of_text(proposed.sql, proposed.path, context), proposed.user)


def _saved_as(name: str) -> dict[str, str]:
    return {"content-disposition": f'attachment; filename="{name}"'}
