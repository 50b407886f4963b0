"""A column that its table computes from others has the lineage of an UPDATE that sets it."""

from collections.abc import Iterator, Sequence

from governance_assets.sql.tokens import (
    Token,
    closing,
    comma_separated,
    first_of,
    is_name,
    keywords,
    tag_at,
    words,
)

_COMPUTES = words("AS MATERIALIZED ALIAS")
_NO_VALUE = words("IDENTITY ROW TRANSACTION_ID SEQUENCE_NUMBER SELECT WITH")
_AFTER_VALUE = words("PERSISTED STORED VIRTUAL COMMENT CODEC TTL CONSTRAINT PRIMARY UNIQUE")
_BEFORE_COLUMN = words("ADD COLUMN IF NOT EXISTS")


def computed_value(clauses: Sequence[Token]) -> Sequence[Token]:
    """The expression among what follows a column's name, if it has one that names a column."""
    start = first_of(clauses, _COMPUTES) + 1
    if tag_at(clauses, start) in _NO_VALUE or tag_at(clauses, start + 1) in ("SELECT", "WITH"):
        return ()
    is_standard = tag_at(clauses, start) == "(" and start > 1
    end = closing(clauses, start) + 1 if is_standard else first_of(clauses, _AFTER_VALUE, start)
    value = clauses[start:end]
    return value if any(is_name(t) and tag_at(value, at + 1) != "(" for at, t in enumerate(value)) else ()


def computing_updates(table: list[Token], rest: list[Token]) -> Iterator[list[Token]]:
    """For a CREATE TABLE or an ALTER TABLE, in which `rest` follows the table's name."""
    if tag_at(rest, 0) not in ("(", "ADD") or tag_at(rest, 1) in ("SELECT", "WITH", "("):
        return
    for item in comma_separated(rest[1 : closing(rest, 0)] if rest[0].tag == "(" else rest):
        name = next((at for at, token in enumerate(item) if token.tag not in _BEFORE_COLUMN), len(item))
        if (value := computed_value(item[name + 1 :])) and is_name(item[name]):
            yield [*keywords("UPDATE"), *table, *keywords("SET"), item[name], *keywords("="), *value]
