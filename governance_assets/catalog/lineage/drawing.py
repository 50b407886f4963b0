"""A trace as a tree of text, or as a Mermaid flowchart."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from datetime import date, datetime
from typing import Any

from governance_assets.catalog.lineage.trace import Hop, Trace

_WIDEST, _DEEPEST = 110, 30


def when(at: datetime | date | None) -> str:
    return f"{at:%Y-%m-%d %H:%M}" if isinstance(at, datetime) else str(at or "")


def pairs(values: Mapping[str, Any]) -> str:
    return ", ".join(f"{key}={value}" for key, value in values.items())


def tree(trace: Trace) -> Iterator[str]:
    """Each asset is unfolded once, at its least depth."""
    branches: dict[str, dict[str, list[Hop]]] = defaultdict(lambda: defaultdict(list))
    parents = dict.fromkeys(trace.roots, "")
    for hop in trace.hops:
        near, far = (hop.target_uid, hop.source_uid) if trace.upstream else (hop.source_uid, hop.target_uid)
        branches[near][far].append(hop)
        parents.setdefault(far, near)

    def below(near: str, indent: str) -> list[tuple[str, str, str, bool]]:
        return [(near, far, indent, place == 0) for place, far in enumerate(reversed(branches.get(near, {})))]

    for root, name in trace.roots.items():
        if root in branches:
            yield name
        waiting = below(root, "")
        previous: list[str] = []
        while waiting:
            near, far, indent, last = waiting.pop()
            hops, unfolds = branches[near][far], parents[far] == near
            name = hops[0].source if trace.upstream else hops[0].target
            again = "  (continued elsewhere in the tree)" * (not unfolds and far in branches)
            yield f"{indent}{'└─' if last else '├─'}{'<' if trace.upstream else '>'} {name}{again}"
            inner = (indent + ("    " if last else "│   "))[-4 * _DEEPEST :]
            bar = "│ " if unfolds and far in branches else "  "
            details = [line for hop in hops for line in _details(hop)]
            repeats = len(details) > 1 and details == previous
            yield from (f"{inner}{bar}{line}" for line in (["as above"] if repeats else details))
            previous = details
            waiting += below(far, inner) if unfolds else []


def mermaid(trace: Trace) -> Iterator[str]:
    names = {hop.source_uid: hop.source for hop in trace.hops} | {h.target_uid: h.target for h in trace.hops}
    names = names or trace.roots
    ids = {uid: f"n{place}" for place, uid in enumerate(names)}
    yield "flowchart LR"
    yield from (f'  {ids[uid]}["{_escaped(name)}"]' for uid, name in names.items())
    for hop in trace.hops:
        label = _escaped(_short(hop.expression or hop.via or "", 50))
        yield f"""  {ids[hop.source_uid]} -->{f'|"{label}"|' if label else ""} {ids[hop.target_uid]}"""


def _details(hop: Hop) -> Iterator[str]:
    if hop.expression:
        yield _short(f"= {hop.expression}")
    if hop.via:
        yield _short(f"{hop.via_kind or 'via'} {hop.via}")
    if hop.executions:
        times = " to ".join(dict.fromkeys([when(hop.first_at), when(hop.last_at)]))
        count = "once" if hop.executions == 1 else f"{hop.executions:,} times"
        yield _short(f"{count}, {times}" + f", by {', '.join(hop.who)}" * bool(hop.who))
    if hop.runs:
        settings = f" with {pairs(hop.configuration)}" * bool(hop.configuration)
        yield _short(f"{'last ' * (hop.executions > 1)}run {hop.runs[0].id}{settings}", 2 * _WIDEST)


def _short(text: str, widest: int = _WIDEST) -> str:
    text = " ".join(text.split())
    return text if len(text) <= widest else text[: widest - 1] + "…"


def _escaped(text: str) -> str:
    return re.sub(r"""["#<>&|`%\\\n\r]""", lambda found: f"#{ord(found[0])};", text)
