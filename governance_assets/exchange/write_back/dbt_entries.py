"""Puts metadata into the entry of a dbt model, source table or column, with a list of what was put there.

That list, under `meta`, is the only record. So it travels with the project's branches and clones.
"""

import re
from dataclasses import dataclass, replace
from typing import Any

from governance_assets.exchange.write_back.metadata import Metadata
from governance_assets.graph.facts import digest
from governance_assets.graph.rules.written_back import META_KEY, OWNER_KEYS

Entry = dict[str, Any]
_BRACE = "{{ '{' }}"


class OddEntry(Exception):
    """A key holds something other than what dbt expects, such as a template."""


@dataclass(frozen=True)
class Place:
    """Where an entry keeps `tags` and `meta`, if it has neither yet."""

    may_be_flat: bool = False
    """Columns and source tables can have them beside `name`. Other entries need `config` for tags."""
    must_be_flat: bool = False
    """Before dbt 1.10, they have no `config` for these."""


def as_text(text: str) -> str:
    """dbt renders every value as a Jinja template."""
    return re.sub(r"\{(?=[{%#])", _BRACE, text)


def record_in(entry: Entry) -> Entry:
    """What was written into the entry before."""
    for holder in (entry.get("config"), entry):
        meta = holder.get("meta") if isinstance(holder, dict) else None
        if isinstance(meta, dict) and isinstance(meta.get(META_KEY), dict):
            return dict(meta[META_KEY])
    return {}


def with_inherited_kept(wanted: Metadata, entry: Entry) -> Metadata:
    def held(key: str) -> dict[str, str]:
        return {str(name): str(name).replace(_BRACE, "{") for name in _listed(record_in(entry).get(key))}

    tags = {key: name for key, name in held("inherited_tags").items() if name not in wanted.tags.values()}
    owners = wanted.inherited_owners or ({} if wanted.owners else held("inherited_owners"))
    return replace(
        wanted,
        inherited_tags=tags | {as_text(name): name for name in wanted.inherited_tags.values()},
        inherited_owners=owners,
    )


def update(entry: Entry, wanted: Metadata, place: Place, *, added: bool, keep_description: bool) -> list[str]:
    """Returns what was left as people wrote it. `added` says that the entry itself is ours."""
    if wanted == Metadata() and not record_in(entry):
        return []
    writer = _Writer(entry, place)
    writer.tags(wanted)
    writer.owners(wanted)
    writer.description(wanted.description, keep_description)
    writer.record["terms"] = _texts(wanted.terms)
    writer.finish(added)
    return writer.left


def _texts(names: dict[str, str]) -> list[str]:
    return sorted(map(as_text, names.values()))


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list) else [] if value is None else [value]


class _Writer:
    def __init__(self, entry: Entry, place: Place) -> None:
        self._entry, self._old = entry, record_in(entry)
        self._before: Entry = dict(self._mapping(self._old, "before"))
        """The values that ours took the place of, by key."""
        self._config = self._mapping(entry, "config")
        self._with_tags, self._with_meta = (self._holder(key, place) for key in ("tags", "meta"))
        self._meta = self._mapping(self._with_meta, "meta")
        self.record: Entry = {}
        self.left: list[str] = []
        for key, holder in (("config", entry), ("meta", self._with_meta)):
            if key in holder and not holder[key]:
                self._before[key] = None if holder[key] is None else {}

    @staticmethod
    def _mapping(holder: Entry, key: str) -> Entry:
        if not isinstance(value := holder.get(key), dict | None):
            raise OddEntry(f"its `{key}` is not a mapping")
        return {} if value is None else value

    def _holder(self, key: str, place: Place) -> Entry:
        entry, config = self._entry, self._config
        if place.must_be_flat or (key == "meta" and self._old and not record_in({"config": config})):
            return entry
        has_own = key == "meta" and key in entry
        is_flat = has_own or (place.may_be_flat and not {"tags", "meta"}.isdisjoint(entry))
        return entry if is_flat and key not in config else config

    def _put(self, holder: Entry, key: str, value: Any) -> None:
        """An empty value gives way to what stood there before, if anything did."""
        if value:
            holder[key] = value
        elif key in self._before:
            holder[key] = self._before.pop(key)
        else:
            holder.pop(key, None)

    def tags(self, wanted: Metadata) -> None:
        holder = self._with_tags
        ours = [*_listed(self._old.get("tags")), *_listed(self._old.get("inherited_tags"))]
        present = [*_listed(self._entry.get("tags")), *_listed(self._config.get("tags"))]
        theirs = {str(tag).lower() for tag in present if tag not in ours}
        for key, names in (("tags", wanted.tags), ("inherited_tags", wanted.inherited_tags)):
            self.record[key] = [tag for tag in _texts(names) if tag.lower() not in theirs]
        new, had = [*self.record["tags"], *self.record["inherited_tags"]], holder.get("tags")
        if not new and not ours:
            return
        if "tags" in holder and not ours and (not had or isinstance(had, str)):
            self._before["tags"] = as_text(had) if isinstance(had, str) else had
        tags = [tag for tag in _listed(had) if tag in new or tag not in ours]
        tags += [tag for tag in new if tag not in present]
        self._put(holder, "tags", tags)
        if not new and isinstance(single := self._before.pop("tags", None), str) and len(tags) == 1:
            holder["tags"] = tags[0] if as_text(str(tags[0])) == single else tags

    def owners(self, wanted: Metadata) -> None:
        teams = {uid: name for uid, name in wanted.owners.items() if not uid.startswith("person:")}
        people = {uid: name for uid, name in wanted.owners.items() if uid not in teams}
        ours = [name for key in OWNER_KEYS for name in _listed(self._old.get(key))]
        named = _listed(self._meta.get("owner"))
        if named == ours and ours:
            del self._meta["owner"]
        is_taken = "owner" in self._meta or "owners" in self._meta
        for key, names in zip(
            OWNER_KEYS, (people, teams, {} if is_taken else wanted.inherited_owners), strict=True
        ):
            self.record[key] = [name for name in _texts(names) if not (is_taken and name in named)]
        new = [name for key in OWNER_KEYS for name in self.record[key]]
        if new and is_taken:
            self.left.append(f"kept its `owner`, and listed the stewards' owner under `meta.{META_KEY}`")
        elif new:
            self._meta["owner"] = new[0] if len(new) == 1 else new

    def description(self, text: str, keep: bool) -> None:
        entry, mark, new = self._entry, self._old.get("description"), as_text(text)
        is_ours = bool(mark) and digest(entry.get("description")) == mark
        if mark and (digest(new) == mark or (keep and not text)):
            self.record["description"] = mark
            if text and not is_ours:
                self.left.append("kept its description, which was edited after it was written")
            return
        if is_ours:
            entry.pop("description", None)
            if "description" in self._before:
                former = self._before["description"]
                entry["description"] = former.replace(_BRACE, "{") if isinstance(former, str) else former
        self._before.pop("description", None)
        if text and entry.get("description") != new:
            if "description" in entry:
                former = entry["description"]
                self._before["description"] = as_text(former) if isinstance(former, str) else former
            entry["description"], self.record["description"] = new, digest(new)

    def finish(self, added: bool) -> None:
        record = {key: value for key, value in self.record.items() if value}
        self._meta.pop(META_KEY, None)
        if record:
            self._meta[META_KEY] = record
        self._put(self._with_meta, "meta", self._meta)
        self._put(self._entry, "config", self._config)
        if record:
            record |= {"before": self._before} if self._before else {}
            record |= {"added": True} if added else {}
