"""One scenario on each node, two at a time, as the nodes grow in number"""

from tests.bench.measuring import measured, outcomes, show
from tests.faults.cases import locations
from tests.onlab import tools
from tests.onlab.proxy import proxied

SIZES = (2, 4, 6)


def main(folder, args):
    with tools.lab(f"--nodes={max(SIZES)}", "--sockets=1", "--cores=2", "--memory=1536M"):
        for size in SIZES:
            nodes = f"-Dnodes=kubernetes.io/hostname in ({','.join(f'worker-{n + 1}' for n in range(size))})"
            with proxied() as proxy:
                arguments = ("run", "--each-node", "--jobs=2", nodes, *locations(["CPU-03/1"]))
                run = measured(folder / str(size), *arguments, env=proxy.env)
            figures = f"{run.seconds:.0f} s, {run.megabytes} MB, {len(proxy.requests)} requests"
            show(f"{size} nodes", f"{figures}; {outcomes(run)}")
