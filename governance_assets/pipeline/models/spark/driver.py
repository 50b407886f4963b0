"""Spark's driver: reads one JSON request a line, and answers each on a line. It ends with its input."""

import json
import math
import os
import re
import shutil
import sys
import threading
import traceback
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

import psutil
from pyspark.ml import clustering
from pyspark.ml.fpm import FPGrowth
from pyspark.ml.linalg import VectorUDT
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql import functions as sql
from pyspark.sql.types import StructType

from governance_assets.pipeline.models.spark.requirements import is_on_this_machine

_SECONDS_FOR_A_WORKER = 180
_FITS_AT_ONCE = 4
_SETTINGS = {
    "spark.app.name": "governance-assets",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    # One partition for each file, whatever the number of cores.
    "spark.sql.files.maxPartitionBytes": "64g",
    "spark.sql.files.openCostInBytes": "64g",
    # A task would otherwise wait three seconds for the worker that holds its rows, in every round of a fit.
    "spark.locality.wait": "0",
}
# How MLlib fails when a Gaussian shrinks to a point.
_COLLAPSED = re.compile("no non-zero singular values|NotConvergedException")
_LOOPBACK = {"spark.driver.host": "127.0.0.1", "spark.driver.bindAddress": "127.0.0.1"}


class Driver:
    def __init__(self, master: str) -> None:
        settings: dict[str, Any] = _SETTINGS | (_LOOPBACK if is_on_this_machine(master) else {})
        self._spark = SparkSession.builder.master(master).config(map=settings).getOrCreate()
        self._models: list[Any] = []
        # With no worker, Spark waits for ever.
        patience = threading.Timer(_SECONDS_FOR_A_WORKER, self._spark.sparkContext.cancelAllJobs)
        patience.start()
        try:
            self._spark.range(1, numPartitions=1).collect()
        except Exception as error:
            if patience.is_alive():
                raise
            raise TimeoutError(
                f"no worker took a task in {_SECONDS_FOR_A_WORKER} seconds. See that {master} has "
                "a worker with a free core and enough memory, which can reach this machine"
            ) from error
        finally:
            patience.cancel()

    def cluster(self, estimator: str, params: dict[str, Any], data: str, seeds: list[int]) -> dict[str, Any]:
        """Fits once for each seed. Gives the best fit's numbers and its place for `save`, if any held."""
        rows = self._spark.read.schema(StructType().add("features", VectorUDT())).parquet(f"file://{data}")

        def fit(seed: int) -> tuple[float, Any]:
            try:
                model = getattr(clustering, estimator)(**params, seed=seed).fit(rows)
                loss = _loss(model, rows) if len(seeds) > 1 else 0.0
            except Exception as error:
                if not _COLLAPSED.search(str(error)):
                    raise
                return math.inf, None
            # Sums arrive in any order, and their last digits must not choose between equal fits.
            return (float(f"{loss:.9g}"), model) if math.isfinite(loss) else (math.inf, None)

        rows.cache()
        with ThreadPoolExecutor(_FITS_AT_ONCE) as threads:
            best = min(threads.map(fit, seeds), key=lambda fitted: fitted[0])[1]
        rows.unpersist()
        if best is None:
            return {}
        self._models.append(best)
        return {"model": len(self._models) - 1, **_numbers(best)}

    def parse_files(self, tasks: list[list[str]]) -> None:
        """Each task holds the arguments of `parse_to`. The workers need this package, and the same paths."""
        from governance_assets.ingest.parsed_files import parse_to

        self._spark.sparkContext.parallelize(tasks, len(tasks)).foreach(lambda task: parse_to(*task))

    def save(self, model: int, to: str) -> None:
        self._models[model].save(f"file://{to}")

    def itemsets(self, data: str, support: float, most: int, to: str) -> None:
        """Writes the frequent itemsets. MLlib finds them lazily, and so stops after `most`."""
        repeats = sql.explode(sql.array_repeat(sql.lit(0), sql.col("weight").cast("int")))
        baskets = self._spark.read.parquet(f"file://{data}").select("items", repeats)
        FPGrowth(minSupport=support).fit(baskets).freqItemsets.limit(most).write.parquet(f"file://{to}")

    def additions(self, data: str, sets: str, floor: int, to: str) -> None:
        """Writes the count of each of the sets with each further item, from the rows of its first item."""
        baskets = self._spark.read.parquet(f"file://{data}").withColumn("first", sql.explode("items"))
        asked = self._spark.read.parquet(f"file://{sets}").withColumn("first", sql.col("held")[0])
        (
            baskets.join(sql.broadcast(asked), "first")
            .where(sql.size(sql.array_except("held", "items")) == 0)
            .select("set", sql.explode(sql.array_except("items", "held")).alias("item"), "weight")
            .groupBy("set", "item")
            .agg(sql.sum("weight").alias("count"))
            .where(sql.col("count") >= floor)
            .write.parquet(f"file://{to}")
        )


def _loss(model: Any, rows: DataFrame) -> float:
    if isinstance(model, clustering.LDAModel):
        return -model.logLikelihood(rows)
    if isinstance(model, clustering.GaussianMixtureModel):
        return -model.summary.logLikelihood
    return float(model.summary.trainingCost)


def _numbers(model: Any) -> dict[str, Any]:
    if isinstance(model, clustering.LDAModel):
        return {"topics": model.topicsMatrix().toArray().T.tolist()}
    if isinstance(model, clustering.GaussianMixtureModel):
        return {
            "weights": list(model.weights),
            "means": [bell.mean.toArray().tolist() for bell in model.gaussians],
            "covariances": [bell.cov.toArray().tolist() for bell in model.gaussians],
        }
    return {"centres": [centre.tolist() for centre in model.clusterCenters()]}


def _reason(error: Exception) -> str:
    """The first line of the first cause, without Java's names for it."""
    causes = re.findall(r"^(?:: |Caused by: )(.+)", text := str(error).strip(), re.MULTILINE)
    reason = re.sub(r"^(\w+\.)+\w+: ", "", causes[-1] if causes else text.partition("\n")[0])
    if "FileNotFoundException" in text or "FILE_NOT_EXIST" in text:
        return f"{reason.rstrip('.')}. Every worker must see the home folder at the same path"
    return reason or type(error).__name__


def _listen(requests: SimpleQueue[str], folder: str) -> None:
    """The input also ends when the parent is killed, perhaps in the middle of a fit."""
    for line in sys.stdin:
        requests.put(line)
    family = psutil.Process().children(recursive=True)
    # On SIGTERM the JVM releases its executors and deletes its temporary files.
    for end in (psutil.Process.terminate, psutil.Process.kill):
        for member in family:
            with suppress(psutil.Error):
                end(member)
        family = psutil.wait_procs(family, timeout=10)[1]
    shutil.rmtree(folder, ignore_errors=True)
    os._exit(0)


def main(master: str, folder: str) -> None:
    answers = os.fdopen(os.dup(1), "w")
    # The JVM inherits standard output, which must lead to the log.
    os.dup2(2, 1)
    # Spark makes folders where it stands.
    os.chdir(folder)
    requests: SimpleQueue[str] = SimpleQueue()
    threading.Thread(target=_listen, args=(requests, folder), daemon=True).start()
    driver = None
    while True:
        request, arguments = json.loads(requests.get())
        try:
            driver = driver or Driver(master)
            answer = {"value": getattr(driver, request)(**arguments)}
        except Exception as error:
            traceback.print_exc()
            answer = {"error": _reason(error)}
        # If the parent has gone, `_listen` is clearing up and must be left to finish.
        with suppress(BrokenPipeError):
            print(json.dumps(answer), file=answers, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
