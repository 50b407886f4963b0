"""The unmasked copies of data: where its values are still to be read."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from functools import cached_property
from typing import NamedTuple

from governance_assets.catalog.compliance.data import DATA, columns_of, datasets_of, with_parts
from governance_assets.catalog.compliance.jobs import blind_reads
from governance_assets.catalog.compliance.replaced import replaced_definitions
from governance_assets.catalog.lineage.gaps import described, gaps_out_of
from governance_assets.catalog.propagation.inputs import masking_of
from governance_assets.catalog.propagation.rules import MaskingLevel, Rules
from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.gaps import Gap, all_gaps


class Copy(NamedTuple):
    root: str
    """The table, file or column that was asked about."""
    path: tuple[str, ...]
    """From the root or one of its parts, to the copy."""
    via: str
    """The query or job of the last step. Empty for the root and its parts."""

    @property
    def uid(self) -> str:
        return self.path[-1]


class Hidden(NamedTuple):
    """Where the data may have gone unseen."""

    name: str
    reason: str


class Copies:
    def __init__(self, model: ReadModel, rules: Rules, replaced: Collection[tuple[str, str]] = ()) -> None:
        self._replaced = replaced
        self.model, self._rules, self._level_of = model, rules, rules.level_of_path()
        self._steps: dict[str, list[tuple[str, str]]] = {}
        model.load("DERIVED_FROM", "LINEAGE_GAP", "BLOCKED_FROM", "PART_OF", "READS", "RAN", "TAGGED")

    @cached_property
    def current(self) -> "Copies":
        """Without the copies that a view or a table held only under an earlier definition."""
        replaced = replaced_definitions(self.model)
        return Copies(self.model, self._rules, replaced) if replaced else self

    def of(self, roots: Collection[str]) -> list[Copy]:
        """Each root, its parts and their copies, the nearest first."""
        level = [
            Copy(root, (uid,), "") for root, uids in with_parts(self.model, roots).items() for uid in uids
        ]
        found = {(one.root, one.uid): one for one in level}
        while level:
            self._read_steps({one.uid for one in level} - self._steps.keys())
            reached = (
                Copy(one.root, (*one.path, to), via) for one in level for to, via in self._steps[one.uid]
            )
            level = [new for new in reached if found.setdefault((new.root, new.uid), new) is new]
        return list(found.values())

    def hidden(self, uids: Collection[str]) -> list[Hidden]:
        """The gaps out of these assets, and what is made by jobs that do not say which columns they take."""
        known = set(uids)
        gaps = [gap for gap in gaps_out_of(self._gaps, known) if gap.asset not in known]
        found = [Hidden(gap.name, gap.reason) for gap in described(self.model, gaps)]
        datasets = sorted(set(datasets_of(self.model, known).values()) - known)
        blind = blind_reads(self.model, datasets)["job"]
        made = self.model.pairs("WRITES", sources=blind).sort("target", "source")
        names = self.model.names.of({*made["source"], *made["target"]})
        found += [
            Hidden(names[table], f"the job {names[job]} reports no column lineage")
            for job, table in made["source", "target"].iter_rows()
        ]
        return list(dict.fromkeys(found))

    def is_plain(self, functions: Iterable[str]) -> bool:
        return self._level_of(" > ".join(functions)) == MaskingLevel.PLAIN

    @cached_property
    def _gaps(self) -> list[Gap]:
        return [gap for gap in all_gaps(self.model) if any(self.is_plain([path]) for path in gap.paths)]

    @cached_property
    def _blocked(self) -> set[tuple[str, str]]:
        return set(self.model.pairs("BLOCKED_FROM")["source", "target"].iter_rows())

    def _read_steps(self, sources: set[str]) -> None:
        if not sources:
            return
        steps, model = defaultdict(set), self.model
        edges = model.edges("DERIVED_FROM", targets=sources).sort("source", "key")
        whole = datasets_of(model, {*edges["source"], *sources}) if self._blocked or self._replaced else {}
        tables = sorted(uid for uid in sources if not uid.startswith("column:"))
        blind = set(blind_reads(model, tables).iter_rows()) if tables else set()
        unexpanded = {(gap.asset, gap.source) for gap in self._gaps if not gap.columns} if tables else set()
        for made, source, key, text in edges["source", "target", "key", "properties"].iter_rows():
            via = decode(key).get("via", "") if key[:1] == "{" else ""
            if source.startswith("column:"):
                is_copy = masking_of(decode(text), self._rules, self._level_of)[0] == MaskingLevel.PLAIN
            else:
                # Where columns have lineage, it says what is copied.
                is_copy = not via or (via, source) in blind or (made, source) in unexpanded
            is_blocked = not self._blocked.isdisjoint({(made, source), (whole.get(made), whole.get(source))})
            is_replaced = (via, whole.get(made)) in self._replaced
            if is_copy and not is_blocked and not is_replaced and made.startswith(DATA):
                steps[source].add((made, via))
        parts = columns_of(model, {made for table in tables for made, via in steps[table]})
        for source in sources:
            inside = {
                (column, via)
                for made, via in steps[source]
                if (made, source) not in unexpanded
                for column in parts.get(made, ())
            }
            self._steps[source] = sorted(steps[source] | inside)
