"""Each command that reads nodes, on a small and a large cluster, and on a small and a large capture"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from support.cluster.api import Cluster
from support.cluster.client.connection import Connection
from tests.admission.machines import container, write_manifest
from tests.bench.captures import write_fleet
from tests.bench.measuring import measured, show
from tests.bench.scale import add_node
from tests.onlab import tools
from tests.onlab.strangers import guaranteed, stranger

MORE_NODES = 1000
CAPTURED_NODES = (1, 200)
LIVE = (
    "show worker-1",
    "fit -f {folder}/du.yaml worker-1",
    "forecast worker-1",
    "profile worker-1",
    "capture worker-1 -o {capture}",
    "run -Dnode_names=worker-1 -Das_is=yes --tags=@health",
    "doctor",
    "clean",
)
STORED = (
    "show --from={capture}",
    "show --from={capture} node-0000",
    "forecast --from={capture}",
    "profile --from={capture}",
    "run --from={capture}",
    "compare {capture} {capture}",
)


def time_each(folder, commands, size):
    for number, command in enumerate(commands):
        words = [word.format(folder=folder, capture=folder / f"{size}.zip") for word in command.split()]
        run = measured(folder / f"{size}-{number}", *words)
        figures = f"{run.seconds:.1f} s, {run.cpu_seconds:.1f} s of CPU, {run.megabytes} MB"
        show(f"  {command.format(folder='.', capture='FILE')}", f"{figures}; exit {run.code}")


def live(folder):
    with tools.lab(), stranger("du", "worker-1", guaranteed("2")), ThreadPoolExecutor(4) as pool:
        print("  On the lab")
        time_each(folder, LIVE, "small")
        (node,), (pod,) = tools.objects("node/worker-2"), tools.objects("pods", "-n", "local-path-storage")
        list(pool.map(partial(add_node, Cluster(Connection(None)), node, pod), range(MORE_NODES)))
        print(f"  With {MORE_NODES} more nodes, and their pods")
        time_each(folder, LIVE, "large")


def stored(folder):
    for count in CAPTURED_NODES:
        write_fleet(folder / f"{count}.zip", count)
        print(f"  Captured nodes: {count}")
        time_each(folder, STORED, count)


def main(folder, args):
    folder.mkdir()
    write_manifest(folder / "du.yaml", container("du", 2, "64Mi"))
    live(folder)
    stored(folder)
