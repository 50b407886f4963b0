"""The entries of a manifest, in one shape for its versions 5 to 12."""

import re
from typing import Annotated, Any

from pydantic import AliasChoices, AliasPath, BeforeValidator, Field

from governance_assets.ingest.connectors.dbt.artifact import Entry
from governance_assets.sql.catalogue import Context
from governance_assets.sql.names import ColumnName, TableName

_PART = r'(?:"(?:[^"]|"")+"|`[^`]+`|\[[^\]]+\]|[\w$-]+)'
_RELATION = re.compile(rf"{_PART}(?:\.{_PART})*")
_Words = Annotated[list[str], BeforeValidator(lambda given: [given] if isinstance(given, str) else given)]


class Config(Entry):
    enabled: bool = True
    materialized: str = ""
    group: str = ""
    where: str = ""
    tags: _Words = Field(default_factory=list)
    meta: dict[str, Any] = Field(default_factory=dict)
    databricks_tags: dict[str, Any] = Field(default_factory=dict)


class Constraint(Entry):
    type: str = ""
    columns: _Words = Field(default_factory=list)
    expression: str = ""
    to: str = ""
    to_columns: _Words = Field(default_factory=list)


class Dependent(Entry):
    parents: list[str] = Field(default_factory=list, validation_alias=AliasPath("depends_on", "nodes"))


class Described(Entry):
    """Tags and meta stand on the entry or in its `config`, by version and by where the user wrote them."""

    name: str = Field(min_length=1)
    description: str = ""
    tags: _Words = Field(default_factory=list)
    meta: dict[str, Any] = Field(default_factory=dict)
    source_meta: dict[str, Any] = Field(default_factory=dict)
    policy_tags: _Words = Field(default_factory=list)
    databricks_tags: dict[str, Any] = Field(default_factory=dict)
    constraints: list[Constraint] = Field(default_factory=list)
    config: Config = Config()

    @property
    def all_meta(self) -> dict[str, Any]:
        return {key.lower(): v for key, v in (self.source_meta | self.meta | self.config.meta).items()}


class Column(Described):
    data_type: str = ""
    quote: bool = False

    def of(self, table: TableName, context: Context) -> ColumnName:
        spelling = self.name.strip('"`[]') or self.name
        return table.column(spelling, quoted=self.quote or spelling != self.name, dialect=context.dialect)


class Exposure(Described, Dependent):
    type: str = ""
    label: str = ""
    url: str = ""
    maturity: str = ""
    owner: Any = None


class Node(Described, Dependent):
    resource_type: str
    database: str = ""
    schema_name: str = Field("", alias="schema")
    identifier: str = Field("", validation_alias=AliasChoices("identifier", "alias"))
    relation_name: str = ""
    original_file_path: str = ""
    group: str = ""
    language: str = "sql"
    compiled_code: str = Field("", validation_alias=AliasChoices("compiled_code", "compiled_sql"))
    extra_ctes: list[Any] = Field(default_factory=list)
    extra_ctes_injected: bool = True
    columns: dict[str, Column] = Field(default_factory=dict)
    attached_node: str = ""
    test: str = Field("", validation_alias=AliasPath("test_metadata", "name"))
    arguments: dict[str, Any] = Field({}, validation_alias=AliasPath("test_metadata", "kwargs"))

    @property
    def all_constraints(self) -> list[tuple[Constraint, list[str]]]:
        """The model's and its columns', each with the names of the columns that it is on."""
        return [(one, one.columns) for one in self.constraints] + [
            (one, [f'"{column.name}"' if column.quote else column.name])
            for column in self.columns.values()
            for one in column.constraints
        ]

    @property
    def is_ephemeral(self) -> bool:
        return self.config.materialized == "ephemeral"

    @property
    def is_table(self) -> bool:
        stored = self.resource_type in ("model", "seed", "snapshot", "source")
        return stored and self.config.enabled and not self.is_ephemeral

    @property
    def kind(self) -> str | None:
        """dbt does not know whether a source is a table or a view."""
        views = {"view": "view", "materialized_view": "materialized view"}
        return None if self.resource_type == "source" else views.get(self.config.materialized, "table")

    @property
    def sql(self) -> str:
        """The compiled query, if it is whole: dbt puts the ephemeral models that it reads into it."""
        is_whole = self.language == "sql" and (self.extra_ctes_injected or not self.extra_ctes)
        return self.compiled_code.strip() if is_whole else ""

    def table_name(self, context: Context) -> TableName:
        """As compiled SQL writes it. An external source has a function call there."""
        if _RELATION.fullmatch(self.relation_name):
            return context.qualify(TableName.parse(self.relation_name, context.dialect))
        parts = (self.database, self.schema_name, self.identifier or self.name)
        quoted = context.dialect != "snowflake"
        return context.qualify(TableName.of([(part, quoted) for part in parts if part], context.dialect))


class Group(Entry):
    name: str = Field(min_length=1)
    description: str = ""
    owner: Any = None


def people_in(owner: Any) -> dict[str, str | None]:
    """Those in what users write as an owner, which is text, a list or an object, with their full names.

    A person is known by their e-mail address if there is one, since other sources have that too.
    """
    if isinstance(owner, dict):
        name = owner["name"].strip() or None if isinstance(owner.get("name"), str) else None
        if addresses := people_in(owner.get("email")):
            return dict.fromkeys(addresses, name if len(addresses) == 1 else None)
        return {name: None} if name else {}
    if isinstance(owner, list):
        return {person: name for one in owner for person, name in people_in(one).items()}
    found: dict[str, str | None] = {}
    for written in re.split(r"[,;]", owner) if isinstance(owner, str) else ():
        if both := re.fullmatch(r"([^<>]*)<([^<>\s]+@[^<>\s]+)>\s*", written):
            found[both[2]] = both[1].strip() or None
        elif name := written.strip().removeprefix("@"):
            found[name] = None
    return found
