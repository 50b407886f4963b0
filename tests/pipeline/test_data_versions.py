from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from hashlib import blake2b
from struct import pack

import polars as pl

from governance_assets.pipeline.data_versions import content_hash

EVERY_TYPE = pl.DataFrame(
    {
        "text": ["é", "", None],
        "Text": pl.Series(["a", "b", "a"], dtype=pl.Categorical),
        "integer": [1, None, -(2**63)],
        "huge": pl.Series([2**100, 0, None], dtype=pl.Int128),
        "float": [0.1, float("inf"), None],
        "decimal": [Decimal("1.50"), None, Decimal("2.25")],
        "boolean": [True, False, None],
        "day": [date(2024, 3, 5), None, date(1900, 1, 1)],
        "moment": [datetime(2024, 3, 5, 1, 2, 3, 4, UTC), None, None],
        "time": [time(1, 2), None, None],
        "span": [timedelta(1), None, None],
        "bytes": [b"\0", b"", None],
        "nothing": [None, None, None],
        "list": [["a", None], [], None],
        "array": pl.Series([[1.0, 2.0], None, [3.0, 4.0]], dtype=pl.Array(pl.Float64, 2)),
        "struct": [{"a": [1], "b": "x"}, None, {"a": [], "b": None}],
    }
)


def hashed(*values, dtype=None):
    return content_hash({"t": pl.DataFrame({"c": pl.Series(values, dtype=dtype)})})


def test_a_version_is_a_hash_of_plain_bytes():
    parts = [b"t", b"1", b"c", b"\0\1\0", b"text", pack("<2q", 2, 1), "éa".encode()]
    plain = b"".join(pack("<q", len(part)) + part for part in parts)
    assert hashed("é", None, "a") == blake2b(plain, digest_size=8).hexdigest()


def test_the_version_of_every_type_is_pinned():
    """If this fails after an upgrade of Polars, every stored partition would look changed."""
    assert content_hash({"result": EVERY_TYPE, "none": pl.DataFrame()}) == "e159dce837e32796"


def test_only_the_values_count():
    assert hashed(1, 2, dtype=pl.UInt32) == hashed(1, 2)
    assert hashed(float("nan")) == hashed(-float("nan"))
    pieces = pl.concat([EVERY_TYPE[:1], EVERY_TYPE, EVERY_TYPE], rechunk=False)[2:5]
    assert content_hash({"t": pieces}) == content_hash({"t": EVERY_TYPE[[1, 2, 0]]})
    different = [
        *(("ab", "c"), ("a", "bc"), ("c", "ab"), (1, None), (None, 1), (1.0, None), (True, None)),
        *(([1], []), ([], [1]), ([1], None), ([1], [None]), ({"a": 1},), ({"b": 1},)),
    ]
    assert len({hashed(*values) for values in different}) == len(different)
