"""People: their logins, roles and organisations, and whom they follow."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from typing import ClassVar

from governance_assets.graph.rules.people import LOGIN_OF
from governance_assets.ingest.connectors.connector import NO, Input, Options
from governance_assets.ingest.connectors.query_logs.query_log import QueryLog
from governance_assets.ingest.connectors.sheets.sheet import BadRow, Hierarchy, Names, Row, Sheet
from governance_assets.ingest.connectors.tabular import headers, sql_columns
from governance_assets.ingest.files.headers import Synonyms, header_key
from governance_assets.ingest.store.connector_output import Record

_TRUTHS = dict.fromkeys(("yes", "y", "true", "1", "x"), True) | dict.fromkeys(
    ("no", "n", "false", "0"), False
)


class People(Sheet):
    """People, one on each row, under the user names that the query logs have."""

    type: str = "people"
    keys: ClassVar[tuple[str, ...]] = ("user",)
    vague: ClassVar[frozenset[str]] = frozenset({"email", "name"})
    synonyms: ClassVar[Synonyms] = headers(
        user="user_name login login_name user_id users person employee user_email email name",
        role="roles role_name job_title job_role position",
        organization="organisation org organizations organisations team teams department dept org_unit group",
        parent_organization="parent_organisation parent_org parent_team parent_department parent "
        "division business_unit",
        follows="following follow",
        logins="other_logins aliases alias other_user_names accounts",
        email="user_email e_mail email_address mail",
        service_account="is_service_account is_service is_bot",
    )

    def recognises(self, source: Input, options: Options) -> float:
        layout = self.find_layout(source, options)
        # Any list of customers has names and addresses.
        if layout is None or len(fields := layout.columns.keys() - {"email"}) < 2:
            return NO
        if (
            len(fields) < 3
            and "user" not in options.columns
            and header_key(layout.columns["user"]) in self.vague
        ):
            return NO
        # A log also has users and roles, and must not pass for people when its SQL is not found.
        log = QueryLog().match(layout.table.columns, Options())
        signs = {"sql", "time", "id", "session"} if fields == {"user", "role"} else {"sql"}
        if signs.intersection(log) or sql_columns(layout.table):
            return NO
        return super().recognises(source, options)

    def recorder(self, rows: Sequence[Row]) -> Callable[[Row], Record]:
        people = Names("Person", (row.name("user") for row in rows))
        roles, organizations, hierarchy = Names("Role"), Names("Organization"), Hierarchy("Organization")
        owners = _owners_of_logins(rows)

        def record_of(row: Row) -> Record:
            user, teams = row.name("user"), row.titles("organization")
            parents = row.titles("parent_organization")
            if not user and not (teams and parents and not row.name("role") and not row.name("follows")):
                raise BadRow("the row names no user: repeat the user on each of their rows")
            if len(parents) > 1 and len(parents) != len(teams):
                raise BadRow("the row has several parent organizations: give each organization its own row")
            logins, is_service = _logins(row, owners), _truth(row.name("service_account"))
            record = Record()
            for team, parent in zip(
                teams, parents if len(parents) > 1 else parents * len(teams), strict=False
            ):
                if team.lower() != parent.lower():
                    hierarchy.add(team, [parent])
                    record.edge(
                        organizations.node(record, team), "PART_OF", organizations.node(record, parent)
                    )
            if user:
                person = people.node(record, user, service_account=is_service)
                for login in logins:
                    record.named("Login", login, **{LOGIN_OF: people.spelled(user)})
                for role in row.names("role"):
                    record.edge(person, "MEMBER_OF", roles.node(record, role))
                for team in teams or parents:
                    record.edge(person, "MEMBER_OF", organizations.node(record, team))
                whole = row.name("follows") or ""
                for other in [whole] if people.is_defined(whole) else row.names("follows"):
                    if people.spelled(other) != people.spelled(user):
                        record.edge(person, "FOLLOWS", people.node(record, other))
            return record

        return record_of


def _owners_of_logins(rows: Sequence[Row]) -> dict[str, set[str]]:
    owners = defaultdict(set)
    for row in rows:
        for login in (*row.names("logins"), *row.names("email")) if row.name("user") else ():
            owners[login.lower()].add(str(row.name("user")).lower())
    return owners


def _logins(row: Row, owners: Mapping[str, set[str]]) -> list[str]:
    """An address that several people share is a team's mailbox, and no login."""
    user, logins = (row.name("user") or "").lower(), row.names("logins")
    if any(len(owners.get(login.lower(), ())) > 1 for login in logins):
        raise BadRow("one of its logins is another user's too: give each login to one user")
    logins += [one for one in row.names("email") if "@" in one and len(owners.get(one.lower(), ())) == 1]
    return [login for login in logins if login.lower() != user]


def _truth(cell: str | None) -> bool | None:
    if cell and cell.lower() not in _TRUTHS:
        raise BadRow("`service_account` is neither yes nor no: write one of them, or leave it empty")
    return _TRUTHS[cell.lower()] if cell else None
