from datetime import UTC, datetime

import polars as pl
import pytest

from governance_assets.errors import GovernanceError
from governance_assets.ingest.files.times import AmbiguousTime, TimeReader

MOMENT = datetime(2024, 3, 14, 15, 30, tzinfo=UTC)
SPELLINGS = [
    "2024-03-14 15:30:00",
    "2024-03-14T15:30:00.000000000Z",
    "2024-03-14 15:30:00+00",
    "2024-03-14 15:30:00 UTC",
    "2024-03-14T21:00:00+05:30",
    "2024-03-14 08:30:00.000 -0700",
    "2024-03-14 16:30:00 CET",
    "2024-03-14 11:30 America/New_York",
    "2024-03-14T16:30+01:00[Europe/Paris]",
    "2024/3/14 15:30",
    "20240314T153000Z",
    "20240314153000",
    "14.03.2024 15:30",
    "14/03/24 15:30:00",
    "3/14/2024 3:30 PM",
    "14-MAR-24 03.30.00.000000 PM",
    "March 14th, 2024 at 3:30 p.m.",
    "Thu, 14 Mar 2024 15:30:00 GMT",
    "Thu Mar 14 15:30:00 UTC 2024",
    "14/Mar/2024:15:30:00 +0000",
    "1710430200",
    "1710430200.0",
    "1710430200000",
    "1710430200000000",
    "1710430200000000000",
    "45365.6458333333",
]


def times(*values, **options):
    lines = pl.Series(range(2, len(values) + 2))
    return TimeReader("log.csv", **options).read(pl.Series(values), lines).to_list()


@pytest.mark.parametrize("text", SPELLINGS)
def test_spellings_of_one_moment(text):
    assert times(text, None) == [MOMENT, None]


def test_zones_and_units_may_be_mixed_in_a_column():
    mixed = [text for text in SPELLINGS if not text.startswith("3/14")]
    assert times(*mixed) == [MOMENT] * len(mixed)


@pytest.mark.parametrize(
    "text", ["soon", "2024-02-30 10:00:00", "2024-03-14 25:00", "2024-03-14 10:00 XYZ", "17", "1.71043E+12"]
)
def test_what_is_no_time_is_null(text):
    assert times(text, SPELLINGS[0]) == [None, MOMENT]


def test_one_clear_date_settles_the_others():
    assert [time.month for time in times("03/04/2024", "25/04/2024")] == [4, 4]
    assert [time.month for time in times("03/04/2024", "04/25/2024")] == [3, 4]


@pytest.mark.parametrize(
    ("values", "message"),
    [
        (["03/04/2024"], "log.csv, line 2: `03/04/2024` may have.*--date-order"),
        (["25/04/2024", "04/25/2024"], "line 2: `25/04/2024` has the day first, but line 3"),
        (["2024-03-14 21:00:00 IST"], "line 2: `IST`.*--timezone"),
    ],
)
def test_a_time_with_two_meanings_names_the_option(values, message):
    with pytest.raises(AmbiguousTime, match=message):
        times(*values)


@pytest.mark.parametrize(
    ("value", "zone", "expected"),
    [
        ("2024-03-14 21:00:00 IST", "Asia/Kolkata", MOMENT),
        ("2024-03-14 23:30:00 CST", "Asia/Shanghai", MOMENT),
        ("2024-03-14 16:30:00", "Europe/Paris", MOMENT),
        (MOMENT.replace(hour=16, tzinfo=None), "+01:00", MOMENT),
        ("2024-03-14 15:30:00Z", "Europe/Paris", MOMENT),
        ("1710430200", "Europe/Paris", MOMENT),
        ("2024-03-31 02:30:00", "Europe/Paris", datetime(2024, 3, 31, 1, 30, tzinfo=UTC)),
        ("2024-10-27 02:30:00", "Europe/Paris", datetime(2024, 10, 27, 0, 30, tzinfo=UTC)),
    ],
)
def test_the_timezone_places_only_times_that_need_it(value, zone, expected):
    assert times(value, timezone=zone) == [expected]


def test_a_mistyped_zone_gets_a_hint():
    with pytest.raises(GovernanceError, match=r"Europe/Berlin"):
        times("2024-03-14", timezone="Europe/Berln")
