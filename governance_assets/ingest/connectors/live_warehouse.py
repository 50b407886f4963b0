"""Runs a warehouse's queries, and hands the answers to the readers of its exports."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.graph.facts import digest
from governance_assets.ingest.connectors.catalogues.grants import Grants
from governance_assets.ingest.connectors.catalogues.information_schema import InformationSchema
from governance_assets.ingest.connectors.catalogues.table_records import table_record
from governance_assets.ingest.connectors.catalogues.tags import WarehouseTags
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.query_logs.query_log import QueryLog
from governance_assets.ingest.databases.address import Address
from governance_assets.ingest.databases.catalogue_rows import Row
from governance_assets.ingest.databases.drivers import place_of
from governance_assets.ingest.databases.queries import Query, history_start, warehouse
from governance_assets.ingest.databases.session import Answer, QueryFailed, Session
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record
from governance_assets.sql.catalogue import Context


class WarehouseLoad:
    def __init__(
        self, kind: str, address: Address, options: Options, watermarks: Mapping[str, datetime]
    ) -> None:
        self._address, self._warehouse = address, warehouse(address.engine)
        grantee = address.parameters.get("role") if address.engine == "snowflake" else address.user
        self._values = {**place_of(address), "user": grantee or "governance_reader"}
        self._options = options.model_copy(
            update={"dialect": address.engine, "timezone": None, "columns": {}}
        )
        scope = replace(options.scope, database=self._values.get("database", ""))
        self._output = ConnectorOutput(kind, context=self._options.context(), scope=scope)
        # Under other patterns, or from another day, the history is read anew.
        self._settings = digest(sorted(options.include), sorted(options.exclude), options.since)
        self._output.watermarks = {key: at for key, at in watermarks.items() if key.endswith(self._settings)}
        self._failures: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self._session = Session(address)

    def read(self) -> ConnectorOutput:
        """The history is read as it is stored, and the connection closes after it."""
        try:
            self._listings()
        except BaseException:
            self._session.close()
            raise
        self._output.executions = self._history()
        return self._output

    def _listings(self) -> None:
        queries = [query for query in self._warehouse.queries if query.gives != "history"]
        self._ask_for([query for query in queries if "{each}" not in query.sql], "")
        for_each = [query for query in queries if "{each}" in query.sql]
        try:
            names = self._each()
        except QueryFailed as failure:
            names = []
            for query in for_each:
                self._failed(query, "", failure)
                self._output.unread_parts.append(_part(query, None))
        for name in names:
            self._ask_for(for_each, name)

    def _each(self) -> list[str]:
        if not (each := self._warehouse.each):
            return []
        answer = self._session.ask(self._warehouse.statement(each.sql, self._values))
        names = [name for batch in answer.batches() for name in batch.rows[each.column]]
        scope, project = self._output.scope, self._values.get("project")
        if scope.database and scope.database.lower() not in map(str.lower, names):
            raise GovernanceError(
                f"{self._address.label}: the user sees no `{scope.database}`. "
                "Check the name and the user's rights."
            )
        places = {name: (project, name) if each.is_schema else (name, None) for name in names}
        return [name for name in sorted(names) if name not in each.without and scope.holds(*places[name])]

    def _ask_for(self, queries: Iterable[Query], each: str) -> None:
        output, options, catalogue = self._output, self._options, InformationSchema()
        described: list[tuple[int, Row]] = []
        part = ""
        for query in queries:
            try:
                answer = self._ask(query, each=each)
                if query.gives == "catalogue":
                    part = _part(query, each)
                    described += catalogue.rows(answer, options, output)
                else:
                    reader = WarehouseTags() if query.gives == "tags" else Grants()
                    self._add(
                        reader.records(reader.rows(answer, options, output), options, output),
                        _part(query, each),
                    )
            except QueryFailed as failure:
                self._failed(query, each, failure)
                output.unread_parts.append(_part(query, each))
        tables, dialect = catalogue.tables(described, options, output)
        self._add((table_record(table, Context(dialect)) for table in tables), part)
        if hidden := [table.name for table in tables if "view" in table.kind and not table.definition]:
            output.notes.append(f"Views whose query the user may not see have no lineage: {_some(hidden)}.")

    def _add(self, records: Iterable[Record], part: str) -> None:
        for record in records:
            record.part = part
            self._output.records.append(record)

    def _history(self) -> Iterator[pl.DataFrame]:
        output, queries = self._output, [one for one in self._warehouse.queries if one.gives == "history"]
        with closing(self._session):
            for query in queries:
                key = f"{query.name}:{self._settings}"
                latest = output.watermarks.get(key)
                try:
                    answer = self._ask(query, since=history_start(query, self._options.since, latest))
                    # Some drivers name no columns when there are no rows.
                    for frame in (
                        QueryLog().executions(answer, self._options, output) if answer.columns else ()
                    ):
                        at = frame["time"].max() if "time" in frame.columns else None
                        latest = max(at, latest or at) if isinstance(at, datetime) else latest
                        yield frame
                except QueryFailed as failure:
                    # The rows come in no order, so the watermark stays where it was.
                    self._failed(query, "", failure)
                else:
                    output.watermarks |= {key: min(latest, datetime.now(UTC))} if latest else {}
        self._report()

    def _ask(self, query: Query, **values: str) -> Answer:
        return self._session.ask(self._warehouse.statement(query.sql, self._values | values), query.before)

    def _failed(self, query: Query, each: str, failure: QueryFailed) -> None:
        named = each or self._values.get("database") or "NAME"
        needs = self._warehouse.grants(query.needs, {**self._values, "each": named})
        self._failures[(str(failure), *needs)].append(f"{query.name} of {each}" if each else query.name)

    def _report(self) -> None:
        output = self._output
        for (reason, *needs), names in self._failures.items():
            remedy = " It needs: " + " ".join(need.removeprefix("-- ") for need in needs) if needs else ""
            output.notes.append(f"Could not read {_some(names)} ({reason}).{remedy}")
        if not any(record.part.startswith("catalogue") for record in output.records):
            output.notes.append(
                "No tables were found. Check the database's name, the patterns and the user's rights, "
                f"which `governance queries {self._address.engine}` lists."
            )


def _part(query: Query, each: str | None) -> str:
    """A table is put together from several queries. None stands for every database."""
    group = "catalogue" if query.gives == "catalogue" else query.name
    return group if each is None else f"{group}/{digest(each)}"


def _some(names: list[str]) -> str:
    return ", ".join(names[:12]) + ", ..." * (len(names) > 12)
