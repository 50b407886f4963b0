"""What differs between two profiles of a source. No sentence quotes a value."""

from collections.abc import Collection, Iterator

from governance_assets.quality.profiling.report import ColumnProfile, Profile, TableProfile

_NOTABLE = 0.01


def changes(old: Profile, new: Profile) -> Iterator[tuple[str, str]]:
    """Each table's name with a sentence."""
    before, now = ({table.name: table for table in profile.tables} for profile in (old, new))
    yield from ((name, f"{name}: {what}") for name, what in _came_and_went(before, now, "table"))
    for name, table in now.items():
        if name in before:
            yield from ((name, f"{name}{text}") for text in _of_table(before[name], table))


def _of_table(old: TableProfile, new: TableProfile) -> Iterator[str]:
    if old.rows != new.rows:
        yield f": rows went from {old.rows:,} to {new.rows:,}"
    if old.primary_key and old.primary_key != new.primary_key and (new.keys or new.approximate_keys):
        yield f": ({', '.join(old.primary_key)}) is no longer the likely primary key"
    before, now = ({column.name: column for column in table.columns} for table in (old, new))
    yield from (f".{name}: {what}" for name, what in _came_and_went(before, now, "column"))
    for name, column in now.items():
        if name in before and old.rows and new.rows:
            yield from (f".{name}: {text}" for text in _of_column(before[name], old.rows, column, new.rows))


def _of_column(old: ColumnProfile, old_rows: int, new: ColumnProfile, new_rows: int) -> Iterator[str]:
    if old.type != new.type:
        yield f"the type went from {old.type} to {new.type}"
    was, now = old.nulls / old_rows, new.nulls / new_rows
    if abs(now - was) >= _NOTABLE or bool(was) != bool(now):
        yield f"nulls went from {old.nulls:,} ({was:.1%}) to {new.nulls:,} ({now:.1%})"
    # Values that grow with the rows, as ids do, are no news.
    in_step = abs(new.distinct / new_rows - old.distinct / old_rows) < _NOTABLE * old.distinct / old_rows
    if abs(new.distinct - old.distinct) > _NOTABLE * old.distinct and not in_step:
        yield f"distinct values went from {old.distinct:,} to {new.distinct:,}"
    if bool(old.default_rows) != bool(new.default_rows):
        yield "it now has a suspected default" if new.default_rows else "its suspected default is gone"
    if new.looks_like and new.looks_like != old.looks_like:
        yield f"its values now look like {new.looks_like}"


def _came_and_went(old: Collection[str], new: Collection[str], what: str) -> Iterator[tuple[str, str]]:
    yield from ((name, f"a new {what}") for name in new if name not in old)
    yield from ((name, f"the {what} is gone") for name in old if name not in new)
