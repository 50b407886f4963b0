"""One self-contained HTML page for an auditor."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime

from jinja2 import Environment, PackageLoader, StrictUndefined

from governance_assets.catalog.assets.formatting import waiting_term
from governance_assets.catalog.compliance.audit import Question, audit, data_asked
from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.data import datasets_of, sensitive_data
from governance_assets.catalog.compliance.violations import checked_rules
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.graph.rules.ownership import owners_by_asset
from governance_assets.graph.rules.policy_coverage import PolicyCoverage
from governance_assets.graph.rules.sensitivity import sensitivity


@dataclass(frozen=True)
class Holding:
    """Some sensitive data at its source."""

    name: str
    uid: str
    category: str
    tags: list[str]
    owners: list[str]
    policies: list[str]
    copies: list[str]


def holdings(copies: Copies, roots: list[str]) -> dict[str, list[Holding]]:
    """By category: the asset's business term, else the category that was accepted, else its sensitive tag."""
    model, names = copies.model, copies.model.names.of()
    dataset, owners, coverage = datasets_of(model, roots), owners_by_asset(model), PolicyCoverage(model)
    tags = dict(sensitivity(model).group_by("asset").agg("tag").iter_rows())
    assigned = model.assertions("ASSIGNED_TO", targets=roots)
    accepted = {one.target: [waiting_term(one.uid)] for one in assigned if "accepted" in one.properties}
    copied: dict[str, list[str]] = defaultdict(list)
    found = defaultdict(list)
    for copy in copies.of(roots):
        copied[copy.root] += [names[copy.uid]] * bool(copy.via)
    for uid in roots:
        tagged, terms, owned, policies = (
            sorted({names[one] for one in some})
            for some in (
                tags.get(uid, ()),
                model.sources(uid, "ASSIGNED_TO"),
                owners.get(uid) or owners.get(dataset[uid], []),
                coverage.implemented(coverage.of(uid)),
            )
        )
        category = next(iter(terms or accepted.get(uid) or tagged), "Other")
        found[category].append(
            Holding(names[uid], uid, category, tagged, owned, policies, sorted(copied[uid]))
        )
    return dict(sorted(found.items()))


def html_report(copies: Copies, question: Question) -> str:
    model = copies.model
    roots = (
        sorted({one.root for one in data_asked(copies, question).values()})
        if question.names_data
        else sensitive_data(model)
    )
    listed = recommendations(model, kinds=["violation", "tag"], statuses=["open", "accepted", "dismissed"])
    concerned = {*roots, *datasets_of(model, roots).values()}
    found = [one for one in listed if one.kind == "violation"]
    templates = Environment(
        loader=PackageLoader(__package__, "."), autoescape=True, undefined=StrictUndefined
    )
    return templates.get_template("report.html").render(
        made=datetime.now(UTC),
        question=question,
        audit=audit(copies, question),
        holdings=holdings(copies, roots),
        rules=checked_rules(model),
        violations=[one for one in found if one.subject_uid in concerned or not question.names_data],
        unreviewed=sum(one.kind == "tag" and one.status == "open" for one in listed),
    )
