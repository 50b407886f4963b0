"""The gaps in lineage as a list for people, and those that lie on a trace."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass

from governance_assets.catalog.lineage.trace import Trace
from governance_assets.graph.facts import node_uid
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.gaps import Gap, all_gaps
from governance_assets.graph.rules.sensitivity import POSSIBLY_SENSITIVE, sensitive_assets
from governance_assets.sql.names import ColumnName


@dataclass(frozen=True)
class ListedGap:
    name: str
    reason: str
    via: str
    sensitive: bool
    """Whether sensitive data reaches it, or may."""
    sources: list[str]
    """The tables that it may take values from."""
    uid: str
    via_uid: str


def listed_gaps(model: ReadModel, name: str | None = None) -> list[ListedGap]:
    """With a name, those in that asset, and those that its values may go into."""
    gaps = all_gaps(model)
    if name:
        uids = [model.names.find(name).uid]
        gaps = [
            *gaps_into(gaps, uids, with_columns=True),
            *gaps_out_of(gaps, uids),
            *(g for g in gaps if g.via in uids),
        ]
    return described(model, gaps)


def gaps_on(model: ReadModel, trace: Trace) -> list[ListedGap]:
    """Where a trace may go on unseen."""
    reached = {*trace.roots, *(uid for hop in trace.hops for uid in (hop.source_uid, hop.target_uid))}
    gaps = all_gaps(model)
    found = (
        gaps_into(gaps, reached)
        if trace.upstream
        else [g for g in gaps_out_of(gaps, reached) if not _is_known(g, reached)]
    )
    return described(model, found)


def gaps_into(gaps: Iterable[Gap], uids: Collection[str], *, with_columns: bool = False) -> list[Gap]:
    """Those that may hide a source of these tables and columns."""
    wanted = {*uids, *map(_table_of, uids)}
    return [gap for gap in gaps if gap.asset in wanted or (with_columns and _table_of(gap.asset) in uids)]


def gaps_out_of(gaps: Iterable[Gap], uids: Collection[str]) -> list[Gap]:
    """Those that may take values from these tables and columns."""
    of_table = defaultdict(list)
    for uid in uids:
        of_table[_table_of(uid)].append(uid)
    return [
        gap
        for gap in gaps
        if any(uid == gap.source or gap.may_take(uid) for uid in of_table.get(gap.source or "", ()))
    ]


def described(model: ReadModel, gaps: Collection[Gap]) -> list[ListedGap]:
    """One for each asset, reason and query, first those that sensitive data reaches."""
    if not gaps:
        return []
    possibly = model.pairs("TAGGED", targets=[node_uid("Tag", POSSIBLY_SENSITIVE)])["source"]
    # A table is marked for one of its columns too, which tells nothing of the others.
    in_columns = {_table_of(uid) for uid in possibly if uid.startswith("column:")}
    reached = set(gaps_out_of(gaps, {*sensitive_assets(model), *(set(possibly) - in_columns)}))
    alike = defaultdict(list)
    for gap in gaps:
        alike[gap.asset, gap.reason, gap.via].append(gap)
    names = model.names.of({uid for gap in gaps for uid in (gap.asset, gap.via, gap.source) if uid})
    listed = [
        ListedGap(
            names[asset],
            reason,
            names.get(via, via),
            not reached.isdisjoint(some),
            sorted({names[g.source] for g in some if g.source}),
            asset,
            via,
        )
        for (asset, reason, via), some in alike.items()
    ]
    return sorted(
        listed, key=lambda one: (not one.sensitive, not one.sources, one.name, one.reason, one.via_uid)
    )


def _is_known(gap: Gap, reached: Collection[str]) -> bool:
    return gap.asset in reached or (gap.source in reached and _table_of(gap.asset) in reached)


def _table_of(uid: str) -> str:
    return ColumnName.from_uid(uid).table.uid if uid.startswith("column:") else uid
