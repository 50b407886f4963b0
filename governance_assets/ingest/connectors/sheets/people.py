"""People: their roles, their organisations, and whom they follow."""

from collections.abc import Callable, Sequence
from typing import ClassVar

from governance_assets.ingest.connectors.connector import NO, Input, Options
from governance_assets.ingest.connectors.query_logs.query_log import QueryLog
from governance_assets.ingest.connectors.sheets.sheet import BadRow, Hierarchy, Names, Row, Sheet
from governance_assets.ingest.connectors.tabular import headers, sql_columns
from governance_assets.ingest.files.headers import Synonyms
from governance_assets.ingest.store.connector_output import Record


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
    )

    def recognises(self, source: Input, options: Options) -> float:
        layout = self.find_layout(source, options)
        if layout is None or len(layout.columns) < 2:
            return NO
        # A log also has users and roles, and must not pass for people when its SQL is not found.
        log = QueryLog().match(layout.table.columns, Options())
        signs = {"sql", "time", "id", "session"} if set(layout.columns) == {"user", "role"} else {"sql"}
        if signs.intersection(log) or sql_columns(layout.table):
            return NO
        return super().recognises(source, options)

    def recorder(self, rows: Sequence[Row]) -> Callable[[Row], Record]:
        people = Names("Person", (row.name("user") for row in rows))
        roles, organizations, hierarchy = Names("Role"), Names("Organization"), Hierarchy("Organization")

        def record_of(row: Row) -> Record:
            user, teams = row.name("user"), row.titles("organization")
            parents = row.titles("parent_organization")
            if not user and not (teams and parents and not row.name("role") and not row.name("follows")):
                raise BadRow("the row names no user: repeat the user on each of their rows")
            if len(parents) > 1 and len(parents) != len(teams):
                raise BadRow("the row has several parent organizations: give each organization its own row")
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
                person = people.node(record, user)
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
