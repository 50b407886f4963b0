"""The tools that an AI assistant gets. Each docstring is what the assistant reads. None changes anything."""

from dataclasses import asdict
from typing import Any, Literal

from governance_assets.catalog.assets.show import show
from governance_assets.catalog.compliance.impact import impact
from governance_assets.catalog.compliance.review.proposals import of_text
from governance_assets.catalog.lineage.executions import Span
from governance_assets.catalog.lineage.gaps import gaps_on
from governance_assets.catalog.lineage.starts import starts
from governance_assets.catalog.lineage.trace import trace
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.recommend.rows import as_json
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.cypher_text import on_managed_nodes
from governance_assets.graph.rules.sensitivity import sensitive_assets
from governance_assets.protocols.session import Session

Answer = dict[str, Any]
_CYPHER_SECONDS = 20


class Tools:
    def __init__(self, session: Session) -> None:
        self._session = session

    def search(self, query: str, limit: int = 10) -> Answer:
        """Finds tables, columns, terms and policies by words, or by fields such as `tag:pii`."""
        page = self._session.now.finder.search(query, limit=min(limit, 50))
        return {"total": page.total, "results": [asdict(one) for one in page.results]}

    def describe(self, name: str) -> Answer:
        """A table's or column's description, type, tags, terms, owners and policies, and a table's columns.

        `name` is `table` or `table.column`, qualified as far as needed to be unique.
        """
        model = self._session.now.model
        page = show(model, name)
        sensitive = sensitive_assets(model.about([page["uid"]]))

        def told(one: Answer) -> Answer:
            tags = [tag["tag"] for tag in one["tags"]]
            return {"description": one["description"], "tags": tags, "sensitive": one["uid"] in sensitive}

        columns = [
            {key: one[key] for key in ("name", "type", "terms")} | told(one) for one in page["columns"]
        ]
        kept = ("name", "kind", "properties", "terms", "policies", "upstream", "downstream", "gaps", "usage")
        return {
            **{key: page[key] for key in kept},
            **told(page),
            "owners": [one["owner"] for one in page["owners"]],
            "columns": [{key: value for key, value in one.items() if value} for one in columns],
        }

    def lineage(
        self, name: str, direction: Literal["upstream", "downstream"] = "downstream", depth: int = 3
    ) -> Answer:
        """Where a table or column comes from, or what is made from it. `gaps` are where the trail is lost."""
        graph = self._session.now.lineage
        found = trace(
            graph, starts(graph, [name]), upstream=direction == "upstream", span=Span(), depth=depth
        )
        hops = [
            {"from": h.source, "to": h.target, "expression": h.expression, "depth": h.depth}
            for h in found.hops
        ]
        return {"hops": hops, "gaps": [f"{gap.name}: {gap.reason}" for gap in gaps_on(graph, found)]}

    def impact(self, name: str) -> Answer:
        """Which views, jobs and dashboards break if a table or column goes, and who uses it."""
        return asdict(impact(self._session.now.model, name))

    def usual_joins_and_filters(self, table: str) -> Answer:
        """How logged queries join and filter a table, the commonest first. Ask before writing SQL on it."""
        uid = self._session.now.names.find(table, ("Table",)).uid
        return asdict(self._session.assistant.usual_use(uid))

    def review_sql(self, sql: str, dialect: str | None = None, user: str | None = None) -> Answer:
        """What SQL would break or violate, and whether it copies sensitive data. It is not run.

        With `user`, also whether the policies let that person read what it reads.
        """
        proposals = of_text(sql, "sql", self._session.assistant.context(dialect))
        return {"findings": [asdict(one) for one in self._session.reviewer.review(proposals, user)]}

    def recommendations(self, name: str | None = None, kind: str | None = None) -> Answer:
        """Open findings, best first, of one asset or all. Kinds include tag and violation."""
        found = recommendations(self._session.now.model, name, [kind] if kind else ())
        return {"total": len(found), "recommendations": [as_json(one) for one in found[:50]]}

    def cypher(self, query: str) -> Answer:
        """Runs read-only Cypher on the context graph, which holds no rows of data.

        Nodes have `uid` and `name`: Table, Column, Query, Person, Role, Term, Tag, Policy, Rule, Job.
        Edges: (Column)-[:PART_OF]->(Table), (Person)-[:ISSUED {day, runs}]->(Query)-[:READS|WRITES]->(Table),
        (Query)-[:REFERS_TO]->(Column), (copy)-[:DERIVED_FROM]->(source), (asset)-[:TAGGED]->(Tag),
        (asset)-[:OWNED_BY]->(Person), (Term)-[:ASSIGNED_TO]->(asset), (Policy or Rule)-[:GOVERNS]->(asset).
        """
        with ContextGraph(self._session.home) as graph:
            graph.catch_up()
            # Other tools' nodes in the same Neo4j may hold real data.
            own = on_managed_nodes(query) if graph.has_other_nodes() else query
            rows = graph.read(own, {}, _CYPHER_SECONDS)
        return {"total": len(rows.values), "rows": rows.dicts()}
