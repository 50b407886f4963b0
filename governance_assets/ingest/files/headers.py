"""Finding the header row below any titles, and the columns that hold the fields we know."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache

Synonyms = Mapping[str, Sequence[str]]
"""For each field, the headers that mean it, best first."""

UNNAMED = re.compile(r"column_\d+")
_FIRST_ROWS = 30
_VALUE = re.compile(r"[-+]?\d[\d\s.,:/TZ+-]*")


@lru_cache(maxsize=1 << 16)
def header_key(header: str) -> str:
    """What `Query Text`, `query_text` and `QueryText` have in common."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", header).casefold()))


def spellings(header: str) -> tuple[str, str]:
    """A header's key, and its key without a closing remark, as in `Start time (UTC)`."""
    return header_key(header), header_key(re.sub(r"\([^()]*\)\s*$", "", header))


def match(columns: Iterable[str], synonyms: Synonyms) -> dict[str, str]:
    """The column for each field that has one. No column serves two fields."""
    free = {column: spellings(column) for column in columns}
    found: dict[str, str] = {}
    for spelling in (0, 1):
        for field, names in synonyms.items():
            fits = (c for name in names for c, keys in free.items() if keys[spelling] == header_key(name))
            if field not in found and (column := next(fits, None)) is not None:
                found[field] = column
                del free[column]
    return found


def column_names(cells: Sequence[str]) -> tuple[str, ...]:
    """A header row's cells as distinct names. A column with no header is `column_3`."""
    names: dict[str, None] = {}
    for position, cell in enumerate(cells, 1):
        name = " ".join(cell.split()) or f"column_{position}"
        while name in names:
            name = f"{name}_{position}"
        names[name] = None
    return tuple(names)


def extent(cells: Sequence[str]) -> int:
    """The number of cells up to the last one that is filled."""
    return next((n for n in range(len(cells), 0, -1) if cells[n - 1].strip()), 0)


def header_rows(rows: Sequence[Sequence[str]]) -> Iterator[tuple[int, bool]]:
    """The positions of rows that may be the header, and whether the layout suggests each. Best first."""
    filled = [position for position, row in enumerate(rows) if extent(row)]
    if not filled:
        return
    best = _by_layout(rows, filled)
    yield best, True
    for position in filled[:_FIRST_ROWS]:
        if position != best:
            yield position, position == filled[0]


def _by_layout(rows: Sequence[Sequence[str]], filled: list[int]) -> int:
    """Titles are narrower than the table, and a blank row often follows them."""
    width = sorted(extent(rows[position]) for position in filled)[len(filled) * 3 // 4]
    margin = min(next(n for n, cell in enumerate(rows[position]) if cell.strip()) for position in filled)
    wide = [p for p in filled if extent(rows[p]) >= width and _count(rows[p]) * 2 >= width - margin]
    wide = [p for p in wide if _count(rows[p]) > 1 or not rows[p][0].startswith("#")] or filled
    best = wide[0]
    if width - margin <= 2:
        # Notes such as `Exported,2024-03-05` are as wide as a narrow table.
        gap = next((p for p in range(best, min(best + 6, len(rows))) if not extent(rows[p])), None)
        below = [p for p in wide if gap is not None and p > gap]
        notes = [cell for row in rows[best:gap] for cell in row if cell.strip()]
        titled = any(" " in cell.strip() or cell.strip().endswith(":") for cell in notes[:1])
        if len(below) > 1 and titled and _are_names(rows[below[0]]):
            return below[0]
    above = [p for p in filled if p < best and _count(rows[p]) > 1 and p + 1 in filled]
    if above and not _are_names(rows[best]) and _are_names(rows[above[0]]) and _touch(filled, above[0], best):
        return above[0]  # The wider row is a ragged row of data.
    return best


def _touch(filled: list[int], first: int, last: int) -> bool:
    return all(position in filled for position in range(first, last))


def _count(cells: Sequence[str]) -> int:
    return sum(1 for cell in cells if cell.strip())


def _are_names(cells: Sequence[str]) -> bool:
    return not any(_VALUE.fullmatch(cell.strip()) for cell in cells)
