"""Where the benchmarks find their peers and the public data.

Peers pin other versions of our libraries, or need a compiler, so each has an environment of its own.
"""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("GOVERNANCE_PUBLIC_DATA") or ROOT.parent / "shared" / "data")
QUIET = {"DATAHUB_TELEMETRY_ENABLED": "false", "YDATA_PROFILING_NO_ANALYTICS": "true", "DO_NOT_TRACK": "1"}
"""Set these in every peer's process."""

REQUIREMENTS = {
    "datahub": ["acryl-datahub[sql-parser]>=1.7,<1.8", "sqllineage"],
    "pyfim": ["pyfim"],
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
