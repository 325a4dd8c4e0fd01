"""The cost of one more node in an audit with --each-node, and what follows from it for a fleet"""

import re
from urllib.parse import unquote

from nodespec.commands.run import NODES_AT_A_TIME
from nodespec.in_cluster.manifests import SHARDS_AT_A_TIME
from tests.bench.measuring import measured, outcomes, show
from tests.onlab import tools
from tests.onlab.proxy import proxied
from tests.onlab.strangers import guaranteed, stranger

FLEETS = (1000, 5000)
AT_A_TIME = SHARDS_AT_A_TIME * NODES_AT_A_TIME
WHOLE_LIST = re.compile(r"GET /api/v1/(pods|nodes)\?(?!.*fieldSelector=(spec.nodeName|metadata.name))")


def audit(folder, names):
    """As the chart runs it, but one node at a time. Returns the seconds, CPU seconds and requests."""
    arguments = "run", "--each-node", "--jobs=1", "features/audit", "-Dnamespace=default", "-Das_is=yes"
    with proxied() as proxy:
        run = measured(folder, *arguments, "-Dnodes=all", f"-Dnode_names={names}", env=proxy.env)
    lists = sum(bool(WHOLE_LIST.match(unquote(line))) for line in proxy.requests)
    show(names, f"{run.seconds:.0f} s, {run.megabytes} MB, {len(proxy.requests)} requests; {outcomes(run)}")
    show("  of them, lists of all nodes or all pods", lists)
    return run.seconds, run.cpu_seconds, len(proxy.requests)


def main(folder, args):
    with (
        tools.lab("--without=nfd,local-path"),
        stranger("first", "worker-1", guaranteed("2")),
        stranger("second", "worker-2", guaranteed("2")),
    ):
        one, two = audit(folder / "1", "worker-1"), audit(folder / "2", "worker-1,worker-2")
    seconds, cpu, requests = (more - less for less, more in zip(one, two, strict=True))
    show("One more node", f"{seconds:.1f} s, {cpu:.1f} s of CPU, {requests} requests")
    for count in FLEETS:
        minutes, rate = count / AT_A_TIME * seconds / 60, AT_A_TIME * requests / seconds
        show(f"{count} nodes, {AT_A_TIME} at a time, worked out", f"{minutes:.0f} min, {rate:.0f} requests a second")
