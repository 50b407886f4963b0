"""The files, APIs, databases and topics that specs read, as external assets."""

import re
from collections.abc import Iterable
from pathlib import PurePath
from typing import Any

import dagster as dg

from governance_assets.pipeline.quality_spec import QualitySpec, datasets_of
from governance_assets.pipeline.source_spec import SourceSpec
from governance_assets.pipeline.spec import Spec
from governance_assets.pipeline.spec_file import SpecFile

_KINDS = {"csv": "csv", "tsv": "csv", "json": "json", "jsonl": "json", "parquet": "parquet", "xlsx": "excel"}
_SCHEMES = {"postgresql": "postgres", "https": "http"}


def pipeline_inputs(file: SpecFile[Spec], group: str) -> list[dg.AssetSpec]:
    places = {name: q.http.url if q.http else q.file for name, q in file.spec.retrieve.queries.items()}
    return [_input(file, [name], [place], group) for name, place in places.items() if place]


def source_inputs(file: SpecFile[SourceSpec]) -> list[dg.AssetSpec]:
    topics = [file.spec.kafka.label] if file.spec.kafka else []
    return [_input(file, [], [*file.spec.path, *topics], "sources")]


def quality_inputs(file: SpecFile[QualitySpec]) -> list[dg.AssetSpec]:
    paths = dict.fromkeys(dataset.path for dataset in datasets_of(file).values() if dataset.path)
    return [_input(file, [], paths, "quality")] if paths else []


def _input(file: SpecFile[Any], key: list[str], places: Iterable[str], group: str) -> dg.AssetSpec:
    shown = {_without_login(file.document.redact(place)): _kind(place) for place in places}
    return dg.AssetSpec(
        [*file.name.split("/"), "input", *key],
        description=f"What `{file.name}` reads from {', '.join(f'`{place}`' for place in shown)}.",
        group_name=group,
        kinds=set(sorted(set(shown.values()))[:10]),
    )


def _without_login(place: str) -> str:
    """The user's part of an address, and its query, may hold a password or a key."""
    return re.sub(r"://.*@", "://", place, flags=re.DOTALL).partition("?")[0] if "://" in place else place


def _kind(place: str) -> str:
    if scheme := re.match(r"([a-z]{1,20})[\w+]*://", place.lower()):
        return _SCHEMES.get(scheme[1], scheme[1])
    return _KINDS.get(PurePath(place).suffix[1:].lower(), "file")
