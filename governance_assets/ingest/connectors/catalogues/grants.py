"""Who may do what to which object, and who has which role."""

import re
from collections.abc import Iterable, Iterator
from typing import ClassVar

from governance_assets.ingest.connectors.catalogues.listing import PLACE, Listing, is_about_data, subject_of
from governance_assets.ingest.connectors.connector import Options
from governance_assets.ingest.connectors.tabular import headers
from governance_assets.ingest.databases.catalogue_rows import Row
from governance_assets.ingest.files.headers import Synonyms
from governance_assets.ingest.store.connector_output import ConnectorOutput, Record, Reject
from governance_assets.ingest.store.grant_facts import GRANTEE

# BigQuery writes `user:name@example.com`, and MySQL `'name'@'host'`.
_PREFIXED = re.compile(r"(user|serviceAccount|group|domain|specialGroup):(.+)")
_ACCOUNT = re.compile(r"'(.+)'@'.*'")


class Grants(Listing):
    """One privilege of a user or role on each row, or one of their roles."""

    type: str = "grants"
    keys: ClassVar[tuple[str, ...]] = ("grantee",)
    synonyms: ClassVar[Synonyms] = PLACE | headers(
        table_name="object_name relation_name table name",
        grantee="grantee_name identity_name",
        grantee_type="granted_to identity_type",
        privilege_type="privilege access_type",
        object_type="granted_on",
        role_name="role granted_role_name granted_role",
        role_type="",
    )

    def fits(self, fields: set[str], columns: set[str]) -> bool:
        return not fields.isdisjoint({"privilege_type", "role_name"})

    def records(
        self, rows: Iterable[tuple[int, Row]], options: Options, output: ConnectorOutput
    ) -> Iterator[Record]:
        for line, row in rows:
            record, role, privilege = Record(), row.get("role_name"), row.get("privilege_type") or ""
            if (row.get("object_type") or "").upper().endswith("ROLE") and privilege.upper() == "USAGE":
                role = row.get("table_name")  # Snowflake's way to give one role to another.
            if not role and not is_about_data(row):
                output.skip("privileges on objects that hold no data")
                continue
            grantee = (name := row.get("grantee")) and _principal(record, name, row.get("grantee_type"))
            if grantee and role:
                record.edge(grantee, "MEMBER_OF", _principal(record, role, row.get("role_type") or "role"))
                yield record
            elif grantee and privilege and (subject := subject_of(row, record, options)):
                named = privilege if "/" in privilege else privilege.upper()
                record.edge(grantee, "GRANTED", subject, {"privilege": named}, listed=True)
                yield record
            else:
                output.rejects.append(Reject(line, "the row lacks its grantee, its privilege or its object"))


def _principal(record: Record, name: str, kind: str | None) -> str:
    """Where nothing says which it is, an e-mail address is a person, and name resolution decides the rest."""
    if found := _PREFIXED.fullmatch(name):
        kind, name = found.groups()
    elif found := _ACCOUNT.fullmatch(name):
        kind, name = "user", found[1]
    is_person = kind.lower() in ("user", "serviceaccount") if kind else "@" in name
    return record.named("Person" if is_person else "Role" if kind else GRANTEE, name)
