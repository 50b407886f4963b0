"""`governance serve` and `governance token`, as a user runs them."""

import re
import signal
import socket
import subprocess

import psutil

from governance_assets.graph.local_server import free_port
from tests.servers.served import Served
from tests.web.calling import Api


def test_the_web_app_answers_first_each_links_to_the_other_and_both_stop(governance, tmp_path):
    def address_after(words):
        return next(re.search(r"http\S+", line)[0] for line in process.stdout if line.startswith(words))

    (tmp_path / "hocon_specs").mkdir()
    token = governance("token", "steward_01", "--role", "steward").stdout.strip()
    assert governance.json("token") == [{"user": "steward_01", "role": "steward"}]
    ports = ["--port", str(free_port()), "--web-port", str(free_port())]
    command = [governance.program, "serve", "--tokens", *ports]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        try:
            api = Api(address_after("Web app:"))
            assert api.get("status").status_code == 401
            status = api.get("status", headers={"authorization": f"Bearer {token}"}).json()
            assert status["dagster"] == address_after("Dagster UI:")
            [graph] = Served(process, status).graphql("{ assetNodes { description } }")
            assert f"({api.address})" in graph["description"]
            started = psutil.Process(process.pid).children(recursive=True)
        finally:
            process.send_signal(signal.SIGINT)
        assert process.stdout.read() == "Stopped.\n"
    assert process.returncode == 0
    assert psutil.wait_procs(started, timeout=30)[1] == []


def test_it_says_why_it_does_not_start(governance):
    assert "Add --tokens" in governance("serve", "--host", "192.0.2.7", status=1).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        refused = governance("serve", "--port", free_port(), "--web-port", taken.getsockname()[1], status=1)
    assert "Choose another --web-port" in refused.stderr
