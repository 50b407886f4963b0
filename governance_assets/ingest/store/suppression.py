"""The suppression list: keeps erased people, known by a hash alone, out of later loads and imports."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Self

import polars as pl

from governance_assets.graph.change_set import ChangeSet
from governance_assets.graph.facts import IS_NODE, canonical, digest
from governance_assets.graph.rules.people import LOGIN_OF
from governance_assets.graph.schema import CORE_LABELS, ERASED
from governance_assets.home import Home
from governance_assets.ingest.store.events import Event, event_rows
from governance_assets.ingest.store.source_store import USER_KEY, Manifest

# A dotted name is one word, so that erasing the user `sales` leaves `sales.orders` alone.
_WORD = re.compile(r"\w(?:[\w.@\\-]*\w)?\$?")
_OF_DATA = re.compile(r"(table|column|schema|database|term|tag|policy|rule):\S")
# The properties that name who did something. Other text in a source is about data, and stays.
NAMING_KEYS = r"user|user_name|actor|author|owners?|stewards?|configuration|through|allowed|\w+_by|meta_\w+"
# The properties that can name a person, by kind of origin. A spec may put a name under any key.
_KEYS = {"spec": r"\w+", "steward": f"{NAMING_KEYS}|evidence|reason"}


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

    def is_person(self, uid: str) -> bool:
        return uid.startswith("person:") and self.is_one(uid.removeprefix("person:"))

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
        return rows.filter(~self._among(rows["user"]), ~self._among(rows["named_user"]))

    def occurrences(self, rows: pl.DataFrame) -> pl.DataFrame:
        return rows.filter(~(self._among(rows[USER_KEY]) & pl.col("is_person")))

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
        if (is_login := rows["label"] == "Login").any():
            said = (
                rows["properties"].set(~is_login, None).str.json_path_match(f"$.{LOGIN_OF}").alias(LOGIN_OF)
            )
            rows = rows.with_columns(said).filter(~self._among(said)).drop(LOGIN_OF)
        # A grantee counts as a role until a source names the person.
        for prefix in ("login:", "grantee:", "role:"):
            rows = rows.filter(~self._among(rows["uid"], prefix))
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


@dataclass(frozen=True)
class Traces:
    """What change sets hold of erased people, beyond their own nodes and edges."""

    erased: Erased
    results: list[str]
    """The assets that only they used, the recommendations about either, and what specs named after them."""
    queries: list[str]
    """The queries that nobody else ran, and the roles that nobody else had."""

    @classmethod
    def found_in(cls, changes: pl.LazyFrame, erased: Erased, assets: Collection[str] = ()) -> Self:
        def distinct(where: pl.Expr) -> pl.DataFrame:
            return changes.filter(where).select("uid", "target").unique().collect()

        is_theirs = erased.is_person
        label, origin = pl.col("label"), pl.col("origin")
        about = distinct(label.is_in(["ABOUT", "RECOMMENDS"]))
        learned = distinct(IS_NODE & origin.str.starts_with("spec:") & ~label.is_in(list(CORE_LABELS)))
        keys = ((uid, uid.partition(":")[2]) for uid in learned["uid"])
        results = {*assets, *(uid for uid, to in about.iter_rows() if is_theirs(to) or to in assets)}
        results |= {uid for uid, key in keys if erased.scrubbed(key) != key}
        used = distinct(label.is_in(["ISSUED", "MEMBER_OF"]) & origin.str.starts_with("usage:logs"))
        theirs = pl.col("uid").is_in([uid for uid in used["uid"].unique() if is_theirs(uid)])
        queries = used.group_by("target").agg(only=theirs.all()).filter("only")["target"]
        return cls(erased, sorted(results), sorted(queries))

    def removed(self, change_set: ChangeSet, changes: pl.DataFrame) -> tuple[ChangeSet, pl.DataFrame]:
        gone = self.results + self.queries * change_set.origin.startswith("usage:logs")
        via = pl.col("key").str.extract(r'"via":"([^"]*)"').fill_null("")
        kept = changes.filter(
            ~pl.any_horizontal(end.is_in(gone) for end in (pl.col("uid"), pl.col("target"), via))
        )
        said = {key: self.erased.within(getattr(change_set, key)) for key in ("actor", "reason")}
        if moved := json.loads(change_set.provenance.get("moved", "{}")):
            others = {a: b for a, b in moved.items() if not any(map(self.erased.is_person, (a, b)))}
            said["provenance"] = {**change_set.provenance, "moved": json.dumps(others)}
        keys = _KEYS.get(change_set.origin.partition(":")[0], NAMING_KEYS)
        return replace(change_set, **said), self.erased.facts(kept, keys)
