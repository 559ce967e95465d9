"""Times GraphX in the ``spark-shell`` that PySpark ships, by its own clock and after loading."""

import os
import re
import subprocess
from pathlib import Path

import pyspark

from bench.peers import ITERATIONS

SCRIPT = """
import org.apache.spark.graphx._
val graph = GraphLoader.edgeListFile(sc, "{path}", numEdgePartitions = {cores}).cache()
println("loaded " + graph.triplets.count())
def timed(name: String)(job: => Double): Unit = {{
  val start = System.nanoTime(); val answer = job
  println(s"RESULT $name ${{(System.nanoTime() - start) / 1e9}} $answer")
}}
timed("components") {{ graph.connectedComponents().vertices.values.distinct().count().toDouble }}
timed("pagerank") {{ graph.staticPageRank({iterations}).vertices.values.max() }}
System.exit(0)
"""


def measure(path, cores):
    """Give the seconds and one figure of the answer, for each job on an edge list."""
    script = path.with_suffix(".scala")
    script.write_text(SCRIPT.format(path=path, cores=cores, iterations=ITERATIONS))
    home = Path(pyspark.__file__).parent
    settings = [
        "spark.ui.enabled=false",
        "spark.serializer=org.apache.spark.serializer.KryoSerializer",
    ]
    command = [
        home / "bin" / "spark-shell",
        "--master",
        f"local[{cores}]",
        "--driver-memory",
        "10g",
    ]
    command += [own for setting in settings for own in ("--conf", setting)]
    environment = {**os.environ, "SPARK_HOME": str(home), "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(
        command,
        input=f":load {script}\n",
        env=environment,
        cwd=path.parent,
        capture_output=True,
        text=True,
    )
    found = re.findall(r"RESULT (\w+) ([\d.E]+) ([\d.E]+)", done.stdout)
    assert len(found) == 2, done.stdout[-2000:] + done.stderr[-2000:]
    return {name: (float(seconds), float(answer)) for name, seconds, answer in found}
