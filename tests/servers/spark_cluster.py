"""A standalone Spark master and two workers, each a process of its own, from pyspark's jars."""

import os
import re
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import psutil

from governance_assets.graph.local_server import free_port
from tests.servers.processes import listening, program


@dataclass(frozen=True)
class Cluster:
    master: str
    workers: list[Path]

    def finished_tasks(self):
        """For each worker, by the logs of its executors."""
        logs = [" ".join(log.read_text() for log in folder.glob("*/*/stderr")) for folder in self.workers]
        return [len(re.findall(r"Finished task", log)) for log in logs]


@contextmanager
def spark_cluster(folder):
    spark = Path(find_spec("pyspark").origin).parent
    environment = os.environ | {
        "SPARK_HOME": str(spark),
        "SPARK_LOCAL_IP": "127.0.0.1",
        "SPARK_LOCAL_DIRS": str(folder),
        "SPARK_SCALA_VERSION": "2.13",
    }
    # The master's REST port would let anyone on this machine run a program.
    java = [program("java"), "-Xmx256m", "-Dspark.master.rest.enabled=false", "-cp", f"{spark}/jars/*"]
    processes = []
    with ExitStack() as servers:

        def start(name, role, *arguments):
            address = ["--host", "127.0.0.1", "--port", str(port := free_port()), "--webui-port", "0"]
            command = [*java, f"org.apache.spark.deploy.{role}", *address, *arguments]
            server = listening(command, port, folder / f"{name}.log", env=environment, cwd=folder)
            processes.append(psutil.Process(servers.enter_context(server).pid))
            return port

        master = f"spark://127.0.0.1:{start('master', 'master.Master')}"
        workers = [folder / "first", folder / "second"]
        for work in workers:
            start(work.name, "worker.Worker", "--cores", "1", "--memory", "1g", "--work-dir", work, master)
        yield Cluster(master, workers)
