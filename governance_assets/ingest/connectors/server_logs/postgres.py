"""PostgreSQL's own log."""

from collections.abc import Iterator

from governance_assets.ingest.connectors.connector import CERTAINLY, Connector, Input, Options, Unrecognised
from governance_assets.ingest.connectors.server_logs import postgres_records as records
from governance_assets.ingest.connectors.server_logs.executions import Execution, log_output
from governance_assets.ingest.connectors.server_logs.postgres_sessions import postgres_executions
from governance_assets.ingest.connectors.server_logs.postgres_stderr import stderr_confidence, stderr_entries
from governance_assets.ingest.store.connector_output import ConnectorOutput

_REMEDY = "Set log_statement = 'all' or log_min_duration_statement = 0, with lc_messages = 'C'."


class PostgresLog(Connector):
    """The statements in a PostgreSQL log: stderr with any line prefix, syslog, csvlog or jsonlog."""

    type: str = "postgres_log"

    def recognises(self, source: Input, options: Options) -> float:
        if records.is_csvlog(source) or records.log_table(source):
            return CERTAINLY
        return stderr_confidence(source)

    def read(self, source: Input, options: Options) -> ConnectorOutput:
        if source.format not in ("csv", "json") and not records.log_table(source):
            raise Unrecognised(f"{source.label}: it is not a PostgreSQL log. Leave out `--as`.")
        return log_output(
            self.type, "postgres", source, options, lambda to: _executions(source, options, to), _REMEDY
        )


def _executions(source: Input, options: Options, output: ConnectorOutput) -> Iterator[Execution]:
    if records.is_csvlog(source):
        entries = records.csvlog_entries(source, output)
    elif table := records.log_table(source):
        entries = records.table_entries(table, output)
    else:
        entries = stderr_entries(source, options, output)
    count = named = timed = 0
    for execution in postgres_executions(entries, output):
        count, named, timed = count + 1, named + bool(execution.user), timed + bool(execution.time)
        yield execution
    if count and not named:
        output.notes.append(
            "No user was found, so the statements count as anonymous. If the lines name one, pass the "
            "server's log_line_prefix, as in --log-prefix '%m [%p] %u %d '."
        )
    if count and not timed:
        output.notes.append("The lines hold no time, so the statements take the file's date.")
