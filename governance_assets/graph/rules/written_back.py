"""How this product marks what it writes into other systems, so that loading it again changes nothing."""

import re
from typing import Final

META_KEY: Final = "governance_assets"
"""The key of dbt's `meta` that lists what was written into that entry."""
OWNER_KEYS = ("owners", "teams", "inherited_owners")
"""The lists under it that make up `meta.owner`, in order."""
ACCEPTED, INHERITED = "governance:accepted", "governance:inherited"
"""The values of a warehouse's tags, and the sources of OpenLineage's."""
WRITTEN_BACK: Final = "written_back"
"""The property of an edge that a source only repeats from a steward."""
_SUFFIX = re.compile(r"\s*\[governance: [^\[\]]*\]\s*\Z")


def with_suffix(comment: str, labels: str) -> str:
    plain = labels.replace("[", "(").replace("]", ")")
    return f"{comment} [governance: {plain}]".lstrip() if labels else comment


def without_suffix(comment: str) -> str:
    return _SUFFIX.sub("", comment) if "[governance: " in comment else comment
