"""Expands `*`, `table.*` and `struct.*`, with their EXCEPT, REPLACE, RENAME and patterns."""

import re

from governance_assets.sql.ir import EACH, Expression, Star, spelling_of
from governance_assets.sql.relation import (
    UNKNOWN_COLUMNS,
    Field,
    Relation,
    UnknownColumns,
    as_gaps,
    field_of,
    flows_of,
    is_open,
    loose,
    untraced,
    without,
)
from governance_assets.sql.resolving.scope import BoundSource, Scope
from governance_assets.sql.resolving.values import Resolver

_ALL_BUT = re.compile(r"\^\(\?:\((.*)\)\?\+\.\+\)\$")


def expand(star: Star, scope: Scope, resolver: Resolver, clause: str) -> Relation:
    relation, is_struct = _columns(star, scope, resolver, clause)
    if any(isinstance(item, Field) for item in relation):
        relation = tuple(c for c in relation if not (c.hidden if isinstance(c, Field) else c.unlikely))
    relation = without(relation, star.without) if star.without else relation
    picked = _matching(relation, star.pattern) if star.pattern else relation
    if star.filtered or picked is None or (star.each and is_open(picked)):
        lost = as_gaps(flows_of(relation), "it is not known which of the columns it takes")
        return (UnknownColumns(flows=lost),)
    if is_struct:
        replaced = {loose(item.name) for item in star.replaced}
        for field in picked:
            if isinstance(field, Field) and loose(field.name) not in replaced:
                resolver.found.use(field, clause)
    for item in star.replaced:
        picked = _swapped(picked, item.name, resolver.value(item.value, scope, clause, item.name))
    for old, new in star.renamed:
        field = field_of(picked, old) or Field(old, untraced(picked, old))
        picked = _swapped(picked, old, field._replace(name=new))
    if star.each:
        return tuple(
            _made_of(one, star.each, scope, resolver, clause) for one in picked if isinstance(one, Field)
        )
    return picked


def _made_of(column: Field, each: Expression, scope: Scope, resolver: Resolver, clause: str) -> Field:
    inner = Scope(scope, sources=[BoundSource((), (column._replace(name=EACH),))])
    return resolver.value(each, inner, clause, column.name)


def _columns(star: Star, scope: Scope, resolver: Resolver, clause: str) -> tuple[Relation, bool]:
    """All that the star could give, and whether they are a struct's fields."""
    bound = scope.source(star.qualifier) if star.qualifier else None
    if star.of is not None:
        struct = resolver.value(star.of, scope, clause)
        if star.or_itself and not struct.members:
            return (struct,), False
    elif bound and not (bound.is_element and (element := bound.named(star.qualifier[-1]))):
        resolver.found.stars.update([bound.table] if bound.table else ())
        return bound.relation, False
    elif bound:
        struct = element[0]
    elif not star.qualifier:
        resolver.found.stars.update(one.table for one in scope.sources if one.table)
        return scope.star if scope.sources else UNKNOWN_COLUMNS, False
    elif found := scope.find(star.qualifier, "last"):
        struct = found
    else:
        resolver.found.ambiguous.add(".".join((*map(spelling_of, star.qualifier), "*")))
        struct = scope.untraced(star.qualifier)
    if not struct.members:
        resolver.found.use(struct, clause)
    return struct.members or (UnknownColumns((), struct.flows),), True


def _matching(relation: Relation, pattern: str) -> Relation | None:
    """None if the pattern cannot be applied. Polars' matcher takes linear time, whatever a log holds."""
    import polars as pl

    # Hive's `(a|b)?+.+` stands for all columns but these.
    all_but = _ALL_BUT.fullmatch(pattern.removeprefix("(?i)"))
    negated = bool(all_but) != pattern.startswith("!")
    pattern = f"(?i)^(?:{all_but[1]})$" if all_but else pattern.removeprefix("!")
    names = pl.Series(
        [spelling_of(c.name) if isinstance(c, Field) else None for c in relation], dtype=pl.String
    )
    try:
        found = names.str.contains(pattern)
    except pl.exceptions.PolarsError:
        return None
    # Whichever unknown column is named later must have matched.
    return tuple(item for item, fits in zip(relation, found, strict=True) if fits is None or fits != negated)


def _swapped(relation: Relation, name: str, new: Field) -> Relation:
    swapped = tuple(new if isinstance(c, Field) and loose(c.name) == loose(name) else c for c in relation)
    return swapped if any(item is new for item in swapped) else (*without(relation, [name]), new)
