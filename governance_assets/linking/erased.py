"""The people who were erased, known by a hash alone, and the sieve that keeps them out of the store."""

import json
import re
from functools import cache
from typing import Any

import polars as pl

from governance_assets.graph.facts import canonical, digest
from governance_assets.home import Home
from governance_assets.linking.events import Event, event_rows
from governance_assets.linking.store import Manifest

ERASED = "(erased)"
# A dotted name is one word, so that erasing the user `sales` leaves `sales.orders` alone.
_WORD = re.compile(r"\w(?:[\w.@\\-]*\w)?\$?")
_OF_DATA = re.compile(r"(table|column|schema|database|term|tag|policy|rule):\S")
# The properties that name who did something. Other text in a source is about data, and stays.
NAMING_KEYS = r"user|user_name|actor|author|owners?|stewards?|configuration|\w+_by"


def normalised(name: str) -> str:
    return " ".join(name.split()).lower()


def tombstone(home: Home, name: str) -> str:
    """The number of words tells how long a phrase must be to be worth hashing."""
    return f"{len(_WORD.findall(name))}:{digest(home.identity(), normalised(name))}"


class Erased:
    def __init__(self, home: Home, manifest: Manifest) -> None:
        marks, salt = [mark.split(":") for mark in manifest.erased], home.identity()
        self._lengths = sorted({int(words) for words, _ in marks} - {0}, reverse=True)
        hashes = {hashed for _, hashed in marks}
        self.is_one = cache(lambda name: digest(salt, normalised(name)) in hashes)

    def __bool__(self) -> bool:
        return bool(self._lengths)

    def scrubbed(self, text: str) -> str:
        if self.is_one(text):
            return ERASED
        if _OF_DATA.match(text):
            return text
        for length in self._lengths:
            words = list(_WORD.finditer(text))
            limit = len(text)
            for first, last in reversed(list(zip(words, words[length - 1 :], strict=False))):
                if last.end() <= limit and self.is_one(text[first.start() : last.end()]):
                    text, limit = text[: first.start()] + ERASED + text[last.end() :], first.start()
        return text

    def within(self, value: Any) -> Any:
        """Any JSON value, with its texts scrubbed."""
        match value:
            case str():
                return self.scrubbed(value)
            case list():
                return [self.within(item) for item in value]
            case dict():
                return {key: self.within(item) for key, item in value.items()}
        return value

    def _among(self, names: pl.Series, prefix: str = "") -> pl.Expr:
        distinct = names.drop_nulls().unique().cast(pl.String)
        own = distinct.filter(distinct.str.starts_with(prefix))
        theirs = [name for name in own if self.is_one(name.removeprefix(prefix))]
        return pl.col(names.name).cast(pl.String).is_in(theirs).fill_null(False)

    def executions(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(~self._among(rows["user"]))

    def sightings(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(~(self._among(rows["witness"]) & pl.col("is_person")))

    def rejects(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.with_columns(
            pl.col("reason").replace({r: self.scrubbed(r) for r in rows["reason"].unique()})
        )

    def facts(self, rows: pl.DataFrame, keys: str = NAMING_KEYS) -> pl.DataFrame:
        """Without their nodes and edges, and without their names under the properties that `keys` matches."""

        def scrubbed(text: str) -> str:
            old = json.loads(text)
            new = {
                key: self.within(value) if re.fullmatch(keys, key) else value for key, value in old.items()
            }
            return text if new == old else canonical(new)

        rows = rows.filter(~self._among(rows["uid"], "person:"), ~self._among(rows["target"], "person:"))
        texts = rows["properties"].filter(rows["properties"].str.contains(f'"({keys})":')).unique()
        changed = {text: new for text in texts if (new := scrubbed(text)) != text}
        return rows.with_columns(pl.col("properties").replace(changed)) if changed else rows

    def events(self, rows: pl.DataFrame) -> pl.DataFrame:
        return event_rows(self._event(Event.model_validate_json(text)) for text in rows["content"])

    def _event(self, event: Event) -> Event:
        for owned in (event.job, event.run and event.run.parent_job, *event.datasets.values()):
            if owned:
                owned.owners = [one for one in owned.owners if not self.is_one(one.partition(":")[2] or one)]
        if run := event.run:
            run.configuration = self.within(run.configuration)
            run.properties |= {
                key: self.scrubbed(name) for key, name in run.properties.items() if key == "user"
            }
        return event
