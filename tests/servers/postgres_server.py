"""A real PostgreSQL from the system's packages, which writes its stderr log, csvlog and jsonlog."""

import os
import pwd
import secrets
import shutil
import signal
import subprocess
import tempfile
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import psycopg
from psycopg import sql

from tests.servers.processes import listening, program

SETTINGS = """
listen_addresses = '127.0.0.1'
port = {port}
unix_socket_directories = ''
fsync = off
autovacuum = off
timezone = 'UTC'
log_timezone = 'UTC'
lc_messages = 'C'
logging_collector = on
log_destination = 'stderr,csvlog,jsonlog'
log_directory = '{folder}/logs'
log_rotation_age = 0
log_rotation_size = 0
log_statement = 'all'
log_line_prefix = '%m [%p] %q%u@%d '
shared_preload_libraries = '{libraries}'
"""


def postgres_program(name):
    """Debian keeps the server's programs off the PATH, in a folder for each version."""
    return program(name, *sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True))


def _wait_for(condition, what):
    deadline = time.monotonic() + 60
    while not condition():
        if time.monotonic() > deadline:
            raise RuntimeError(f"PostgreSQL did not {what}")
        time.sleep(0.02)


@dataclass(frozen=True)
class Postgres:
    """Every user has the same password."""

    folder: Path
    port: int
    password: str

    def url(self, database="postgres", user="postgres"):
        return f"postgresql://{user}:{self.password}@127.0.0.1:{self.port}/{database}"

    def connect(self, database="postgres", user="postgres"):
        return psycopg.connect(self.url(database, user), autocommit=True)

    def run(self, *statements, database="postgres", user="postgres"):
        """Runs the statements in one session, and returns the rows of the last."""
        with self.connect(database, user) as connection:
            for statement in statements:
                cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []

    def add_user(self, name, rights="SUPERUSER"):
        if not self.run(f"SELECT FROM pg_roles WHERE rolname = '{name}'"):
            self.run(f"CREATE ROLE \"{name}\" LOGIN {rights} PASSWORD '{self.password}'")

    def dump(self, database):
        command = [postgres_program("pg_dump"), "--schema-only", self.url(database)]
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    @contextmanager
    def logged(self, folder, **settings):
        """Yields three paths by format, which hold the block's logs once it has ended.

        The settings, such as `log_line_prefix`, hold for the sessions that start inside the block.
        """
        name = secrets.token_hex(6)
        suffixes = {"stderr": "log", "csvlog": "csv", "jsonlog": "json"}
        copies = {kind: folder / f"postgresql.{suffix}" for kind, suffix in suffixes.items()}
        self._log_to(name, settings)
        try:
            yield copies
        finally:
            self._log_to(f"after-{name}", {})
        for copy in copies.values():
            shutil.copyfile(self.folder / "logs" / f"{name}{copy.suffix}", copy)

    def _log_to(self, name, settings):
        with self.connect() as connection:
            for quiet in ("log_statement = 'none'", "log_min_duration_statement = -1", "log_duration = off"):
                connection.execute(f"SET {quiet}")
            # The collector writes in its own time: a mark that has arrived shows that all before it has.
            current = Path(connection.execute("SELECT pg_current_logfile('stderr')").fetchone()[0])
            connection.execute(f"DO $$BEGIN RAISE LOG USING MESSAGE = 'next log: ' || '{name}'; END$$")
            _wait_for(lambda: f"next log: {name}".encode() in current.read_bytes(), "write its log")
            connection.execute("ALTER SYSTEM RESET ALL")
            for key, value in {**settings, "log_filename": f"{name}.log"}.items():
                change = sql.SQL("ALTER SYSTEM SET {} = {}").format(
                    sql.Identifier(*key.split(".")), str(value)
                )
                connection.execute(change)
            connection.execute("SELECT pg_reload_conf()")
            asked = "SELECT pg_current_logfile('stderr')"
            _wait_for(lambda: connection.execute(asked).fetchone()[0].endswith(f"/{name}.log"), "rotate")

    def _answers(self):
        try:
            return bool(self.run("SELECT 1"))
        except psycopg.OperationalError:
            return False


@contextmanager
def postgres_server(port):
    initdb, postgres = postgres_program("initdb"), postgres_program("postgres")
    # PostgreSQL refuses to run as root, and another user cannot enter pytest's own folders.
    with tempfile.TemporaryDirectory(prefix="postgres-") as name:
        server = Postgres(Path(name), port, secrets.token_hex(12))
        folder, data = server.folder, server.folder / "data"
        options = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (folder / "password").write_text(server.password)
        (folder / "password").chmod(0o644)
        command = [initdb, data, "--username=postgres", "--pwfile=password", "--auth=scram-sha-256"]
        command += ["--encoding=UTF8", "--locale=C", "--no-sync"]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **options)
        with (data / "postgresql.conf").open("a") as file:
            has_audit = (Path(postgres).resolve().parents[1] / "lib" / "pgaudit.so").exists()
            libraries = "pg_stat_statements" + ",pgaudit" * has_audit
            file.write(SETTINGS.format(port=port, folder=folder, libraries=libraries))
        with listening([postgres, "-D", data], port, folder / "start.log", **options) as process:
            try:
                _wait_for(server._answers, "accept a login")
                yield server
            finally:
                process.send_signal(signal.SIGINT)  # SIGTERM would wait for every client to leave
