"""Reads the files in `cases/`. Their expected values were worked out by reading the SQL.

A line such as `[postgres mysql]` names the dialects of the cases below it.
A case is SQL, then indented lines:

    given orders(id total)          the schema, if there is one
    report <- orders                the tables written, and those read
    report.n <- orders.id; ...      every derived column, and all of its sources
    ambiguous id                    the columns whose source cannot be told
    partial                         the status, unless it is `whole`
"""

import re
from dataclasses import dataclass
from pathlib import Path

EVERY = [
    "postgres", "mysql", "tsql", "snowflake", "bigquery", "redshift", "spark", "duckdb",
    "oracle", "trino", "clickhouse",
]  # fmt: skip


@dataclass(frozen=True)
class Case:
    place: str
    sql: str
    dialects: list[str]
    schema: dict[str, list[str]]
    expected: dict[str, object]


def cases():
    for path in sorted(Path(__file__).with_name("cases").glob("*.txt")):
        text, dialects = path.read_text(), []
        for block in re.finditer(r"(?:.+\n)+", text):
            if block[0].startswith("["):
                named = block[0].strip("[]\n").split()
                dialects = EVERY if named == ["every"] else named
            else:
                line = text.count("\n", 0, block.start()) + 1
                yield _case(f"{path.stem}:{line}", block[0].splitlines(), dialects)


def observed(answer):
    """An answer of `explain` in the form of `Case.expected`. Letter case has tests of its own."""
    return {
        "reads": sorted(name.lower() for name in answer["reads"]),
        "writes": sorted(name.lower() for name in answer["writes"]),
        "lineage": sorted((step["to"].lower(), step["from"].lower()) for step in answer["lineage"]),
        "ambiguous": sorted(name.lower() for name in answer["ambiguous"]),
        "status": answer["status"],
    }


def _case(place, lines, dialects):
    sql = "\n".join(line for line in lines if not line.startswith("  "))
    notes = [line.strip() for line in lines if line.startswith("  ")]
    given = notes.pop(0) if notes[0].startswith("given ") else ""
    status = notes.pop() if notes[-1] in ("partial", "failed") else "whole"
    ambiguous = notes.pop().split()[1:] if notes[-1].startswith("ambiguous ") else []
    (writes, reads), *columns = (
        [_names(s) for s in step.split("<-")] for n in notes for step in n.split(";")
    )
    lineage = sorted((to, source) for targets, sources in columns for to in targets for source in sources)
    expected = {
        "reads": reads,
        "writes": writes,
        "lineage": lineage,
        "ambiguous": ambiguous,
        "status": status,
    }
    schema = {table: names.split() for table, names in re.findall(r"(\S+)\((.*?)\)", given)}
    return Case(place, sql, dialects, schema, expected)


def _names(text):
    return sorted(name.strip("'") for name in re.findall(r"'[^']*'|\S+", text))
