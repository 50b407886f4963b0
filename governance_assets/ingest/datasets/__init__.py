"""Users' files and databases as tables in a scratch DuckDB database, for whatever looks at the data."""

from governance_assets.ingest.datasets.dataset import Dataset, DataTable, quoted
from governance_assets.ingest.datasets.opening import opened

__all__ = ["DataTable", "Dataset", "opened", "quoted"]
