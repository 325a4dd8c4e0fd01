"""Saving and comparing the reports of a large fleet. It needs no lab"""

import sys
from datetime import UTC, datetime
from pathlib import Path
from random import Random

from support.cpu.picture import CpuMap
from support.report import files, terminal
from support.report.model import ExaminedRecord, Report
from support.report.spool import Spool
from support.report.view import CpuView, NodeView
from tests.bench.measuring import measured, show
from tests.report.builders import SAMPLE, node

SIZES = (200, 2000)
RESULTS_OF_A_NODE = 100
CPUS = 128


def results_of(name, random, passed, failed):
    """The sample's pass or, one time in a hundred, its failure, each with times and names of its own."""
    for number in range(RESULTS_OF_A_NODE):
        model = failed if random.random() < 0.01 else passed
        pods = [f"pod {random.getrandbits(32):x}" for _ in range(4)]
        own = {
            "id": f"OWN-{number}",
            "case": "1",
            "location": f"own/{number // 10}.feature:{number}",
            "node": name,
            "seconds": round(random.random() * 30, 1),
            "reason": model.reason and f"{pods[0]} on {name}: {model.reason}",
            "examined": [ExaminedRecord(expected="a container with exclusive CPUs", count=len(pods), names=pods)],
            "notes": [f"{pods[0]} has {random.random():.1%} of its pages elsewhere"] * (number % 10 == 0),
        }
        yield model.model_copy(update=own)


def save(folder, count, prefix):
    """Collects the results as `--each-node` does, and saves and prints them."""
    spool, random, (passed, failed, *_) = Spool(), Random(prefix), files.load(SAMPLE).scenarios
    names = [f"{prefix}-{number}" for number in range(count)]
    cpus = [CpuView(number=n, core=n // 2 * 2, l3=0, socket=0, numa_node=0) for n in range(CPUS)]
    cpu_map = CpuMap(cores={0: [[n, n + 1] for n in range(0, CPUS, 2)]}, reserved=[0], holders={})
    report = Report(run=prefix, started=datetime.now(UTC), nodes=[node(name) for name in names])
    report.views = [spool.view(NodeView(name=name, cpus=cpus, cpu_map=cpu_map)) for name in names]
    report.scenarios = [spool.result(each) for name in names for each in results_of(name, random, passed, failed)]
    files.save(report, folder)
    terminal.print_verdict(report, folder, ["nodespec", "run"])


def figures(run):
    return f"{run.cpu_seconds:.0f} s of CPU, {run.megabytes} MB"


def main(folder, args):
    for count in SIZES:
        print(f"  {count} nodes with {RESULTS_OF_A_NODE} results each")
        old, new = (folder / f"{prefix}-{count}" / "reports" for prefix in ("old", "new"))
        run = measured(old.parent, str(count), "old", program=__name__)
        sizes = (f"{each.name} {each.stat().st_size / 1e6:.0f} MB" for each in sorted(old.glob("*.*")))
        show("  Saving", f"{figures(run)}; {', '.join(sizes)}")
        measured(new.parent, str(count), "new", program=__name__)
        for name, other in {"the same nodes": old, "replaced nodes": new}.items():
            run = measured(folder / f"compare-{count}", "compare", str(old), str(other))
            show(f"  compare, with {name}", f"{figures(run)}; {run.output.splitlines()[-1]}")


if __name__ == "__main__":
    save(Path(sys.argv[3].removeprefix("-Dreports=")), int(sys.argv[1]), sys.argv[2])
