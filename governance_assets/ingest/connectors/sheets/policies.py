"""Policies, the rules that implement them, and what they govern."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import ClassVar

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import node_uid
from governance_assets.graph.rules.rule_checks import CYPHER, check_list, check_named
from governance_assets.ingest.connectors.sheets.sheet import ASSET_HEADERS, BadRow, Names, Row, Sheet
from governance_assets.ingest.connectors.tabular import headers
from governance_assets.ingest.files.headers import Synonyms
from governance_assets.ingest.store.connector_output import Record, RuleCheck


class Policies(Sheet):
    """Policies and rules. A row speaks of its rule if it names one, and otherwise of its policy."""

    type: str = "policies"
    keys: ClassVar[tuple[str, ...]] = ("policy", "rule")
    synonyms: ClassVar[Synonyms] = headers(
        policy="policy_name policies policy_title",
        rule="rule_name rules control control_name requirement",
        description="rule_description policy_description definition details statement desc text",
        governs="applies_to assets asset scope covers governed_assets targets target terms term",
        owner="owners policy_owner rule_owner steward stewards data_owner owned_by responsible",
        check="check_type",
        allowed="allow allow_list allowlist permitted",
        **ASSET_HEADERS,
    )

    def recorder(self, rows: Sequence[Row]) -> Callable[[Row], Record]:
        policies, rules, people = Names("Policy"), Names("Rule"), Names("Person")
        reused = _reused_names(rows)
        checks: dict[str, RuleCheck] = {}

        def record_of(row: Row) -> Record:
            policy, rule, description = row.name("policy"), row.name("rule"), row.text("description")
            record = Record()
            if rule and policy and rule.lower() in reused:
                uid = node_uid("Rule", f"{policy}/{rule}")
                subject = record.node("Rule", uid, name=rule, description=description)
            elif rule:
                subject = rules.node(record, rule, description=description)
            elif policy:
                subject = policies.node(record, policy, description=description)
            else:
                raise BadRow("the row names no policy and no rule: repeat them on each of their rows")
            if rule and policy:
                record.edge(subject, "IMPLEMENTS", policies.node(record, policy))
            if check := _check_in(row):
                first = checks.setdefault(subject, check)
                if (first.check, first.allowed) != (check.check, check.allowed):
                    raise BadRow(f"line {first.line} gives this rule another check: name a rule for each")
                record.check = check
                label = "Rule" if rule else "Policy"
                record.node(label, subject, check=check.check, allowed=check.allowed or None)
            for asset in row.assets("governs"):
                record.edge(subject, "GOVERNS", asset)
            for owner in row.names("owner"):
                record.edge(subject, "OWNED_BY", people.node(record, owner))
            return record

        return record_of


def _check_in(row: Row) -> RuleCheck | None:
    if not (written := row.name("check")):
        if row.text("allowed"):
            raise BadRow("the row has `allowed` but no `check`: name one, such as readers or stays_in")
        return None
    try:
        check = check_named(written)
        allowed = list(filter(None, [row.text("allowed")])) if check == CYPHER else row.names("allowed")
        check_list(check, allowed)
    except GovernanceError as error:
        raise BadRow(str(error)) from None
    return RuleCheck(row.line, check, allowed)


def _reused_names(rows: Sequence[Row]) -> set[str]:
    """Names such as `Retention` that several policies give to a rule. Each policy's is its own."""
    policies: dict[str, set[str]] = defaultdict(set)
    for row in rows:
        if (rule := row.name("rule")) and (policy := row.name("policy")):
            policies[rule.lower()].add(policy.lower())
    return {rule for rule, under in policies.items() if len(under) > 1}
