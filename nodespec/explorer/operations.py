"""Draws a sequence of operations that takes a node to the edge of what it has."""

from dataclasses import replace
from random import Random
from string import ascii_lowercase

from nodespec.explorer.machine import Machine
from nodespec.explorer.trial import (
    APP,
    INIT,
    SIDECAR,
    Configuration,
    Delete,
    Operation,
    Resize,
    Restart,
    Row,
    Start,
)
from support.kubelet.settings import WHOLE_CORES

POD_SHAPES = (
    *[(APP,)] * 4,
    *[(INIT, APP)] * 3,
    (SIDECAR, APP),
    (APP, APP),
    (INIT, SIDECAR, APP),
    (SIDECAR, INIT, APP),
    (INIT, APP, APP),
    (INIT, INIT, APP),
)


class Draw:
    """One sequence in the making. It reckons with what its pods ask for, and knows nothing of where they will go."""

    def __init__(self, machine: Machine, configuration: Configuration, random: Random) -> None:
        self._machine, self._configuration, self._random = machine, configuration, random
        self._operations: list[Operation] = []
        self._pods: list[Start] = []  # That have not been deleted.
        self._share_of_small = 0.65
        self._extras = 1  # Multiplies the chance that a pod wants memory, huge pages or devices.

    def operations(self, running: bool, restart: bool) -> tuple[Operation, ...]:
        """Return the operations. They are fewer if the pods are to run, and so ask for more, to reach the edge too."""
        if running:
            self._share_of_small, self._extras = 0.35, 2
        machine, random, pods = self._machine, self._random, self._pods
        for letter in ascii_lowercase[: random.randint(*((2, 4) if running else (3, 8)))]:
            if pods and self._chance(0.8 if self._left() < machine.topology.threads else 0.15):
                self._operations.append(Delete(pods.pop(random.randrange(len(pods))).rows[-1].name))
            pod = self._within_limits(self._pod(letter, with_devices=running or not restart))
            if self._requests_too_much(pod):
                break
            pods.append(pod)
            self._operations.append(pod)
            if running and machine.resizes and machine.disposable and self._chance(0.25):
                self._operations.append(Resize(random.choice(pods).rows[-1].name, self._cpus(self._left())))
        if restart and machine.disposable:
            if self._chance(0.6):
                self._fill()
                self._operations.append(Restart())
            else:
                self._operations.insert(len(self._operations) - random.choice((0, 1)), Restart())
        return tuple(self._operations)

    def _fill(self) -> None:
        """Add a pod that takes the whole cores that are left, if any: a restart admits every pod again."""
        core = self._machine.topology.threads
        if (cpus := self._left() // core * core) > 0:
            self._operations.append(Start("guaranteed", (Row("last", APP, cpus),)))

    def _chance(self, share: float) -> bool:
        return self._random.random() < share

    def _wants(self, share: float) -> bool:
        return self._chance(share * self._extras)

    def _left(self) -> int:
        """Return the whole CPUs that the pods so far leave, if the kubelet admits them all."""
        return (1000 * self._machine.free_under(self._configuration) - sum(pod.millicpus for pod in self._pods)) // 1000

    def _pod(self, letter: str, with_devices: bool) -> Start:
        qos, kinds = "burstable" if self._chance(0.15) else "guaranteed", self._random.choice(POD_SHAPES)
        machine, left, rows = self._machine, self._left(), []
        wants_memory = self._configuration.memory_policy == "Static" and machine.disposable and self._wants(0.3)
        wants_pages, wants_devices = self._wants(0.2), with_devices and self._wants(0.25)
        for number, kind in enumerate(kinds, 1):
            row = Row(
                f"{letter}{number}",
                kind,
                self._cpus(left) if qos == "guaranteed" and left > 0 and self._chance(0.9) else 0,
                machine.memory * self._random.choice((0, 30, 55, 55, 90)) // 100 if wants_memory else 0,
                self._some_of(machine.huge_pages) if wants_pages else 0,
                self._some_of(machine.devices) if wants_devices else 0,
            )
            left -= 0 if kind == INIT else row.cpus
            rows.append(row)
        return Start(qos, tuple(rows))

    def _cpus(self, left: int) -> int:
        """Return a count that is mostly small, and else near the size of a NUMA node or of all that is left."""
        topology = self._machine.topology
        core, numa_node = topology.threads, topology.numa_node_size
        small = (1, 1, core, core, core + 1, 2 * core)
        large = (numa_node - core, numa_node - 1, numa_node, numa_node + core, left - 1, left, left)
        count = max(min(self._random.choice(small if self._chance(self._share_of_small) else large), left), 1)
        whole = WHOLE_CORES in self._configuration.options and self._chance(0.95)
        return max(count // core, 1) * core if whole else count

    def _some_of(self, count: int) -> int:
        sizes = (0, 1, 1, count // 2 + 1, count) if self._machine.disposable else (0, 1)
        return self._random.choice(sizes) if count else 0

    def _requests_too_much(self, pod: Start) -> bool:
        """A first pod is kept even so, since its trial then says why it was not run."""
        most, earlier = self._machine.most_millicpus, [each for each in self._operations if isinstance(each, Start)]
        return most is not None and bool(earlier) and sum(each.millicpus for each in (*earlier, pod)) > most

    def _within_limits(self, pod: Start) -> Start:
        """Return the pod without what a node that is not disposable has no consent for."""
        if (most := self._machine.most_cpus) is None:
            return pod
        rows = [row for each in self._operations if isinstance(each, Start) for row in each.rows]
        first = len(rows)
        for row in pod.rows:
            fits = sum(each.cpus for each in rows) + row.cpus <= most
            devices = 0 if any(each.devices for each in rows) else row.devices
            rows.append(replace(row, cpus=row.cpus if fits else 0, devices=devices))
        return Start(pod.qos, tuple(rows[first:]))
