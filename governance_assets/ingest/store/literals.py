"""The literals that suggestions may offer. They live beside the sources, and never reach the journal.

Each source keeps occurrences: who compared which column with a value, of which only a keyed hash is stored.
The value itself is written once a third distinct user has used it, from the log that is then being read.
"""

import secrets
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from hashlib import blake2b

import polars as pl

from governance_assets.graph.facts import repeated
from governance_assets.ingest.store.segments import Segments
from governance_assets.ingest.store.source_store import (
    OCCURRENCES,
    OCCURRENCES_FILE,
    USER_KEY,
    VALUES,
    Manifest,
    Source,
    Store,
)
from governance_assets.sql.catalogue import Catalogue, Context
from governance_assets.sql.names import ColumnName, TableName, loosely

MIN_DISTINCT_USERS = 3
_PLACE = ["dialect", "database", "schema", "tables", "column"]
# Occurrences before their values are hashed. A log has millions, so names are held as codes.
SEEN = pl.Schema(
    {
        **dict.fromkeys((*_PLACE, "operator", USER_KEY), pl.Categorical()),
        "is_person": pl.Boolean(),
        "value": pl.String(),
    }
)
_COUNTS = {
    "people": pl.col(USER_KEY).filter("is_person").n_unique(),
    "shapes": pl.col(USER_KEY).filter(~pl.col("is_person")).n_unique(),
}
# Names with these may be spelled in ways that a plain search would miss.
_QUOTE_OR_FOREIGN = r'["`\[]|[^\x00-\x7f]'
_IS_COMMON = (pl.col("people") >= MIN_DISTINCT_USERS) | (pl.col("shapes") >= MIN_DISTINCT_USERS)


def add_occurrences(store: Store, manifest: Manifest, source: Source, seen: Segments) -> Segments:
    """Returns the values by hash, for `keep_common` to choose from."""
    manifest.literal_key = manifest.literal_key or secrets.token_hex(16)
    keyed = blake2b(key=manifest.literal_key.encode(), digest_size=8)

    def hashed(text: str) -> bytes:
        one = keyed.copy()
        one.update(text.encode())
        return one.digest()

    occurrences, all_values = Segments(OCCURRENCES), Segments(VALUES)
    for rows in seen:
        values = rows.select("column", "value").unique()
        texts = values.select(pl.concat_str("column", "value", separator="\0")).to_series()
        values = values.with_columns(hash=pl.Series(map(hashed, texts), dtype=pl.Binary))
        occurrences.add(rows.join(values, on=["column", "value"]).select(*OCCURRENCES).cast(OCCURRENCES))
        all_values.add(values)
    store.append(source.occurrences, OCCURRENCES_FILE, occurrences.lazy())
    return all_values


def keep_common(store: Store, manifest: Manifest, at_hand: Sequence[Segments] = ()) -> None:
    """Makes the stored values those that have enough distinct users now."""
    old = store.scan(manifest.literals, VALUES).collect()
    occurrences = _occurrences(store, manifest).select("hash", USER_KEY, "is_person")
    # Most values, such as ids, occur once.
    is_frequent = repeated(occurrences, pl.col("hash"), MIN_DISTINCT_USERS)
    values = pl.concat([old.lazy(), *(one.lazy() for one in at_hand)])
    known = values.filter(is_frequent).unique("hash").collect().lazy()
    counted = (
        occurrences.join(known, "hash", "semi")
        .unique()
        .group_by("hash")
        .agg(people=pl.col("is_person").sum(), shapes=(~pl.col("is_person")).sum())
    )
    new = known.join(counted.filter(_IS_COMMON), on="hash", how="semi").sort("hash").collect()
    if not new.equals(old):
        manifest.literals = [store.write("literals", new)] if len(new) else []


def purge(store: Store, tables: Collection[TableName], sensitive: Collection[str]) -> int:
    """Removes from disk the values and hashes seen with these tables and columns, given by uid.

    Use it under the writer's lock. Returns how many occurrences went.
    """
    manifest = store.manifest()
    columns = [ColumnName.from_uid(uid) for uid in sensitive if uid.startswith("column:")]
    owners: dict[str, set[TableName]] = defaultdict(set)
    for column in columns:
        owners[loosely(column.key)].add(column.table)
    # Resolving a place takes time, and most are in no doubt.
    words = [TableName.from_uid(uid).last_part for uid in sensitive if uid.startswith("table:")]
    is_suspect = pl.col("column").is_in(list(owners))
    if words:
        is_suspect |= pl.col("tables").str.contains(_QUOTE_OR_FOREIGN)
        is_suspect |= pl.col("tables").str.contains_any(words, ascii_case_insensitive=True)
    places = _places(_occurrences(store, manifest).filter(is_suspect), tables)
    # Where the SQL does not say whose column it is, one sensitive candidate is enough.
    doomed = [
        place
        for place, found in places.items()
        if any(table.uid in sensitive or table in owners[place[-1]] for table in found)
        or (not found and owners[place[-1]])
    ]
    if not doomed:
        return 0
    gone, frame = 0, pl.LazyFrame(doomed, dict.fromkeys(_PLACE, pl.String), orient="row")
    for source in manifest.sources.values():
        for index, file in enumerate(source.occurrences):
            old = store.scan([file], OCCURRENCES)
            if count := old.filter(is_suspect).join(frame, _PLACE, "semi").select(pl.len()).collect().item():
                source.occurrences[index] = store.write(OCCURRENCES_FILE, old.join(frame, _PLACE, "anti"))
                gone += count
    keep_common(store, manifest)
    store.commit(manifest)
    return gone


def common_literals(
    store: Store, tables: Collection[TableName], column_uid: Callable[[TableName, str], str | None]
) -> pl.DataFrame:
    """`uid`, `operator`, `value`, `people` and `shapes`, the commonest first."""
    manifest = store.manifest()
    seen = _occurrences(store, manifest).join(store.scan(manifest.literals, VALUES), on="hash").collect()
    resolved = []
    for place, found in _places(seen.lazy(), tables).items():
        uids = {uid for table in found if (uid := column_uid(table, place[-1]))}
        if len(uids) == 1:
            resolved.append((*place, *uids))
    named = seen.join(
        pl.DataFrame(resolved, dict.fromkeys([*_PLACE, "uid"], pl.String), orient="row"), _PLACE
    )
    common = named.group_by("uid", "value").agg(**_COUNTS).filter(_IS_COMMON)
    return (
        named.join(common, on=["uid", "value"], how="semi")
        .group_by("uid", "operator", "value")
        .agg(**_COUNTS)
        .sort(pl.col("people") + pl.col("shapes"), "operator", "value", descending=[True, False, False])
    )


def _occurrences(store: Store, manifest: Manifest) -> pl.LazyFrame:
    """One person's logins count as one user."""
    files = (file for source in manifest.sources.values() for file in source.occurrences)
    found = store.scan(files, OCCURRENCES)
    return found.with_columns(pl.col(USER_KEY).replace(manifest.logins)) if manifest.logins else found


def _places(
    occurrences: pl.LazyFrame, tables: Collection[TableName]
) -> dict[tuple[str, ...], list[TableName]]:
    """The tables that each place can mean. Names are kept as written, so the catalogue may come later."""
    places = occurrences.select(_PLACE).unique().collect().rows()
    catalogue = Catalogue(dict.fromkeys(tables, ()) if places else None)
    return {
        place: [
            table
            for written in place[3].split("\n")
            if (name := TableName.parse(written, place[0])).keys
            for table in catalogue.candidates(name, Context(*place[:3]))
        ]
        for place in places
    }
