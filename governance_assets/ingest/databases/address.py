"""Where a database is, from a URL in any usual spelling or from a file's first bytes."""

import os
import re
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

from governance_assets.errors import GovernanceError

_ENGINES = {
    **dict.fromkeys(("postgresql", "postgres", "pgsql"), "postgres"),
    **dict.fromkeys(("mysql", "mariadb"), "mysql"),
    **dict.fromkeys(("sqlite", "sqlite3"), "sqlite"),
    **dict.fromkeys(("clickhouse", "clickhouses", "clickhousedb"), "clickhouse"),
    **{name: name for name in ("duckdb", "snowflake", "bigquery", "databricks", "redshift", "trino")},
}
_SCHEME = re.compile(r"(?:jdbc:)?(\w+)(?:\+\w+)?://", re.IGNORECASE)
_PLACE = re.compile(r"(?:\[(?P<ip>[^\]]+)\]|(?P<host>[^:/\[\]]*))(?::(?P<port>\d{0,5}))?(?:/(?P<name>.*))?")


@dataclass(frozen=True)
class Address:
    engine: str
    """Such as `postgres` or `snowflake`. It also names the SQL dialect."""
    label: str
    """What to call the database in messages. It holds no password."""
    database: str = ""
    """A name on a server, or the path of a file."""
    host: str = ""
    port: int | None = None
    user: str = ""
    password: str = field(default="", repr=False)
    parameters: dict[str, str] = field(default_factory=dict, repr=False)


def engine_of_url(url: str) -> str | None:
    scheme = _SCHEME.match(url)
    return _ENGINES.get(scheme[1].lower()) if scheme else None


def engine_of_file(first_bytes: bytes) -> str | None:
    if first_bytes.startswith(b"SQLite format 3\0"):
        return "sqlite"
    return "duckdb" if first_bytes[8:12] == b"DUCK" and b"\0" in first_bytes[12:20] else None


def address_of(location: Path | str) -> Address:
    """Text is a URL."""
    if isinstance(location, Path):
        return _of_file(location, str(location))
    scheme, _, rest = location.strip().partition("://")
    if not (engine := engine_of_url(location)):
        raise GovernanceError(
            "This is not the URL of a database that can be opened. Start it with postgresql://, mysql://, "
            "sqlite:/// or duckdb:///, or dump the schema as DDL and name that file."
        )
    main, *query = re.split(r"\?(?=\w+=)", rest, maxsplit=1)
    if engine not in ("sqlite", "duckdb"):
        return _of_server(engine, scheme, main, "".join(query))
    # As in SQLAlchemy, three slashes start a relative path and four an absolute one. People mix them up.
    written = [os.path.expanduser(path) for path in (main.removeprefix("/"), main)]  # noqa: PTH111
    paths = [Path(path) for one in written for path in (one, unquote(one))]
    return _of_file(next(filter(os.path.isfile, paths), paths[0]), f"{scheme}://{main}")


def anchored(url: str, folder: Path) -> str:
    """The URL, in which a relative path of a SQLite or DuckDB file now starts from `folder`."""
    scheme, _, rest = url.strip().partition("://")
    path = rest.removeprefix("/")
    if engine_of_url(url) not in ("sqlite", "duckdb") or path.startswith(("/", "~")):
        return url
    lacks_a_slash = rest != path and os.path.isfile(unquote(rest.partition("?")[0]))  # noqa: PTH113
    return url if lacks_a_slash else f"{scheme}:///{folder.absolute() / path}"


def _of_file(path: Path, label: str) -> Address:
    if not os.path.isfile(path):  # noqa: PTH113 (Path's raises in a folder that may not be entered)
        raise GovernanceError(f"{label}: there is no file {path.absolute()}. Check the path.")
    try:
        with path.open("rb") as file:
            first = file.read(20)
    except OSError as error:
        raise GovernanceError(f"{label}: {str(error.strerror).lower()}. Check its permissions.") from None
    if not (engine := engine_of_file(first)):
        raise GovernanceError(
            f"{label}: this is not a SQLite or DuckDB file. If it is compressed or encrypted, unpack it."
        )
    return Address(engine, label, str(path.absolute()))


def _of_server(engine: str, scheme: str, main: str, query: str) -> Address:
    # People paste passwords unescaped, so the login runs to the last `@`.
    login, at, written = main.rpartition("@")
    place = _PLACE.fullmatch(written)
    is_split_password = "@" in query and place and place["name"] is None
    if not place or is_split_password or int(place["port"] or 0) > 65535:
        raise GovernanceError(
            f"The {scheme}:// URL cannot be read. Write it as {scheme}://USER:PASSWORD@HOST:PORT/DATABASE, "
            "with %3F for a `?` in the password."
        )
    pairs = (pair.partition("=") for pair in query.split("&") if pair)
    parameters = {name: unquote(value) for name, _, value in pairs}
    user, _, password = login.partition(":")
    return Address(
        engine,
        f"{scheme}://{written}" if engine == "databricks" else f"{scheme}://{user}{at}{written}",
        database=unquote(place["name"] or "").removesuffix("/"),
        host=unquote(place["ip"] or place["host"]),
        port=int(place["port"]) if place["port"] else None,
        user=parameters.pop("user", unquote(user)),
        password=parameters.pop("password", unquote(password)),
        parameters=parameters,
    )
