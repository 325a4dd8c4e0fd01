"""What an inspector would read on a node, for tests that start no pod."""

import json
from pathlib import PurePosixPath

from support.cpu.cpulist import format_list
from support.errors import SuiteError
from support.node import target
from support.node.kubelet_install import DEFAULT_ROOT, KubeletInstall
from tests.cpu.machines import LAB
from tests.node.readings import constructed

SYSTEM = "/sys/devices/system"


def sysfs(topology, memoryless=()):
    """The files that show this topology, by path."""
    files = {f"{SYSTEM}/cpu/{name}": format_list(topology.online) for name in ("online", "present")}
    for core in topology.cores:
        for cpu in core.cpus:
            files[f"{SYSTEM}/cpu/cpu{cpu}/topology/thread_siblings_list"] = format_list(core.cpus)
            files[f"{SYSTEM}/cpu/cpu{cpu}/topology/physical_package_id"] = core.socket
    for number in topology.numa_nodes:
        files[f"{SYSTEM}/node/node{number}/cpulist"] = format_list(topology.cpus_by_numa_node.get(number, ()))
        if topology.distances:
            row = (str(topology.distances[number, other]) for other in topology.numa_nodes)
            files[f"{SYSTEM}/node/node{number}/distance"] = " ".join(row)
    return files | {f"{SYSTEM}/node/has_memory": format_list(set(topology.numa_nodes) - set(memoryless))}


class Inspectors:
    """Takes the place of the class Inspector. A node has the lab's hardware unless `machines` gives its files."""

    def __init__(self, monkeypatch):
        self.machines = {}
        self.pinned = {}  # node -> pod's uid -> container -> CPU list
        self.flags = {"config": "/var/lib/kubelet/config.yaml"}
        self.started = []
        self.pending = set()  # The nodes on which it never starts.
        monkeypatch.setattr(target, "Inspector", self._start)

    def _start(self, workspace, node):
        self.started.append(node)
        if node in self.pending:
            raise SuiteError(f"pod inspector on {node} is Pending")
        return _Inspector(self, node)


class _Inspector:
    kubelet_root = checkpoint_folder = DEFAULT_ROOT

    def __init__(self, inspectors, node):
        self.node = node
        self.machine = constructed(inspectors.machines.get(node) or sysfs(LAB))
        self.kubelet = KubeletInstall("kubelet.service", inspectors.flags, PurePosixPath("/"))
        self._inspectors = inspectors

    def read(self, *probes):
        checkpoint = {"policyName": "static", "entries": self._inspectors.pinned.get(self.node, {})}
        checkpoint["defaultCpuSet"] = self.machine[f"{SYSTEM}/cpu/online"]
        return constructed({f"{DEFAULT_ROOT}/cpu_manager_state": json.dumps(checkpoint)})
