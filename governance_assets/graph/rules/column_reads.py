"""Which queries read a column: by its name, with the struct that holds it, or with the whole row.

A `*` is one mark on the edge to the table, so that the graph stays small.
"""

from collections import defaultdict
from collections.abc import Collection

import polars as pl

from governance_assets.graph.facts import decode
from governance_assets.graph.model import ReadModel
from governance_assets.sql.names import ColumnName, enclosing, loosely

READS = pl.Schema(dict.fromkeys(("query", "column", "how"), pl.String))
_HOW = {"select": "selected", "set": "selected"}


def column_reads(model: ReadModel, columns: Collection[str], *, named: bool = True) -> pl.DataFrame:
    """A row for each `query` or job, `column` and `how`: `selected`, `filtered` or `whole_row`.

    Without `named`, the queries that name the column itself are left out.
    """
    stands_for, of_table = defaultdict(list), defaultdict(list)
    for uid in columns:
        name = ColumnName.from_uid(uid)
        path = loosely(name.key)
        of_table[name.table.uid].append((uid, path))
        for other in (*[uid] * named, *(name.table.column(struct).uid for struct in enclosing(path))):
            stands_for[other].append(uid)
    rows: list[tuple[str, str, str]] = []
    references = model.edges("REFERS_TO", targets=list(stands_for)) if stands_for else None
    if references is not None and len(references):
        writing = set(
            model.pairs("WRITES", sources=references["source"].unique())["source", "target"].iter_rows()
        )
        derived = model.edges("DERIVED_FROM", targets=references["target"].unique())
        copied = set(derived.select(pl.col("key").str.json_path_match("$.via"), "target").iter_rows())
        for query, target, text in references["source", "target", "properties"].iter_rows():
            clauses = decode(text).get("clauses") or ["select"]
            # To fill a column is not to read it, but to fill another from it is.
            is_target = (query, ColumnName.from_uid(target).table.uid) in writing and (
                query,
                target,
            ) not in copied
            hows = {_HOW.get(clause, "filtered") for clause in clauses if clause != "set" or not is_target}
            rows += [(query, uid, how) for uid in stands_for[target] for how in hows]
    whole = model.edges("READS", targets=list(of_table)).filter(
        pl.col("properties").str.contains('"all_columns":true', literal=True)
    )
    for query, table, text in whole["source", "target", "properties"].iter_rows():
        left_out = decode(text).get("except_columns", ())
        rows += [
            (query, uid, "whole_row")
            for uid, path in of_table[table]
            if path not in left_out and path.partition(".")[0] not in left_out
        ]
    return pl.DataFrame(rows, READS, orient="row").unique()
