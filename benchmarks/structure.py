"""Keys and joins: growth with the number of columns, and accuracy beside the declared keys.

python -m benchmarks.structure
"""

from functools import partial

from benchmarks.figures import heading, row, timed
from benchmarks.peers import DATA
from governance_assets.quality.profiling.options import StructureOptions
from governance_assets.quality.profiling.structure.discovery import discover
from tests.quality.profiling.structure import schemas


def warehouse(count: int) -> schemas.Schema:
    """Tables of ten columns. All number their rows from 1, so small integers lie in every key."""
    s = schemas.Schema()
    names = [code.lower() for code in s.codes(count, 7)]
    for place, name in enumerate(names):
        rows = s.random.randint(50, 400)
        columns = {
            "id": schemas.numbers(rows),
            "serial": s.codes(rows, 9),
            "title": s.words,
            "price": s.money,
        }
        columns |= {
            "made": s.day,
            "quantity": s.between(1, 40),
            "grade": s.between(1, 5),
            "state": s.pick("ABC"),
        }
        parents = s.random.sample(names[:place], 2) if place > 1 else []
        columns |= {f"{parent}_id": parent for parent in parents} or {"note": s.words, "remark": s.words}
        s.add(name, "id", rows, **columns)
    return s


def columns() -> None:
    keys = "foreign keys: right, wrong, missed"
    heading("Keys and joins among many columns", "columns", "CPU seconds", "milliseconds a column", keys)
    options = StructureOptions(max_key_columns=1, max_lhs_columns=1)
    for count in (125, 250, 500):
        schema = warehouse(count)
        seconds, found = timed(partial(discover, schemas.dataset(**schema.tables), options))
        counts = ", ".join(str(len(part)) for part in schemas.compared(schema, found)[:3])
        row(f"{count * 10:,}", f"{seconds:.1f}", f"{seconds / count * 100:.1f}", counts)


def accuracy() -> None:
    folder = DATA / "databases"
    groups = {
        keys.parent.name: [schemas.declared(keys.parent)] for keys in sorted(folder.glob("*/keys.json"))
    }
    groups["seeded"] = [make(7) for make in schemas.SEEDED.values()]
    heading("Foreign keys' precision / their recall / primary keys", "names", *groups)
    options = StructureOptions(max_lhs_columns=1, dependency_error=0)
    for naming in schemas.NAMINGS:
        cells = []
        for group in groups.values():
            copies = [schemas.renamed(schema, naming) for schema in group]
            results = [schemas.compared(s, discover(schemas.dataset(**s.tables), options)) for s in copies]
            right, wrong, missed, keyless = (sum(map(len, part)) for part in zip(*results, strict=True))
            primary = 1 - keyless / sum(len(schema.tables) for schema in group)
            cells.append(
                f"{right / max(right + wrong, 1):.2f} / {right / (right + missed):.2f} / {primary:.2f}"
            )
        row(naming, *cells)


def main() -> None:
    columns()
    accuracy()


if __name__ == "__main__":
    main()
