"""Errors for what a change would break, and warnings where that cannot be told."""

import re
from collections.abc import Iterator, Sequence

from governance_assets.catalog.compliance.data import some_names
from governance_assets.catalog.compliance.impact import Break, impact_of, writers_of
from governance_assets.catalog.compliance.review.ddl import ended_containers
from governance_assets.catalog.compliance.review.finding import Finding
from governance_assets.catalog.compliance.review.proposals import Proposal
from governance_assets.catalog.compliance.review.warehouse import Warehouse
from governance_assets.formatting import first_few
from governance_assets.graph.model import ReadModel
from governance_assets.sql.ddl.cursor import words
from governance_assets.sql.names import ColumnName
from governance_assets.sql.resolve import status_of
from governance_assets.sql.usage import Usage

_NO_SUCH_COLUMN = re.compile(r"nothing that it reads has a column `(.*)`")
# Databases have these without listing them.
_SYSTEM_COLUMNS = words("ctid oid tableoid xmin xmax cmin cmax rowid ora_rowscn user uid")
_SYSTEM_PREFIXES = ("_", "$", "metadata$")


def unknown_tables(warehouse: Warehouse, one: Proposal) -> Iterator[Finding]:
    """Call it before the statement runs. Nothing can be said of a name that means no table, or several."""
    made = {change.table for change in one.parsed.changes if change.mode in ("create", "like", "rename")}
    for name in one.parsed.tables:
        if name in made:
            continue
        if len(candidates := warehouse.candidates(name, one)) > 1:
            message = f"{name} could be {first_few(candidates, 3)}. Qualify it, or give --default-schema."
            yield one.warning("unchecked", name, message, name.parts[-1])
        elif one.parsed.kind == "alter" and not warehouse.knows(name, one):
            message = f"{name} is no known table, so this could not be checked."
            yield one.warning("unchecked", name, message, name.parts[-1])


def of_statement(warehouse: Warehouse, one: Proposal, usage: Usage) -> Iterator[Finding]:
    """What it uses that does not exist."""
    # The warehouse reads these itself, unless they name no table that it can follow.
    if one.parsed.kind in ("alter", "rename") and (one.parsed.tables or ended_containers(one)):
        return
    subject = next(iter((*usage.writes, *usage.reads)), one.path)
    gone = [t for t in usage.reads if warehouse.is_gone(t) and warehouse.changed_by[t] is not one]
    for table in gone:
        yield one.error("break", subject, f"It reads {table}, which this change drops or renames.")
    if missing := _missing_columns(warehouse, one, usage):
        message = f"It uses {first_few(missing, 5)}, but {first_few(usage.reads, 3)} has no such column."
        yield one.error("break", subject, message, missing[0])
    elif not gone and (reason := status_of(one.parsed, usage)[1]):
        yield one.warning("unchecked", subject, f"This could not be checked in full: {reason}.")


def of_losses(model: ReadModel, warehouse: Warehouse, proposals: Sequence[Proposal]) -> Iterator[Finding]:
    """What depends on the tables and columns that the whole change takes away."""
    lost = list(warehouse.lost())
    spared = {asset.uid for asset in (*lost, *warehouse.definitions)}
    order = {id(one): place for place, one in enumerate(proposals)}
    for asset in lost:
        one, found = warehouse.changed_by[asset], impact_of(model, asset.uid, spared)
        broken = list(map(_described, found.breaks))
        broken += [
            f"{table} (as this change defines it)"
            for table, (definition, usage) in warehouse.definitions.items()
            if order[id(definition)] < order[id(one)] and warehouse.is_view(table)
            if asset in usage.reads or any(use.column == asset for use in usage.columns)
        ]
        word = asset.name if isinstance(asset, ColumnName) else ""
        users = first_few([person.name for person in found.people], 5)
        if broken:
            message = f"Without {asset}, these break: {first_few(broken, 10)}."
            yield one.error("break", asset, f"{message} Tell {users}." if users else message, word)
        elif users:
            yield one.warning("in_use", asset, f"{asset} would go, and is queried by {users}.", word)
        elif len(writers := writers_of(model, [asset.uid])):
            message = f"{asset} would go, and is written by {some_names(model, set(writers['query']))}."
            yield one.warning("in_use", asset, message, word)
        elif found.unnamed:
            message = f"{asset} would go, and is queried by users whom the log does not name."
            yield one.warning("in_use", asset, message, word)
        if found.gaps:
            message = f"These may depend on {asset} unseen: {first_few(found.gaps, 5)}."
            yield one.warning("unchecked", asset, message, word)


def _missing_columns(warehouse: Warehouse, one: Proposal, usage: Usage) -> list[str]:
    """A block or a routine has variables and conditions, so a name in it proves nothing."""
    if not usage.reads or one.parsed.status != "whole" or one.is_block or one.parsed.routine:
        return []
    names = {found[1] for gap in usage.gaps if (found := _NO_SUCH_COLUMN.match(gap.reason))}
    # A table that is made anew from itself was read as it was before.
    uses = [use.column for use in usage.columns if use.column.table not in warehouse.just_replaced]
    names |= {column.name for column in uses if warehouse.lacks(column) or warehouse.is_gone(column)}
    had = {name: c for table in usage.reads for name, c in warehouse.before.get(table, {}).items()}
    # A name that only filters or joins leaves no gap.
    taken = {name for name, column in had.items() if warehouse.is_gone(column)}
    taken -= {name for table in usage.reads for name in warehouse.after.get(table, ())}
    names |= {name for name in usage.ambiguous if name.rpartition(".")[2].lower() in taken}
    return sorted(name for name in names if name.lower() in had or not _is_system_column(name.lower()))


def _is_system_column(name: str) -> bool:
    return name in _SYSTEM_COLUMNS or name.startswith(_SYSTEM_PREFIXES)


def _described(broken: Break) -> str:
    owners = f", owned by {first_few(broken.owners, 2)}" if broken.owners else ""
    return f"{broken.name} ({broken.kind}{owners})"
