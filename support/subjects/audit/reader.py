"""Takes the readings of a run's nodes."""

import time
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from support.checks.registry import DECLARED_PROBES
from support.cluster.pods import ROLE_LABEL
from support.cpu.cpulist import Cpus, union
from support.deadlines import Wait
from support.engine.run import Run, RunFixture
from support.kube.kinds import labels_of
from support.node.reading import Reading
from support.node.tally import TALLY
from support.node.target import TargetNode
from support.node.tracer import Tracer
from support.report.view import NodeView
from support.subjects.audit.node_view import view_of

SAMPLE_SECONDS = 2.0
MOST_SECONDS = 3600
MOST_PARTS = 6  # Each tally between a sample's parts shows once more where its threads are.


def parts_of(seconds: float) -> int:
    return min(max(round(seconds), 2), MOST_PARTS)


class Reader(RunFixture):
    """Reads nodes for the audit, and remembers the latest reading of each."""

    def __init__(self, run: Run) -> None:
        super().__init__(run)
        self.latest: dict[str, Reading] = {}
        self.waited_for: set[str] = set()  # The stopped containers that a scenario has already waited for in vain.
        self._samples: dict[str, list[Reading]] = {}  # The last two readings that ended a sample.
        self._read_at: dict[tuple[str, bool], float] = {}  # By node, and by whether the reading ended a sample.

    def survey(self, targets: Sequence[TargetNode]) -> None:
        """Take the two readings and the sample that an audit shares, of each of its nodes that lacks them."""
        audited = (target for target in targets if target.unchanged_since is not None)
        if unread := [target for target in audited if not self.still_valid(target, sampled=True)]:
            self.sample(unread, SAMPLE_SECONDS)

    def still_valid(self, target: TargetNode, sampled: bool) -> list[Reading]:
        """Return the node's last two readings or samples, unless a scenario may have changed it since the latest."""
        if target.unchanged_since is None or self._read_at.get((target.name, sampled), -1) < target.unchanged_since:
            return []
        latest = self.latest[target.name]
        return self._samples[target.name] if sampled else [each for each in (latest.before, latest) if each]

    def read(self, target: TargetNode) -> Reading:
        """Read the node. The reading has the latest sample that was taken of it."""
        before = self.latest.get(target.name)
        reading = target.read(*DECLARED_PROBES)
        if before:
            reading = replace(reading, before=replace(before, before=None, tallies=()), tallies=before.tallies)
        self.latest[target.name], self._read_at[target.name, False] = reading, time.monotonic()
        _keep_off_pinned_cores(target, reading)
        return reading

    def sample(self, targets: Sequence[TargetNode], seconds: float, traced: Cpus | None = None) -> list[Reading]:
        """Take a sample of time on the nodes, and then read them. The kernel's tracer watches the `traced` CPUs."""
        for target in (each for each in targets if each.name not in self.latest):
            self.read(target)  # That moves the inspector off the pinned CPUs.
        tracers = {target.name: Tracer(target, traced) for target in targets if traced}
        parts = parts_of(seconds)
        tallies = [[target.inspector.read(TALLY)] for target in targets]
        began = time.monotonic()
        for part in range(1, parts + 1):
            with self.cluster.timing(Wait.RECONCILE):
                time.sleep(max(began + seconds * part / parts - time.monotonic(), seconds / parts / 2))
            for target, taken in zip(targets, tallies, strict=True):
                taken.append(target.inspector.read(TALLY))
        for target, taken in zip(targets, tallies, strict=True):
            trace = tracers[target.name].finish() if tracers else None
            reading = self.latest[target.name] = replace(self.read(target), tallies=tuple(taken), trace=trace)
            self._samples[target.name] = [*self._samples.get(target.name, [])[-1:], reading]
            self._read_at[target.name, True] = time.monotonic()
        return [self.latest[target.name] for target in targets]

    def views(self) -> list[NodeView]:
        return [view_of(reading, judged=False) for reading in self.latest.values()]


def _keep_off_pinned_cores(target: TargetNode, reading: Reading) -> None:
    """Move the inspector's processes and its sandbox off each core that has a pinned CPU, if they have another."""
    taken = union(core.cpus for core in reading.topology.cores if core.cpus & reading.pinned)
    for owner, threads in reading.threads_by_owner.items():
        if owner.pod_uid not in reading.own_pods:
            continue
        if labels_of(reading.pods_by_uid[owner.pod_uid]).get(ROLE_LABEL) != "inspector":
            continue
        now = union(thread.affinity for thread in threads) & reading.topology.online
        cpuset = next((each.cgroup.cpus for each in reading.containers if each.name == owner.name), None)
        if now & taken and (free := now - taken or (cpuset or reading.topology.online) - taken):
            script = Path(__file__).with_name("inspector_affinity.sh").read_text()
            pod, mask = "pod" + owner.pod_uid.replace("-", "[-_]"), f"{sum(1 << cpu for cpu in free):x}"
            target.inspector.shell.run("sh", "-c", script, "keep-off", pod, mask, *(str(each.tid) for each in threads))
