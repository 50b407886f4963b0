"""The statements that set comments and tags in a warehouse, and revoke unused grants. They are never run."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

from governance_assets.exchange.write_back.dialects import DIALECTS, Asset, Postgres, remark
from governance_assets.exchange.write_back.ledger import Item, Ledger
from governance_assets.exchange.write_back.metadata import Metadata, is_within, metadata_of, name_of
from governance_assets.exchange.write_back.revokes import Revokes
from governance_assets.graph.facts import digest, node_uid
from governance_assets.graph.model import ReadModel
from governance_assets.graph.rules.written_back import ACCEPTED, INHERITED, WRITTEN_BACK, with_suffix
from governance_assets.graph.schema import STEWARDS
from governance_assets.sql.names import TableName, enclosing


class Statements:
    def __init__(
        self, model: ReadModel, dialect: str, only: Sequence[str] = (), tag_schema: str = ""
    ) -> None:
        self._model, self._dialect, self._tag_schema = model, DIALECTS[dialect], tag_schema
        self._only, self._sources = only, model.without(STEWARDS)
        names = (TableName.from_uid(uid) for uid in model.labelled("Table") if is_within(uid, only))
        # PostgreSQL refuses another database's name, which guards a script that spans several.
        self._has_one_database = len({name.keys[0] for name in names if len(name.keys) > 2}) < 2

    def all(self, ledger: Ledger) -> list[str]:
        """Each ends with `;`, or is a remark. Running them twice does no more than running them once."""
        wanted = {uid: one for uid, one in metadata_of(self._model).items() if is_within(uid, self._only)}
        items: dict[Item, str] = {}
        lines = [line for uid, one in wanted.items() for line in self._set(uid, one, ledger, items)]
        back = [line for item in ledger.replace(items) for line in self._take_back(item, ledger)]
        unique = list(dict.fromkeys([*back, *lines]))
        revokes = Revokes(self._model, self._dialect, self._asset).all(self._only)
        return [line if line.startswith("--") else f"{line};" for line in (*unique, *revokes)]

    def _asset(self, uid: str) -> Asset:
        table, column = name_of(self._model, uid)
        dialect, said = self._dialect, str(self._model.properties(table.uid).get("kind", "")).upper()
        first = -2 if isinstance(dialect, Postgres) and self._has_one_database else 0
        return Asset(
            said if said in dialect.kinds else "TABLE",
            dialect.qualified(table, first),
            dialect.name(column.key, column.name) if column else None,
            dialect.qualified(table, first, -1),
        )

    def _is_field(self, uid: str) -> bool:
        table, column = name_of(self._model, uid)
        return any(
            self._model.label(table.column(one).uid) for one in enclosing(column.name if column else "")
        )

    def _their_comment(self, uid: str, ledger: Ledger) -> str:
        """Once a steward's description has been written and loaded again, only the ledger has the former."""
        loaded = str(self._sources.properties(uid).get("description", ""))
        return ledger.written.get((uid, "description", digest(loaded)), loaded)

    def _set(self, uid: str, one: Metadata, ledger: Ledger, items: dict[Item, str]) -> Iterator[str]:
        dialect, asset = self._dialect, self._asset(uid)
        if self._is_field(uid):
            yield remark(f"Left out: {self._model.name(uid)}, which is a field within a column.")
            return
        labels = {
            "tags": {} if dialect.has_tags else one.all_tags,
            "terms": one.terms,
            "owners": one.all_owners,
        }
        listed = "; ".join(f"{key} {', '.join(names.values())}" for key, names in labels.items() if names)
        if listed or one.description:
            theirs = self._their_comment(uid, ledger)
            items[uid, "comment", ""] = ""
            if one.description:
                items[uid, "description", digest(one.description.strip())] = theirs
            statement = dialect.comment(asset, with_suffix(one.description or theirs, listed))
            yield statement or remark(f"Left out: {self._model.name(uid)}, which no statement can describe.")
        for tag, name in one.all_tags.items() if dialect.has_tags else ():
            if self._is_stated(uid, name):
                yield remark(f"Left out: {self._model.name(uid)} has the tag {name} from a source already.")
                continue
            items[uid, "tag", name] = ""
            yield from dialect.set_tag(
                asset, name, ACCEPTED if tag in one.tags else INHERITED, self._tag_schema
            )

    def _take_back(self, item: Item, ledger: Ledger) -> Iterator[str]:
        uid, kind, key = item
        if (
            not self._model.label(uid)
            or self._model.properties(self._model.dataset(uid)).get("current") is False
        ):
            return
        if kind == "comment":
            yield from filter(
                None, [self._dialect.comment(self._asset(uid), self._their_comment(uid, ledger))]
            )
        elif kind == "tag" and not self._is_stated(uid, key):
            yield from self._dialect.unset_tag(self._asset(uid), key, self._tag_schema)

    def _is_stated(self, uid: str, tag: str) -> bool:
        """Whether someone else has set it, with any value. Our own are not loaded from a warehouse."""
        key = node_uid("Tag", tag)
        return any(other == key or other.startswith(f"{key}:") for other in self._stated.get(uid, ()))

    @cached_property
    def _stated(self) -> dict[str, list[str]]:
        found = defaultdict(list)
        for one in self._model.said_by("source:").assertions("TAGGED"):
            if not one.is_inherited and not one.properties.get(WRITTEN_BACK):
                found[one.uid].append(one.target)
        return found
