"""Rows from JSON Lines or a JSON array. Nested objects become columns such as `job.id`.

The json module decodes each row. Finding the rows is done here, because Polars, DuckDB and ijson neither
tell the line on which an item of an array starts nor go on after a broken one.
"""

import json
import re
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

import polars as pl

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files import limits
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

_DECODER = json.JSONDecoder(strict=False)  # A raw tab inside a string leaves no doubt.
_BETWEEN = re.compile(r"(?:[\s,]+|(?://|#|```)[^\n]*)*+")
_TOKEN = re.compile(r'"(?:[^"\\\n]+|\\.)*+"?|[\[\]{}]')
_KEY = re.compile(r'\s*,?\s*"(?:[^"\\]+|\\.)*+"\s*:\s*')
_ROW_KEYS = re.compile(
    r'"(data|rows|records|results?|res|items|values?|entries|events|jobs|queries)"', re.IGNORECASE
)
# These list ClickHouse's columns and CloudWatch's streams, beside the rows.
_OTHER_KEYS = re.compile(r'"(meta|searchedLogStreams)"')
_TOO_DEEP = f"the JSON is nested more than {limits.MAX_JSON_DEPTH} levels deep"

Value = tuple[int, Any, int]
"""The line on which a value starts, the value or a BadRow, and its length in characters."""


@dataclass(frozen=True)
class JsonRows(Table):
    file: TextFile

    def batches(self, keep: Keep = every_column, size: int = BATCH_ROWS) -> Generator[Batch]:
        rows: list[dict[str, Any]] = []
        lines: list[int] = []
        bad: list[BadRow] = []
        characters = 0
        with closing(_rows(self.file, self.lines_passed)) as values:
            for line, row, length in values:
                if isinstance(row, BadRow):
                    bad.append(row)
                else:
                    rows.append(row)
                    lines.append(line)
                    characters += length
                if len(rows) + len(bad) >= size or characters >= BATCH_CHARACTERS:
                    yield Batch(self._frame(rows, keep), pl.Series(lines, dtype=pl.Int64), bad)
                    rows, lines, bad, characters = [], [], [], 0
        yield Batch(self._frame(rows, keep), pl.Series(lines, dtype=pl.Int64), bad)

    def _frame(self, rows: list[dict[str, Any]], keep: Keep) -> pl.DataFrame:
        names = filter(keep, _keys(self.path, [dict.fromkeys(self.columns), *rows]))
        return pl.DataFrame({_whole(name): _series([row.get(name) for row in rows]) for name in names})


def json_tables(file: TextFile) -> list[Table]:
    with closing(_rows(file)) as values:
        first = [row for _, row, _ in islice(values, 1_000)]
    rows = [row for row in first if not isinstance(row, BadRow)]
    if first and not rows:
        raise GovernanceError(
            f"{file.path}, line {first[0].line}: {first[0].reason}. "
            "Write one object on each line, or an array of them."
        )
    return [JsonRows(file.path, tuple(map(_whole, _keys(file.path, rows))), file)]


def is_json(head: str) -> bool:
    return re.match(r'\{\s*["}]|\[\s*[{\]]', head[_skip(head, 0) :]) is not None


def json_values(file: TextFile, after: int = 0) -> Generator[Value]:
    """Those that start after this line."""
    if _is_one_on_each_line(file):
        return _by_line(file, after)
    return (value for value in _of_document(file.read()) if value[0] > after)


def _rows(file: TextFile, after: int = 0) -> Generator[Value]:
    with closing(json_values(file, after)) as values:
        for line, value, length in values:
            if isinstance(value, dict):
                value = _flat(value, length, line)
            elif not isinstance(value, BadRow):
                value = BadRow(line, "the row is not a JSON object")
            yield line, value, length


def _is_one_on_each_line(file: TextFile) -> bool:
    head = file.head(1 << 16)
    lines = [line.rstrip(", \t") for line in head[_skip(head, 0) :].split("\n") if line.strip()]
    if not lines or re.match(r"\[\s*([{\]]|$)", lines[0]) or lines[0] == "{":
        return False
    if len(lines) == 1:  # One line may be a whole document, and a long first row hides the second.
        with closing(file.lines()) as every:
            return len(list(islice(filter(str.strip, every), 2))) == 2
    return any(line.startswith("{") and line.endswith("}") for line in lines)


def _by_line(file: TextFile, after: int) -> Generator[Value]:
    with closing(file.lines(passed=after)) as lines:
        for number, line in enumerate(lines, after + 1):
            position = 0 if line.startswith("{") else _skip(line, 0)
            while position < len(line):
                value, end = _decoded(line, position, number)
                yield number, value, end - position
                if isinstance(value, BadRow) or end + 1 == len(line):
                    break
                position = _skip(line, end)


def _of_document(text: str) -> Generator[Value]:
    """The items of an array, of the array inside an API's answer, or objects that follow each other."""
    start = _skip(text, 0)
    wrapped = _wrapped_rows(text, start)
    position = start if wrapped is None else wrapped
    line, counted, is_open = 1, 0, False
    while (position := _skip(text, position)) < len(text):
        if text[position] == ("]" if is_open else "["):
            if is_open and wrapped is not None:
                return
            position, is_open = position + 1, not is_open
            continue
        line, counted = line + text.count("\n", counted, position), position
        # An error costs time in proportion to its offset, so each item is decoded from a slice.
        end = _end_of_value(text, position)
        value, _ = _decoded(text[position:end], 0, line)
        if isinstance(value, BadRow) and (sibling := _next_sibling(text, position, end)):
            end = sibling
        yield line, value, end - position
        position = end
    if is_open and text[counted:].rstrip().endswith(("}", ",")):
        last = line + text.count("\n", counted, len(text.rstrip()))
        yield last, BadRow(last, "the JSON array is not closed: the file may be cut short"), 0


def _wrapped_rows(text: str, start: int) -> int | None:
    """Where the rows start in `{"count": 2, "rows": [{...}, {...}]}`."""
    if not text.startswith("{", start):
        return None
    arrays, members, position = [], 0, start + 1
    while key := _KEY.match(text, position):
        members, position = members + 1, _end_of_value(text, key.end())
        if re.match(r"\[\s*\{", text[key.end() : key.end() + 200]) and not _OTHER_KEYS.search(key.group()):
            arrays.append((key.end(), _ROW_KEYS.search(key.group()) is not None))
    alone = _skip(text, _skip(text, position) + 1) >= len(text)
    return arrays[0][0] if alone and len(arrays) == 1 and (arrays[0][1] or members == 1) else None


def _end_of_value(text: str, start: int) -> int:
    if not text.startswith(("{", "[", '"'), start):
        scalar = re.compile(r".[^,\]}\n]*", re.DOTALL).match(text, start)
        return scalar.end() if scalar else len(text)
    depth = 0
    for token in _TOKEN.finditer(text, start):
        mark = text[token.start()]
        depth += (mark in "[{") - (mark in "]}")
        if depth <= 0:
            return token.end()
    return len(text)


def _next_sibling(text: str, start: int, end: int) -> int | None:
    """Brackets say nothing about where a broken item ends, but the next one is indented as it is."""
    indent = text[max(start - 80, 0) : start].rpartition("\n")[2]
    found = -1 if indent.strip() else text.find(f"\n{indent}{{", start, end)
    return found if found > 0 else None


def _decoded(text: str, position: int, line: int) -> tuple[Any, int]:
    try:
        return _DECODER.raw_decode(text, position)
    except json.JSONDecodeError as error:
        problem = error.msg.removesuffix(" at").removesuffix(" starting").lower()
        return BadRow(line, f"the row is not valid JSON: {problem}"), len(text)
    except RecursionError:
        return BadRow(line, _TOO_DEEP), len(text)
    except ValueError:
        return BadRow(line, "a number in the row has too many digits"), len(text)


def _skip(text: str, position: int) -> int:
    between = _BETWEEN.match(text, position)
    return between.end() if between else position


def _flat(row: dict[str, Any], length: int, line: int) -> dict[str, Any] | BadRow:
    if not {dict, list}.isdisjoint(map(type, row.values())):
        if _is_too_deep(row):
            return BadRow(line, _TOO_DEEP)
        row = dict(_leaves(row, ""))
    if length > limits.MAX_CELL and any(
        isinstance(v, str) and len(v) > limits.MAX_CELL for v in row.values()
    ):
        return BadRow(line, f"a value is longer than {limits.MAX_CELL:,} characters")
    return row


def _is_too_deep(row: dict[str, Any]) -> bool:
    level: list[Any] = [row]
    for _ in range(limits.MAX_JSON_DEPTH):
        inside = (item for value in level for item in (value.values() if isinstance(value, dict) else value))
        if not (level := [item for item in inside if isinstance(item, dict | list)]):
            return False
    return True


def _leaves(row: dict[str, Any], prefix: str) -> Iterator[tuple[str, Any]]:
    for key, value in row.items():
        if isinstance(value, dict):
            yield from _leaves(value, f"{prefix}{key}.")
        else:
            yield prefix + key, value


def _keys(path: Path, rows: list[dict[str, Any]]) -> list[str]:
    keys: dict[str, Any] = {}
    for row in rows:
        keys.update(row)
    if len(keys) > limits.MAX_COLUMNS:
        raise GovernanceError(
            f"{path}: the rows have more than {limits.MAX_COLUMNS:,} different keys. "
            "Export an array of rows that share their keys."
        )
    return list(keys)


def _series(values: list[Any]) -> pl.Series:
    types = set(map(type, values)) - {type(None)}
    try:
        if types <= {str}:
            return pl.Series(values, dtype=pl.String)
        if types in ({bool}, {int}, {float}, {int, float}):
            dtype = pl.Float64 if float in types else pl.Int64 if int in types else pl.Boolean
            return pl.Series(values, dtype=dtype)
        if types == {list} and not any(isinstance(i, dict | list) for value in values for i in value or ()):
            items = {type(item) for value in values for item in value or ()}
            if items in ({int}, {float}):
                return pl.Series(values, dtype=pl.List(pl.Int64 if int in items else pl.Float64))
            lists = [value and [_text(item) for item in value] for value in values]
            return pl.Series(lists, dtype=pl.List(pl.String))
    except (TypeError, ValueError, OverflowError):
        pass  # An integer beyond 64 bits, or half of a surrogate pair.
    return pl.Series([_text(value) for value in values], dtype=pl.String)


def _text(value: Any) -> str | None:
    if isinstance(value, list) and all(isinstance(item, str) for item in value):
        value = "\n".join(value)
    if value is None:
        return None
    return _whole(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))


def _whole(text: str) -> str:
    """Text that was cut in the middle of an emoji holds half a character, which Arrow refuses."""
    return text.encode(errors="replace").decode()
