"""Which accounts are programs, and not people: by their names, their roles and how they behave."""

import re
from collections.abc import Iterable

import polars as pl

PROPERTY = "service_account"
"""Of a `Person`. What a steward or the people file says overrules what these rules infer."""
REASON = "service_account_reason"

_MARKS = frozenset(["svc", "etl", "elt", "bot", "robot", "serviceaccount", "cron", "scheduler", "pipeline"])
_TOOLS = frozenset(
    """airbyte airflow census dagster databricks datadog dataform dbt dbtcloud debezium domo fivetran grafana
    hevo hex hightouch informatica jenkins kafka lightdash looker matillion meltano metabase mode montecarlo
    powerbi prefect qlik quicksight redash rivery rudderstack segment service sigma snowpipe snowplow sqlmesh
    stitch superset tableau talend terraform thoughtspot""".split()  # noqa: SIM905
)
_FILLERS = frozenset(
    """account admin app bi cd ci cloud connector db dev integration job loader pc prd prod production reader
    readonly ro runner rw sa server staging stg sync test user usr worker writer""".split()  # noqa: SIM905
)
# The databases' own users, Google's accounts, Databricks' principals, and Windows' machines and services.
_SYSTEM = re.compile(
    r"postgres|root|sa|sys|system|rdsadmin|rdsdb|.*\.gserviceaccount\.com"
    r"|[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|.*\$|nt (authority|service)\\.*"
)
_ROLE = re.compile(r"service|robot(?!ic)|system account")
_ROLE_OF_PEOPLE = re.compile(
    r"(customer|client|member|field|self|financial|professional|shared).?service"
    r"|service.?(desk|manager|engineer|agent)"
)
_BUSY_DAY, _STEADY_DAY, _STEADY_DAYS, _RUNS_PER_QUERY, _STEADY_SPREAD = 500, 10, 14, 50, 0.2


def bare_login(name: str) -> str:
    r"""What `ANALYST_01`, `analyst_01@corp.example` and `CORP\analyst_01` have in common."""
    return name.lower().rpartition("\\")[2].removeprefix("iam:").partition("@")[0]


def declared(value: object) -> bool | None:
    return None if value in (None, "") else str(value).lower() in ("true", "yes", "1")


def by_name(name: str, roles: Iterable[str]) -> str | None:
    """Why its name or a role's marks it as a service account, if one does."""
    bare = bare_login(name).replace("power_bi", "powerbi")
    words = [word for word in re.split(r"[\s_.\d-]+", bare) if word]
    if _SYSTEM.fullmatch(name.lower()):
        return "its name is that of a system account"
    if marks := _MARKS.intersection(words[:1] + words[-1:]):
        return f"its name has the word {min(marks)}"
    # `dbt_cloud` is the tool, and `dbt_analyst_03` is someone who uses it.
    if (tools := _TOOLS.intersection(words)) and (tools | _FILLERS).issuperset(words):
        return f"it is named after {min(tools)}"
    for role in sorted(roles):
        if _ROLE.search(role.lower()) and not _ROLE_OF_PEOPLE.search(role.lower()):
            return f"it has the role {role}"
    return None


def by_behaviour(executions: pl.LazyFrame) -> dict[str, str]:
    """The accounts that behave like programs, and how. The reasons hold no counts, so loads leave them alone.

    Each execution has a `person`, `day`, `statement` and `runs`, and a `named_user` if it was run for one.
    """
    days = executions.group_by("person", "day").agg(pl.col("runs").sum())
    runs, day = pl.col("runs"), pl.col("day")
    rhythm = days.group_by("person").agg(
        runs=runs.sum(),
        daily=runs.mean(),
        days=pl.len(),
        span=(day.max() - day.min()).dt.total_days() + 1,
        spread=runs.std() / runs.mean(),
    )
    variety = executions.group_by("person").agg(
        queries=pl.col("statement").n_unique(),
        served=pl.col("named_user").drop_nulls().n_unique(),
        for_others=pl.col("named_user").is_not_null().mean(),
    )
    repeats = runs >= _RUNS_PER_QUERY * pl.col("queries")
    is_steady = (pl.col("days") >= _STEADY_DAYS) & (pl.col("spread") <= _STEADY_SPREAD)
    never_rests = is_steady & (pl.col("days") == pl.col("span")) & (pl.col("daily") >= _STEADY_DAY)
    reason = (
        pl.when(pl.col("served") >= 2, pl.col("for_others") >= 0.5)
        .then(pl.lit("it runs most of its queries for other users"))
        .when(repeats, pl.col("daily") >= _BUSY_DAY)
        .then(pl.lit("it repeats the same queries hundreds of times a day"))
        .when(repeats, never_rests)
        .then(pl.lit("it repeats the same queries equally often on every day, weekends included"))
    )
    found = rhythm.join(variety, "person").select("person", reason=reason).drop_nulls()
    return dict(found.collect().iter_rows())
