"""All that is known of one node at one moment, and what happened on it in a sample of time before that."""

from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from typing import Any, TypeVar

from support.cluster.pods import ROLE_LABEL, pod_title
from support.cpu.allocation import NodeSnapshot, RunningContainer
from support.cpu.cpulist import Cpus, union
from support.deadlines import Wait
from support.kube.kinds import Object, labels_of, name_of
from support.kubelet.checkpoints import Assignments
from support.kubelet.settings import KubeletSettings
from support.node.cgroups import CGROUPS
from support.node.containers import kubelet_uid
from support.node.cpus import assigned_to_others, checked_assignments, snapshot_of
from support.node.devices import AssignedDevice, as_the_kernel_has_it
from support.node.files import NodeFiles
from support.node.hardware import HARDWARE, Hardware
from support.node.inspector import TOPOLOGY
from support.node.interrupts import INTERRUPTS, Interrupt
from support.node.kubelet_files import KUBELET_FILES, KubeletFiles
from support.node.kubelet_install import KubeletInstall
from support.node.mounts import MOUNTS
from support.node.owners import KERNEL, Owner, Owners, owner_of, scope_of
from support.node.pinners import PINNERS
from support.node.sample import Sample, sample_of
from support.node.tally import TALLY
from support.node.threads import THREADS, Thread, Threads

T = TypeVar("T")
# Those of every reading.
PROBES = (CGROUPS, PINNERS, THREADS, MOUNTS, INTERRUPTS, HARDWARE, KUBELET_FILES, TOPOLOGY)


@dataclass(frozen=True, eq=False, kw_only=True)
class Reading(NodeSnapshot):
    """A node's snapshot, with its threads, interrupts, memory and kubelet. This is the input of the checks."""

    files: NodeFiles
    node_object: Object
    pods: list[Object]
    assignments: Assignments
    own_pods: frozenset[str]  # The UIDs of the run's own.
    settings: KubeletSettings
    install: KubeletInstall | None
    kubelet_root: str
    before: "Reading | None" = None
    tallies: tuple[NodeFiles, ...] = ()  # Those of its sample.
    trace: NodeFiles | None = None  # What the kernel's tracer saw meanwhile, if it was asked.
    isolated: bool = False  # Whether its owner promises that only a pinned container runs on its CPUs.
    checkpoint_flaw: str | None = None  # Why `assignments` is empty, though the policy is static.
    only_pod: str | None = None  # The UID of the one pod that is asked about.
    chosen: frozenset[str] | None = None  # The containers that a step names, which may be the run's own.

    @cached_property
    def examined(self) -> list[RunningContainer]:
        """The containers that are audited."""
        if self.chosen is not None:
            return [each for each in self.containers if each.name in self.chosen]
        return [each for each in self.containers if self.concerns(each.pod_uid)]

    @cached_property
    def victims(self) -> list[RunningContainer]:
        """Those of them that are pinned."""
        return [each for each in self.examined if each.pinned]

    @property
    def is_whole(self) -> bool:
        """Whether the question is about the whole node, and not about one pod or some containers."""
        return self.only_pod is None and self.chosen is None

    def about(self, containers: frozenset[str] | None) -> "Reading":
        """Return the reading with these containers as its only victims. The run's workloads count as anybody's."""
        if containers is None:
            return self
        workloads = {kubelet_uid(pod) for pod in self.pods if labels_of(pod).get(ROLE_LABEL) == "workload"}
        return replace(self, chosen=containers, own_pods=self.own_pods - workloads)

    def concerns(self, pod_uid: str) -> bool:
        return pod_uid not in self.own_pods and self.only_pod in (None, pod_uid)

    def victims_on(self, cpus: Cpus) -> list[RunningContainer]:
        found = {each.name: each for cpu in sorted(cpus & self.watched) for each in self._victims_by_cpu[cpu]}
        return list(found.values())

    @cached_property
    def watched(self) -> Cpus:
        """The CPUs of the victims."""
        return union(each.cgroup.cpus for each in self.victims)

    @property
    def threads(self) -> Threads:
        return THREADS.of(self.files)

    @property
    def interrupts(self) -> list[Interrupt]:
        return INTERRUPTS.of(self.files)

    @property
    def hardware(self) -> Hardware:
        return HARDWARE.of(self.files)

    @property
    def kubelet_files(self) -> KubeletFiles:
        return KUBELET_FILES.of(self.files)

    def devices_of(self, container: RunningContainer) -> list[AssignedDevice]:
        held = (self.kubelet_files.devices or {}).get(container.checkpoint_key, [])
        return list(dict.fromkeys(as_the_kernel_has_it(self.files, each) for each in held))

    @cached_property
    def pods_by_uid(self) -> dict[str, Object]:
        return {kubelet_uid(pod): pod for pod in self.pods}

    @cached_property
    def owners(self) -> Owners:
        titles = {uid: pod_title(pod) for uid, pod in self.pods_by_uid.items()}
        return Owners(self.containers, titles, self.threads, MOUNTS.of(self.files))

    @cached_property
    def threads_by_owner(self) -> dict[Owner, list[Thread]]:
        cgroups, found = self.threads.cgroups, defaultdict(list)
        owners = {cgroup: self.owners.of(cgroup) for cgroup in set(cgroups.values())}
        for thread in self.threads.threads:
            owner = owners[cgroups[thread.pid]]
            found[KERNEL if thread.in_kernel and owner.kind == "host" else owner].append(thread)
        return dict(found)

    def threads_of(self, container: RunningContainer) -> list[Thread]:
        return self.threads_by_owner.get(Owner("container", container.name, container.pod_uid), [])

    def cgroup_of(self, container: RunningContainer) -> str:
        """Return the path of the cgroup that the runtime has made for the container."""
        return scope_of(self.threads.cgroups[self.threads_of(container)[0].pid])

    @cached_property
    def ages(self) -> dict[str, float]:
        """The seconds since the oldest thread of each container, sandbox and stray started, by its name."""
        return {owner.name: self.age_of(threads) for owner, threads in self.threads_by_owner.items() if owner.pod_uid}

    def age_of(self, threads: list[Thread]) -> float:
        return self.threads.uptime - min(thread.started for thread in threads)

    @property
    def settling_seconds(self) -> float:
        """For how long after a container's start the kubelet may still be putting things right."""
        return 2 * self.settings.reconcile_seconds + Wait.RECONCILE.seconds

    @cached_property
    def sample(self) -> Sample | None:
        return sample_of([TALLY.of(each) for each in self.tallies])

    def derived(self, derive: "Callable[[Reading], T]") -> T:
        """Return `derive(self)`, which is worked out once for each reading."""
        if derive not in self._derived:
            self._derived[derive] = derive(self)
        found: T = self._derived[derive]
        return found

    @cached_property
    def _derived(self) -> dict[object, Any]:
        return {}

    @cached_property
    def _victims_by_cpu(self) -> dict[int, list[RunningContainer]]:
        found = defaultdict(list)
        for victim in self.victims:
            for cpu in victim.cgroup.cpus:
                found[cpu].append(victim)
        return found


def reading_of(
    node: Object,
    pods: list[Object],
    files: NodeFiles,
    settings: KubeletSettings,
    install: KubeletInstall | None,
    kubelet_root: str,
    ours: Callable[[Object], bool],
    before: Reading | None = None,
) -> Reading:
    """Join a node's pods with what the probes have printed. Raises SuiteError if the checkpoint is not found."""
    static = settings.policy == "static"
    assignments, flaw = checked_assignments(name_of(node), files, kubelet_root, static)
    own = frozenset(kubelet_uid(pod) for pod in pods if ours(pod))
    topology, theirs = TOPOLOGY.of(files), assigned_to_others(assignments, own)
    runs = partial(_without_ended, threads=THREADS.of(files))
    snapshot = snapshot_of(name_of(node), topology, settings, pods, files, assignments, ours, theirs, runs)
    return Reading(
        **{each.name: getattr(snapshot, each.name) for each in fields(snapshot)},
        files=files,
        node_object=node,
        pods=pods,
        assignments=assignments,
        own_pods=own,
        settings=settings,
        install=install,
        kubelet_root=kubelet_root,
        before=before,
        checkpoint_flaw=flaw,
    )


def _without_ended(containers: list[RunningContainer], threads: Threads) -> tuple[RunningContainer, ...]:
    """Treat a container that ended between the probes of cgroups and of threads like one that had ended before."""
    by_id = {each.id: each for each in containers}
    owners = {owner_of(cgroup, by_id, {}) for cgroup in set(threads.cgroups.values())}
    return tuple(each for each in containers if Owner("container", each.name, each.pod_uid) in owners)
