"""Random statements with values in every hiding place, written in each format of log."""

import csv
import io
import json
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

SECRET, SECRET_NUMBER = "hush", "8675"
"""Every value and comment holds one of these, and no name does."""

_AWKWARD = [*',;\t|"()[]{}#$%?é住`', "''", "--", "/*", "*/", " FROM x ", "LOG:  ", "Query\t", ""]
_STATEMENTS = [
    "SELECT a, {v} AS b{n}FROM orders{n}WHERE c = {v} {c}",
    "SELECT o.a {c}{n}FROM orders o JOIN items i ON i.id = o.id AND i.b IN ({v}, {v}){n}LIMIT {number}",
    "INSERT INTO items (a, b){n}VALUES ({v}, {v}),{n}({v}, NULL) {c}",
    "UPDATE orders SET a = {v} {c}{n}WHERE b BETWEEN {v} AND {v}",
    "DELETE FROM items{n}WHERE a LIKE {text} OR b > -{number}.5",
    "INSERT INTO totals (a){n}SELECT CASE WHEN a = {v} THEN concat(b, {v}) END{n}FROM orders",
    "WITH w AS (SELECT a FROM orders WHERE b <> {v}){n}SELECT coalesce(a, {v}) {c}{n}FROM w",
    "SELECT a FROM orders{n}WHERE b = = {v} AND ({v}",
]


class Execution(NamedTuple):
    at: datetime
    user: str
    session: int
    sql: str


class _Blanks:
    def __init__(self, chance):
        self._chance = chance

    def __getitem__(self, blank):
        pick, number = self._chance.choice, f"{SECRET_NUMBER}{self._chance.randrange(10**6):06}"
        text = f"'{pick(_AWKWARD)}{SECRET}{self._chance.randrange(10**6)}{pick(_AWKWARD)}'"
        return {
            "text": text,
            "number": number,
            "v": pick([text, text, number]),
            "n": pick([" ", "\n", "\n  "]),
            "c": pick(["", f"/* {SECRET}'s; */", f"-- {SECRET}'s;\n"]),
        }[blank]


def executions(chance, count):
    start = datetime(2024, 3, 5, 10, tzinfo=UTC)
    return [
        Execution(
            start + timedelta(seconds=second),
            f"analyst_0{(session := chance.randint(1, 4))}",
            session,
            chance.choice(_STATEMENTS).format_map(_Blanks(chance)).strip(),
        )
        for second in range(count)
    ]


def _delimited(rows, separator=","):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    return text.getvalue()


def _stderr(log):
    continued = [one._replace(sql=one.sql.replace("\n", "\n\t")) for one in log]
    return "".join(
        f"{at:%F %T} UTC [{n}] {user}@shop LOG:  statement: {sql}\n" for at, user, n, sql in continued
    )


def _csvlog(log):
    return _delimited(
        [
            *(
                f"{at:%F %T}.000 UTC",
                user,
                "shop",
                n,
                "[local]",
                f"65e6ed20.{n}",
                1,
                "idle",
                f"{at:%F %T} UTC",
            ),
            *("3/1", 0, "LOG", "00000", f"statement: {sql}", *[""] * 9),
        ]
        for at, user, n, sql in log
    )


def _jsonlog(log):
    return "".join(
        json.dumps(
            {"timestamp": f"{at:%F %T}.000 UTC", "user": user, "dbname": "shop", "pid": n}
            | {"error_severity": "LOG", "message": f"statement: {sql}"}
        )
        + "\n"
        for at, user, n, sql in log
    )


def _general(log):
    logins = sorted({(one.session, one.user) for one in log})
    return "".join(
        [
            *(
                f"2024-03-05T09:00:00.000000Z\t{n:5} Connect\t{user}@h on shop using Socket\n"
                for n, user in logins
            ),
            *(f"{at:%FT%T}.000000Z\t{n:5} Query\t{sql}\n" for at, _, n, sql in log),
        ]
    )


def _slow(log):
    return "".join(
        f"# Time: {at:%FT%T}.000000Z\n# User@Host: {user}[{user}] @ h []  Id:  {n}\n"
        f"# Query_time: 1.0  Lock_time: 0.0 Rows_sent: 1  Rows_examined: 0\n"
        f"SET timestamp={at.timestamp():.0f};\n{sql}\n;\n"
        for at, user, n, sql in log
    )


def _rows(log):
    return [{"time": f"{at:%F %T}", "user": user, "sql": sql} for at, user, _, sql in log]


def _table(log, separator):
    return _delimited([("time", "user", "sql"), *(row.values() for row in _rows(log))], separator)


FORMATS = {
    "stderr.log": _stderr,
    "csvlog.csv": _csvlog,
    "jsonlog.json": _jsonlog,
    "general.log": _general,
    "slow.log": _slow,
    "rows.csv": lambda log: _table(log, ","),
    "rows.tsv": lambda log: _table(log, "\t"),
    "rows.jsonl": lambda log: "".join(json.dumps(row) + "\n" for row in _rows(log)),
    "rows.json": lambda log: json.dumps(_rows(log), indent=1),
    "script.sql": lambda log: "".join(f"{one.sql}\n;\n" for one in log),
}
