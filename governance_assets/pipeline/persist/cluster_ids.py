"""Stable cluster ids: a cluster keeps its id from run to run while most of its members stay."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Set

from governance_assets.graph.facts import digest, node_uid


def cluster_uids(
    spec: str, label: str, members: Mapping[str, Set[str]], before: Mapping[str, Set[str]]
) -> dict[str, str]:
    """The uid of each cluster by its key. `before` holds the members of the current ones, by uid."""
    was_in = defaultdict(list)
    for uid, old in before.items():
        for member in old:
            was_in[member].append(uid)
    matches = []
    for key, new in members.items():
        for uid, shared in Counter(uid for member in new for uid in was_in[member]).items():
            if 2 * shared > min(len(new), len(before[uid])):
                matches.append((-shared / (len(new) + len(before[uid]) - shared), uid, key))
    uids: dict[str, str] = {}
    taken: set[str] = set()
    for _, uid, key in sorted(matches):
        if key not in uids and uid not in taken:
            uids[key] = uid
            taken.add(uid)
    for key in sorted(members.keys() - uids.keys()):
        uid = node_uid(label, digest(spec, *sorted(members[key] or {key})))
        # An older cluster may have begun with these very members, and drifted since.
        while uid in taken:
            uid = node_uid(label, digest(uid))
        uids[key] = uid
        taken.add(uid)
    return uids
