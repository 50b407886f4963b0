"""A run's tables and model as files."""

import base64
import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.home import replacing
from governance_assets.ingest.files.csv_output import as_csv
from governance_assets.pipeline.models.columns import table_named
from governance_assets.pipeline.models.model import SPARK_FILES
from governance_assets.pipeline.persist.config import Files

Content = pl.DataFrame | Mapping[str, Any] | bytes


def planned(
    files: Files, folder: Path, tables: Mapping[str, pl.DataFrame], model: Mapping[str, Any] | None
) -> dict[Path, Content]:
    contents: dict[Path, Content] = {
        folder / f"{name}.{format}": table_named(tables, name)
        for name in files.tables or tables
        for format in files.format
    }
    if model:
        contents[folder / "model.json"] = {key: model[key] for key in model if key != SPARK_FILES}
        for name, text in model.get(SPARK_FILES, {}).items():
            contents[folder / SPARK_FILES / name] = base64.b64decode(text)
    return contents


def export(path: Path, content: Content) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft:
            if isinstance(content, bytes):
                draft.write_bytes(content)
            elif not isinstance(content, pl.DataFrame):
                # Spark would read an earlier run's files too. This run's follow its `model.json`.
                shutil.rmtree(path.with_name(SPARK_FILES), ignore_errors=True)
                draft.write_text(json.dumps(content), encoding="utf-8")
            elif path.suffix == ".parquet":
                content.write_parquet(draft)
            elif path.suffix == ".json":
                content.write_json(draft)
            else:
                flat = content.with_columns(
                    _as_json(values) for values in content if values.dtype.is_nested()
                )
                draft.write_text(as_csv(flat), encoding="utf-8", newline="")
    except OSError as error:
        raise GovernanceError(
            f"cannot write {path}: {error.strerror or error}. Choose another `path`."
        ) from None


def _as_json(values: pl.Series) -> pl.Series:
    encoded = values.to_frame("v").to_struct().struct.json_encode()
    text = encoded.str.strip_prefix('{"v":').str.strip_suffix("}")
    return text.replace("null", None).alias(values.name)
