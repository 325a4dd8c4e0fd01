"""The part of the exam that needs another lab than the default one."""

import os
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from tests.faults import hardware_sabotage as hardware
from tests.faults.exam import ALONE, MASTER, ONE_NODE, THEN, Sabotage
from tests.faults.sabotage import (
    cgroup,
    frozen,
    kubelet_without,
    label_spoiled,
    moved_to,
    room_that_is_not_there,
    zones_frozen,
)

ALIGNED_KUBELET = Path(__file__).with_name("aligned-kubelet.yaml")
BEFORE_THE_EVENT = -2  # An event ends with a pod of its own.
PLUGIN, SCHEDULER, CONTROLLER = frozen("devices"), frozen("vc-scheduler"), frozen("vc-controller-manager")


@dataclass(frozen=True)
class Lab:
    """A lab, with the damage to do there, the real faults that must show, and the cases that must pass."""

    name: str
    options: tuple[str, ...]
    sabotage: list[Sabotage]
    known_faults: dict[str, str] = field(default_factory=dict)  # case -> a pattern for the failure
    passing: tuple[str, ...] = ()
    needs_images: bool = False
    healthy: tuple[str, ...] = ()  # Run again with no damage, since `make acceptance` has no such lab.


def unseen_by_the_plugin(damage):
    @contextmanager
    def both(node):
        with PLUGIN(node), damage(node):
            yield

    return both


CARD_MOVED = unseen_by_the_plugin(hardware.held_card_is_elsewhere)

LABS = [
    Lab(
        "the usual kubelet",
        ALONE,
        [
            Sabotage("CPU-34/1", THEN, cgroup("cpuset.cpus", "0-11", container="debugger"), "it has the pinned CPUs"),
            Sabotage("NUMA-05/3", THEN, moved_to("4-9"), "that is 2 from NUMA node 0 and 4 from NUMA node 1"),
            Sabotage("POD-01/1", THEN, cgroup("../memory.max", "max"), "the pod of container .* has no memory limit"),
            Sabotage("MEM-01/1", "^But", hardware.huge_pages_unlimited(), "2 MiB more: it got them"),
            Sabotage("MEM-04/1", "asks for", kubelet_without("topologyManagerPolicy"), r"AffinityError\n.* is Running"),
            Sabotage("MEM-06/3", THEN, cgroup("cpuset.mems", "0"), "it may use the memory of NUMA node 0\n"),
            Sabotage("RSZ-01/1", THEN, cgroup("../cpu.max", "40000 100000"), "the pod of .* has a quota of 40000"),
            Sabotage("RSZ-02/1", THEN, moved_to("10-11"), "as before\n.* has CPUs 10-11"),
            Sabotage("RSZ-03/1", "asks to be", hardware.oldest_pod_deleted, r"is Deferred\n.* is done"),
            Sabotage("HOST-05/1", THEN, hardware.more_huge_pages, "capacity of hugepages-2Mi is"),
        ],
        {
            "CPU-34/2": "debugger on .* has CPUs 0-11; it has the pinned",
            "CPU-36/1": "as before",
            "POD-01/3": "is BestEffort",
            "MEM-03/6": "failed to find NUMA nodes to extend",
            "RES-01/4": "nobody is listed with",
            "HOST-01/4": "NodeAffinity",
            "HOST-05/2": "machine state is different",
            "HOST-05/4": "current set of available CPUs",
        },
    ),
    # It starts with the settings that these need, which spares each of them two restarts.
    Lab(
        "an aligned kubelet",
        (*ALONE, f"--kubelet-config={ALIGNED_KUBELET}"),
        [
            Sabotage("MEM-02/1", "^When", cgroup("cpuset.mems", "1"), "4 MiB of its huge pages are elsewhere"),
            Sabotage(
                "MEM-03/1", THEN, cgroup("cpuset.mems", "0", container="asker"), "NUMA node 0, and .* NUMA node 0"
            ),
            Sabotage("RES-01/1", THEN, moved_to("11", container="sidecar"), r"sidecar it has CPU \d+, not CPU 11"),
            Sabotage(
                "HOST-01/1",
                THEN,
                cgroup("cpuset.mems", "0-1", pod=BEFORE_THE_EVENT),
                "has the memory nodes 0-1, and had 0",
            ),
            Sabotage(
                "HOST-02/1", THEN, cgroup("cpuset.cpus", "0-11", pod=BEFORE_THE_EVENT), "has the CPUs 0-11, and had"
            ),
            Sabotage(
                "HOST-03/1",
                THEN,
                cgroup("memory.max", "max", pod=BEFORE_THE_EVENT),
                "has the memory limit none, and had 104857600",
            ),
            Sabotage(
                "HOST-04/1",
                "to itself",
                cgroup("cpuset.cpus", "0-11", pod=BEFORE_THE_EVENT),
                r"/app may run on CPU \d+ too",
            ),
        ],
        {
            "NUMA-05/1": "TopologyAffinityError",
            "MEM-05/1": "cannot allocate 4 MiB",
            "HOST-01/3": "TopologyAffinityError",
        },
    ),
    Lab(
        "a newer kubelet at hand",
        (*ALONE, f"--kubelet-config={ALIGNED_KUBELET}", "--kubernetes=1.33.4", "--next-kubelet=1.34.3"),
        [Sabotage("HOST-06/1", THEN, cgroup("cpuset.mems", "0-1", pod=BEFORE_THE_EVENT), "has the memory nodes 0-1")],
        healthy=("HOST-06/1",),
    ),
    Lab(
        "devices",
        (*ONE_NODE, "--devices"),
        [
            Sabotage("DEV-01/1", THEN, hardware.device_given_twice, r"both have 0000:"),
            # These precede any restart, since a kubelet that starts deletes its ResourceSlices.
            Sabotage("DEV-04/1", THEN, hardware.claim_forgotten, r"the kubelet has not got \S+ prepared"),
            Sabotage("DEV-04/2", THEN, hardware.claimed_card_is_elsewhere, "is on NUMA node 0 and .* NUMA node 1"),
            Sabotage("RES-01/2", THEN, CARD_MOVED, r"it has nodespec.test/nic .*, not nodespec.test/nic"),
            Sabotage("NRT-25/2", "^When", zones_frozen, "has available nodespec.test/nic 2, not 1"),
            Sabotage("DEV-02/1", THEN, CARD_MOVED, r"has CPUs of NUMA node 1, and \S+ on NUMA node 0"),
            Sabotage("DEV-03/1", "^When", PLUGIN, r"3 of nodespec.test/nic allocatable\n.* has 4"),
            Sabotage("NFD-33/1", "^When", MASTER, r"lacks the label \S+back=true"),
            Sabotage("NFD-34/1", THEN, label_spoiled("disputed", "a"), r"lacks the label \S+disputed=b"),
        ],
        {
            "NRT-25/3": "has allocatable nodespec.test/nic 1, not 2",
            "HOST-04/2": "no healthy devices",
        },
    ),
    Lab(
        "L3 caches",
        (*ALONE, "--cores=4", "--l3-caches=2"),
        [Sabotage("CPU-32/1", THEN, moved_to("2-5"), "CPUs 2-3 and CPUs 4-5 are each of another L3 cache")],
        passing=("CPU-32/2", "CPU-32/3", "CPU-32/4"),
        healthy=("CPU-32/1",),
    ),
    Lab(
        "four NUMA nodes",
        (*ALONE, "--cores=4", "--numa-nodes=4", "--numa-distances=10,30,30,30/30,10,30,30/30,30,10,12/30,30,12,10"),
        [
            Sabotage("CPU-33/1", THEN, moved_to("4-9"), "CPUs 4-7 and CPUs 8-9 are each of another socket"),
            Sabotage("NUMA-06/1", THEN, moved_to("2-7"), "on NUMA nodes 0-1, and 2-3 are closer"),
        ],
        healthy=("CPU-33/1", "NUMA-06/1"),
    ),
    Lab(
        "an offline CPU",
        (*ALONE, "--offline-cpus=11"),
        [],
        {"CPU-35/2": "it has the reserved CPU 0"},
        passing=("CPU-35/1",),
    ),
    Lab(
        "cores of four threads and of one",
        (*ALONE, "--cores=2", "--threads=4", "--small-cores=1"),
        [],
        {"CPU-39/1": r"may run on CPUs \d+-\d+ too", "CPU-40/1": "it shares a core between"},
    ),
    Lab(
        "Volcano",
        ("--without=nfd,local-path", f"--images={os.environ.get('LAB_IMAGES', '')}"),
        [
            Sabotage("SCH-03/1", "^When", CONTROLLER, "Open"),
            Sabotage("SCH-04/1", "^When", SCHEDULER, r"training-\S+ has 0 on a node"),
            Sabotage("SCH-05/1", "^When", room_that_is_not_there, r"training-\S+ has [1-3] on a node"),
            Sabotage("SCH-06/1", "^When", SCHEDULER, r"urgent-\S+ has 0 on a node"),
            Sabotage("SCH-07/2", "^When", CONTROLLER, "Closing"),
            Sabotage("SCH-08/1", "^When", CONTROLLER, r"training-\S+ has 0 on a node"),
            Sabotage("SCH-24/1", "^When", room_that_is_not_there, r"routine-\S+ has 4 on a node"),
        ],
        needs_images=True,
    ),
]

# For the criteria of the examples that no setting of the lab's nodes makes fail.
EXAMPLE_SABOTAGE = [
    Sabotage("TELCO-08/1", THEN, cgroup("cpuset.cpus", "0-11", container="phy"), "has the CPUs 0-11, and had"),
    Sabotage("TELCO-09/1", "to itself", cgroup("cpuset.cpus", "0-11", container="phy"), "it has the reserved CPU 0"),
    Sabotage("TELCO-10/1", THEN, cgroup("cpu.max", "20000 100000", container="collector"), "has a quota of 20000"),
    Sabotage(
        "GPU-06/1",
        THEN,
        unseen_by_the_plugin(hardware.held_card_is_away_from_the_cpus),
        r"has CPUs of NUMA node \S+, and \S+ on NUMA node",
    ),
    Sabotage("GPU-07/1", THEN, cgroup("cpuset.cpus", "0-11", container="trainer"), "has the CPUs 0-11, and had"),
    Sabotage("GPU-08/1", THEN, cgroup("cpuset.cpus", "0-11", container="trainer"), "it has the reserved CPU 0"),
    Sabotage("GPU-09/1", THEN, cgroup("cpu.max", "100000 100000", container="notebook"), "has a quota of 100000"),
]
