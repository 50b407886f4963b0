"""Adds the JSON values of a file or a topic to an output: OpenLineage events, change sets, nodes, edges."""

import re
from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from datetime import datetime
from itertools import islice
from typing import Any

from governance_assets.ingest.connectors.connector import Input, Options, Unrecognised
from governance_assets.ingest.connectors.events.elements import element
from governance_assets.ingest.connectors.events.json_access import Invalid, moment, text
from governance_assets.ingest.connectors.events.lineage_event import lineage_event
from governance_assets.ingest.files.json_rows import json_values
from governance_assets.ingest.files.table import BadRow
from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject

VERSION = 1
_PARTS = ("nodes", "edges")

_LOOKED_AT = 50


@dataclass(frozen=True)
class Place:
    line: int
    words: str = ""
    """They go before a reject's reason, where a line holds many records."""
    at: str = ""
    """Identifies a message that has no time and no id of its own."""

    def within(self, words: str) -> "Place":
        return Place(self.line, f"{self.words}{words}: ", self.at)

    def reject(self, output: ConnectorOutput, reason: object) -> None:
        output.rejects.append(Reject(self.line, f"{self.words}{reason}"))


def is_change_set(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(value.get(part), list) for part in _PARTS)


def unwrapped(value: Any, place: Place) -> Iterator[tuple[Any, Place]]:
    """The items of an array, or of the page of events that a lineage server answers with."""
    items = value.get("events") if isinstance(value, dict) else value
    if isinstance(items, list):
        yield from ((item, place.within(f"item {number}")) for number, item in enumerate(items, 1))
    else:
        yield value, place


def add_event(value: Any, place: Place, output: ConnectorOutput, options: Options) -> None:
    try:
        output.events.append(lineage_event(value, options))
        output.event_lines.append(place.line)
    except Invalid as reason:
        place.reject(output, reason)
    except RecursionError:
        place.reject(output, "the JSON is nested too deeply")


def add_changes(value: Any, place: Place, output: ConnectorOutput, options: Options) -> None:
    """A change set with a time tells of a change, so it makes the output add to what the source holds."""
    if not is_change_set(value):
        _add_element(value, place, None, output, options)
        return
    at = moment(value.get("time"), options.timezone)
    if value.get("version", VERSION) != VERSION:
        place.reject(output, f"only version {VERSION} of change sets can be read: upgrade governance-assets")
    elif value.get("time") is not None and not at:
        place.reject(output, "`time` must be a time such as 2024-03-01T09:30:00Z")
    elif not all(isinstance(value.get(part), list | None) for part in _PARTS):
        place.reject(output, "`nodes` and `edges` must be lists")
    else:
        output.snapshot &= at is None
        place = Place(place.line, place.words, "" if at else text(value, "id") or place.at)
        for part in _PARTS:
            for number, item in enumerate(value.get(part) or (), 1):
                _add_element(item, place.within(f"{part[:-1]} {number}"), at, output, options)


def _add_element(
    value: Any, place: Place, at: datetime | None, output: ConnectorOutput, options: Options
) -> None:
    try:
        record = element(value, at, options)
    except Invalid as reason:
        place.reject(output, reason)
    except RecursionError:
        place.reject(output, "the JSON is nested too deeply")
    else:
        record.id, record.line, record.place = place.at, place.line, place.words
        output.records.append(record)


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
    for line, value, _ in json_values(source.file, output.lines_passed):
        if isinstance(value, BadRow):
            Place(line).reject(output, value.reason)
        else:
            yield from unwrapped(value, Place(line))
