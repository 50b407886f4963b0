"""The tags, owners and properties that an entry's `tags`, `meta` and `policy_tags` state."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, NamedTuple

from governance_assets.graph.rules.sensitivity import is_sensitive_tag
from governance_assets.graph.rules.written_back import META_KEY, OWNER_KEYS, WRITTEN_BACK
from governance_assets.ingest.connectors.dbt.nodes import Described, Node, people_in
from governance_assets.ingest.store.connector_output import Record, tag_named

# Such as `contains_pii` or `pii_type`, but not `pii_reviewed_by`.
_FLAG = re.compile(r"(?:(?:contains|has|is)_)?([a-z]+)(?:_(?:data|info|information|type|category|level))?")
_GRADE = re.compile(r"(?:data_|security_)?(?:sensitivity|classification|confidentiality|privacy)(?:_level)?")
_HIGH = ("true", "high", "very high", "very_high", "critical")
_NO = ("", "false", "no", "none", "0", "n/a", "low", "public")
_IN_SOME_COLUMNS = ("contains_", "has_")
_NOT_PROPERTIES = ("owner", "owners", "tags", META_KEY)
_LONGEST_KEY = 100


class Tag(NamedTuple):
    name: str
    sensitive: bool | None = None
    """Set where the name does not tell."""

    @property
    def is_sensitive(self) -> bool:
        return is_sensitive_tag(self.name, self.sensitive)

    def put_on(self, record: Record, uid: str, **how: object) -> None:
        record.edge(uid, "TAGGED", record.named("Tag", self.name, sensitive=self.sensitive), **how)


def tags_of(entry: Described) -> list[Tag]:
    meta = dict(_flat(entry.all_meta))
    if isinstance(entry, Node) and any(t.is_sensitive for c in entry.columns.values() for t in tags_of(c)):
        # The columns say where. On the table, the tag would make all of its columns sensitive.
        meta = {key: value for key, value in meta.items() if not key.startswith(_IN_SOME_COLUMNS)}
    given = entry.databricks_tags | entry.config.databricks_tags
    plain = [*entry.tags, *entry.config.tags, *_texts(meta.get("tags"))]
    plain += filter(None, (tag_named(key, "".join(_texts(value))) for key, value in given.items()))
    written = [*_written_back(entry, "tags"), *_written_back(entry, "inherited_tags")]
    return [
        *(Tag(name.strip()) for name in plain if name.strip() and name.strip() not in written),
        *(Tag(name.strip(), sensitive=True) for name in entry.policy_tags if name.strip()),
        *(tag for key, value in meta.items() for text in _texts(value) if (tag := _of_meta(key, text))),
    ]


def properties_of(entry: Described) -> dict[str, Any]:
    """The prefix keeps them from overruling what the product itself says, such as `kind` or `quality`."""
    return {f"meta_{key}": value for key, value in _flat(entry.all_meta) if key not in _NOT_PROPERTIES}


def own(record: Record, uid: str, owner: Any) -> list[str]:
    """Returns the uids of the people."""
    people = [
        record.named("Person", name, full_name=full_name) for name, full_name in people_in(owner).items()
    ]
    for person in people:
        record.edge(uid, "OWNED_BY", person)
    return people


def tag_and_own(record: Record, uid: str, entry: Described) -> None:
    for tag in tags_of(entry):
        tag.put_on(record, uid)
    owner = entry.all_meta.get("owner")
    written = [name for key in OWNER_KEYS for name in _written_back(entry, key)]
    own(record, uid, [None if written and _texts(owner) == written else owner, entry.all_meta.get("owners")])
    decided: dict[str, Any] = {WRITTEN_BACK: True}
    for name in _written_back(entry, "tags"):
        Tag(name).put_on(record, uid, **decided)
    for name in _written_back(entry, "terms"):
        record.edge(record.named("Term", name), "ASSIGNED_TO", uid, **decided)
    for key, label in (("owners", "Person"), ("teams", "Organization")):
        for name in _written_back(entry, key):
            record.edge(uid, "OWNED_BY", record.named(label, name), **decided)


def _written_back(entry: Described, key: str) -> list[str]:
    """What `governance export` put into the entry. What is inherited is left to propagation."""
    listed = entry.all_meta.get(META_KEY)
    return list(filter(None, _texts(listed.get(key)))) if isinstance(listed, dict) else []


def _flat(meta: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for written, value in meta.items():
        key = re.sub(r"[^a-z0-9]+", "_", written.lower()).strip("_")[:_LONGEST_KEY]
        if key and value is not None:
            yield key, value


def _texts(value: Any) -> list[str]:
    items = value if isinstance(value, list) else [value]
    return [str(item).strip() for item in items if isinstance(item, str | int | float)]


def _of_meta(key: str, text: str) -> Tag | None:
    value = "true" if text.lower() in ("yes", "1") else text.lower()
    name = tag_named(key, value) or ""
    if _GRADE.fullmatch(key) and name and value:
        return Tag(name, sensitive=value in _HIGH or None)
    if value in _NO or not name:
        return None
    if key == "masking_policy":
        return Tag(name, sensitive=True)
    flag = _FLAG.fullmatch(key)
    return Tag(name) if flag and is_sensitive_tag(flag[1]) else None
