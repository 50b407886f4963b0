"""Statistics, hidden defaults and personal values, on planted columns and on public databases."""

import json
from dataclasses import asdict
from datetime import date, timedelta
from decimal import Decimal
from random import Random

import polars as pl
import pytest

from governance_assets.ingest.datasets import opened
from governance_assets.quality.profiling.dataset import profile_table
from governance_assets.quality.profiling.report import Frequency


@pytest.fixture
def profiled(tmp_path):
    def profiled(values, name="value"):
        pl.DataFrame({name: values}, strict=False).write_parquet(path := tmp_path / "t.parquet")
        with opened(path) as dataset:
            return profile_table(dataset, dataset.tables[0]).columns[0]

    return profiled


def sampled(draw, count=1000):
    random = Random(1)
    return [draw(random) for _ in range(count)]


def among(*values, weights=None):
    return sampled(lambda r: r.choices(values, weights)[0])


def day(number):
    return date(2020, 1, 1) + timedelta(number)


DAYS = sampled(lambda r: day(r.randrange(700)))
AGES = sampled(lambda r: r.randint(18, 80))
NAMES = sampled(lambda r: f"name {r.randrange(5000)}")
ZIPS = sampled(lambda r: r.randint(10_000, 99_950))
PLANTED = {
    "early date": (DAYS, date(1900, 1, 1), 20),
    "late date": (DAYS, date(9999, 12, 31), 300),
    "a date among its neighbours": (DAYS, day(333), 50),
    "a date as text": ([f"{d:%d/%m/%Y}" for d in DAYS], "01/01/1900", 30),
    "nines": (AGES, 99999, 10),
    "an age of 99": (AGES, 99, 90),
    "minus one": (AGES, -1, 30),
    "an age of zero": (AGES, 0, 60),
    "nines at the edge": (ZIPS, 99999, 40),
    "nines among scores": (among(1, 2, 3, 4, 5), 99, 40),
    "negative nines": (sampled(lambda r: round(r.gauss(10, 9), 1)), -999.0, 25),
    "an arbitrary number": (ZIPS, 54321, 80),
    "n/a among names": (NAMES, "N/A", 15),
    "n/a among categories": (among("red", "green"), "n/a", 50),
    "unknown among names": (NAMES, "UNKNOWN", 40),
    "a dash among numbers": (list(map(str, AGES)), "-", 9),
    "zeros among codes": (list(map(str, ZIPS)), "00000", 30),
    "an arbitrary text": (NAMES, "to be filled in", 90),
}
ORDINARY = {
    "a dominant status": among("done", "open", "lost", weights=[95, 4, 1]),
    "none as a level": among("none", "low", "high", weights=[8, 1, 1]),
    "a home country": ["US"] * 3000
    + ["NA"] * 90
    + sampled(lambda r: r.choice("BCDEF") + r.choice("GHIJKLMNOPQ")),
    "a flag": among(0, 1, weights=[99, 1]),
    "signs": among(-1, 0, 1),
    "mostly no discount": [0.0] * 4000 + sampled(lambda r: round(r.uniform(0.5, 90), 2)),
    "mostly one item": [1] * 9000 + sampled(lambda r: r.randint(2, 70)),
    "percentages": sampled(lambda r: r.randint(0, 99)),
    "list prices": among(9.99, 19.99, 49.99, 99.99, weights=[1, 2, 3, 4]),
    "best sellers": sampled(lambda r: int(r.paretovariate(0.7)) * 7919 % 5000),
    "pay days": DAYS + [date(2020, month, 1) for month in range(1, 13)] * 40,
    "birthdays around 1970": sampled(lambda r: date(1969, 6, 1) + timedelta(r.randrange(400)), 3000),
    "one load date": [day(0)] * 500,
    "offsets": sampled(lambda r: round(r.gauss(0, 3))),
}


@pytest.mark.parametrize("case", PLANTED)
def test_a_planted_default_is_found_and_was_not_there_before(profiled, case):
    values, default, rows = PLANTED[case]
    found = profiled(values + [default] * rows)
    assert (str(found.suspected_default), found.default_rows) == (str(default), rows + values.count(default))
    assert profiled(values).suspected_default is None


@pytest.mark.parametrize("case", ORDINARY)
def test_a_frequent_value_that_is_in_place_is_no_default(profiled, case):
    assert profiled(ORDINARY[case]).suspected_default is None


def test_statistics(profiled):
    numbers, texts = profiled([2, 4, 4, 4, 6, None]), profiled(["ab", "ab", "cdefg", None])
    assert (numbers.nulls, numbers.distinct, numbers.min, numbers.max, numbers.mean) == (1, 3, 2, 6, 4)
    assert numbers.deviation == pytest.approx(2**0.5)
    assert numbers.top_values == [Frequency(4, 3), Frequency(2, 1), Frequency(6, 1)]
    assert (texts.min_length, texts.max_length, texts.mean_length) == (2, 5, 3)
    assert profiled([None, None]).all_null
    assert not profiled(pl.Series([], dtype=pl.Int64)).all_null


@pytest.mark.parametrize(
    "values",
    [
        [float("nan"), float("inf"), 1e308, -1e308],
        [b"\xff", b"", b"a", b"b"],
        [[1], [2], [], [1, 2]],
        [{"a": n} for n in range(4)],
        [Decimal(n) / 4 for n in range(4)],
        [timedelta(n) for n in range(4)],
    ],
)
def test_any_type_is_counted_and_makes_valid_json(profiled, values):
    assert json.loads(json.dumps(asdict(profiled(values * 3)), allow_nan=False))["distinct"] == 4


CARDS = ["4111 1111 1111 1111", "5555-5555-5555-4444", "378282246310005", "6011111111111117"]


@pytest.mark.parametrize(
    ("name", "values", "form"),
    [
        ("c", ["a.b@example.com", "ü@example.co.uk", "N/A", None], "email"),
        ("c", ["+44 20 7946 0958", "(202) 555-0143", "202-555-0199 x12", "020 7946 0001"], "phone"),
        ("HomeTel", [2025550143, 2025550199], "phone"),
        ("c", CARDS, "card"),
        ("c", [4111111111111111, 5555555555554444], "card"),
        ("c", sampled(lambda r: 4 * 10**15 + r.randrange(10**15)), None),
        ("hotel", [2025550143, 2025550199], None),
        ("phone_id", [2025550143, 2025550199], None),
        ("phone_changed", ["2024-03-05", "2024-03-06"], None),
        ("c", ["192.168.100.200", "10.0.0.1"], "ip"),
        ("c", ["+12.3456789", "+48.1234567"], None),
        ("c", ["978-0-306-40615-7", "02134-1234", "01.02.2024"], None),
    ],
)
def test_personal_values_are_told_by_their_form_and_withheld(profiled, name, values, form):
    found = profiled(values, name)
    assert found.looks_like == form
    assert (found.top_values == [] and found.min is found.max is found.mean is None) == bool(form)


def test_a_stray_personal_value_is_left_out(profiled):
    strays = ["ask a@example.com", f"paid by {CARDS[0]}", "ring +44 20 7946 0958"]
    found = profiled(NAMES + strays * 9)
    assert (found.looks_like, found.min, found.max) == (None, None, None)
    assert {one.value for one in found.top_values} < set(NAMES)


def test_chinook_has_no_defaults_and_six_personal_columns(shared_data):
    with opened(shared_data / "databases/chinook/csv") as dataset:
        columns = {(t.name, c.name): c for t in dataset.tables for c in profile_table(dataset, t).columns}
    assert not [name for name, column in columns.items() if column.default_rows]
    assert {name for name, column in columns.items() if column.looks_like} == {
        (table, column) for table in ("Customer", "Employee") for column in ("Phone", "Fax", "Email")
    }


@pytest.mark.parametrize(("name", "tag"), [("password", "secret"), ("Nachname", "pii"), ("diagnosis", "phi")])
def test_a_column_that_is_personal_by_its_name_keeps_no_value(profiled, name, tag):
    found = profiled(["zq-one", "zq-two", "zq-two"], name)
    assert (found.withheld, found.suggested_tag, found.distinct) == (True, tag, 2)
    assert "zq-" not in json.dumps(asdict(found))
