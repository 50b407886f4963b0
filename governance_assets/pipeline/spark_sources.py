"""Reads and parses a source's files on Spark, one task for each."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from governance_assets.errors import GovernanceError
from governance_assets.home import Home
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.parsed_files import FileParser
from governance_assets.pipeline.models.spark import requirements
from governance_assets.pipeline.models.spark.session import session


@contextmanager
def spark_parser(home: Home) -> Iterator[FileParser]:
    """Spark starts only if there is a file to read."""
    if lacking := requirements.missing():
        raise GovernanceError(lacking)
    with session(home.folder("spark")) as opened:

        def parse(files: Sequence[Path], options: Options) -> dict[Path, Path]:
            targets = {file: opened.new_path() for file in files}
            tasks = [
                (str(file.absolute()), options.model_dump_json(), str(to)) for file, to in targets.items()
            ]
            if tasks:
                opened.ask("parse_files", tasks=tasks)
            return targets

        yield parse
