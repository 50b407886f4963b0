"""Which tables and columns are sensitive."""

import json
import re

import polars as pl

from governance_assets.graph.journal import Journal
from governance_assets.graph.projection import current

_SENSITIVE = re.compile(
    r"(?<![a-z])(?<!non.)(?<!not.)(?<!no.)"
    r"(pii|pci|phi|spi|gdpr|hipaa|sensitive|confidential|restricted|secret|personal|private)(?![a-z])"
)


def is_sensitive_tag(name: str, declared: object = None) -> bool:
    """A tag's own `sensitive` property decides. Without one, its name does."""
    if declared is not None:
        return str(declared).lower() in ("true", "yes", "1")
    return bool(_SENSITIVE.search(name.lower()))


def sensitive_tags(journal: Journal, at: int | None = None) -> list[str]:
    """Their uids. Specs get them as `$sensitive_tags`."""
    rows = current(journal, pl.col("label") == "Tag", at)["uid", "properties"].rows()
    tags = {uid: json.loads(text) for uid, text in rows}
    return sorted(
        uid for uid, tag in tags.items() if is_sensitive_tag(tag.get("name", uid), tag.get("sensitive"))
    )


def sensitive_assets(journal: Journal, at: int | None = None) -> set[str]:
    """The uids of the tables and columns with a sensitive tag: their own, a term's, or their table's."""
    label = pl.col("label")
    in_table = (label == "PART_OF") & pl.col("uid").str.starts_with("column:")
    graph = current(journal, label.is_in(["Tag", "TAGGED", "IS_A", "ASSIGNED_TO"]), at)
    found = set(sensitive_tags(journal, at))
    # A tag reaches what it is on, a term its narrower terms and its assets, and a table its columns.
    assigned = label == "ASSIGNED_TO"
    steps = graph.filter(label != "Tag").select(
        giver=pl.when(assigned).then("uid").otherwise("target"),
        taker=pl.when(assigned).then("target").otherwise("uid"),
    )
    steps = pl.concat([steps, journal.asserted(in_table, at).select(giver="target", taker="uid")])
    new = set(found)
    while new:
        new = set(steps.filter(pl.col("giver").is_in(list(new)))["taker"]) - found
        found |= new
    return {uid for uid in found if uid.startswith(("table:", "column:"))}
