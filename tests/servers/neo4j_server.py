"""A real Neo4j 5.26 from its Maven artefact, for the tests and for `make neo4j`."""

import secrets
import signal
import sys
from contextlib import contextmanager, suppress
from pathlib import Path

from neo4j import GraphDatabase

from tests.servers.processes import CACHE, Unavailable, listening, maven_classpath, program

LAUNCHER = Path(__file__).with_name("neo4j")
OPENED = ("java.nio", "java.io", "sun.nio.ch")
SETTINGS = """
server.bolt.enabled=true
server.bolt.listen_address=127.0.0.1:{port}
server.bolt.advertised_address=127.0.0.1:{port}
server.bolt.telemetry.enabled=false
server.memory.pagecache.size=512m
db.tx_log.preallocate=false
dbms.security.auth_enabled=true
dbms.usage_report.enabled=false
"""


@contextmanager
def neo4j_server(folder, port, more_settings=""):
    """Yields the environment variables that point the product at the server."""
    program("javac")
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    command = [program("java"), "-Xmx2g", "-cp", maven_classpath(LAUNCHER / "pom.xml")]
    command += [f"--add-opens=java.base/{package}=ALL-UNNAMED" for package in OPENED]
    command += [LAUNCHER / "Launcher.java", folder]
    (folder / "neo4j.conf").write_text(SETTINGS.format(port=port) + more_settings)
    uri, password = f"bolt://127.0.0.1:{port}", folder / "password"
    with listening(command, port, folder / "server.log") as process:
        (folder / "pid").write_text(str(process.pid))
        if not password.exists():
            new = secrets.token_hex(12)
            with GraphDatabase.driver(uri, auth=("neo4j", "neo4j")) as driver:
                change = "ALTER CURRENT USER SET PASSWORD FROM 'neo4j' TO $new"
                driver.execute_query(change, new=new, database_="system")
            password.write_text(new)
        yield {"NEO4J_URI": uri, "NEO4J_USERNAME": "neo4j", "NEO4J_PASSWORD": password.read_text()}


if __name__ == "__main__":
    data = CACHE / "neo4j-data"
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        with suppress(KeyboardInterrupt), neo4j_server(data, int(sys.argv[1])) as settings:
            print("Neo4j is running; Ctrl-C ends it. In another terminal:\n")
            print(f"  export NEO4J_URI={settings['NEO4J_URI']} NEO4J_USERNAME=neo4j")
            print(f'  export NEO4J_PASSWORD="$(cat {data / "password"})"', flush=True)
            signal.pause()
    except (Unavailable, RuntimeError) as problem:
        if "locked by another process" in str(problem):
            sys.exit(f"Another `make neo4j` is running on {data}. Use that server, or end it first.")
        sys.exit(f"Neo4j needs a JDK 17 or 21, Maven and a free port (NEO4J_PORT): {problem}")
