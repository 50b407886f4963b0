"""Dagster's workspace file and address. It does not import Dagster, so the web app can start first."""

import socket

from governance_assets.errors import GovernanceError
from governance_assets.graph.local_server import free_port

HOST, _USUAL_PORT = "127.0.0.1", 3000
LOCATION = "governance_assets"
WORKSPACE = f"""\
load_from:
  - python_module:
      module_name: governance_assets.definitions
      location_name: {LOCATION}
"""
PLAIN_DAGSTER_DEV = """\
# Lets a plain `dagster dev` show the runs of the default home. `governance serve` does not read it.
telemetry:
  enabled: false
nux:
  enabled: false
storage:
  sqlite:
    base_dir: .governance/dagster
concurrency:
  runs:
    max_concurrent_runs: 4
"""


def dagster_address(port: int) -> str:
    return f"http://{HOST}:{port}"


def dagster_port(wanted: int | None) -> int:
    with socket.socket() as probe:
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, wanted or _USUAL_PORT))
        except OSError as error:
            if wanted:
                raise GovernanceError(
                    f"Cannot serve on port {wanted}: {error.strerror}. Choose another --port."
                ) from None
            return free_port()
    return wanted or _USUAL_PORT
