"""Evaluates the rules that carry a check."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation
from governance_assets.catalog.compliance.checks.registry import CHECKS
from governance_assets.catalog.compliance.data import container_or_tag, data_under, governed_by, unresolved
from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.rule_checks import CYPHER, check_list, check_named, listed_uids


@dataclass(frozen=True)
class CheckedRules:
    checks: dict[str, Check]
    """By the uid of the rule."""
    problems: dict[str, str]
    """Why each other rule with a check cannot be evaluated."""


def checked_rules(model: ReadModel) -> CheckedRules:
    found = CheckedRules({}, {})
    for uid, _, text in model.nodes("Policy", "Rule").sort("uid").iter_rows():
        if (said := decode(text)).get("check"):
            policies = model.targets(uid, "IMPLEMENTS")
            title = said.get("name", uid) + "".join(f" ({model.name(one)})" for one in policies[:1])
            try:
                found.checks[uid] = _check(model, uid, title, said)
            except GovernanceError as error:
                found.problems[uid] = _cannot(title, error)
    return found


def violations(context: CheckContext) -> tuple[list[Violation], list[str]]:
    """One for each subject and object, the worst first; and why some rules could not be evaluated."""
    rules, found = checked_rules(context.model), defaultdict(list)
    problems = list(rules.problems.values())
    for check in rules.checks.values():
        try:
            for one in list(check.violations(context)):
                found[one.subject, one.object].append(one)
        except GovernanceError as error:
            problems.append(_cannot(check.title, error))
    merged = (
        Violation(*pair, max(one.score for one in some), [text for one in some for text in one.evidence])
        for pair, some in found.items()
    )
    return sorted(merged, key=lambda one: (-one.score, one.subject, one.object or "")), problems


def _check(model: ReadModel, uid: str, title: str, said: dict[str, Any]) -> Check:
    """A rule that governs nothing itself takes what its policy governs."""
    name, given = check_named(str(said["check"])), said.get("allowed") or []
    allowed = list(map(str, given if isinstance(given, list) else [given]))
    check_list(name, allowed)
    rules = [uid] if model.assertions("GOVERNS", sources=[uid]) else [uid, *model.targets(uid, "IMPLEMENTS")]
    for missing in unresolved(model, rules):
        try:
            container_or_tag(model, missing)
        except GovernanceError:
            raise GovernanceError(f"It governs `{missing}`, which is no known asset, term or tag.") from None
    if not (governed := governed_by(model, rules)) and name != CYPHER:
        raise GovernanceError("It governs nothing that is loaded.")
    return CHECKS[name](title, data_under(model, governed), listed_uids(model, name, allowed), allowed)


def _cannot(title: str, error: GovernanceError) -> str:
    return f"The rule {title} cannot be checked. {error}"
