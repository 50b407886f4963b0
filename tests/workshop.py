"""A small project for tests: a specs folder, a shop's schema and log, and the product's own calls."""

import csv
from datetime import timedelta
from textwrap import dedent

from governance_assets.compose.project import load_project
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.load import Request, ingest, locations
from governance_assets.orchestration.runs import materialise
from governance_assets.pipeline.partitions import today
from governance_assets.pipeline.phases import SpecRun
from governance_assets.pipeline.tables import Tables

SCHEMA = """
CREATE TABLE customers (id int PRIMARY KEY, email text);
CREATE TABLE orders (id int PRIMARY KEY, customer_id int, total numeric);
CREATE TABLE items (order_id int, sku text);
CREATE TABLE staff (id int PRIMARY KEY, name text);
CREATE TABLE salaries (staff_id int, amount numeric);
"""
SALES = "SELECT email, total, sku FROM customers c JOIN orders o ON o.customer_id = c.id, items"
PAYROLL = "SELECT name, amount FROM staff JOIN salaries ON staff_id = id"
# Each partition's result shows how much usage it saw: `SALES` runs once a day.
RUNS = '''
retrieve.queries.usage.cypher = """
  MATCH (:Person {name: 'analyst_01'})-[i:ISSUED]->() WHERE i.day >= $start AND i.day < $end
  RETURN 'all' AS period, sum(i.runs) AS runs
"""
persist.graph.nodes = [{ label = Tally, key = period, properties = [runs] }]
'''


def days_ago(days):
    return today() - timedelta(days)


class Workshop:
    def __init__(self, folder, graph):
        self.folder, self.graph, self.tables = folder, graph, Tables(graph.home)
        self.specs = folder / "hocon_specs"
        self.specs.mkdir(exist_ok=True)

    def write(self, name, text):
        """A spec, or any file beside the specs if the name has a suffix."""
        path = self.specs / (name if "." in name else f"{name}.conf")
        path.parent.mkdir(exist_ok=True)
        path.write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return path

    def ingest(self, name, text, **options):
        (path := self.folder / name).write_text(dedent(text).lstrip("\n"), encoding="utf-8")
        return self._ingest(path, options)

    def log(self, rows, name="log.csv", **options):
        """Rows of (days ago, user, SQL)."""
        with (path := self.folder / name).open("w", newline="", encoding="utf-8") as file:
            lines = ((f"{days_ago(days)} 00:00:00", user, sql) for days, user, sql in rows)
            csv.writer(file).writerows([("time", "user", "sql"), *lines])
        return self._ingest(path, options)

    def open_shop(self, days=3):
        self.ingest("schema.sql", SCHEMA)
        self.log([*((day, "analyst_01", SALES) for day in range(days)), (0, "analyst_02", PAYROLL)])
        return self

    def _ingest(self, path, options):
        request = Request(locations([str(path)]), Options(**{"dialect": "postgres", **options}))
        report = ingest(self.graph, request)
        assert not report.errors
        return report

    @property
    def project(self):
        return load_project(self.specs)

    def start(self, name, day=None):
        project = self.project
        assert name not in project.broken, "\n".join(map(str, project.broken[name]))
        return SpecRun(project, name, day or today(), self.graph, self.tables)

    def retrieved(self, text):
        self.write("example", text)
        return self.start("example").retrieve().tables["retrieved"]

    def phases(self, name, day=None):
        """Runs one spec without Dagster, and returns the note of its persist."""
        run, day = self.start(name, day), day or today()
        self.tables.save(name, day, "retrieve", retrieved := run.retrieve())
        self.tables.save(name, day, "train", trained := run.train(retrieved))
        self.tables.save(name, day, "persist", persisted := run.persist(trained, "test"))
        return persisted.note

    def with_upstream(self, *names):
        """Like `phases`, for these specs and all that they need."""
        for name in self.project.with_upstream(names):
            self.phases(name)

    def run(self, *names, day=None):
        project, day = self.project, day or today()
        return {one.spec: one for one in materialise(project, project.named(names), day, day, self.graph)}

    def rows(self, query):
        return set(self.graph.read(query).values)

    def problems(self, name):
        return [str(problem).rpartition("hocon_specs/")[2] for problem in self.project.broken[name]]
