"""The personal data, and who has read it."""

from collections import Counter
from datetime import date
from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from governance_assets.catalog.compliance.access import who_can_read
from governance_assets.catalog.compliance.audit import Audit, Question, audit, data_asked
from governance_assets.errors import GovernanceError
from governance_assets.graph.model import prop
from governance_assets.graph.schema import ANONYMOUS, SUGGESTED_CATEGORY
from governance_assets.web.cache import View
from governance_assets.web.pages.paging import PageNumber, paged
from governance_assets.web.pages.rendering import render
from governance_assets.web.services import Now

_FIELDS = ("name", "tag", "term", "policy", "person", "since", "until")
_A_PAGE = 50

router = APIRouter()


@router.get("/personal-data")
def personal_data(
    request: Request,
    now: Now,
    tab: Literal["", "review", "confirmed", "gaps"] = "",
    category: str = "",
    page: PageNumber = 1,
) -> Response:
    known, proposed = now.sensitive_data, now.inbox.select(kinds=["tag"]).recommendations
    tab = tab or ("confirmed" if known.holdings and not proposed else "review")
    items: list[tuple[str, Any]] = []
    if tab == "review":
        said = now.model.nodes(
            "Column", uids=[one.subject_uid for one in proposed], having=[SUGGESTED_CATEGORY]
        )
        categories = dict(said.select("uid", prop(SUGGESTED_CATEGORY)).iter_rows())
        items = [(categories.get(one.subject_uid) or "Other", one) for one in proposed]
    elif tab == "confirmed":
        items = [(name, one) for name, some in known.holdings.items() for one in some]
    counts = dict(Counter(name for name, _ in items).most_common())
    chosen = known.audit.gaps if tab == "gaps" else [one for name, one in items if category in ("", name)]
    return render(
        request,
        "personal_data",
        tab=tab,
        category=category,
        categories=counts,
        listed=paged(chosen, page),
        proposed=len(proposed),
        confirmed=sum(map(len, known.holdings.values())),
        gaps=len(known.audit.gaps),
        is_behind=known.position != now.model.position,
        is_empty=not now.overview.tables.total,
    )


@router.get("/audit")
def audit_page(request: Request, now: Now, page: PageNumber = 1) -> Response:
    typed = {field: request.query_params.get(field, "").strip() for field in _FIELDS}
    found: dict[str, object]
    try:
        values: dict[str, Any] = {field: text or None for field, text in typed.items()}
        values |= {field: _day(typed[field]) for field in ("since", "until")}
        question = Question(**values)
        known = now.sensitive_data if question == Question() else None
        found = _readers(known.audit if known else audit(now.copies, question), page)
        found |= {"problem": None, "is_behind": known and known.position != now.model.position}
    except GovernanceError as error:
        found = {"problem": error.without_flags}
    return render(request, "audit", typed=typed, is_empty=not now.overview.tables.total, **found)


def readers_of(now: View, uid: str, page: int) -> dict[str, object]:
    """For the tab of a table or column."""
    question = Question(uid)
    granted = who_can_read(now.model, data_asked(now.copies, question))
    return _readers(audit(now.copies, question), page) | {"granted": granted}


def _readers(found: Audit, page: int) -> dict[str, object]:
    people = {one.person_uid for one in found.readers}
    return {
        "audit": found,
        "readers": paged(found.readers, page, _A_PAGE),
        "people": len(people - {ANONYMOUS}),
        "has_unnamed": ANONYMOUS in people,
    }


def _day(text: str) -> date | None:
    try:
        return date.fromisoformat(text) if text else None
    except ValueError:
        raise GovernanceError(f"`{text}` is not a day. Write it like 2025-03-01.") from None
