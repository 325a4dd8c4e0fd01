"""The core scenarios, on two nodes side by side and one at a time"""

import re

from tests.bench.measuring import measured, outcomes, show, show_split
from tests.onlab import tools


def main(folder, args):
    seconds = []
    for jobs in ("2", "1"):
        with tools.lab():
            run = measured(folder / jobs, "run", f"--jobs={jobs}", "--tags=@core")
        changes = re.findall("Restarting the kubelet of (.*)", run.output)
        restores = run.output.count("Restoring the kubelet")
        show(f"--jobs {jobs}", f"{run.seconds:.0f} s; {outcomes(run)}")
        show("  kubelet restarts", f"{len(changes)} for {len(set(changes))} configurations, and {restores} to restore")
        show_split(run)
        seconds.append(run.seconds)
    show("--jobs 2 is", f"{seconds[1] / seconds[0]:.2f} times as fast")
