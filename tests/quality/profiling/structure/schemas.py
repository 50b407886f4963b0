"""Seeded databases whose keys are known, ways to rename them, and a score for what is found."""

import json
import random
import re
import uuid
from dataclasses import dataclass, field
from datetime import date, timedelta
from string import ascii_lowercase, ascii_uppercase

import duckdb
import polars as pl

from governance_assets.ingest.datasets import Dataset, DataTable, quoted
from governance_assets.ingest.datasets.dataset import columns_of


def dataset(**tables):
    """Each table is a frame, or a mapping from column to values."""
    connection, listed = duckdb.connect(), []
    for name, columns in tables.items():
        connection.from_arrow(pl.DataFrame(columns).to_arrow()).create(quoted(name))
        listed.append(DataTable(name, quoted(name), columns_of(connection, quoted(name))))
    return Dataset(connection, listed)


@dataclass
class Schema:
    seed: int = 0
    tables: dict = field(default_factory=dict)
    primary: dict = field(default_factory=dict)
    foreign: set = field(default_factory=set)

    def __post_init__(self):
        self.random = random.Random(self.seed)

    def add(self, name, key, rows, /, **columns):
        """A column is a list, a function that draws a value, or `"table"` or `("table", values)` to refer."""
        self.primary[name], self.tables[name] = tuple(key.split()), {}
        for column, values in columns.items():
            if isinstance(values, str):
                values = values, self.pick(self.ids(values))
            if isinstance(values, tuple):
                self.refer(name, column, values[0])
                values = values[1]
            self.tables[name][column] = [values() for _ in range(rows)] if callable(values) else list(values)

    def refer(self, table, columns, target):
        self.foreign.add((table, tuple(columns.split()), target, self.primary[target]))

    def ids(self, table):
        return self.tables[table][self.primary[table][0]]

    def pick(self, values):
        return lambda: self.random.choice(values)

    def between(self, low, high):
        return lambda: self.random.randint(low, high)

    def codes(self, count, length):
        drawn = ("".join(self.random.choices(ascii_uppercase, k=length)) for _ in range(count * 3))
        return list(dict.fromkeys(drawn))[:count]

    def uuids(self, count):
        return [str(uuid.UUID(int=self.random.getrandbits(128))) for _ in range(count)]

    def words(self):
        return " ".join("".join(self.random.choices(ascii_lowercase, k=6)) for _ in range(2))

    def money(self):
        return self.random.randint(100, 9999) / 100

    def day(self):
        return date(2020, 1, 1) + timedelta(self.random.randrange(1500))

    def pairs(self, left, right, most):
        """Each of `left` with 1 to `most` different ones of `right`, as two columns."""
        rows = [(a, b) for a in left for b in self.random.sample(right, self.random.randint(1, most))]
        return [a for a, _ in rows], [b for _, b in rows]


def numbers(count, first=1):
    return list(range(first, first + count))


# fmt: off
def traders(seed):
    s = Schema(seed)
    s.add("categories", "category_id", 8, category_id=numbers(8), category_name=s.words)
    s.add("suppliers", "supplier_id", 29, supplier_id=numbers(29), company_name=s.words)
    s.add("shippers", "shipper_id", 6, shipper_id=numbers(6), company_name=s.words)
    s.add("region", "region_id", 4, region_id=numbers(4), description=s.words)
    s.add("customers", "customer_id", 91, customer_id=s.codes(91, 5), company_name=s.words, address=s.words)
    s.add("territories", "territory_id", 53, territory_id=s.random.sample(range(1000, 99999), 53),
          description=s.words, region_id="region")
    s.add("employees", "employee_id", 9, employee_id=numbers(9), name=s.words, extension=s.between(400, 5000),
          reports_to=("employees", [3, 3, None, 3, 3, 4, 4, 3, 4]))
    s.add("products", "product_id", 77, product_id=numbers(77), name=s.words, supplier_id="suppliers",
          category_id="categories", unit_price=s.money, units_in_stock=s.between(0, 125),
          reorder_level=s.pick([0, 5, 10, 15, 20, 25]), discontinued=s.between(0, 1))
    buyers = [s.random.randrange(89) for _ in range(830)]
    s.add("orders", "order_id", 830, order_id=numbers(830, 10248),
          customer_id=("customers", [s.ids("customers")[n] for n in buyers]), employee_id="employees",
          order_date=s.day, ship_via=("shippers", s.between(1, 3)), freight=s.money,
          ship_address=[s.tables["customers"]["address"][n] for n in buyers])
    orders, products = s.pairs(s.ids("orders"), s.ids("products"), 4)
    s.add("order_details", "order_id product_id", len(orders), order_id=("orders", orders),
          product_id=("products", products), unit_price=s.money, quantity=s.between(1, 60))
    s.add("employee_territories", "employee_id territory_id", 49, employee_id="employees",
          territory_id=("territories", s.ids("territories")[:49]))
    s.add("customer_types", "customer_type_id", 0, customer_type_id=[], description=[])
    return s


def wholesale(seed):
    s = Schema(seed)
    s.add("region", "r_regionkey", 5, r_regionkey=numbers(5, 0), r_name=s.words)
    s.add("nation", "n_nationkey", 25, n_nationkey=numbers(25, 0), n_name=s.words, n_regionkey="region")
    s.add("supplier", "s_suppkey", 100, s_suppkey=numbers(100), s_name=s.words, s_nationkey="nation")
    s.add("customer", "c_custkey", 300, c_custkey=numbers(300), c_name=s.words, c_nationkey="nation")
    s.add("part", "p_partkey", 400, p_partkey=numbers(400), p_name=s.words, p_size=s.between(1, 50))
    parts, suppliers = s.pairs(s.ids("part"), s.ids("supplier"), 4)
    s.add("partsupp", "ps_partkey ps_suppkey", len(parts), ps_partkey=("part", parts),
          ps_suppkey=("supplier", suppliers), ps_availqty=s.between(1, 9999), ps_supplycost=s.money)
    s.add("orders", "o_orderkey", 800, o_orderkey=[n // 8 * 32 + n % 8 for n in numbers(800)],
          o_custkey=("customer", s.pick([n for n in s.ids("customer") if n % 3])), o_totalprice=s.money,
          o_orderdate=s.day, o_shippriority=s.between(0, 0))
    lines = [(order, n, s.random.randrange(len(parts))) for order in s.ids("orders")
             for n in numbers(s.random.randint(1, 7))]
    s.add("lineitem", "l_orderkey l_linenumber", len(lines), l_orderkey=("orders", [o for o, _, _ in lines]),
          l_partkey=[parts[p] for *_, p in lines], l_suppkey=[suppliers[p] for *_, p in lines],
          l_linenumber=[n for _, n, _ in lines], l_quantity=s.between(1, 50), l_price=s.money,
          l_shipdate=s.day)
    s.refer("lineitem", "l_partkey l_suppkey", "partsupp")
    return s


def payroll(seed):
    s = Schema(seed)
    s.add("departments", "dept_no", 9, dept_no=[f"d{n:03}" for n in numbers(9)], dept_name=s.words)
    s.add("employees", "emp_no", 500, emp_no=numbers(500, 10001), birth_date=s.day, name=s.words,
          gender=s.pick("MF"))
    people, places = s.pairs(s.ids("employees"), s.ids("departments"), 2)
    s.add("dept_emp", "emp_no dept_no", len(people), emp_no=("employees", people),
          dept_no=("departments", places), from_date=s.day)
    heads = s.random.sample(range(len(people)), 24)
    s.add("dept_manager", "emp_no dept_no", 24, emp_no=("employees", [people[n] for n in heads]),
          dept_no=("departments", [places[n] for n in heads]), from_date=s.day)
    people, days = s.pairs(s.ids("employees"), sorted({s.day() for _ in range(200)}), 6)
    s.add("salaries", "emp_no from_date", len(people), emp_no=("employees", people),
          salary=s.between(40000, 90000), from_date=days, to_date=[day + timedelta(365) for day in days])
    return s


def atlas(seed):
    s = Schema(seed)
    s.primary["city"] = ("ID",)
    s.add("country", "Code", 120, Code=s.codes(120, 3), Name=s.words, IndepYear=s.between(1800, 1995),
          Population=s.between(10**4, 10**8), Capital=("city", s.random.sample(numbers(2500), 120)),
          Code2=s.codes(120, 2))
    s.add("city", "ID", 2500, ID=numbers(2500), Name=s.words, CountryCode="country",
          Population=s.between(500, 10**6))
    countries, languages = s.pairs(s.ids("country"), s.codes(60, 7), 5)
    s.add("countrylanguage", "CountryCode Language", len(countries), CountryCode=("country", countries),
          Language=languages, IsOfficial=s.pick("TF"), Percentage=s.money)
    return s


def tracker(seed):
    s = Schema(seed)
    s.add("users", "id", 60, id=s.uuids(60), login=s.codes(60, 8), age=s.between(18, 60))
    s.add("settings", "user_id", 40, user_id=("users", s.ids("users")[:40]), page_size=s.pick([10, 20, 50]))
    s.add("labels", "id", 5, id=numbers(5), title=s.words)
    s.add("projects", "id", 12, id=numbers(12), title=s.words, owner="users", month=s.between(1, 12))
    s.add("tickets", "id", 700, id=numbers(700), project_id="projects", created_by="users",
          assignee=("users", s.pick([*s.ids("users"), None, *s.uuids(1)])), priority=s.between(1, 5),
          num_comments=s.between(1, 30))
    s.add("comments", "id", 1500, id=numbers(1500), ticket=("tickets", s.pick([*numbers(700), 801, 977])),
          parent_id=("comments", [s.random.randint(1, n) if n % 3 else None for n in range(1500)]),
          body=s.words)
    tickets, labels = s.pairs(s.ids("tickets")[::2], s.ids("labels"), 3)
    s.add("ticket_labels", "ticket_id label_id", len(tickets), ticket_id=("tickets", tickets),
          label_id=("labels", labels))
    s.add("audit", "id", 0, id=[], action=[])
    return s
# fmt: on


SEEDED = {make.__name__: make for make in (traders, wholesale, payroll, atlas, tracker)}


def declared(folder):
    """A folder with `csv/` and `keys.json`."""
    keys, schema = json.loads((folder / "keys.json").read_text()), Schema()
    for name, key in keys["primary_keys"].items():
        schema.tables[name] = duckdb.read_csv(str(folder / "csv" / f"{name}.csv"), header=True).pl().to_dict()
        schema.primary[name] = tuple(key)
    for key in keys["foreign_keys"]:
        schema.foreign.add((key["table"], tuple(key["columns"]), key["ref_table"], tuple(key["ref_columns"])))
    return schema


def _stem(name):
    words = [word.lower() for word in re.findall(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+\d*", name)]
    words = [word.removesuffix("key") for word in words if len(word) > 1]
    return "_".join(word for word in words if word not in ("id", "no", "code"))


def _short(name):
    return "_".join(word[0] + re.sub("[aeiou]", "", word[1:])[:3] for word in name.split("_") if word)


def _foreign(name):
    """Stands for a language of which no word is known, while equal words stay equal."""
    return name.translate(str.maketrans("aeioubcdfghjklmnpqrstvwxyz", "ouaeiklmnpqrtvwxzbcsdfghyj"))


# For each habit: a table; then its own key, a reference and any other column, from table and stem.
HABITS = {
    "bare id": (lambda t: t.removesuffix("s") + "s", lambda t, c: "id", "{c}_id", "{c}"),
    "unmarked": (str, lambda t, c: "id", "{c}", "{c}"),
    "fk_": ("tbl_{}".format, "pk_{t}", "fk_{c}", "{c}"),
    "_ref": (str, "{t}_no", "{c}_ref", "{c}"),
    "prefixed": (str, "{t[0]}_{t:.4}key", "{t[0]}_{c}key", "{t[0]}_{c}"),
    "upper case": (str.upper, *[lambda t, c: f"{c}id".replace("_", "").upper()] * 2, lambda t, c: c.upper()),
    "abbreviated": (str, lambda t, c: "id", lambda t, c: _short(c) + "_cd", lambda t, c: _short(c)),
    "other language": (_foreign, *[lambda t, c: _foreign(f"{c}_ident")] * 2, lambda t, c: _foreign(c)),
}
NAMINGS = ("as it is", *HABITS, "meaningless")


def renamed(schema, naming):
    if naming == "as it is":
        return schema
    referring = {(table, column) for table, columns, *_ in schema.foreign for column in columns}
    tables, columns = {}, {}
    for number, (table, content) in enumerate(schema.tables.items()):
        tables[table] = f"t{number}" if naming == "meaningless" else HABITS[naming][0](_stem(table))
        columns[table] = {}
        for place, column in enumerate(content):
            name = f"c{place}"
            if naming != "meaningless":
                form = HABITS[naming][
                    2 if (table, column) in referring else 3 - 2 * ((column,) == schema.primary[table])
                ]
                t, c = _stem(table), _stem(column)
                name = form(t, c) if callable(form) else form.format(t=t, c=c)
            taken = not name or name in columns[table].values()
            columns[table][column] = f"{name}x{place}" if taken else name

    def of(table, names):
        return tuple(columns[table][name] for name in names)

    return Schema(
        tables={tables[t]: dict(zip(of(t, c), c.values(), strict=True)) for t, c in schema.tables.items()},
        primary={tables[t]: of(t, key) for t, key in schema.primary.items()},
        foreign={(tables[t], of(t, ours), tables[r], of(r, theirs)) for t, ours, r, theirs in schema.foreign},
    )


def compared(schema, structure):
    """Foreign keys that are right, wrong and missed, and the tables whose primary key is wrong."""
    found = {(key.table, key.columns, key.ref_table, key.ref_columns) for key in structure.foreign_keys}
    wrong = {t for t, key in schema.primary.items() if set(key) != set(structure.tables[t].primary_key)}
    return found & schema.foreign, found - schema.foreign, schema.foreign - found, wrong
