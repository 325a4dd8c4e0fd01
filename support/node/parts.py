"""The parts of a node's state that a bundle may lack. A live node has them all."""

from collections.abc import Collection
from enum import Enum
from typing import NamedTuple


class Part(Enum):
    """Each value reads on from "the bundle lacks"."""

    NODE = "the Node object"
    PODS = "the pods' specs"
    KUBELET = "the kubelet's settings"
    CONFIGZ = "the running kubelet's own account of its settings"
    ASSIGNMENTS = "a full account of which CPUs are pinned"
    PINNED = "a pinned container"  # The CPUs that the kernel isolates then stand in for one.
    CGROUPS = "the containers' cgroups"
    DEVICES = "a list of each container's devices"
    PROCESSES = "the host's processes"
    THREADS = "each thread's affinity and policy"
    SAMPLE = "a sample of time"
    NUMA = "the NUMA nodes"
    MEMORY = "each NUMA node's memory"
    HUGE_PAGES = "each NUMA node's huge pages"
    PCI = "the PCI devices"


class Basis(NamedTuple):
    """The parts of a node that a check needs in order to find anything, and the further ones that a pass needs."""

    to_find: Collection[Part] = ()
    to_pass: Collection[Part] = (Part.ASSIGNMENTS,)


CONTAINERS = (Part.PINNED, Part.CGROUPS)
WITH_PODS = Basis((Part.PODS,))
OF_TIME = Basis((Part.SAMPLE, Part.THREADS, *CONTAINERS))
