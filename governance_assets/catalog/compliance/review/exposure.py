"""Warnings that a change spreads sensitive data, or adds data that looks personal."""

from collections.abc import Iterator

from governance_assets.catalog.compliance.copies import Copies
from governance_assets.catalog.compliance.data import some_names
from governance_assets.catalog.compliance.review.finding import Finding
from governance_assets.catalog.compliance.review.holders import SENSITIVE, Holders
from governance_assets.catalog.compliance.review.warehouse import Warehouse
from governance_assets.graph.model import ReadModel
from governance_assets.ingest.personal.judgement import Column, judge_table


def sensitive_copies(model: ReadModel, holders: Holders) -> Iterator[Finding]:
    for column, roots, source, one in holders.new_copies(SENSITIVE):
        if not holders.was_holder(SENSITIVE, column):
            what = some_names(model, roots)
            message = f"{column} would be a new unmasked copy of {what}, which is sensitive."
            yield one.warning("sensitive_copy", column, message, source.name)


def personal_columns(copies: Copies, warehouse: Warehouse, holders: Holders) -> Iterator[Finding]:
    steps = (step for _, usage in warehouse.definitions.values() for step in usage.lineage)
    masked = {step.target for step in steps if not copies.is_plain(step.functions)}
    for table, columns in warehouse.after.items():
        new = {column for name, column in columns.items() if name not in warehouse.before.get(table, ())}
        new = {column for column in new - masked if not holders.roots(SENSITIVE, column)}
        if not new:
            continue
        described = [Column(column.name, warehouse.types.get(column)) for column in columns.values()]
        for column, judged in zip(columns.values(), judge_table(str(table), described), strict=True):
            if column in new and judged.is_personal:
                message = f"The new column {column} looks personal: {'; '.join(judged.reasons)}."
                yield warehouse.changed_by[column].warning("personal_column", column, message, column.name)
