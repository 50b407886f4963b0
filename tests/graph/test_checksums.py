import polars as pl
import pytest

from governance_assets.graph.checksums import verify, write_checked


def test_the_file_is_plain_parquet_and_every_changed_byte_is_noticed(tmp_path):
    rows = pl.DataFrame({"uid": ["table:a", "governance-crc32:00000000"]})
    write_checked(file := tmp_path / "rows.parquet", rows, {"note": "kept"})
    verify(file)
    assert (pl.read_parquet(file).rows(), pl.read_parquet_metadata(file)["note"]) == (rows.rows(), "kept")
    whole = file.read_bytes()
    for place, byte in enumerate(whole):
        file.write_bytes(whole[:place] + bytes([byte ^ 1]) + whole[place + 1 :])
        with pytest.raises(ValueError, match="does not match its checksum"):
            verify(file)
