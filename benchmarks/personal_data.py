"""Finds personal data and terms in labelled schemas, and measures what stewards' decisions add.

    python -m benchmarks.personal_data

It runs the shipped specs. `personal_columns*.txt` and `SORTS` are made up, and the rest is public data.
"""

import csv
import os
import re
import sys
import tempfile
from collections import defaultdict
from contextlib import contextmanager
from functools import partial
from itertools import product
from pathlib import Path
from random import Random
from string import ascii_lowercase
from typing import NamedTuple

from benchmarks import figures
from benchmarks.peers import DATA
from governance_assets.catalog.recommend.decisions import accept, dismiss
from governance_assets.catalog.recommend.listing import recommendations
from governance_assets.compose.project import load_project
from governance_assets.graph import local_server
from governance_assets.graph.context_graph import ContextGraph
from governance_assets.home import Home
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Location, Request, ingest
from governance_assets.orchestration.runs import materialise
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.project import shipped_specs

ENDINGS = re.compile(
    r"(e_?mail(_?address)?|phone(_?number)?|(first|last|full|user)_?name|address\d?|street\d?|line_?\d|city"
    r"|zip|postal_?code|country|ssn|dob|birth_?(date|day)|gender|password|ip)$",
    re.I,
)
"""The baseline."""
# Model-labelled.
ADDRESS = "Address City State Country PostalCode"
PERSONAL = {
    "chinook": {
        "Customer": f"FirstName LastName Company {ADDRESS} Phone Fax Email",
        "Employee": f"FirstName LastName Title BirthDate HireDate {ADDRESS} Phone Fax Email",
        "Invoice": " ".join(f"Billing{part}" for part in ADDRESS.split()),
        "Track": "Composer",
    },
    "sakila": {
        "actor": "first_name last_name",
        "address": "address address2 district postal_code phone",
        "customer": "first_name last_name email",
        "staff": "first_name last_name picture email username password",
    },
}
SORTS = (
    ("web", "visits", "*client_id *ip_address"),
    ("billing", "grants", "client_id scope"),
    ("shop", "orders", "*email *billing_city"),
    ("ops", "alerts", "email phone"),
    ("ops", "probes", "ip_address latency"),
    ("hr", "reviews", "*username grade"),
    ("db", "connections", "username engine"),
)


class Field(NamedTuple):
    schema: str
    table: str
    column: str
    type: str
    category: str | None
    """None if it is not personal."""

    @property
    def name(self):
        return f"{self.schema}.{self.table}.{self.column}".lower()


def rows_of(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


def written_fields(stem):
    lines = (Path(__file__).parent / f"{stem}.txt").read_text(encoding="utf-8").splitlines()[1:]
    for number, (table, columns) in enumerate(line.split(": ") for line in lines):
        for column in columns.split(", "):
            name, _, type = column.removeprefix("*").partition("/")
            yield Field(f"{stem}_{number}", table, name, type or "text", "user" if column[0] == "*" else None)


def database_fields(database):
    for file in sorted((DATA / "databases" / database / "csv").glob("*.csv")):
        personal = PERSONAL[database].get(file.stem, "").split()
        for column in file.read_text(encoding="utf-8").splitlines()[0].replace('"', "").split(","):
            type = "int" if column.lower().endswith("id") else "text"
            yield Field(database, file.stem, column, type, "user" if column in personal else None)


def fides_fields():
    for row in rows_of(DATA / "personal_columns" / "columns.csv"):
        category = row["category"] if row["category"].startswith("user") else None
        type = row["type"].replace("string", "text") or "text"
        yield Field(row["system"], row["table"], row["column"], type, category)


@contextmanager
def loaded(fields, glossary=()):
    tables = defaultdict(list)
    for one in fields:
        tables[f'"{one.schema}"."{one.table}"'].append(f'"{one.column}" {one.type}')
    with tempfile.TemporaryDirectory() as scratch:
        home, files = Home(Path(scratch, "home")), [Path(scratch, "schema.sql")]
        statements = (f"CREATE TABLE {name} ({', '.join(parts)});\n" for name, parts in tables.items())
        files[0].write_text("".join(statements), encoding="utf-8")
        if glossary:
            files.append(Path(scratch, "glossary.csv"))
            with files[1].open("w", encoding="utf-8", newline="") as file:
                csv.writer(file).writerows([("term", "parent", "assigned_to"), *glossary])
        try:
            with ContextGraph(home) as graph:
                ingest(graph, Request([Location(file) for file in files], Options(dialect="postgres")))
                yield graph
        finally:
            local_server.stop(home)


def recommended(graph, spec, kind):
    outcomes = materialise(load_project(shipped_specs()), [spec], today(), today(), graph)
    if failures := [one.message for one in outcomes if one.is_error]:
        sys.exit("\n".join(failures))
    return recommendations(graph.model(), kinds=[kind])


def scores(right, found, wanted):
    return (f"{value:.2f}" for value in (right / max(found, 1), right / wanted, 2 * right / (found + wanted)))


def cold_start(sets):
    figures.heading("Personal data with nothing labelled", "columns", "method", "precision", "recall", "F1")
    with loaded([one for fields in sets.values() for one in fields]) as graph:
        tagged = {one.subject.lower() for one in recommended(graph, "suggested_tags", "tag")}
    for title, fields in sets.items():
        wanted = {one.name for one in fields if one.category}
        for method, found in (
            ("`suggested_tags`", {one.name for one in fields} & tagged),
            ("endings of names", {one.name for one in fields if ENDINGS.search(one.column)}),
        ):
            counts = f"{title} ({len(wanted)} of {len(fields):,})"
            figures.row(counts, method, *scores(len(found & wanted), len(found), len(wanted)))


def glossary_of(taught):
    """The rows of the glossary, and each term's category."""
    categories = rows_of(DATA / "personal_columns" / "categories.csv")
    names, links = {row["category"]: row["name"] for row in categories}, defaultdict(list)
    for one in taught:
        links[one.category].append(one.name)
    rows = [(row["name"], names.get(row["parent"]), ";".join(links[row["category"]])) for row in categories]
    return rows, {name: category for category, name in names.items()}


def best_terms(graph, fields):
    names, best = {one.name for one in fields}, {}
    for one in recommended(graph, "missing_terms", "term"):
        if one.subject.lower() in names:
            best.setdefault(one.subject.lower(), one)
    return list(best.values())


def term_judge(fields, categories):
    labels = {one.name: one.category for one in fields}
    return lambda one: f"{categories[one.object]}.".startswith(f"{labels[one.subject.lower()]}.")


def terms(fields):
    figures.heading("Terms, taught on half of the systems", "taught on", "precision", "recall", "F1")
    systems = sorted({one.schema for one in fields})
    for title, teachers in (("the 1st, 3rd, ...", systems[::2]), ("the 2nd, 4th, ...", systems[1::2])):
        glossary, categories = glossary_of(one for one in fields if one.schema in teachers)
        tested = [one for one in fields if one.schema not in teachers]
        with loaded(fields, glossary) as graph:
            found = best_terms(graph, tested)
        right = sum(map(term_judge(tested, categories), found))
        figures.row(title, *scores(right, len(found), sum(bool(one.category) for one in tested)))


def review(graph, title, listed, is_right, steps):
    """A steward decides on findings picked at random, and the spec runs again.

    Precision is that of the best open findings, as many as there are right ones among those first made.
    """
    first = found = listed()
    decided, random = set(), Random(0)
    for total in steps:
        taken = random.sample(found, total - len(decided))
        decided |= {one.subject for one in taken}
        for decide, verdict in ((accept, True), (dismiss, False)):
            if ids := [one.id for one in taken if is_right(one) == verdict]:
                decide(graph, ids, "steward_01")
        found = [one for one in (listed() if taken else found) if one.subject not in decided]
        unlearned = [one for one in first if one.subject not in decided]
        wanted = sum(map(is_right, unlearned))
        shares = (f"{sum(map(is_right, some[:wanted])) / wanted:.2f}" for some in (unlearned, found))
        figures.row(title, total, wanted, *shares)


def repeated_fields():
    """Synthetic. As in a warehouse, each sort of table occurs many times, and the rules misjudge some."""
    for (schema, table, columns), number in product(SORTS, range(15)):
        for column in columns.split():
            category = "user" if column[0] == "*" else None
            yield Field(schema, f"{table}_{ascii_lowercase[number]}", column.lstrip("*"), "text", category)


def learning(fields):
    figures.heading("Precision against decisions", "findings", "decisions", "top", "rules alone", "learning")
    review_tags("tags, synthetic", list(repeated_fields()), (0, 10, 20, 40))
    review_tags("tags, Fides", fields, (0, 40, 160))
    glossary, categories = glossary_of(())
    with loaded(fields, glossary) as graph:
        judge = term_judge(fields, categories)
        review(graph, "terms, Fides", lambda: best_terms(graph, fields), judge, (0, 40, 80, 160))


def review_tags(title, fields, steps):
    personal = {one.name for one in fields if one.category}
    with loaded(fields) as graph:
        listed = partial(recommended, graph, "suggested_tags", "tag")
        review(graph, title, listed, lambda one: one.subject.lower() in personal, steps)


def main():
    os.environ.pop("NEO4J_URI", None)
    files = {"written, for development": "personal_columns", "written, held out": "personal_columns_held_out"}
    sets = {title: list(written_fields(stem)) for title, stem in files.items()}
    if not (DATA / "personal_columns").is_dir():
        cold_start(sets)
        print("\nThe rest needs the public data.")
        return
    fides = list(fides_fields())
    cold_start({"Fides": fides, **{name.title(): list(database_fields(name)) for name in PERSONAL}, **sets})
    terms(fides)
    learning(fides)


if __name__ == "__main__":
    main()
