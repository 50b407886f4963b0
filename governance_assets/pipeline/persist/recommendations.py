"""A spec's table as recommendations: in the graph for the newest day, and in the home for every day."""

from collections.abc import Mapping
from datetime import date

import polars as pl

from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.catalog.recommend.recommendation import (
    ABOUT,
    COLUMNS,
    LABEL,
    RECOMMENDS,
    Recommendation,
    recommendation_uid,
)
from governance_assets.errors import GovernanceError
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.graph.facts import Facts, node_uid
from governance_assets.graph.model import ReadModel
from governance_assets.ingest.resolution.resolve import current_catalogue
from governance_assets.ingest.resolution.source_facts import Names
from governance_assets.pipeline.models.columns import column
from governance_assets.pipeline.persist.config import Recommendations
from governance_assets.pipeline.retrieve.config import RECOMMENDED
from governance_assets.pipeline.tables import Tables

_TAGGED = "TAGGED"
_ENDS = ["subject_uid", "object_uid"]


def best(wanted: Recommendations, table: pl.DataFrame, names: Mapping[str, str]) -> tuple[pl.DataFrame, int]:
    """The recommendations to keep, and how many rows named a node that does not exist."""
    rows = _checked(
        table.filter(pl.col("problem").is_null()) if wanted.expect_none and "problem" in table else table
    )
    if wanted.link and wanted.link.type == _TAGGED:  # The first use of a tag can be proposed too.
        tags = (uid for uid in rows["object_uid"].drop_nulls().unique() if uid.startswith("tag:"))
        names = {**{uid: uid[4:] for uid in tags if uid == node_uid("Tag", uid[4:]) != "tag:"}, **names}
    rows = rows.with_columns(
        subject=pl.col("subject_uid").replace_strict(names, default=None, return_dtype=pl.String),
        object=pl.col("object_uid").replace_strict(names, default=None, return_dtype=pl.String),
    )
    exists = pl.col("subject").is_not_null() & (pl.col("object").is_null() == pl.col("object_uid").is_null())
    # With no object there is nothing to link. Such a row comes from a node that has no uid.
    known = rows.filter(exists, pl.col("object").is_not_null() | pl.lit(wanted.link is None))
    if len(rows) and known.is_empty() and rows.filter(exists).is_empty():
        end = "subject" if rows[0, "subject"] is None else "object"
        raise GovernanceError(
            f"no row names nodes that exist: `{rows[0, f'{end}_uid']}` in column `{end}` is no node's uid. "
            "Return `uid` from the query."
        )
    kept = (
        known.filter(pl.col("score") >= wanted.min_score)
        .sort("score", *_ENDS, descending=[True, False, False], maintain_order=True)
        .unique(_ENDS, keep="first", maintain_order=True)
        .filter(pl.int_range(pl.len()).over("subject_uid") < wanted.per_subject)
        .head(wanted.most)
        .with_columns(
            kind=pl.lit(wanted.kind),
            link=pl.lit(wanted.link and wanted.link.type, pl.String),
            link_from=pl.lit(wanted.link and wanted.link.source, pl.String),
        )
    )
    return kept.select(*COLUMNS), len(rows) - len(known)


def unsettled(kept: pl.DataFrame, table: pl.DataFrame, model: ReadModel) -> dict[str, list[str]]:
    """For the check `none_open`. Its note is kept with Dagster's history, so it names no person."""
    waiting = recommendations(model, partition=kept, subjects=set(kept["subject_uid"])) if len(kept) else []
    problems = table["problem"].drop_nulls().to_list() if "problem" in table else []
    return {"open": sorted(one.subject for one in waiting), "problems": problems}


def _checked(table: pl.DataFrame) -> pl.DataFrame:
    if table.is_empty():
        return COLUMNS.to_frame().select(*_ENDS, "score", "evidence")
    subject, score, evidence = (column(table, name) for name in ("subject", "score", "evidence"))
    if not score.dtype.is_numeric() or not score.cast(pl.Float64).is_between(0, 1).all(ignore_nulls=False):
        raise GovernanceError("column `score` must hold numbers from 0 to 1. Scale it, as in n / (n + 10).")
    sentences = pl.concat_list(pl.lit(evidence)).cast(COLUMNS["evidence"]).list.drop_nulls()
    rows = pl.select(
        subject_uid=subject.cast(pl.String),
        object_uid=table.get_column("object", default=pl.Series([None] * len(table))).cast(pl.String),
        score=score.cast(pl.Float64).round(3),
        evidence=sentences,
    )
    for uid in rows.filter(pl.col("evidence").list.len().fill_null(0) == 0)["subject_uid"]:
        raise GovernanceError(f"the row for `{uid}` has no `evidence`. Give a sentence, or a list of them.")
    return rows


def facts_of(recommended: pl.DataFrame) -> pl.DataFrame:
    facts = Facts()
    for one in (Recommendation(*row) for row in recommended.iter_rows()):
        said = {name: getattr(one, name) for name in ("id", "kind", "score", "evidence", "link", "link_from")}
        uid = recommendation_uid(one.id)
        facts.node(LABEL, uid, name=one.title, subject=one.subject_uid, object=one.object_uid, **said)
        facts.edge(uid, ABOUT, one.subject_uid)
        if one.object_uid:
            facts.edge(uid, RECOMMENDS, one.object_uid)
            if one.link == _TAGGED and one.object_uid.startswith("tag:"):
                facts.node("Tag", one.object_uid, name=one.object)
    return facts.frame()


def of_day(kinds: Mapping[str, str], graph: ContextGraph, day: date) -> tuple[pl.DataFrame, dict[str, str]]:
    """What the specs recommended for a day, and those that have not run for it. `kinds` is by spec."""
    tables, parts, missing = Tables(graph.home), [], {}
    for name, kind in kinds.items():
        kept = tables.load(name, day, "persist").tables if tables.has(name, day, "persist") else {}
        if RECOMMENDED in kept:
            parts.append(kept[RECOMMENDED])
        else:
            missing[name] = kind
    if not parts:
        raise GovernanceError(f"No recommendations were made for {day}. Run `governance run --date {day}`.")
    rows = pl.concat(parts)
    if gone := {*rows["subject_uid"], *rows["object_uid"].drop_nulls()} - graph.model().names.of().keys():
        # A table may have got a fuller name since, and decisions on it are known by that.
        names = Names(current_catalogue(graph), ())
        rows = rows.with_columns(pl.col(_ENDS).replace({uid: names.uid(uid) for uid in gone}))
    return rows, missing
