"""Samples a node for as long as a workload runs, and tells afterwards where the time of its CPUs went."""

import time
from collections import Counter, defaultdict
from dataclasses import dataclass, field, replace

from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, counted
from support.engine.needs import Passive
from support.engine.world import ScenarioFixture, World
from support.errors import SuiteError
from support.kube.kinds import name_of
from support.node.cpu_time import cpu_time
from support.node.files import NodeFiles
from support.node.reading import Reading
from support.node.tally import TALLY
from support.node.waits import waits_of
from support.subjects.audit.diagnosis import diagnose
from support.subjects.audit.reader import Reader
from support.workloads.outcomes import status_of
from support.workloads.workload import Container, Workload, containers_in

WATCHED = Passive()  # A Then may ask where the time went, so the step that runs the workload samples the node.
MOST_TALLIES = 12
MOST_CPUS, MOST_NAMES = 4, 4
LONGEST_GAP = 60
TOO_SHORT = "it ran too briefly"
_OWN = ("threads", "processes")


@dataclass
class _Watch:
    """One container's sample. Its cgroup goes when it exits, so only what was read before that is kept."""

    reading: Reading
    cgroup: str
    tallies: list[NodeFiles] = field(default_factory=list)

    def add(self, tally: NodeFiles) -> None:
        if any(each.cgroup.startswith(self.cgroup) for each in TALLY.of(tally).threads.values()):
            self.tallies = [*self.tallies[:: 2 if len(self.tallies) >= MOST_TALLIES else 1], tally]


class TimeWatch(ScenarioFixture):
    """The samples of the containers that a scenario has run on one node."""

    def __init__(self, world: World) -> None:
        super().__init__(world)
        self._target = world.target
        self._watches: dict[str, _Watch] = {}
        self._sought: set[str] = set()
        self._began = self._read_at = self._tallied_at = 0.0
        self._trouble = "only `runs to completion` and `runs for` take one"

    def look(self, workloads: list[Workload]) -> None:
        """Take what is due, less and less often as the run goes on. The run is judged even without a sample."""
        if WATCHED not in self.world.needs:
            return
        self._trouble = self._trouble if self._sought else TOO_SHORT
        running = {each.name for each in containers_in(workloads) if "running" in status_of(each).get("state", {})}
        now, is_new = time.monotonic(), not running <= self._sought
        self._began = now if is_new else self._began
        try:
            if running and (is_new or now - self._read_at > max(self._read_at - self._began, 10)):
                self._read(running)
            if running and (is_new or now - self._tallied_at > min((now - self._began) / 10, LONGEST_GAP)):
                self._tallied_at, tally = now, self._target.inspector.read(TALLY)
                for name in running & self._watches.keys():
                    self._watches[name].add(tally)
        except SuiteError as error:
            self._trouble = str(error)

    def _read(self, running: set[str]) -> None:
        self._sought |= running
        reading, self._read_at = Reader.of(self.world.run).read(self._target), time.monotonic()
        for each in (each for each in reading.containers if each.name in running and reading.threads_of(each)):
            self._watches.setdefault(each.name, _Watch(reading, reading.cgroup_of(each))).reading = reading

    def explain(self, containers: list[Container], blamed: Cpus) -> str:
        """Return where the time went, of the blamed CPUs or else of those that others took most of."""
        return "\n".join(self._account_of(each, blamed) for each in containers)

    def _account_of(self, container: Container, blamed: Cpus) -> str:
        watch, name = self._watches.get(container.name), container.name
        node = watch and replace(watch.reading, tallies=tuple(watch.tallies)).about(frozenset({name}))
        if not (node and node.sample):
            return f"There is no sample of the time of {name_of(container.workload.pod)}: {self._trouble}."
        return account_of(node, blamed)


def account_of(node: Reading, blamed: Cpus) -> str:
    """Describe the sample of the one container that the reading is about."""
    (container,), seconds = node.examined, node.sample.seconds if node.sample else 0
    lines = [f"Where the time of {container.name} went, during {seconds:.0f} s of its run:"]
    lines += _cpu_lines(node, container, blamed) or ["It has no CPUs of its own."]
    if (waits := waits_of(node, container)) and (named := {why: it for why, it in waits.by_reason.items() if it}):
        lines.append("It waited for " + ", ".join(f"{why} {_span(it * seconds)}" for why, it in named.items()))
    findings, _, _ = diagnose(node)
    lines += [f"{each.offender} {each.evidence}. Remedy: {each.remedy}" for each in findings[:MOST_NAMES] if each.lost]
    return "\n  ".join(lines)


def _cpu_lines(node: Reading, container: RunningContainer, blamed: Cpus) -> list[str]:
    sample, times = node.sample, cpu_time(node)
    if not (sample and times and times.uses):
        return []

    def taken(cpu: int) -> float:
        return sum(each.share for each in times.uses[cpu] if each.kind not in (*_OWN, "idle"))

    lines, chosen = [], sorted(blamed & times.uses.keys() or times.uses.keys(), key=lambda cpu: (-taken(cpu), cpu))
    for cpu in chosen[:MOST_CPUS]:
        shares = defaultdict[str, float](float)
        for use in times.uses[cpu]:
            shares["the container" if use.kind in _OWN else use.title] += use.share
        largest = sorted(shares.items(), key=lambda pair: -pair[1])[: MOST_NAMES + 2]
        lines.append(f"CPU {cpu}: " + ", ".join(f"{name} {it:.1%}" for name, it in largest if it >= 0.0005))
        # A late wake-up takes too little time to show as a share.
        guests = [
            each
            for each in sorted(sample.threads.values(), key=lambda each: -each.ran)
            if each.ran and set(each.seen) == {cpu} and node.owners.of(each.cgroup).name != container.name
        ]
        if guests:
            told = (f"{each} {_span(each.ran * sample.seconds)}" for each in guests[:MOST_NAMES])
            lines.append(f"  other threads seen only there: {', '.join(told)}")
        fired = +Counter({f"{it.id} ({it.name})": sample.fired.get(it.id, {}).get(cpu, 0) for it in node.interrupts})
        if fired:
            lines.append("  interrupts: " + ", ".join(f"{n} of {name}" for name, n in fired.most_common(MOST_NAMES)))
    if chosen[MOST_CPUS:]:
        lines.append(f"Others took less of {counted(len(chosen) - MOST_CPUS, 'further CPU')}.")
    return lines


def _span(seconds: float) -> str:
    return (
        f"{seconds:.1f} s"
        if seconds >= 1
        else f"{seconds * 1e3:.1f} ms"
        if seconds >= 1e-3
        else f"{seconds * 1e6:.0f} µs"
    )
