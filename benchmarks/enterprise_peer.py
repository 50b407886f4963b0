"""DataHub's SQL parsing aggregator on the start of a log. It runs in the peer's environment.

Like an ingest, it finds lineage, queries and their daily use. It is given the schemas ready parsed, formats
no query, and sends what it finds nowhere. Its imports are not timed.
"""

import csv
import json
import re
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import islice
from pathlib import Path

from datahub.ingestion.source.usage.usage_common import BaseUsageConfig
from datahub.metadata.urns import CorpUserUrn, DatasetUrn
from datahub.sql_parsing.schema_resolver import SchemaResolver
from datahub.sql_parsing.sql_parsing_aggregator import ObservedQuery, SqlParsingAggregator


def main(ddl: Path, log: Path, count: int) -> None:
    resolver = SchemaResolver(platform="postgres")
    for table, columns in re.findall(r"CREATE TABLE (\S+) \((.*)\);", ddl.read_text()):
        types = dict(re.findall(r"([a-z_]+) ([A-Z]+)", columns))
        resolver.add_raw_schema_info(DatasetUrn("postgres", table).urn(), types)
    now = datetime.now(UTC)
    aggregator = SqlParsingAggregator(
        platform="postgres",
        schema_resolver=resolver,
        generate_usage_statistics=True,
        generate_query_usage_statistics=True,
        usage_config=BaseUsageConfig(start_time=now - timedelta(100), end_time=now),
        format_queries=False,
    )
    start, cpu = time.perf_counter(), time.process_time()
    with log.open(newline="") as file:
        for row in islice(csv.DictReader(file), count):
            moment = datetime.fromisoformat(row["start_time"]).replace(tzinfo=UTC)
            person = CorpUserUrn(row["user_name"])
            aggregator.add(ObservedQuery(row["query_text"], row["session_id"], moment, person))
    aspects = sum(1 for _ in aggregator.gen_metadata())
    seconds = {"seconds": time.perf_counter() - start, "cpu": time.process_time() - cpu}
    print(
        json.dumps({**seconds, "aspects": aspects, "failed": aggregator.report.num_observed_queries_failed})
    )
    aggregator.close()


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), int(sys.argv[3]))
