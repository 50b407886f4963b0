"""How each warehouse writes names, text, comments, tags and REVOKE."""

import re
from dataclasses import dataclass
from typing import ClassVar

from governance_assets.errors import GovernanceError, did_you_mean
from governance_assets.sql.names import TableName


@dataclass(frozen=True)
class Asset:
    """With its names quoted."""

    kind: str
    """`TABLE`, `VIEW` and so on."""
    table: str
    column: str | None
    schema: str

    def __str__(self) -> str:
        return f"{self.table}.{self.column}" if self.column else self.table


def remark(text: str) -> str:
    """On one line, whatever the names hold."""
    return "-- " + "".join(letter if letter.isprintable() else " " for letter in text)


class Dialect:
    has_tags: ClassVar[bool] = False
    passes_grants_down: ClassVar[bool] = False
    """Whether a grant on a schema holds for its tables in a way that no table's REVOKE ends."""
    kinds: ClassVar[tuple[str, ...]] = ("MATERIALIZED VIEW", "VIEW")

    def name(self, key: str, spelled: str) -> str:
        """`key` is the graph's, which is in double quotes where letter case matters."""
        return '"' + (spelled if key.startswith('"') else self.folded(spelled)).replace('"', '""') + '"'

    def folded(self, name: str) -> str:
        return name.lower()

    def qualified(self, name: TableName, first: int = 0, last: int | None = None) -> str:
        return ".".join(map(self.name, name.keys[first:last], name.parts[first:last]))

    def text(self, text: str) -> str:
        escaped = text.replace("\0", "").replace("\\", "\\\\").replace("'", "\\'")
        return "'" + escaped.replace("\n", "\\n").replace("\r", "\\r") + "'"

    def comment(self, on: Asset, text: str) -> str | None:
        """None where the warehouse has no statement for it."""
        return (
            f"COMMENT ON {'COLUMN' if on.column else on.kind} {on} IS {self.text(text) if text else 'NULL'}"
        )

    def set_tag(self, on: Asset, tag: str, value: str, schema: str) -> list[str]:
        raise NotImplementedError

    def unset_tag(self, on: Asset, tag: str, schema: str) -> list[str]:
        raise NotImplementedError

    def principal(self, name: str, is_person: bool) -> str:
        return "PUBLIC" if name.lower() == "public" else self.name('"', name)

    def revoke(self, privilege: str, on: Asset, who: str) -> str:
        return f"REVOKE {privilege}{f' ({on.column})' if on.column else ''} ON TABLE {on.table} FROM {who}"

    def revoke_role(self, role: str, who: str) -> str | None:
        return f"REVOKE {self.principal(role, False)} FROM {who}"


class Postgres(Dialect):
    kinds = (*Dialect.kinds, "FOREIGN TABLE")

    def text(self, text: str) -> str:
        """An E string reads the same whatever `standard_conforming_strings` says."""
        return (
            "E" * ("\\" in text) + "'" + text.replace("\0", "").replace("\\", "\\\\").replace("'", "''") + "'"
        )


class Snowflake(Dialect):
    has_tags = True

    def folded(self, name: str) -> str:
        return name.upper()

    def _altered(self, on: Asset) -> str:
        return f"ALTER {on.kind} {on.table}" + (f" MODIFY COLUMN {on.column}" if on.column else "")

    def comment(self, on: Asset, text: str) -> str:
        if not text:
            return f"{self._altered(on)} UNSET COMMENT"
        return f"{self._altered(on)} {'COMMENT' if on.column else 'SET COMMENT ='} {self.text(text)}"

    def _tag(self, on: Asset, tag: str, schema: str) -> tuple[str, str]:
        holder = self.qualified(TableName.parse(schema, "snowflake")) if schema else on.schema
        name = ".".join(filter(None, [holder, self.name("", tag)]))
        return f"CREATE TAG IF NOT EXISTS {name}", name

    def set_tag(self, on: Asset, tag: str, value: str, schema: str) -> list[str]:
        create, name = self._tag(on, tag, schema)
        return [create, f"{self._altered(on)} SET TAG {name} = {self.text(value)}"]

    def unset_tag(self, on: Asset, tag: str, schema: str) -> list[str]:
        create, name = self._tag(on, tag, schema)
        return [create, f"{self._altered(on)} UNSET TAG {name}"]

    def principal(self, name: str, is_person: bool) -> str:
        return f"{'USER' if is_person else 'ROLE'} {self.name('' if name.islower() else chr(34), name)}"

    def revoke(self, privilege: str, on: Asset, who: str) -> str:
        return f"REVOKE {privilege} ON {on.kind} {on.table} FROM {who}"


class _Backticks(Dialect):
    passes_grants_down = True

    def revoke_role(self, role: str, who: str) -> None:
        """Groups are kept by the identity provider."""


class BigQuery(_Backticks):
    def name(self, key: str, spelled: str) -> str:
        return "`" + spelled.replace("\\", "\\\\").replace("`", "\\`").replace("\n", "\\n") + "`"

    def comment(self, on: Asset, text: str) -> str | None:
        if on.column and on.kind == "MATERIALIZED VIEW":
            return None
        column = f" ALTER COLUMN {on.column}" if on.column else ""
        value = self.text(text) if text else "NULL"
        return f"ALTER {on.kind} {on.table}{column} SET OPTIONS (description = {value})"

    def principal(self, name: str, is_person: bool) -> str:
        person = "serviceAccount" if name.endswith(".gserviceaccount.com") else "user"
        group = "group" if "@" in name else "domain" if "." in name else "specialGroup"
        return self.text(f"{person if is_person else group}:{name}")

    def revoke(self, privilege: str, on: Asset, who: str) -> str:
        role = privilege if "/" in privilege else "roles/bigquery.dataViewer"
        return f"REVOKE {self.name('', role)} ON {on.kind} {on.table} FROM {who}"


class Databricks(_Backticks):
    has_tags = True

    def name(self, key: str, spelled: str) -> str:
        return "`" + spelled.replace("`", "``") + "`"

    def text(self, text: str) -> str:
        """Spark would put a variable's value in place of `${name}`, even within quotes."""
        return super().text(text).replace("${", "$\\{")

    def comment(self, on: Asset, text: str) -> str | None:
        if on.column and on.kind == "TABLE":
            return f"ALTER TABLE {on.table} ALTER COLUMN {on.column} COMMENT {self.text(text)}"
        return super().comment(Asset("TABLE", on.table, on.column, on.schema), text)

    def _tags(self, on: Asset, verb: str, tag: str, value: str = "") -> list[str]:
        """A tag's key cannot hold these marks."""
        what = f"TABLE {on.table} ALTER COLUMN {on.column}" if on.column else f"{on.kind} {on.table}"
        return [f"ALTER {what} {verb} TAGS ({self.text(re.sub(r'[.,=/:-]', '_', tag))}{value})"]

    def set_tag(self, on: Asset, tag: str, value: str, schema: str) -> list[str]:
        return self._tags(on, "SET", tag, f" = {self.text(value)}")

    def unset_tag(self, on: Asset, tag: str, schema: str) -> list[str]:
        return self._tags(on, "UNSET", tag)

    def principal(self, name: str, is_person: bool) -> str:
        return self.name("", name)


DIALECTS = {
    "postgres": Postgres(),
    "snowflake": Snowflake(),
    "bigquery": BigQuery(),
    "databricks": Databricks(),
}


def known_dialect(name: str) -> str:
    known = {"postgresql": "postgres", "pg": "postgres"}.get(name.lower(), name.lower())
    if known not in DIALECTS:
        advice = did_you_mean(name, DIALECTS) or f" Choose from: {', '.join(DIALECTS)}."
        raise GovernanceError(f"No statements are written for the dialect `{name}`.{advice}")
    return known
