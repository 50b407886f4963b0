"""Ninety days of the company's query log."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, date, datetime, time, timedelta
from random import Random
from typing import NamedTuple

from governance_assets.sample.templates import fill_literals, read_templates, weighted_shapes

_DAYS = 90
_SERVICE_ROLE = "service account"
_EVERYONE = "everyone"
_NEIGHBOURS = {
    "customer_insight": "marketing",
    "data_governance": "data_platform",
    "data_platform": "sales",
    "finance": "sales",
    "marketing": "customer_insight",
    "sales": "finance",
    "supply_chain": "sales",
    "support": "customer_insight",
}
_MISSPELT_BY = {4: "analyst_06", 23: "analyst_08", 41: "analyst_15", 67: "analyst_06"}
_OUTSIDE_QUOTES = re.compile(r"('[^']*')|[^']+")


class Person(NamedTuple):
    user: str
    role: str
    organization: str

    @property
    def team(self) -> str:
        """The name of the template file that this person mostly draws on."""
        return self.organization.lower().replace(" ", "_")


class Execution(NamedTuple):
    """One row of the log; the fields are its header."""

    id: str
    time: str
    user: str
    role: str
    session: str
    database: str
    schema: str
    status: str
    sql: str


class _Session(NamedTuple):
    person: Person
    start: timedelta
    statements: list[str]
    status: str = "success"


def generate_log(people: Sequence[Person], today: date) -> Iterator[Execution]:
    """Every execution of the 90 days up to and including `today`, in time order."""
    staff = [person for person in people if person.role != _SERVICE_ROLE]
    shapes = {team: weighted_shapes(team) for team in {_EVERYONE, *(person.team for person in staff)}}
    jobs = [
        _Session(account, timedelta(hours=1, minutes=20 * place), read_templates(account.user))
        for place, account in enumerate(person for person in people if person.role == _SERVICE_ROLE)
    ]
    for days_ago in reversed(range(_DAYS)):
        # The date itself seeds nothing, so the findings are the same whichever day is today.
        random = Random(days_ago)
        sessions = [*jobs, *_staff_sessions(staff, shapes, random), *_failed_sessions(staff, days_ago)]
        yield from sorted(_executions(sessions, today - timedelta(days_ago), random), key=lambda e: e.time)


def _staff_sessions(
    staff: Sequence[Person], shapes: dict[str, dict[str, float]], random: Random
) -> Iterator[_Session]:
    for person in staff:
        keenness = Random(person.user).uniform(0.3, 0.8)
        if random.random() > keenness:
            continue
        sources = (person.team, _NEIGHBOURS.get(person.team, person.team), _EVERYONE)
        statements = [
            _in_style_of(person, random.choices(list(shapes[source]), list(shapes[source].values()))[0])
            for source in random.choices(sources, (89, 6, 5), k=random.randint(1, 5))
        ]
        yield _Session(person, timedelta(hours=8, seconds=random.randrange(9 * 3600)), statements)


def _failed_sessions(staff: Sequence[Person], days_ago: int) -> Iterator[_Session]:
    for person in staff:
        if person.user == _MISSPELT_BY.get(days_ago):
            yield _Session(person, timedelta(hours=11), read_templates("misspelt"), "failed")


def _in_style_of(person: Person, sql: str) -> str:
    habit = Random(f"style of {person.user}")
    if habit.random() < 0.3:
        sql = _OUTSIDE_QUOTES.sub(lambda match: match[1] or match[0].lower(), sql)
    return " ".join(sql.split()) if habit.random() < 0.4 else sql


def _executions(sessions: Sequence[_Session], day: date, random: Random) -> Iterator[Execution]:
    for number, (person, start, statements, status) in enumerate(sessions, 1):
        session = f"{day}-{number:02}"
        moment = datetime.combine(day, time(), UTC) + start
        for step, shape in enumerate(statements, 1):
            moment += timedelta(seconds=random.randint(10, 240))
            yield Execution(
                id=f"{session}-{step}",
                time=f"{moment:%Y-%m-%dT%H:%M:%SZ}",
                user=person.user,
                role=person.role,
                session=session,
                database="",
                schema="public",
                status=status,
                sql=fill_literals(shape, day, random),
            )
