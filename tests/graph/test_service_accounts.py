from datetime import date, timedelta

import polars as pl
import pytest

from governance_assets.graph.rules.service_accounts import by_behaviour, by_name

PROGRAMS = r"""DBT_CLOUD LOOKER fivetran_user PC_FIVETRAN_USER tableau svc_etl CORP\svc-reports airflow2
    power_bi_prod dbt@example.com loader@a-project.iam.gserviceaccount.com CORP\HOST7$ postgres report.bot
    0f8fad5b-d9cb-469f-a165-70867728950e"""
HUMANS = (
    "analyst_01 dbt_analyst_03 bi_analyst_02 analyst.looker abbot looker:181 analyst_04@looker.example user"
)


def test_names():
    assert [name for name in PROGRAMS.split() if not by_name(name, [])] == []
    assert [name for name in HUMANS.split() if by_name(name, [])] == []


@pytest.mark.parametrize(
    ("role", "is_one"),
    [("SERVICE_ROLE", True), ("Robots", True), ("Customer Service", False), ("robotics engineer", False)],
)
def test_roles(role, is_one):
    assert bool(by_name("analyst_01", ["analyst", role])) == is_one


def test_behaviour():
    days = [date(2025, 3, 3) + timedelta(n) for n in range(28)]
    rows = [
        *(("hourly", day, "q", 24, None) for day in days),
        *(("weekdays", day, "q", 24, None) for day in days if day.weekday() < 5),
        *(("uneven", day, "q", 5 + 30 * (day.day % 3), None) for day in days),
        *(("varied", day, f"q{day}{n}", 2, None) for day in days for n in range(12)),
        *(("once a day", day, "q", 1, None) for day in days),
        ("poller", days[0], "q", 900, None),
        *(("portal", days[0], "q", 1, user) for user in ("a", "b", None)),
        *(("paster", days[0], "q", 1, user) for user in ("a", "b", None, None, None)),
    ]
    frame = pl.DataFrame(
        rows, ["person", "day", "statement", "runs", "named_user"], orient="row", infer_schema_length=None
    )
    assert set(by_behaviour(frame.lazy())) == {"hourly", "poller", "portal"}
