"""The values of a JSON file, for the connectors that need them whole and not as rows."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from itertools import islice
from typing import Any

from governance_assets.ingest.connectors.connector import Input, Unrecognised
from governance_assets.ingest.connectors.events.messages import Place, unwrapped
from governance_assets.ingest.files.json_rows import json_values
from governance_assets.ingest.files.table import BadRow
from governance_assets.ingest.store.connector_output import ConnectorOutput

_LOOKED_AT = 50


def begins_with(source: Input, sign: str, fits: Callable[[Any], bool]) -> bool:
    """`sign` is a pattern that spares other JSON files from being decoded."""
    if source.format != "json" or not re.search(sign, source.head):
        return False
    with closing(json_values(source.file)) as values:
        items = (item for line, value, _ in values for item, _ in unwrapped(value, Place(line)))
        return any(map(fits, islice(items, _LOOKED_AT)))


def values_in(source: Input, output: ConnectorOutput) -> Iterator[tuple[Any, Place]]:
    """What is not JSON joins the output's rejects."""
    if source.format != "json":
        raise Unrecognised(
            f"{source.label}: it cannot be read as {output.kind}, since it is not JSON. "
            "Write one object on each line, or an array of them."
        )
    for line, value, _ in json_values(source.file):
        if isinstance(value, BadRow):
            Place(line).reject(output, value.reason)
        else:
            yield from unwrapped(value, Place(line))
