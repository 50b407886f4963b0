"""Redshift's system views cut a statement into numbered pieces, and escape its line breaks."""

import polars as pl

from governance_assets.ingest.store.connector_output import ConnectorOutput, Reject

_STL_PIECE, _SYS_PIECE = 200, 4000
# `rdsdb` is the service's own user. Its housekeeping is also logged under whoever set it off.
IS_INTERNAL = (
    pl.col("user").is_in(["1", "1.0", "rdsdb"])
    | pl.col("user_number").is_in(["1", "1.0"])
    | pl.col("sql").str.contains(
        r"^\s*(padb_fetch_sample:|Undoing \d+ transactions? |Small table validation|COPY ANALYZE "
        r"|(?i:analyze compression phase \d)|Vacuum .*(integrity check|\(|(sort|merge|delete) phase))"
    )
)


def unescaped(frame: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    """Left as it is, a `--` comment would swallow the rest of the statement."""
    written, meant = ["\\\\", "\\r\\n", "\\n", "\\r", "\\t"], ["\\", "\n", "\n", "\n", "\t"]
    return frame.with_columns(pl.col("sql").str.replace_many(written, meant))


def whole_statements(pieces: pl.DataFrame, output: ConnectorOutput) -> pl.DataFrame:
    """One row for each statement, at the line of its first piece. The other pieces count as skipped."""
    keys: list[str] = [name for name in ("id", "transaction", "session", "time") if name in pieces.columns]
    number = pl.col("sequence").str.strip_chars().cast(pl.Int64, strict=False).fill_null(0)
    pieces = pieces.with_columns(pl.col("sql").fill_null(""), sequence=number)
    if not keys:
        pieces, keys = pieces.with_columns(start=(pl.col("sequence") == 0).cum_sum()), ["start"]
    # The column is CHAR, so an export may have trimmed the blanks that ended a piece.
    width = pl.when(pl.col("sql").str.len_chars().max() > _STL_PIECE).then(_SYS_PIECE).otherwise(_STL_PIECE)
    gap = pl.when(pl.col("sql").str.len_bytes() < width).then(pl.lit(" ")).otherwise(pl.lit(""))
    statements = (
        pieces.with_columns(pl.col("sql") + gap)
        .unique([*keys, "sequence"], keep="first", maintain_order=True)
        .sort("sequence", maintain_order=True)
        .group_by(keys)
        .agg(
            pl.exclude("sql", *keys).first(),
            pl.col("sql").str.join("").str.strip_chars_end(),
            complete=pl.col("sequence").max() + 1 == pl.len(),
        )
        .sort("line")
    )
    output.skip("pieces that were joined to their statement", len(pieces) - len(statements))
    reason = "a piece of the statement is missing: export every `sequence` of it"
    output.rejects += [Reject(line, reason) for line in statements.filter(~pl.col("complete"))["line"]]
    return statements.filter("complete")
