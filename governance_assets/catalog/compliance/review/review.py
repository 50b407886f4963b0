"""What proposed statements would break or violate."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.review import breaks, exposure
from governance_assets.catalog.compliance.review.finding import Finding
from governance_assets.catalog.compliance.review.holders import Holders, KnownHolders, known_holders
from governance_assets.catalog.compliance.review.proposals import Proposal
from governance_assets.catalog.compliance.review.rules import Rules
from governance_assets.catalog.compliance.review.warehouse import Warehouse
from governance_assets.catalog.compliance.violations import checked_rules
from governance_assets.errors import GovernanceError
from governance_assets.graph.rules.people import person_named


class Reviewer:
    """It keeps what it has read of the graph, so that further reviews are quick."""

    def __init__(self, copies: Copies) -> None:
        if copies.model.names.nodes.is_empty():
            raise GovernanceError("Nothing is loaded to compare with. Start with `governance ingest PATH`.")
        self.copies, self.model = copies.current, copies.model
        self.rules = checked_rules(self.model)

    def review(self, proposals: Sequence[Proposal], user: str | None = None) -> list[Finding]:
        """In the order of files and lines. With a `user`, rules about readers are checked for them."""
        found = dict.fromkeys(self._findings(proposals, user and person_named(self.model, user).uid))
        places = {path: place for place, path in enumerate(dict.fromkeys(one.path for one in proposals))}
        return sorted(found, key=lambda one: (places[one.path], one.line, one.severity, one.subject))

    @cached_property
    def _known(self) -> KnownHolders:
        return known_holders(self.copies, self.rules.checks)

    def _findings(self, proposals: Sequence[Proposal], user: str | None) -> Iterator[Finding]:
        warehouse = Warehouse(self.model, proposals)
        holders = Holders(self.copies, self._known, warehouse)
        rules = Rules(self.model, self.rules.checks, holders)
        for one in proposals:
            yield from breaks.unknown_tables(warehouse, one)
            usage = warehouse.run(one)
            yield from breaks.of_statement(warehouse, one, usage)
            yield from rules.of_reads(one, usage, user)
            yield from rules.of_grants(one)
            holders.follow(one, usage)
        yield from breaks.of_losses(self.model, warehouse, proposals)
        yield from rules.of_copies()
        yield from exposure.sensitive_copies(self.model, holders)
        yield from exposure.personal_columns(self.copies, warehouse, holders)
        for first in proposals[:1]:
            yield from (first.warning("unchecked", uid, why) for uid, why in self.rules.problems.items())
