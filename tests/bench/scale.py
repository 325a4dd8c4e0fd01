"""doctor and one scenario, as the API server fills with Node and Pod objects"""

from concurrent.futures import ThreadPoolExecutor
from functools import partial

from support.cluster.api import Cluster
from support.cluster.client.connection import Connection
from support.kube.kinds import NODE, POD
from tests.bench.measuring import measured, outcomes, show
from tests.onlab import tools
from tests.onlab.proxy import proxied

SIZES = (0, 200, 2000)
PODS_ON_A_NODE = 10
COMMANDS = {
    "doctor": ("doctor",),
    "doctor -D nodes=all": ("doctor", "-Dnodes=all"),
    "run -D nodes=all --tags=@NRT-01": ("run", "-Dnodes=all", "--tags=@NRT-01"),
}


def main(folder, args):
    with tools.lab(), ThreadPoolExecutor(4) as pool:
        cluster = Cluster(Connection(None))
        (node,), (pod,) = tools.objects("node/worker-2"), tools.objects("pods", "-n", "local-path-storage")
        for before, size in zip((0, *SIZES), SIZES, strict=False):
            list(pool.map(partial(add_node, cluster, node, pod), range(before, size)))
            print(f"  With {size} more nodes and {size * PODS_ON_A_NODE} more pods")
            for number, (name, arguments) in enumerate(COMMANDS.items()):
                with proxied() as proxy:
                    run = measured(folder / f"{size}-{number}", *arguments, env=proxy.env)
                pages = sum("continue=" in line for line in proxy.requests)
                ending = outcomes(run) if "run" in arguments else f"exit {run.code}"
                requests = f"{len(proxy.requests) - pages} requests and {pages} further pages"
                show(f"  {name}", f"{run.seconds:.0f} s, {run.megabytes} MB, {requests}; {ending}")


def add_node(cluster, node, pod, number):
    """Copies of a real node and a real pod. Each has that node's address, so its kubelet answers for them all."""
    name = f"x-{number:04}"
    labels = {"kubernetes.io/hostname": name, "kubernetes.io/os": "linux"}
    cluster.create(NODE.manifest(name, metadata={"labels": labels}, status=node["status"]))
    for each in range(PODS_ON_A_NODE):
        metadata = {"namespace": pod["metadata"]["namespace"]}
        cluster.create(POD.manifest(f"{name}-{each}", metadata=metadata, spec=pod["spec"] | {"nodeName": name}))
