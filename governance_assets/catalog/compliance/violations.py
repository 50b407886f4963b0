"""Evaluates the rules that carry a check."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation
from governance_assets.catalog.compliance.checks.registry import CHECKS
from governance_assets.catalog.compliance.data import data_under, governed_by, unresolved
from governance_assets.errors import GovernanceError
from governance_assets.formatting import first_few
from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.rule_checks import CYPHER, check_list, check_named, listed_uids


@dataclass(frozen=True)
class CheckedRules:
    checks: dict[str, Check]
    """By the uid of the rule."""
    problems: dict[str, str]
    """Why a rule with a check cannot be evaluated, or not for all that it governs."""


def checked_rules(model: ReadModel, uids: Collection[str] | None = None) -> CheckedRules:
    found = CheckedRules({}, {})
    for uid, _, text in model.nodes("Policy", "Rule", uids=uids).sort("uid").iter_rows():
        if (said := decode(text)).get("check"):
            policies = model.targets(uid, "IMPLEMENTS")
            title = said.get("name", uid) + "".join(f" ({model.name(one)})" for one in policies[:1])
            try:
                if unknown := unresolved(model, _with_policy(model, uid)):
                    names = first_few([f"`{name}`" for name in unknown], 3)
                    found.problems[uid] = (
                        f"The rule {title} cannot be checked for {names}: nothing has that name."
                    )
                if not unknown or governed_by(model, _with_policy(model, uid)):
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
            problems += check.doubts(context)
        except GovernanceError as error:
            problems.append(_cannot(check.title, error))
    merged = (
        Violation(*pair, max(one.score for one in some), [text for one in some for text in one.evidence])
        for pair, some in found.items()
    )
    return sorted(merged, key=lambda one: (-one.score, one.subject, one.object or "")), problems


def _check(model: ReadModel, uid: str, title: str, said: dict[str, Any]) -> Check:
    name, given = check_named(str(said["check"])), said.get("allowed") or []
    allowed = list(map(str, given if isinstance(given, list) else [given]))
    check_list(name, allowed)
    if not (governed := governed_by(model, _with_policy(model, uid))) and name != CYPHER:
        raise GovernanceError("It governs nothing that is loaded.")
    return CHECKS[name](title, data_under(model, governed), listed_uids(model, name, allowed), allowed)


def _with_policy(model: ReadModel, uid: str) -> list[str]:
    """A rule that governs nothing itself takes what its policy governs."""
    return [uid] if model.assertions("GOVERNS", sources=[uid]) else [uid, *model.targets(uid, "IMPLEMENTS")]


def _cannot(title: str, error: GovernanceError) -> str:
    return f"The rule {title} cannot be checked. {error}"
