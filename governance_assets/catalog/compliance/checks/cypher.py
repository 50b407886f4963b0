"""A query of the user's own finds the violations."""

from collections.abc import Iterator

from governance_assets.catalog.compliance.checks.check import Check, CheckContext, Violation
from governance_assets.errors import GovernanceError


class Cypher(Check):
    name = "cypher"

    def violations(self, context: CheckContext) -> Iterator[Violation]:
        if context.cypher is None:
            raise GovernanceError("A Cypher check needs the graph server.")
        for row in context.cypher(self.allowed[0]).iter_rows(named=True):
            subject, other, evidence = row.get("subject"), row.get("object"), row.get("evidence")
            if not all(isinstance(uid, str) and uid in context.names for uid in (subject, other or subject)):
                raise GovernanceError("Its query must return a node's uid as `subject`, and may as `object`.")
            sentences = evidence if isinstance(evidence, list) else [evidence or "its query returns this"]
            yield Violation(
                str(subject), other, 0.7, [f"{self.title}: {sentences[0]}", *map(str, sentences[1:])]
            )
