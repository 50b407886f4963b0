"""Lists the loads and their rejects, for `governance sources` and `governance rejects`."""

import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.home import Home
from governance_assets.ingest.store.source_store import REJECTS, Manifest, Store


def manifest_of(home: Home) -> Manifest:
    return Store(home).manifest() if home.exists else Manifest()


def sources_named(manifest: Manifest, word: str) -> list[str]:
    """By name; else those that were loaded wholly from a file, a folder or a URL."""
    if word in manifest.sources:
        return [word]
    path = Path(os.path.abspath(word))  # noqa: PTH100 (the manifest keeps links unresolved)
    return [
        name
        for name, source in manifest.sources.items()
        if word
        and source.loads
        and all(key == word or Path(key).is_relative_to(path) for key in source.loads)
    ]


def loads(home: Home) -> list[dict[str, Any]]:
    """The last load of each file or URL."""
    return [
        {
            "source": name,
            "path": path,
            **load.model_dump(exclude={"rejects", "stamp", "offsets", "watermarks"}),
            "sample": source.sample,
        }
        for name, source in manifest_of(home).sources.items()
        for path, load in source.loads.items()
    ]


def rejects(home: Home, sources: Collection[str]) -> pl.DataFrame:
    """Those of the named sources, or of all if none is named."""
    found = [
        Store(home).scan([load.rejects], REJECTS).select(pl.lit(name).alias("source"), pl.all()).collect()
        for name, source in manifest_of(home).sources.items()
        for load in source.loads.values()
        if load.rejects and (name in sources or not sources)
    ]
    return pl.concat([pl.DataFrame(schema={"source": pl.String, **REJECTS}), *found])
