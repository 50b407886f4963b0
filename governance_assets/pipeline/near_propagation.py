"""After edits that only set or remove tags, propagates just as far as those reach."""

import re
from dataclasses import replace

import polars as pl

from governance_assets.catalog.propagation.reach import reach_of
from governance_assets.graph.context_graph import ContextGraph, differences
from governance_assets.graph.facts import FACTS, node_uid
from governance_assets.graph.rules.sensitivity import POSSIBLY_SENSITIVE
from governance_assets.graph.schema import Label
from governance_assets.pipeline.persist.config import Graph
from governance_assets.pipeline.persist.external import ExternalNodes
from governance_assets.pipeline.persist.results import Results
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.retrieve.gather import gather
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.stages.propagate import Propagate
from governance_assets.pipeline.watermarks import partition_in_graph, watermark_of

_OF_TAGS = ("TAGGED", "ASSIGNED_TO")
_NOTHING_FLOWS = ("Recommendation", "ABOUT", "RECOMMENDS", "GOVERNS", "RELATED_TO")
_MAY_CARRY_TAGS: tuple[Label, ...] = ("Tag", "Term")


def changes_near_edits(run: SpecRun, graph: ContextGraph) -> pl.DataFrame | None:
    """What a whole run would change, or None if only a whole run can tell."""
    if not _is_plain(run.spec) or (edited := _edited(run, graph)) is None:
        return None
    if not edited:
        return FACTS.to_frame()
    model, origin, retrieve = graph.model(), f"spec:{run.file.name}", run.spec.retrieve
    reach = reach_of(model, edited)
    near = model.within({*reach.needed, *model.labelled(*_MAY_CARRY_TAGS)})
    only_tags = retrieve.model_copy(
        update={"queries": {name: retrieve.queries[name] for name in retrieve.combined}}
    )
    with run.file.reporting():
        result = gather(only_tags, graph, run.other_table, replace(run.context, model=lambda: near))[
            "retrieved"
        ]

    def is_reached(asset: pl.Expr, is_possibly: pl.Expr) -> pl.Expr:
        touched, tables = (
            pl.Series(list(uids), dtype=pl.String).implode() for uids in (reach.touched, reach.tables)
        )
        return asset.is_in(touched) | (asset.is_in(tables) & is_possibly)

    rows = result.drop_nulls("tag").filter(is_reached(pl.col("asset"), pl.col("tag") == POSSIBLY_SENSITIVE))
    old, persist = graph.facts(origin), run.spec.persist.graph
    existing = near.without(origin).asserted_nodes()
    results = Results(
        run.file.name,
        {"result": rows},
        existing,
        old,
        run.context.catalogue,
        False,
        persist.capped,
        ExternalNodes(graph),
    )
    with run.file.reporting():
        tags = Graph(nodes=persist.nodes, edges=[edge for edge in persist.edges if edge.type == "TAGGED"])
        new = results.build(tags, FACTS.to_frame())
    is_replaced = is_reached(pl.col("uid"), pl.col("target") == node_uid("Tag", POSSIBLY_SENSITIVE))
    edges = old.filter(label="TAGGED")
    # The spec asserts a tag's node for as long as anything inherits it.
    elsewhere = edges.filter(~is_replaced)["target"].unique().implode()
    nodes = old.filter(label="Tag").filter(
        ~pl.col("uid").is_in(elsewhere) | pl.col("uid").is_in(new["uid"].implode())
    )
    return differences(pl.concat([edges.filter(is_replaced), nodes]), new)


def _is_plain(spec: Spec) -> bool:
    """Whether its tags come from the stage `propagate` alone, given conditions that no tag can change."""
    retrieve, persist = spec.retrieve, spec.persist
    reads_edits = re.compile("|".join(("Tag", *_OF_TAGS, *_NOTHING_FLOWS)))
    queries = retrieve.queries.values()
    return (
        [type(stage) for stage in retrieve.stages] == [Propagate]
        and all(q.cypher and not (q.stages or q.script or reads_edits.search(q.cypher)) for q in queries)
        and not (spec.train.model_fields_set or retrieve.min_rows)
        and persist.model_fields_set == {"graph"}
        and [(node.label, node.table) for node in persist.graph.nodes] == [("Tag", "result")]
        and sorted(edge.type for edge in persist.graph.edges if edge.table == "result")
        in (["TAGGED"], ["OWNED_BY", "TAGGED"])
        and all(edge.table == "result" for edge in persist.graph.edges)
    )


def _edited(run: SpecRun, graph: ContextGraph) -> set[str] | None:
    """The assets whose own tags or terms changed since the spec's results. None if anything else did."""
    name, origin = run.file.name, f"spec:{run.file.name}"
    mark, last = watermark_of(graph, name), graph.journal.latest().get(origin)
    if not mark or mark.version != run.file.version or mark.change_set != (last and last.id):
        return None
    if (partition_in_graph(graph, name) or "") > str(run.day):
        return None
    label = pl.col("label")
    changes = graph.model().changes(mark.read_at.position).table.filter(pl.col("origin") != origin)
    is_new_tag = (label == "Tag") & ~pl.col("is_annotation") & ~pl.col("is_removal") & pl.col("by_steward")
    of_asset = label.is_in(_OF_TAGS) & pl.col("subject").str.contains("^(table|column):")
    rows = (
        changes.filter(~label.is_in(_NOTHING_FLOWS), ~is_new_tag)
        .select("subject", is_known=of_asset)
        .collect()
    )
    return set(rows["subject"]) if rows["is_known"].all() else None
