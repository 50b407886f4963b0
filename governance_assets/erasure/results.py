"""Removes erased people from the partitions' tables, and from the files that specs exported."""

import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.home import Home, replacing
from governance_assets.ingest.store.suppression import Traces
from governance_assets.pipeline.models.model import SPARK_FILES, SPARK_ITEMS
from governance_assets.pipeline.tables import PhaseOutput, Tables


class _PersonFilter:
    def __init__(self, traces: Traces) -> None:
        self.erased, self._uids = traces.erased, {*traces.results, *traces.queries}

    def is_theirs(self, value: Any) -> bool:
        return (isinstance(value, str) and value in self._uids) or self.erased.within(value) != value

    def rows(self, table: pl.DataFrame) -> pl.DataFrame:
        for name, dtype in table.schema.items():
            if dtype == pl.String:
                theirs = [text for text in table[name].drop_nulls().unique() if self.is_theirs(text)]
                table = table.filter(~pl.col(name).is_in(theirs).fill_null(False))
            elif "String" in str(dtype):
                theirs = [self.erased.within(cell) != cell for cell in table[name].to_list()]
                table = table.filter(~pl.Series(theirs, dtype=pl.Boolean))
        return table

    def phase(self, old: PhaseOutput) -> PhaseOutput:
        tables = {name: self.rows(table) for name, table in old.tables.items()}
        named = {key: self.erased.within(old.note[key]) for key in old.note.keys() & {"fit", "record"}}
        return PhaseOutput(tables, {**old.note, **named}, old.model and self.model(old.model))

    def model(self, old: Mapping[str, Any]) -> dict[str, Any]:
        """Spark's files cannot be filtered as text, so they go whole if they hold the name."""
        new: dict[str, Any] = self.erased.within({key: old[key] for key in old if key != SPARK_FILES})
        if SPARK_FILES in old and new.get(SPARK_ITEMS) == old.get(SPARK_ITEMS):
            new[SPARK_FILES] = old[SPARK_FILES]
        return new


def erase_from_results(home: Home, traces: Traces) -> None:
    person_filter, tables = _PersonFilter(traces), Tables(home)
    exported = {file for name in ("exports", "sample") for file in (home.path / name).rglob("*")}
    tables.remove_leftovers()
    for spec in tables.specs():
        for day, name in tables.saved(spec):
            old = tables.load(spec, day, name)
            new = person_filter.phase(old)
            lost_rows = any(len(table) < len(old.tables[key]) for key, table in new.tables.items())
            if lost_rows or (new.note, new.model) != (old.note, old.model):
                tables.save(spec, day, name, new)
            exported.update(map(Path, old.note.get("files", ())))
    _erase_from_files(sorted(file for file in exported if file.is_file()), person_filter)


def _erase_from_files(files: Iterable[Path], person_filter: _PersonFilter) -> None:
    for file in files:
        if file.suffix == ".draft":
            file.unlink()
        elif file.suffix in (".parquet", ".csv"):
            _filter_table(file, person_filter)
        elif file.suffix in (".json", ".jsonl"):
            _filter_json(file, person_filter)


def _filter_table(file: Path, person_filter: _PersonFilter) -> None:
    is_csv = file.suffix == ".csv"
    with file.open("rb") as opened:
        old = (
            pl.read_csv(opened, infer_schema=False, raise_if_empty=False)
            if is_csv
            else pl.read_parquet(opened)
        )
    if len(new := person_filter.rows(old)) < len(old):
        with replacing(file) as draft:
            new.write_csv(draft) if is_csv else new.write_parquet(draft)


def _filter_json(file: Path, person_filter: _PersonFilter) -> None:
    """An array is a table's rows. Anything else, such as a model, keeps its shape."""

    def filtered(value: Any) -> Any:
        if isinstance(value, list):
            return [row for row in value if not any(map(person_filter.is_theirs, row.values()))]
        return person_filter.erased.within(value)

    text = file.read_text(encoding="utf-8")
    old = [json.loads(part) for part in (text.split("\n") if file.suffix == ".jsonl" else [text]) if part]
    if (new := list(map(filtered, old))) != old:
        with replacing(file) as draft:
            draft.write_text("".join(f"{json.dumps(value)}\n" for value in new), encoding="utf-8")
