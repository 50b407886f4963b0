"""The tables and columns that were known only from an erased person's queries."""

import re

import polars as pl

from governance_assets.graph.facts import IS_NODE
from governance_assets.graph.journal import Journal
from governance_assets.graph.model import ReadModel
from governance_assets.graph.schema import Label

_LABELS: tuple[Label, ...] = ("Database", "Schema", "Table", "Column", "Exposure")
# A plain word such as `notes` has other meanings, so it is not looked for in text.
_DISTINCTIVE = re.compile(r"\w[._/]\w")


def lost_assets(model: ReadModel, journal: Journal, since: int) -> dict[str, str]:
    """The uids that went after `since`, each with its name, which is empty if it can mean something else.

    What a source or a steward has ever spoken of was not known from their queries alone.
    """
    is_asset = IS_NODE & pl.col("label").is_in(_LABELS)
    retracted = journal.changes(since).filter(is_asset, pl.col("properties").is_null()).select("uid").unique()
    gone = set(retracted.collect()["uid"]) - set(model.labelled(*_LABELS))
    stated = journal.changes().filter(
        pl.col("origin").str.contains("^(source|steward):"),
        ~pl.col("label").is_in(["ABOUT", "RECOMMENDS"]),
        pl.col("uid").is_in(list(gone)) | pl.col("target").is_in(list(gone)),
    )
    ends = stated.select("uid", "target").collect()
    names = model.at(since).names.of(gone - {*ends["uid"], *ends["target"]})
    remaining = [name.lower().split(".") for name in model.names.nodes["name"]] if names else []
    taken = {".".join(parts[start:]) for parts in remaining for start in range(len(parts))}
    return {
        uid: name if _DISTINCTIVE.search(name) and name.lower() not in taken else ""
        for uid, name in names.items()
    }
