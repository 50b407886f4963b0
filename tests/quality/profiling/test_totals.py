import pytest

from governance_assets.ingest.datasets import opened
from governance_assets.quality.profiling.totals import total_rows

ROWS = "1,pen,2.50\n2,ink,4.25\n3,pad,1.00\n"


@pytest.mark.parametrize(
    ("rows", "note"),
    [
        (
            ROWS + "Total,,7.75\n",
            "The last row of t.csv (row 4 of 4) is likely a total: its price is the sum",
        ),
        (ROWS + ",,7.75\n", "The last row"),
        (ROWS + "Gesamt,,8\n", "The last row of t.csv (row 4 of 4) is likely a total: its n says so"),
        (",Grand total,7.75\n" + ROWS, "The first row"),
        (ROWS + "4,box,7.75\n", None),
        (ROWS + "4,,3.10\n", None),
        ("a,pen,2\nb,ink,4\nc,pad,1\nTotal,oil,9\n", None),
    ],
)
def test_a_row_of_totals_is_named(tmp_path, rows, note):
    (path := tmp_path / "t.csv").write_text("n,item,price\n" + rows)
    with opened(path) as dataset:
        notes = total_rows(dataset.connection, dataset.tables[0])
    assert [one[: len(note or "")] for one in notes] == ([note] if note else [])
