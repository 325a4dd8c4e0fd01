"""The suite's own exam: which fault must turn which scenario red, and with what words."""

from collections.abc import Callable
from dataclasses import dataclass

from tests.faults import causes
from tests.faults.sabotage import (
    affinity,
    cgroup,
    data_lost,
    frozen,
    kubelet_without,
    label,
    label_spoiled,
    moved_to,
    priority_ignored,
    room_that_is_not_there,
    stowaway,
    taint,
    topologies_ignored,
    undeletable_garbage,
    zone_figure,
)


@dataclass(frozen=True)
class Sabotage:
    case: str
    before: str  # A pattern for the step before which the damage is done.
    damage: Callable
    message: str  # A pattern for the failure.


@dataclass(frozen=True)
class Cause:
    """What is done to an isolated node before it is audited, and what the audit must say of it."""

    case: str
    damage: Callable
    message: str


@dataclass(frozen=True)
class Release:
    """A lab whose real programs have faults, and the scenarios that must fail and pass there."""

    name: str
    options: tuple[str, ...]
    failing: dict[str, str]  # case -> a pattern for the failure
    passing: tuple[str, ...]
    outcome: str = "failed"
    old_nfd: bool = False


ONE_NODE = ("--nodes=1", "--without=local-path")
ALONE = ("--nodes=1", "--without=nfd,local-path")

THEN = "^Then"
OPTIONS = "cpuManagerPolicyOptions"
MASTER, UPDATER = frozen("nfd-master"), frozen("nfd-topology-updater")
PROVISIONER = frozen("local-path-provisioner")

SABOTAGE = [
    Sabotage("CPU-01/2", THEN, cgroup("cpuset.cpus", "1-11"), "it lacks CPU 0"),
    Sabotage("CPU-02/1", THEN, cgroup("cpuset.cpus", "0-11"), r"burstable-\S+ may run on CPU 1 too"),
    Sabotage("CPU-03/2", THEN, moved_to("3-4"), "it shares a core between its CPU 3 and CPU 2"),
    Sabotage("CPU-04/1", THEN, affinity(container="app-2"), r"the affinity of its processes is CPU \d+\n"),
    Sabotage("CPU-05/1", THEN, cgroup("cpuset.cpus", "2-3"), r"guaranteed-\S+ may run on CPUs 2-3 too"),
    Sabotage("CPU-06/2", THEN, cgroup("cpuset.cpus", "0-11"), "it has the reserved CPU 0"),
    Sabotage("CPU-07/1", THEN, cgroup("cpuset.cpus", "0,2-11"), "it has the reserved CPU 0"),
    Sabotage("CPU-08/1", "pod runs", kubelet_without(OPTIONS), r"rejected with SMTAlignmentError\n.* is Running"),
    Sabotage("CPU-09/1", THEN, moved_to("5-6"), "it shares a core"),
    Sabotage("CPU-10/2", THEN, moved_to("2-9"), "that is 4 from NUMA node 0 and 4 from NUMA node 1"),
    Sabotage("CPU-11/1", THEN, moved_to("4-11"), "that is 2 from NUMA node 0 and 6 from NUMA node 1"),
    Sabotage("CPU-12/2", THEN, cgroup("../cpu.max", "100000 100000"), "the pod of container .* a quota of 100000"),
    Sabotage("CPU-13/3", THEN, cgroup("cpu.max", "max 100000"), r"but: container \S+ on \S+ has no quota"),
    Sabotage("CPU-14/1", THEN, moved_to("11", container="sidecar"), "which the init container had\n.* has CPU 11"),
    Sabotage("NFD-01/1", THEN, label("fake-fakefeature4", "true", "fake-fakefeature1"), "unexpected label .*feature4"),
    Sabotage(
        "NFD-02/1", THEN, label("memory-nv.present", "true", "memory-numa"), "nv.present=true, which should be absent"
    ),
    Sabotage("NFD-03/1", THEN, label_spoiled("nodename-test-wildcard", "true"), r"lacks the label \S+=customValue"),
    Sabotage("NFD-04/1", "^When", MASTER, r"lacks the labels \S+attributes=true"),
    Sabotage("NFD-05/1", THEN, label_spoiled("instance_2"), r"lacks the label \S+instance_2=found"),
    Sabotage(
        "NFD-06/1", THEN, taint("fake-cpu=true:PreferNoSchedule", "fake-special"), r"unexpected taint \S+fake-cpu"
    ),
    Sabotage("NFD-07/1", "^When", MASTER, r"lacks the taint \S+foo=true:NoExecute"),
    Sabotage("NRT-01/1", THEN, zone_figure("capacity", "7"), "has capacity cpu 7, not 6"),
    Sabotage("NRT-02/2", "^When", stowaway, "has available cpu 3, not 5"),
    Sabotage("NRT-03/1", "is deleted", UPDATER, "has available cpu 4, not 5"),
    Sabotage("VOL-01/2", "^When", topologies_ignored, r"pod \S+ is on worker-2, in kubernetes.io/hostname=worker-2"),
    Sabotage("VOL-02/2", "^When", topologies_ignored, r"unschedulable because of its volume\n"),
    Sabotage("SCH-01/1", '"extra" is submitted', room_that_is_not_there, r"extra-\S+ has 1 "),
    Sabotage("SCH-02/1", "is ready to try", priority_ignored, r"urgent-\S+ has 0 on a node, 1 left waiting"),
    # Further behaviours.
    Sabotage("CPU-20/1", "^Then the burstable", cgroup("cpuset.cpus", "0-1,4-11", settled="0-11"), "it lacks CPUs 2-3"),
    Sabotage("CPU-21/1", THEN, moved_to("10-11", pod=0), "as before\n.* has CPUs 10-11"),
    Sabotage("CPU-23/1", THEN, moved_to("10-11"), "as before\n.* has CPUs 10-11"),
    Sabotage("CPU-26/2", THEN, cgroup("cpuset.cpus", "2-3"), "it lacks CPUs 0-1,4-11"),
    Sabotage("CPU-27/1", "asks for", kubelet_without(OPTIONS), r"rejected with SMTAlignmentError\n.* is Running"),
    Sabotage("CPU-29/1", THEN, cgroup("cpu.max", "50000 100000"), "has a quota of 50000 µs in each 100000 µs"),
    Sabotage("CPU-30/1", "^When", cgroup("cpu.max", "20000 100000"), r"never throttled under load\n.* in [1-9]"),
    Sabotage("NUMA-01/1", THEN, moved_to("5-6"), "that is 1 from NUMA node 0 and 1 from NUMA node 1"),
    Sabotage("NUMA-02/1", "asks for", kubelet_without("topologyManagerPolicy"), r"AffinityError\n.* is Running"),
    Sabotage("NUMA-03/1", THEN, moved_to("1-3", container="app-2"), "3 from NUMA node 0"),
    Sabotage("NUMA-04/1", THEN, cgroup("cpuset.mems", "0-1"), "it may use the memory of NUMA node 0-1"),
    Sabotage("NUMA-07/1", '"small" is on', moved_to("2-3", container="small"), "CPUs of NUMA node 1 alone"),
    Sabotage("NFD-20/1", "^When", MASTER, r"unexpected label \S+goes=true"),
    Sabotage("NFD-21/1", "^When a pod is", taint("dedicated-", "dedicated"), "'untolerated taint' among the reasons"),
    Sabotage("NFD-22/1", THEN, taint("refused=true:PreferNoSchedule", "accepted"), r"unexpected taint \S+refused"),
    Sabotage("NFD-24/10", THEN, label("does-not", "no", "holds"), r"unexpected label \S+does-not=no"),
    Sabotage("NFD-25/1", "^When", MASTER, r"lacks the annotation \S+model=fake"),
    Sabotage("NFD-26/1", "^When", MASTER, "is Pending; Unschedulable"),
    Sabotage("NFD-27/1", "is deleted", MASTER, r"unexpected labels \S+third-party=true"),
    Sabotage("NFD-28/1", "^When", label("fake-fakefeature2", None, "fake-fakefeature2"), r"lacks label \S+feature2"),
    Sabotage("NFD-29/2", "^When", MASTER, r"unexpected labels \S+fake-fakefeature1"),
    Sabotage("NFD-30/1", "^When", MASTER, r"the nodes of NodeFeatureGroup .*\n.*worker-2.*\n *but: was <\[\]>"),
    Sabotage("NFD-31/1", THEN, label("refused", "true"), r"unexpected label \S+refused=true"),
    Sabotage("NFD-32/1", "^When", undeletable_garbage, r"NodeResourceTopology gone-"),
    Sabotage("NRT-21/1", "finishes", UPDATER, "has available cpu 4, not 5"),
    Sabotage("NRT-22/2", "^When", UPDATER, "has available cpu 5, not 4"),
    Sabotage("NRT-23/2", "^When", UPDATER, "is not that of the pods on the node"),
    Sabotage("NRT-24/1", "^When", UPDATER, "has available memory"),
    Sabotage("VOL-20/1", "^When", PROVISIONER, r"(?s)claim \S+ is Pending.*ExternalProvisioning"),
    Sabotage("VOL-21/1", "^When", data_lost, "read 'something else'"),
    Sabotage("VOL-22/1", "^When", PROVISIONER, r"volume \S+ is Released"),
]

# These are made together, beside the pinned pod du, which has CPUs 2-3.
CAUSES = [
    Cause("AUDIT-01/1", causes.ephemeral_container, r"default/late/app on \S+ has .*default/web/debugger may run on"),
    Cause("AUDIT-04/1", causes.empty_pod_resources, "default/empty/app asks for 2 CPUs .* pod-level resources"),
    Cause("AUDIT-04/1", causes.sibling_without_limits, "default/meshed/app .* the container proxy lacks"),
    Cause("AUDIT-05/1", causes.remote_memory, r"du/app .* may use the memory of NUMA node 1 and \d+% of its resident"),
    Cause("AUDIT-06/1", causes.edited_config, "the key reservedSystemCpus .*did you mean reservedSystemCPUs"),
    Cause("AUDIT-06/1", causes.edited_config, 'reservedSystemCPUs is not set on disk, and "0-1" in the running'),
    Cause("AUDIT-06/2", causes.more_huge_pages, "hugepages-2Mi on NUMA node 1, where the machine now has 32 MiB more"),
    Cause("AUDIT-06/3", causes.label_removed, "default/web would be rejected with NodeAffinity: it selects pool=telco"),
    Cause("AUDIT-07/1", causes.squeezed, r"du/app has 2 threads, .* on CPU 2\. .* with its CPU 3 idle"),
    Cause(
        "ISO-01/1", causes.real_time_process, r"but: on \S+ rogue.service has .* under SCHED_FIFO that may run on CPU 3"
    ),
    Cause("ISO-02/1", causes.network_interrupt, r"interrupt \d+ \(virtio\S+input\S+\) goes to CPU 3, and came"),
    Cause("ISO-03/1", causes.roaming_sandbox, "the sandbox of default/web has .* may run on CPUs 2-"),
]
# These need a kubelet that reserves CPU 0 alone, and hands out single threads.
CAUSES_WITHOUT_WHOLE_CORES = [
    Cause("AUDIT-07/1", causes.inherited_affinity, "containerd.* every thread has only CPU 1 of CPUs 1-3"),
    Cause("ISO-01/1", causes.inherited_affinity, "kubelet.service has .* may run on CPU 1"),
    Cause("ISO-04/1", causes.half_a_core, "the shared pool has CPU 5, on a core with the pinned CPU 4"),
    Cause("ISO-05/1", causes.inherited_affinity, "nohz_full=2-11 leaves out the pinned CPU 1"),
    Cause(
        "ISO-06/1", causes.steered_packets, r"interface \S+ steers received packets to CPU 1, by the RPS mask of rx-0"
    ),
]

# They run after the sabotaged ones, on the same node, and must pass.
HEALTHY = ["CPU-03/1", "CPU-12/4", "NFD-24/2", "NRT-20/1"]

# The lab keeps two snapshots, so the last two have the labs with which test_sabotage.py goes on.
RELEASES = [
    Release(
        "kubelet 1.31.4",
        (*ONE_NODE, "--kubernetes=1.31.4"),
        {
            "CPU-12/2": "(?s)a quota of 100000 µs.*fixed in kubelet 1.33",
            "CPU-20/1": "(?s)which no running container holds.*fixed in kubelet 1.32",
            "NRT-21/1": "(?s)has available cpu.*fixed in kubelet 1.32",
        },
        ("CPU-13/1",),
    ),
    Release(
        "kubelet 1.31.4 with resizing",
        (*ALONE, "--kubernetes=1.31.4", "--feature-gates=InPlacePodVerticalScaling=true"),
        {
            "RSZ-02/1": "(?s)that is 2 CPUs.*fixed in kubelet 1.32",
            "HOST-01/6": "(?s)machine state is different.*fixed in kubelet 1.32",
        },
        ("RSZ-01/1",),
    ),
    Release(
        "crun with the systemd driver",
        (*ALONE, "--runtime=crun"),
        {"CPU-12/2": "(?s)a quota of 1000 µs.*crun/pull/1794"},
        ("CPU-12/4",),
    ),
    Release(
        "the default lab",
        (),
        {
            "CPU-22/1": "SMTAlignmentError",
            "CPU-24/1": "which no running container holds",
            "CPU-25/1": "may run on CPUs 1-11 too",
            "CPU-25/2": "may run on CPU 1 too",
            "CPU-25/3": "default cpuset cannot be empty",
            "CPU-28/1": "are threads of one core",
            "CPU-37/1": "available physical CPUs = 4, requested CPUs = 6",
            "CPU-38/1": "it shares a core between its CPU 1 and CPU 0",
            "CPU-41/2": "it shares a core between its CPU 1 and CPU 0",
            "NFD-23/2": "kernel-version.major",
        },
        ("CPU-21/1", "CPU-24/3", "CPU-41/1", "NFD-23/1"),
        outcome="known-fault",
    ),
    Release(
        "NFD v0.17.3",
        ONE_NODE,
        {"NRT-20/1": "(?s)has available cpu 5, not 4.*fixed in nfd 0.18"},
        ("NRT-03/1",),
        old_nfd=True,
    ),
]
