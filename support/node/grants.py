"""Who has given a container its CPUs, and what that one's own record promises it."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus

# The kinds of finding that a pinner mends by writing cpusets anew.
DRIFT = ("not-exclusive", "not-as-checkpointed", "wrong-cpu-count")
MEMORY_DRIFT = "cpuset.mems"  # Only a pinner that writes this file has a remedy for it.


@dataclass(frozen=True)
class Pinner:
    """A program that writes containers' cpusets."""

    name: str
    record: str  # Where it notes what each container has.
    # What to do about each kind of finding, where that differs from the check's advice for the kubelet.
    remedies: Mapping[str, str] = field(default_factory=dict, compare=False)
    runs: bool = True
    may_refuse: bool = False  # To create a container that the kubelet has admitted.


KUBELET = Pinner("the kubelet", "the kubelet's checkpoint")


@dataclass(frozen=True)
class Grant:
    """What a container is to have. None stands for what the pinner's record does not tell."""

    pinner: Pinner = KUBELET
    own: Cpus | None = None  # The CPUs that it has to itself.
    shared: Cpus | None = frozenset()  # The rest of its cpuset.
    kept: Cpus = frozenset()  # Siblings that count as its own, and are in nobody's cpuset.
    of_pod: Cpus = frozenset()  # All of its pod's, if the pinner has chosen those together.
    memory_nodes: Cpus | None = None
    millicpus: int | None = None  # The request that its weight follows from, if not its own.
    milli_limit: int | None = None  # Likewise the limit for its quota.
    why_shared: str | None = None  # Reads on from "because".
    wants_to_share: bool = False  # Its pod has asked for that, whatever its requests.
    doubt: str | None = None  # Why its cpuset cannot be held against the record.

    @property
    def cpuset(self) -> Cpus | None:
        return None if self.doubt or self.own is None or self.shared is None else self.own | self.shared


_SHARED_POOL = Grant()


@dataclass(frozen=True)
class _Granted(RunningContainer):
    grant: Grant = field(default=_SHARED_POOL, compare=False)
    whole_cpuset: Cpus = frozenset()


def granted(container: RunningContainer, grant: Grant) -> RunningContainer:
    """Return a plain container as the grant has it. A pinned one's CPUs leave out those that it is to share."""
    state, whole = container.cgroup, container.cgroup.cpus
    pinned = container.pinned if grant.own is None else bool(grant.own)
    if pinned and grant.shared and whole - grant.shared:
        state = replace(state, cpus=whole - grant.shared, affinity=state.affinity - grant.shared)
    changed = replace(container, cgroup=state, pinned=pinned, checkpointed=grant.own or None)
    return _Granted(**vars(changed), grant=grant, whole_cpuset=whole)


def grant_of(container: RunningContainer) -> Grant:
    if isinstance(container, _Granted):
        return container.grant
    return Grant(own=container.checkpointed) if container.pinned else _SHARED_POOL


def cpuset_of(container: RunningContainer) -> Cpus:
    """Return every CPU on which the kernel lets the container run."""
    return container.whole_cpuset if isinstance(container, _Granted) else container.cgroup.cpus


def is_the_kubelets(container: RunningContainer) -> bool:
    """Return whether the kubelet has pinned the container, so that its policies' promises hold."""
    return container.pinned and grant_of(container).pinner == KUBELET
