"""CSV and its relatives.

Python's csv module does the parsing, because Polars and Arrow neither tell the line on which a row
starts nor go on after a quote that is never closed. The layout is found here, because
csv.Sniffer and DuckDB give one guess, which title rows and notes above the header mislead.
"""

import csv
import re
from collections import deque
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files import limits
from governance_assets.ingest.files.headers import column_names, extent, header_rows
from governance_assets.ingest.files.table import (
    BATCH_CHARACTERS,
    BATCH_ROWS,
    BadRow,
    Batch,
    Keep,
    Table,
    every_column,
)
from governance_assets.ingest.files.text import TextFile

_SEPARATORS = ",\t;|"
_NO_SEPARATOR = "\0"  # The text reader has removed every one.
_DECLARED = re.compile(r'"?sep=(.)"?[,;\t]*\n?', re.IGNORECASE)
_RULE = re.compile(r"[-=+\s]*")
_ESCAPE = re.compile(r"(?<![^,\t;|])\\N(?![^,\t;|\n])|\\[^N]", re.DOTALL)
_ESCAPES = {"\\N": ""}
_TAB_ESCAPES = {**_ESCAPES, "\\n": "\\\n", "\\r": "", "\\t": "\\\t"}
_HEAD_LINES, _HEAD_CHARACTERS, _HEAD_ROWS = 2_000, 2_000_000, 100


@dataclass(frozen=True)
class Style:
    separator: str
    backslashes: bool = False
    """Spark and MySQL write a quote inside a cell as \\". Snowflake, Redshift and ClickHouse may not quote
    at all, and put a backslash before each separator and line break."""
    padded: bool = False
    quoted: bool = True

    def reader(self, lines: Iterable[str]) -> Iterator[list[str]]:
        csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_LINE))
        escape = "\\" if self.backslashes else None
        return csv.reader(
            map(self._spelled_out, lines) if escape else lines,
            delimiter=self.separator,
            escapechar=escape,
            quoting=csv.QUOTE_MINIMAL if self.quoted else csv.QUOTE_NONE,
            skipinitialspace=self.padded,
            strict=True,
        )

    def _spelled_out(self, line: str) -> str:
        """The csv module would make the letters N and n of a null and a line break."""
        meanings = _TAB_ESCAPES if self.separator == "\t" else _ESCAPES
        line = _ESCAPE.sub(lambda found: meanings.get(found[0], found[0]), line)
        return line if line.endswith("\n") else line + "\n"


@dataclass(frozen=True)
class Delimited(Table):
    file: TextFile
    style: Style
    header: tuple[str, ...]

    def batches(self, keep: Keep = every_column, size: int = BATCH_ROWS) -> Generator[Batch]:
        kept = {name: position for position, name in enumerate(self.columns) if keep(name)}
        header, width = list(self.header), len(self.header)
        named = extent(header)
        rows: list[list[str]] = []
        lines: list[int] = []
        bad: list[BadRow] = []
        skipped = characters = 0
        broken: BadRow | None = None
        first = max(self.header_line, self.lines_passed + 1)  # A file with no header has it on line 0.
        with closing(self.file.lines(passed=first - 1)) as text:
            records = _records(self.path, text, self.style, width, first)
            if first == self.header_line:
                next(records, None)
            for line, cells, length in records:
                if cells is None:
                    bad.append(broken := BadRow(line, "a quote is not closed, or not doubled inside a cell"))
                elif not any(map(str.strip, cells)):
                    continue
                elif cells == header or _is_decoration(cells, named):
                    skipped += 1
                elif len(cells) < named or any(map(str.strip, cells[width:])):
                    if broken and bad:
                        # What follows a broken quote is the rest of that row, until a whole row comes.
                        bad[-1] = BadRow(broken.line, f"{broken.reason}; left out up to line {line}")
                    else:
                        bad.append(BadRow(line, _ragged(len(cells), named)))
                elif length > limits.MAX_CELL and max(map(len, cells)) > limits.MAX_CELL:
                    bad.append(BadRow(line, f"a cell is longer than {limits.MAX_CELL:,} characters"))
                    broken = None
                else:
                    rows.append(cells if len(cells) >= width else cells + [""] * (width - len(cells)))
                    lines.append(line)
                    characters += length
                    broken = None
                if len(rows) + len(bad) >= size or characters >= BATCH_CHARACTERS:
                    yield Batch(_frame(rows, kept), pl.Series(lines, dtype=pl.Int64), bad, skipped)
                    rows, lines, bad, skipped, characters = [], [], [], 0, 0
        yield Batch(_frame(rows, kept), pl.Series(lines, dtype=pl.Int64), bad, skipped)


def delimited_tables(file: TextFile) -> list[Table]:
    """The file under each separator and with each possible header row, the most regular first."""
    head = _head(file)
    declared = _DECLARED.fullmatch(head[0]) if head else None
    if declared:
        head[0] = "\n"
    text = "".join(head)
    separators = [s for s in _SEPARATORS if s in text] or [","]
    styles = [Style(s) for s in (declared[1].replace('"', ",") if declared else separators)]
    # Of two styles that fit equally well, the earlier is taken.
    unloaded = [replace(style, backslashes=True) for style in styles if _is_escaped(text, style.separator)]
    escaped = [replace(style, backslashes=True) for style in styles if '\\"' in text]
    # A value that opens with a quote may be quoted or not. Only the rows can tell.
    doubtful = [s for s in unloaded if re.search(rf'(?m)(?:^|(?<!\\){re.escape(s.separator)})"', text)]
    unquoted = [
        replace(s, quoted=False) for s in doubtful if f"\\{s.separator}" in text and '"' not in head[0]
    ]
    unloaded = [style for style in unloaded if style not in doubtful]
    styles = list(dict.fromkeys([*unloaded, *styles, *escaped, *unquoted]))
    styles += [replace(style, padded=True) for style in styles if f"{style.separator} " in text]
    ranked = sorted((_ranked(file, head, style) for style in styles), key=lambda r: r[0], reverse=True)
    found = [table for _, tables in ranked for table in tables]
    if not found and any(line.count(s) >= limits.MAX_COLUMNS for line in head for s in separators):
        raise GovernanceError(f"{file.path}: it has more than {limits.MAX_COLUMNS:,} columns. Export fewer.")
    return found


def _is_escaped(text: str, separator: str) -> bool:
    """Whether the backslashes are those of an unload without quotes, and not part of the values."""
    if "\\" not in text:
        return False
    in_tabs = separator == "\t"
    found = set(re.findall(r"\\(.)", text, re.DOTALL))
    known = {"\\", "\n", "N", '"', "'", separator, *"ntr" * in_tabs}
    # A folder's name may end in a backslash, but hardly holds no other.
    is_plain = found <= {"\\", "t", "r", "n"} and not re.search(r"\\n[\sA-Z]", text)
    return found <= known and not is_plain


def _head(file: TextFile) -> list[str]:
    head: list[str] = []
    size = 0
    with closing(file.lines()) as lines:
        for line in islice(lines, _HEAD_LINES):
            if head and len(line) > limits.MAX_CELL:
                break  # It is no header, and each style would split it into millions of cells.
            head.append(line)
            if (size := size + len(line)) > _HEAD_CHARACTERS:
                break
    return head


def _ranked(file: TextFile, head: list[str], style: Style) -> tuple[tuple[float, ...], list[Table]]:
    """How regular the first rows are in this style, and a table for each row that may be the header."""
    records = list(islice(_records(file.path, iter(head), style, 0, 1), _HEAD_ROWS))
    rows = [cells or [] for _, cells, _ in records]
    tables: list[Table] = []
    score: tuple[float, ...] = ()
    for position, likely in header_rows(rows):
        header, line = rows[position], records[position][0]
        if len(header) > limits.MAX_COLUMNS:
            continue
        if style.padded and f"{style.separator} " not in head[line - 1]:
            continue  # Spaces at the start of a cell are data, unless the header has them too.
        if not score:
            below = [cells for _, cells, _ in records[position:] if cells is None or extent(cells)]
            fits = sum(
                1 for c in below if c is not None and extent(c) <= len(header) and len(c) >= extent(header)
            )
            # A header far down the file is more likely a row that happens to hold the separator.
            share = fits / (len(below) + position / 2)
            score = (extent(header) > 1 and share > 0.3, round(share, 1), extent(header), fits, style.padded)
        own = style if len(header) > 1 else replace(style, separator=_NO_SEPARATOR)
        tables.append(
            Delimited(
                file.path, column_names(header), file, own, tuple(header), header_line=line, likely=likely
            )
        )
    return score, tables


def _records(
    path: Path, lines: Iterator[str], style: Style, width: int, number: int
) -> Iterator[tuple[int, list[str] | None, int]]:
    """Each row's line, cells and length. After a broken row (None), reading resumes on its second line."""
    held: list[str] = []
    again: deque[str] = deque()
    length = reread = 0

    def feed() -> Iterator[str]:
        nonlocal length
        while (
            length <= limits.MAX_LINE
            and (line := again.popleft() if again else next(lines, None)) is not None
        ):
            held.append(line)
            length += len(line)
            yield line

    while True:
        try:
            for cells in style.reader(feed()):
                yield number, cells, length
                number += len(held)
                held.clear()
                length = 0
            return
        except csv.Error:
            repaired = _repaired(held, style, width)
        yield number, repaired, length
        if repaired is None:
            again.extendleft(reversed(held[1:]))
            del held[1:]
            # Without a bound, a file made of stray quotes would be read once for each of its lines.
            if (reread := reread + length + 50 * len(again)) > 4 * limits.MAX_LINE + 1_000 * number:
                raise GovernanceError(
                    f"{path}, line {number}: too many quotes are left open. "
                    "Export the file again with standard CSV quoting."
                )
        number += len(held)
        held.clear()
        length = 0


def _repaired(held: list[str], style: Style, width: int) -> list[str] | None:
    """Cells of a row that breaks the rules of quoting in a way that leaves no doubt."""
    unpadded = re.sub(rf'" +(?={re.escape(style.separator)}|$)', '"', held[-1])
    if unpadded != held[-1]:
        try:
            return next(style.reader([*held[:-1], unpadded]))
        except csv.Error:
            pass
    cells = [cell.strip() for cell in held[0].split(style.separator)]
    if len(held) > 1 or len(cells) != width or style.backslashes or any(c.count('"') % 2 for c in cells):
        return None
    return [c[1:-1].replace('""', '"') if c.startswith('"') and c.endswith('"') else c for c in cells]


def _is_decoration(cells: list[str], named: int) -> bool:
    """A comment, a Markdown fence, or the dashes that a SQL client draws under the header."""
    if cells[0].startswith(("#", "```")):
        return len(cells) < named
    return cells[0].startswith(("---", "===")) and all(map(_RULE.fullmatch, cells))


def _ragged(cells: int, named: int) -> str:
    remedy = (
        "quote a cell that holds the separator" if cells > named else "keep a separator for each empty cell"
    )
    return f"the row has {cells} cell{'s' * (cells != 1)} and the header has {named}: {remedy}"


def _frame(rows: Sequence[Sequence[str]], kept: dict[str, int]) -> pl.DataFrame:
    columns = {name: [row[position] or None for row in rows] for name, position in kept.items()}
    return pl.DataFrame(columns, schema=dict.fromkeys(kept, pl.String))
