"""A node's configuration as its owner has made it, whatever the run has changed since."""

from dataclasses import dataclass, field
from functools import cached_property

from support.cpu.cpulist import Cpus
from support.cpu.topology import Topology
from support.errors import NotCaptured
from support.kube.kinds import Object, labels_of
from support.kube.nfd_metadata import metadata_of
from support.kube.nodes import versions_of
from support.node.hardware import HARDWARE, Hardware
from support.node.partial_map import PartialMap
from support.node.parts import Part
from support.node.record import record_of
from support.node.target import TargetNode
from support.node.tuning import Tuning


@dataclass
class NodeConfiguration:
    """What one node is. Each part is read on first use, and only the kernel's parts start a pod.

    Of a node in a bundle, a part or a key that was not captured raises NotCaptured.
    """

    target: TargetNode
    _answers: dict[tuple[str, ...], Tuning] = field(default_factory=dict, init=False, repr=False)

    @property
    def name(self) -> str:
        return self.target.name

    @property
    def identifiers(self) -> set[str]:
        """The names, addresses and ids that no other node has."""
        node = self.target.node
        info, provider = node["status"].get("nodeInfo", {}), node["spec"].get("providerID", "")
        names = [
            self.name,
            self.name.partition(".")[0],
            *(each["address"] for each in node["status"].get("addresses", [])),
        ]
        ids = [provider.rpartition("/")[2], *(info.get(key) for key in ("machineID", "systemUUID", "bootID"))]
        # A small number, such as that of a machine in a scale set, may be any other label's value too.
        return {each for each in (*names, *ids) if each and not (each.isdecimal() and len(each) < 7)}

    @property
    def kubelet(self) -> Object:
        """The kubelet's settings, as /configz gave them before the run changed any."""
        return self.target.kubelet.original_settings.config

    @cached_property
    def labels(self) -> dict[str, str]:
        """The node's labels, except those that a run's own NFD has set."""
        self.target.require(Part.NODE)
        self.target.refresh()
        node = self.target.node
        record = record_of(node)
        passing = metadata_of(node).listed_keys if record and record.nfd_master else ()
        return {key: value for key, value in labels_of(node).items() if key not in passing}

    @property
    def versions(self) -> dict[str, str]:
        """Of the `kubelet`, the `runtime`, the `kernel` and the `os`."""
        found = versions_of(self.target.node)
        if Part.NODE in self.target.lacks:
            return PartialMap({name: text for name, text in found.items() if text}, "the version of the {}")
        return found

    @property
    def topology(self) -> Topology:
        return self.target.topology

    @property
    def reserved_cpus(self) -> Cpus:
        """Those that the kubelet lists as reserved, or else those that its static policy keeps."""
        settings = self.target.kubelet.original_settings
        return settings.reserved_list or settings.reserved(self.topology)

    @property
    def processors(self) -> dict[str, str]:
        """The online CPUs, and the numbers of sockets, NUMA nodes, cores and threads per core."""
        found = self.topology.summary()
        if Part.NUMA in self.target.lacks:
            return PartialMap({name: text for name, text in found.items() if name != "NUMA nodes"}, "the {}")
        return found

    @property
    def kernel_arguments(self) -> list[str]:
        return self._hardware.kernel_arguments

    @property
    def huge_pages(self) -> dict[str, dict[int, int]]:
        """The number of pages, by size (`2Mi`) and NUMA node."""
        self.target.require(Part.HUGE_PAGES)
        found: dict[str, dict[int, int]] = {}
        for numa_node, memory in self._hardware.memory.items():
            for pool in memory.huge_pages:
                found.setdefault(pool.resource.removeprefix("hugepages-"), {})[numa_node] = pool.total
        return found

    @property
    def capacity(self) -> dict[str, str]:
        """The resources that the kubelet advertises."""
        if Part.NODE in self.target.lacks:
            raise NotCaptured("what the kubelet advertises")
        return dict(self.target.node["status"].get("capacity", {}))

    def read(self, path: str) -> str:
        """Return the text of a file on the node, such as one in /sys or /proc. Raises SuiteError if there is none."""
        return self.target.inspector.text(path)

    def tuning(self, *queries: str) -> Tuning:
        """Return the answer to these queries of support/node/tuning.py. The node is asked once."""
        if queries not in self._answers:
            self._answers[queries] = self.target.inspector.tuning(*queries)
        return self._answers[queries]

    @cached_property
    def _hardware(self) -> Hardware:
        return HARDWARE.of(self.target.inspector.read(HARDWARE))
