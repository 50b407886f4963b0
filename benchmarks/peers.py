"""Where the benchmarks find their peers and the public data.

Peers pin other versions of our libraries, or need a compiler, so each has an environment of its own.
"""

import json
import os
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("GOVERNANCE_PUBLIC_DATA") or ROOT.parent / "shared" / "data")
QUIET = {"DATAHUB_TELEMETRY_ENABLED": "false", "YDATA_PROFILING_NO_ANALYTICS": "true", "DO_NOT_TRACK": "1"}
"""Set these in every peer's process."""

REQUIREMENTS = {
    "datahub": ["acryl-datahub[sql-parser]>=1.7,<1.8", "sqllineage>=1.5.9,<1.6"],
    "desbordante": ["desbordante>=2.5,<2.6"],
    "networkx": ["networkx>=3.2,<4"],
    "pyfim": ["pyfim>=6.28,<7"],
    # It imports pkg_resources, which later releases of setuptools drop.
    "ydata-profiling": ["ydata-profiling>=4.18,<4.19", "setuptools<80"],
}


def python_of(peer: str) -> str:
    """Installs the peer on first use."""
    folder = ROOT / ".cache" / "peers" / peer
    python, installed = folder / "bin" / "python", folder / "installed.txt"
    wanted = "\n".join(REQUIREMENTS[peer])
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing {peer}", file=sys.stderr)
        uv = [sys.executable, "-m", "uv", "--quiet"]
        subprocess.run([*uv, "venv", "--clear", "--python", sys.executable, folder], check=True)
        install = ["pip", "install", "--compile-bytecode", "--python", python]
        subprocess.run([*uv, *install, *REQUIREMENTS[peer]], check=True)
        installed.write_text(wanted)
    return str(python)


def apart(function: Callable[..., Any], *arguments: object, peer: str | None = None) -> Any:
    """Calls it in a new process, of the peer's Python or else of ours. Values travel as JSON.

    The function's module must import at its top only what that Python has.
    """
    code = (
        f"import json, sys; from {function.__globals__['__spec__'].name} import {function.__name__} as call; "
        "print(json.dumps(call(*json.loads(sys.argv[1]))))"
    )
    command = [python_of(peer) if peer else sys.executable, "-c", code, json.dumps(arguments)]
    done = subprocess.run(command, cwd=ROOT, env=os.environ | QUIET, capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stderr or f"{function.__name__} ended with status {done.returncode}.")
    return json.loads(done.stdout.splitlines()[-1])
