import json

import polars as pl

from governance_assets.pipeline.models.saved import load_model
from tests.workshop import days_ago


def test_every_table_in_every_format_and_a_model_that_loads_again(workshop):
    workshop.write("points.csv", "x,y\n0,0\n0,1\n1,0\n9,9\n9,8\n")
    workshop.write(
        "groups",
        """
        retrieve.queries.points.file = points.csv
        train {
          before = [{ type = assemble, input = [x, y], output = features }]
          model { type = kmeans, grid { k = [2, 3] } }
        }
        persist.files { path = out, format = [csv, json, parquet] }
        """,
    )
    workshop.phases("groups")
    folder = workshop.specs / "out" / "groups" / str(days_ago(0))
    tables = ("points", "retrieved", "prepared", "fitted", "candidates", "result")
    expected = {f"{table}.{format}" for table in tables for format in ("csv", "json", "parquet")}
    assert {file.name for file in folder.iterdir()} == {*expected, "model.json"}

    clusters = [0, 0, 0, 1, 1]
    result = pl.read_csv(folder / "result.csv")
    assert result["cluster"].to_list() == clusters
    assert json.loads(result["features"][4]) == [{"name": "x", "value": 9}, {"name": "y", "value": 8}]
    assert [row["cluster"] for row in json.loads((folder / "result.json").read_text())] == clusters
    predicted = load_model(folder).predict(pl.read_parquet(folder / "prepared.parquet"))
    assert predicted["cluster"].to_list() == clusters
