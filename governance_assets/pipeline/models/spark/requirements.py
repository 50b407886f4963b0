"""What Spark needs of this machine, and the master that it is to use."""

import os
import re
import shutil
import socket
import subprocess
from importlib.util import find_spec
from urllib.parse import urlsplit

from governance_assets.errors import GovernanceError

MASTER_VARIABLE = "GOVERNANCE_SPARK_MASTER"
_OLDEST_JAVA = 17


def missing() -> str | None:
    """What to install before Spark can start here."""
    if not find_spec("pyspark"):
        return "the engine `spark` needs an extra: pip install '.[spark]' in the project's clone."
    needs = f"the engine `spark` needs Java {_OLDEST_JAVA} or later"
    # Spark looks in the same order, and does not fall back from a wrong JAVA_HOME.
    folder = os.environ.get("JAVA_HOME")
    if not (java := shutil.which("java", path=f"{folder}/bin" if folder else None)):
        where = f"JAVA_HOME ({folder}) has no bin/java" if folder else "there is no `java` on the PATH"
        return f"{needs}, and {where}. Install it, or set JAVA_HOME."
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    if not (found := re.search(r'version "(?:1\.)?(\d+)', said)):
        return f"{needs}, and {java} does not run. Install it, or set JAVA_HOME."
    if int(found[1]) < _OLDEST_JAVA:
        return f"{needs}, and {java} is Java {found[1]}. Install a newer one, or set JAVA_HOME."
    return None


def master() -> str:
    return os.environ.get(MASTER_VARIABLE, "").strip() or "local[*]"


def is_on_this_machine(master: str) -> bool:
    return bool(re.fullmatch(r"local(\[.*\])?|spark://(127\.0\.0\.1|localhost):\d+", master))


def require_an_answer(master: str) -> None:
    """Spark itself would try a standalone master for a minute, and then not say why it gave up."""
    if master.startswith("spark://") and not any(map(_answers, master.removeprefix("spark://").split(","))):
        raise GovernanceError(
            f"no Spark master answers at {master}. "
            f"Start it, or set {MASTER_VARIABLE} to another spark://HOST:PORT."
        )


def _answers(address: str) -> bool:
    try:
        parts = urlsplit(f"//{address}")
        if not (parts.hostname and parts.port):
            return False
        socket.create_connection((parts.hostname, parts.port), timeout=10).close()
    except (OSError, ValueError):
        return False
    return True
