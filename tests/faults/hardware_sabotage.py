"""Ways to spoil what a node does with memory, devices and resizes. Each is used like those in sabotage.py."""

import json
import re
from contextlib import contextmanager

from tests.faults.sabotage import in_cgroup, workload_pods, written
from tests.onlab.tools import kubectl, objects, on_node

DEVICE_CHECKPOINT = "/var/lib/kubelet/device-plugins/kubelet_internal_checkpoint"
HUGE_PAGES = "/sys/devices/system/node/node0/hugepages/hugepages-2048kB/nr_hugepages"


def huge_pages_unlimited():
    return in_cgroup("for limit in hugetlb.2MB.*max ../hugetlb.2MB.*max; do echo max > $limit; done")


def more_huge_pages(node):
    return written(node, HUGE_PAGES, "20")


def _entries(node):
    checkpoint = json.loads(on_node(node, 'cat "$1"', DEVICE_CHECKPOINT))
    uid = workload_pods(node)[-1]["metadata"]["uid"]
    return checkpoint, [each for each in checkpoint["Data"]["PodDeviceEntries"] if each["PodUID"] == uid]


@contextmanager
def _replaced(node, path, content):
    before = on_node(node, 'cat "$1"; cat > "$1"', path, stdin=content)
    yield
    on_node(node, 'cat > "$1"', path, stdin=before)


def device_given_twice(node):
    checkpoint, (first, second) = _entries(node)
    second["DeviceIDs"] = first["DeviceIDs"]
    return _replaced(node, DEVICE_CHECKPOINT, json.dumps(checkpoint))


def claim_forgotten(node):
    return _replaced(node, "/var/lib/kubelet/dra_manager_state", "")


def _on_the_other_numa_node(node, address):
    """The kernel lets root overrule the firmware. The plugin would follow, so it must not get to look again."""
    path = f"/sys/bus/pci/devices/{address}/numa_node"
    return written(node, path, str(1 - int(on_node(node, 'cat "$1"', path))))


def held_card_is_elsewhere(node):
    (address, *_), *_ = _entries(node)[1][0]["DeviceIDs"].values()
    return _on_the_other_numa_node(node, address)


def held_card_is_away_from_the_cpus(node):
    """Without a topology policy the kubelet takes any card, so the other NUMA node may be that of the CPUs."""
    entry = _entries(node)[1][0]
    (address, *_), *_ = entry["DeviceIDs"].values()
    pinned = json.loads(on_node(node, "cat /var/lib/kubelet/cpu_manager_state"))["entries"][entry["PodUID"]]
    cpu = re.match(r"\d+", pinned[entry["ContainerName"]])[0]
    home = on_node(node, 'cd "/sys/devices/system/cpu/cpu$1"; echo node[0-9]*', cpu).removeprefix("node")
    return written(node, f"/sys/bus/pci/devices/{address}/numa_node", str(1 - int(home)))


def claimed_card_is_elsewhere(node):
    (claim,) = objects("resourceclaims", "-A")
    name = claim["status"]["allocation"]["devices"]["results"][0]["device"]
    return _on_the_other_numa_node(node, "{}:{}:{}.{}".format(*name.split("-")[1:]))


@contextmanager
def oldest_pod_deleted(node):
    pod = workload_pods(node)[0]["metadata"]
    kubectl("delete", "pod", "-n", pod["namespace"], pod["name"])
    yield
