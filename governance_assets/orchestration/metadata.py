"""What the Dagster UI shows of a spec and of each phase."""

import base64
import json
from collections.abc import Callable, Mapping
from html import escape
from textwrap import dedent
from typing import Any

import dagster as dg
import polars as pl

from governance_assets.formatting import cell_text
from governance_assets.pipeline.hocon.problems import short_path
from governance_assets.pipeline.persist.config import Annotation, Edge, Node
from governance_assets.pipeline.retrieve.config import RECOMMENDED
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile
from governance_assets.pipeline.tables import PhaseOutput

LEFT_OUT = "left out of "
_ROW, _LABELS, _BARS, _MOST_ROWS = 22, 300, 300, 60


def markdown_table(table: pl.DataFrame, rows: int = 10) -> str:
    def line(cells: Any) -> str:
        texts = (cell_text(cell, 90) for cell in cells)
        return (
            "| "
            + " | ".join("".join(f"\\{c}" if c in "\\|*_`<[$~" else c for c in text) for text in texts)
            + " |"
        )

    if table.is_empty():
        return "No rows."
    return "\n".join(
        [line(table.columns), "|" + " --- |" * table.width, *map(line, table.head(rows).iter_rows())]
    )


def queries(file: SpecFile[Spec]) -> str:
    """As they are written, so with `${NAME}` for what comes from the environment."""
    parts = []
    for name, query in file.document.public_values["retrieve"]["queries"].items():
        if query.get("cypher"):
            parts.append(f"`{name}`\n\n```cypher\n{dedent(str(query['cypher'])).strip()}\n```")
        else:
            origin = query.get("file") or query.get("spec") or query.get("builtin") or "an HTTP API"
            parts.append(f"`{name}` comes from {origin}.")
    return "\n\n".join(parts)


def _table(file: SpecFile[Spec], table: pl.DataFrame) -> dict[str, Any]:
    secrets = pl.col(pl.String).map_elements(file.document.redact, pl.String)
    return {
        "dagster/row_count": len(table),
        **_schema(_types(table)),
        "preview": dg.MetadataValue.md(
            file.document.redact(markdown_table(table.head(10).with_columns(secrets)))
        ),
    }


def of_retrieve(file: SpecFile[Spec], phase: PhaseOutput) -> dict[str, Any]:
    each = {f"rows of {name}": len(table) for name, table in phase.tables.items() if name != "retrieved"}
    return {"cypher": dg.MetadataValue.md(queries(file)), **each, **_table(file, phase.tables["retrieved"])}


def of_train(file: SpecFile[Spec], phase: PhaseOutput) -> dict[str, Any]:
    shown = _table(file, phase.tables["result"])
    if not (fit := phase.note["fit"]):
        return shown
    candidates = phase.tables["candidates"]
    filled = candidates.select(values for values in candidates if values.count())
    shown = {
        "outcome": fit["outcome"],
        "candidates": dg.MetadataValue.md(markdown_table(filled, 200)),
        **shown,
    }
    if fit["fitted"]:
        shown |= {"model": fit["model"], "params": json.dumps(fit["params"]), "measure": fit["measure"]}
    if fit["score"] is not None:
        shown["score"] = float(fit["score"])
        shown["scores"] = dg.MetadataValue.md(score_plot(candidates, fit["measure"]))
    if fit["fitted"] and "cluster_name" in (fitted := phase.tables["fitted"]):
        clusters = fitted.select("cluster", "cluster_name", "cluster_size", "cluster_features").drop_nulls(
            "cluster"
        )
        listed = markdown_table(clusters.unique("cluster").sort("cluster"), 100)
        shown["clusters"] = dg.MetadataValue.md(file.document.redact(listed))
    return shown


def of_persist(spec: Spec, phase: PhaseOutput, earlier: Mapping[str, pl.DataFrame]) -> dict[str, Any]:
    note = phase.note
    return {
        **_schema(_persisted_columns(spec, {**earlier, **phase.tables})),
        "outcome": note["withheld"] or f"{note['written']:,} nodes and edges changed.",
        "written": note["written"],
        "entered the graph": not note["withheld"],
        **({"recomputed": note["recomputed"]} if note.get("recomputed") else {}),
        **({"delivered": "\n".join(note["delivered"])} if note.get("delivered") else {}),
        **note["counts"],
        **{f"{LEFT_OUT}{key}": rows for key, rows in note["unmatched"].items()},
        **({"files": dg.MetadataValue.json(note["files"])} if note["files"] else {}),
    }


def asset_of(
    file: SpecFile[Any], about: str, columns: Mapping[str, str], **own: Any
) -> Callable[[Any], dg.AssetsDefinition]:
    """`dg.asset`, with the spec's version, path and description.

    `about` is the default description, and `columns` has the types that are known before a run.
    """
    path = dg.MetadataValue.path(short_path(file.document.path))
    shared: dict[str, Any] = {
        "code_version": file.version,
        "description": str(file.document.public_values.get("description") or about),
        "metadata": {"spec": path, **(_schema(columns) if columns else {})},
    }
    decorator: Callable[[Any], dg.AssetsDefinition] = dg.asset(**shared | own)
    return decorator


def _schema(columns: Mapping[str, object]) -> dict[str, dg.TableSchema]:
    listed = [dg.TableColumn(name, str(kind)) for name, kind in columns.items()]
    return {"dagster/column_schema": dg.TableSchema(listed)}


def _types(table: pl.DataFrame) -> dict[str, object]:
    return {name: dtype.base_type() for name, dtype in table.schema.items()}


def _persisted_columns(spec: Spec, tables: Mapping[str, pl.DataFrame]) -> dict[str, object]:
    """Each label and edge type with its properties. A spec that writes none keeps its `result`."""
    graph, columns = spec.persist.graph, _types(tables[RECOMMENDED]) if RECOMMENDED in tables else {}
    written: list[tuple[str, str | None, Node | Edge | Annotation]] = [
        *((node.label, "node label", node) for node in graph.nodes),
        *((edge.type, "edge type", edge) for edge in graph.edges),
        *((one.label or "any node", None, one) for one in graph.properties),
    ]
    for name, kind, item in written:
        types = _types(tables.get(item.table, pl.DataFrame()))
        columns |= {name: kind} if kind else {}
        columns |= {
            f"{name}.{key}": types[column] for key, column in item.properties.items() if column in types
        }
    return columns or _types(tables["result"])


def score_plot(candidates: pl.DataFrame, measure: str) -> str:
    """A bar chart as a Markdown image. It is plain SVG, which spares every install a plotting library."""
    place = pl.col("score").rank("ordinal", descending=True)
    shown = candidates.drop_nulls("score").filter(pl.col("chosen") | (place <= _MOST_ROWS))
    low, high = min(0.0, *shown["score"]), max(1e-9, *shown["score"])

    def x(score: float) -> float:
        return _LABELS + _BARS * (score - low) / (high - low)

    parts = [f'<text x="{_LABELS}" y="20" font-weight="bold">{escape(measure)}</text>']
    for row, (model, params, score, chosen) in enumerate(
        shown["model", "params", "score", "chosen"].iter_rows()
    ):
        top = 32 + row * _ROW
        label = " ".join([model, *(f"{key}={value}" for key, value in json.loads(params).items())])
        parts += [
            f'<text x="{_LABELS - 8}" y="{top + 12}" text-anchor="end">{escape(label[:48])}</text>',
            f'<rect x="{x(min(score, 0)):.1f}" y="{top}" width="{abs(x(score) - x(0)):.1f}" height="16" '
            f'fill="{"#4f43dd" if chosen else "#c3c1d9"}"/>',
            f'<text x="{x(max(score, 0)) + 6:.1f}" y="{top + 12}">{score:.4g}{" (chosen)" * chosen}</text>',
        ]
    size = f'width="{_LABELS + _BARS + 120}" height="{40 + _ROW * len(shown)}"'
    svg = (
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} font-family="sans-serif" font-size="12">'
        f'<rect {size} fill="white"/>{"".join(parts)}</svg>'
    )
    encoded = base64.b64encode(svg.encode()).decode()
    return f"![{measure} of each candidate](data:image/svg+xml;base64,{encoded})"
