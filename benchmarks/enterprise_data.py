"""A seeded, synthetic company: its DDL, glossary, people and policies, and a query log of any size.

Each department has a schema of 50 tables and 250 query shapes. People mostly run their department's
queries, the popular ones most, and service accounts run three executions in ten. Every execution draws new
literals, IN lists vary in length, and service accounts put a request id in a comment. One table in twenty is
in no DDL. The extra day brings queries and a table that the log has not had.
"""

import csv
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import accumulate
from pathlib import Path

DAYS = 90
_TABLES, _SHAPES, _NEW_SHAPES = 50, 250, 2
_NOUNS = """account address asset batch booking budget campaign carrier claim contact contract customer
delivery device discount employee event expense invoice item lead ledger licence loan location meter order
partner payment plan policy price product project quote rating refund region request review route sale
shipment store supplier survey task ticket vehicle visit"""
_MEASURES = "amount balance cost duration margin quantity score tax total weight"
_LABELS = "category channel country currency email name phone priority status tier"
_WORDS = "open closed pending active new gold silver north south east west online retail trade none"
_HOLE = re.compile(r"<(\w+)>")


@dataclass(frozen=True)
class Size:
    executions: int = 1_000_000
    departments: int = 40
    people: int = 300
    days: int = DAYS

    def divided(self, by: int) -> "Size":
        return Size(self.executions // by, self.departments // by, self.people // by)


@dataclass(frozen=True)
class _Table:
    name: str
    measures: list[str]
    labels: list[str]
    parents: list["_Table"]

    @property
    def key(self) -> str:
        return f"{self.name.partition('.')[2]}_id"

    @property
    def columns(self) -> dict[str, str]:
        return {
            **dict.fromkeys([self.key, *(parent.key for parent in self.parents)], "BIGINT"),
            **dict.fromkeys(self.measures, "NUMERIC(12, 2)"),
            **dict.fromkeys(self.labels, "TEXT"),
            **dict.fromkeys(["created_at", "updated_at"], "TIMESTAMP"),
        }


@dataclass(frozen=True)
class Company:
    """The files in a folder."""

    folder: Path

    @property
    def ddl(self) -> Path:
        return self.folder / "schema.sql"

    @property
    def log(self) -> Path:
        return self.folder / "queries.csv"

    @property
    def extra_day(self) -> Path:
        return self.folder / "extra_day.csv"

    @property
    def first_load(self) -> list[Path]:
        sheets = [self.folder / f"{name}.csv" for name in ("glossary", "people", "policies")]
        return [self.ddl, *sheets, self.log]


def write_company(folder: Path, size: Size, seed: int = 0) -> Company:
    """The log ends two days ago, and the extra day is yesterday."""
    rng, company = random.Random(seed), Company(folder)
    folder.mkdir(parents=True, exist_ok=True)
    departments = [_tables(f"dept_{number:02}", rng) for number in range(size.departments)]
    listed = [table for tables in departments for place, table in enumerate(tables) if place % 20 != 19]
    company.ddl.write_text(
        "".join(
            f"CREATE TABLE {table.name} ({', '.join(map(' '.join, table.columns.items()))});\n"
            for table in listed
        )
    )
    people = [f"svc_{n:03}" if n % 15 == 14 else f"analyst_{n:03}" for n in range(size.people)]
    _write_sheets(folder, departments, people, rng)
    shapes = [_shapes(tables, rng) for tables in departments]
    first = datetime.now(UTC).replace(hour=0, minute=0, second=0, microsecond=0) - timedelta(size.days + 1)
    weights = [rng.lognormvariate(0, 0.8) * (8 if name.startswith("svc") else 1) for name in people]
    log = _Log(people, weights, rng)
    old = [own[:_SHAPES] for own in shapes]
    _write(company.log, _Log.HEADER, log.rows(old, size.executions, first, size.days))
    shapes[0].append("SELECT status, count(*) FROM scratch.arrivals WHERE score > <int> GROUP BY 1")
    extra = log.rows(shapes, size.executions // size.days, first + timedelta(size.days), 1, old=_SHAPES)
    _write(company.extra_day, _Log.HEADER, extra)
    return company


def write_distinct(folder: Path, statements: int, departments: int = 40) -> Company:
    """The same schema, and a log in which no two statements have one shape."""
    rng, company = random.Random(0), write_company(folder, Size(departments * (_SHAPES + 10), departments))
    schemas = [_tables(f"dept_{number:02}", rng) for number in range(departments)]
    shapes: dict[str, None] = {}
    while len(shapes) < statements:
        tables = rng.choice(schemas)
        shapes[_query(rng.choice(tables), tables, rng)] = None
    log, start = _Log([], [], rng), datetime.now(UTC) - timedelta(DAYS + 1)
    times = (f"{start + timedelta(DAYS * n / statements):%Y-%m-%d %H:%M:%S}" for n in range(statements))
    rows = (
        (f"q{n}", time, f"analyst_{rng.randrange(300):03}", "", log.filled(shape))
        for n, (time, shape) in enumerate(zip(times, shapes, strict=True))
    )
    _write(company.log, _Log.HEADER, rows)
    return company


def _write(path: Path, header: str, rows: Iterator[tuple[object, ...]]) -> None:
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header.split())
        writer.writerows(rows)


def _tables(schema: str, rng: random.Random) -> list[_Table]:
    tables: list[_Table] = []
    for noun in rng.sample(_NOUNS.split(), _TABLES):
        parents = rng.sample(tables, min(len(tables), rng.randint(1, 3)))
        measures, labels = rng.sample(_MEASURES.split(), 3), rng.sample(_LABELS.split(), 4)
        tables.append(_Table(f"{schema}.{noun}", measures, labels, parents))
    return tables


def _write_sheets(
    folder: Path, departments: list[list[_Table]], people: list[str], rng: random.Random
) -> None:
    terms = (
        (
            f"{tables[0].name[:7]} {label}",
            ";".join(rng.sample(columns, 3)),
            "pii" * (label in ("email", "phone")),
        )
        for tables in departments
        for label in _LABELS.split()
        if len(columns := [f"{table.name}.{label}" for table in tables[:19] if label in table.labels]) >= 3
    )
    _write(folder / "glossary.csv", "term assigned_to tags", terms)
    roles = ((name, f"role_{n % len(departments):02}") for n, name in enumerate(people))
    _write(folder / "people.csv", "user role", roles)
    policies = (
        (f"Retention {number}", "Keep for seven years", ";".join(t.name for t in rng.sample(tables[:19], 8)))
        for number, tables in enumerate(departments)
    )
    _write(folder / "policies.csv", "policy description governs", policies)


def _shapes(tables: list[_Table], rng: random.Random) -> list[str]:
    """Every table is used. `<int>` and the like stand for literals."""
    shapes: dict[str, None] = {}
    while len(shapes) < _SHAPES + _NEW_SHAPES:
        shapes[_query(tables[len(shapes) % _TABLES], tables, rng)] = None
    return rng.sample(list(shapes), len(shapes))


def _query(table: _Table, tables: list[_Table], rng: random.Random) -> str:
    chain, source = [table], f"{table.name} t0"
    while chain[-1].parents and len(chain) < 4 and rng.random() < 0.55:
        n, parent = len(chain), rng.choice(chain[-1].parents)
        join = rng.choice(["JOIN", "LEFT JOIN"])
        source += f"\n{join} {parent.name} t{n} ON t{n}.{parent.key} = t{n - 1}.{parent.key}"
        chain.append(parent)
    labels = [f"t{n}.{label}" for n, one in enumerate(chain) for label in one.labels]
    measures = [f"t{n}.{measure}" for n, one in enumerate(chain) for measure in one.measures]
    tests = [
        f"{rng.choice(labels)} = <word>",
        f"{rng.choice(labels)} IN (<words>)",
        f"{rng.choice(measures)} {rng.choice(['>', '<', '>='])} <decimal>",
        f"t0.{table.key} = <int>",
        f"t0.{table.key} IN (<ints>)",
        "t0.created_at >= <day>",
        "t0.updated_at BETWEEN <day> AND <day>",
    ]
    body = f"FROM {source}\nWHERE {' AND '.join(rng.sample(tests, rng.randint(1, 3)))}"
    label, measure, form = rng.choice(labels), rng.choice(measures), rng.random()
    function = rng.choice(["sum", "avg", "max"])
    totals = f"SELECT {label} AS label, {function}({measure}) AS figure\n{body}\nGROUP BY 1"
    if form < 0.45:
        return f"SELECT {', '.join(rng.sample(labels + measures, rng.randint(2, 6)))}\n{body}\nLIMIT <int>"
    if form < 0.8:
        return f"{totals}\nORDER BY 2 DESC"
    if form < 0.95 or table is tables[-1]:
        ranked = "SELECT label, rank() OVER (ORDER BY figure DESC) FROM totals WHERE figure > <int>"
        return f"WITH totals AS (\n{totals})\n{ranked}"
    target = rng.choice(tables[tables.index(table) + 1 :])
    return f"INSERT INTO {target.name} ({rng.choice(target.labels)}, {rng.choice(target.measures)})\n{totals}"


class _Log:
    HEADER = "query_id start_time user_name session_id query_text"

    def __init__(self, people: list[str], weights: list[float], rng: random.Random) -> None:
        self._people, self._weights, self._rng, self._written = people, weights, rng, 0
        words = [f"'{word}'" for word in _WORDS.split()]
        self._literals = {
            "int": lambda: str(rng.randrange(1_000_000)),
            "decimal": lambda: f"{rng.uniform(0, 5000):.2f}",
            "word": lambda: rng.choice(words),
            "day": lambda: f"'{rng.randint(2020, 2026)}-{rng.randint(1, 12):02}-{rng.randint(1, 28):02}'",
            "words": lambda: ", ".join(rng.sample(words, rng.randint(1, 5))),
            "ints": lambda: ", ".join(str(rng.randrange(1_000_000)) for _ in range(rng.randint(1, 8))),
        }

    def filled(self, shape: str) -> str:
        return _HOLE.sub(lambda hole: self._literals[hole[1]](), shape)

    def rows(
        self, shapes: list[list[str]], count: int, first: datetime, days: int, old: int = 0
    ) -> Iterator[tuple[object, ...]]:
        """Each department's shapes after the first `old` run at least once."""
        rng = self._rng
        popularity = list(accumulate(1 / rank for rank in range(1, _SHAPES + 1)))
        unseen = [(number, shape) for number, own in enumerate(shapes) for shape in own[old:]]
        debuts = dict(zip(rng.sample(range(count), len(unseen)), unseen, strict=True))
        for row, person in enumerate(rng.choices(range(len(self._people)), self._weights, k=count)):
            if row in debuts:
                person, shape = debuts[row]
            else:
                department = person % len(shapes) if rng.random() < 0.9 else rng.randrange(len(shapes))
                (shape,) = rng.choices(shapes[department][:_SHAPES], cum_weights=popularity)
            name, time = self._people[person], first + timedelta(seconds=row * days * 86_400 // count)
            sql = self.filled(shape)
            if name.startswith("svc"):
                sql = f"/* request {rng.getrandbits(48):012x} */ {sql}"
            self._written += 1
            yield f"q{self._written}", f"{time:%Y-%m-%d %H:%M:%S}", name, f"{person}-{time:%j}", sql
