import pytest

from governance_assets.ingest.datasets import opened
from governance_assets.quality.profiling.options import StructureOptions
from governance_assets.quality.profiling.structure.discovery import discover
from tests.quality.profiling.structure.schemas import (
    NAMINGS,
    SEEDED,
    Schema,
    compared,
    dataset,
    declared,
    numbers,
    renamed,
)

QUICK = StructureOptions(key_error=0, dependency_error=0, max_lhs_columns=1)


def joins(**tables):
    return {
        f"{key.table}({', '.join(key.columns)}) {key.ref_table}({', '.join(key.ref_columns)})": key
        for key in discover(dataset(**tables), QUICK).foreign_keys
    }


@pytest.mark.parametrize("name", ["chinook", "sakila"])
def test_the_declared_keys_are_found_from_csv_files(shared_data, name):
    folder = shared_data / "databases" / name
    with opened(str(folder / "csv")) as data:
        _, wrong, missed, wrong_primary = compared(declared(folder), discover(data))
    assert (wrong, missed, wrong_primary) == (set(), set(), set())


@pytest.mark.parametrize("naming", NAMINGS)
@pytest.mark.slow
def test_seeded_schemas_under_each_naming_habit(naming):
    schemas = [renamed(make(0), naming) for make in SEEDED.values()]
    results = [compared(schema, discover(dataset(**schema.tables), QUICK)) for schema in schemas]
    right, wrong, missed, wrong_primary = (sum(map(len, part)) for part in zip(*results, strict=True))
    least = 0.85 if naming == "meaningless" else 0.92
    assert right / (right + wrong) >= least
    assert right / (right + missed) >= least
    assert 1 - wrong_primary / sum(len(schema.tables) for schema in schemas) >= least


def test_small_integer_ranges_that_merely_overlap_are_no_foreign_key():
    reviews = {
        "id": numbers(200),
        "stars": numbers(5) * 40,
        "floor": numbers(4) * 50,
        "num_shops": numbers(5) * 40,
    }
    assert not joins(shops={"id": numbers(5)}, people={"id": numbers(200)}, reviews=reviews)


def test_a_name_does_not_outweigh_values_and_values_need_no_name():
    codes = Schema().codes(60, 6)
    orders = {"id": numbers(90), "customer_code": codes[30:] * 3, "x7": codes[:30] * 3}
    assert set(joins(customers={"code": codes[:30]}, orders=orders)) == {"orders(x7) customers(code)"}


def test_values_match_across_types_and_orphans_are_counted_exactly():
    written = [f"{n % 50 + 1} " for n in range(97)] + ["007", "900", "n/a", None]
    [key] = joins(items={"id": numbers(50)}, sales={"id": numbers(101), "item_id": written}).values()
    assert (key.columns, key.ref_table, key.containment) == (("item_id",), "items", 0.98)
    assert key.evidence[0] == "98.0% of its 100 rows with a value are found in items.id."


def test_zero_may_stand_for_no_parent():
    found = joins(pages={"id": numbers(12), "parent_id": [0, 0, 0, 0, 1, 1, 2, 5, 5, 7, 3, 3]})
    assert set(found) == {"pages(parent_id) pages(id)"}


def test_a_composite_key_may_refer_to_its_own_table():
    staff = [(site, n, (n + 1) // 3 or None) for site in "ABCDE" for n in numbers(20)]
    table = dict(zip(["site_code", "badge_no", "boss_badge_no"], zip(*staff, strict=True), strict=True))
    assert set(joins(staff=table)) == {"staff(site_code, boss_badge_no) staff(site_code, badge_no)"}


def test_columns_that_match_only_one_by_one_are_no_composite_key():
    rooms = {"site_id": [n // 2 for n in range(40)], "room_id": [n % 20 for n in range(40)]}
    visits = {"id": numbers(400), "site_id": [n // 20 for n in range(400)], "room_id": numbers(20, 0) * 20}
    assert not joins(rooms=rooms, visits=visits)


def test_a_code_that_is_not_the_primary_key_can_be_referred_to():
    codes = Schema().codes(40, 3)
    found = joins(
        airports={"id": numbers(40), "iata": codes}, flights={"id": numbers(120), "origin": codes * 3}
    )
    assert set(found) == {"flights(origin) airports(iata)"}


def test_odd_names_and_types_are_read():
    odd = {
        'a "b"': [[1], [2]],
        "v": [b"\xff", b"\x00"],
        "rowid": [2**63 - 1, -(2**63)],
        "c": [float("nan"), 1e300],
    }
    odd |= {"名": ["", " "], "n": [{"x": 1}, None], "t": [True, False]}
    found = discover(dataset(**{"select me": odd}))
    assert [sketch.distinct for sketch in found.sketches] == [2, 2, 2, 2, 0, 1, 2]
    assert not discover(dataset()).tables


def test_numbers_that_go_up_in_tens_are_not_alike_for_that():
    lines = {"id": numbers(200), "pos": [10, 20, 30, 40, 50] * 40, "depot_no": [10, 30, 60, 20] * 50}
    assert set(joins(depots={"depot_no": [10, 20, 30, 40, 50, 60]}, lines=lines)) == {
        "lines(depot_no) depots(depot_no)"
    }


def test_a_plural_counts_the_rows_of_its_table():
    teams = {"id": numbers(70), "open_tickets": numbers(7, 0) * 10}
    assert not joins(tickets={"id": numbers(900)}, teams=teams)


def test_where_references_bear_no_marker_a_name_without_one_may_refer():
    games = {"id": numbers(300), "season": numbers(3) * 100, "venue": numbers(6) * 50}
    tables = {name: {"id": numbers(n)} for name, n in (("seasons", 3), ("venues", 6), ("clubs", 20))}
    assert "games(host) clubs(id)" in joins(**tables, games=games | {"host": numbers(20) * 15})


def test_a_year_can_be_the_primary_key():
    seasons = {"year": numbers(6, 2018), "sponsor": list("abcdef")}
    assert discover(dataset(seasons=seasons), QUICK).tables["seasons"].primary_key == ("year",)
