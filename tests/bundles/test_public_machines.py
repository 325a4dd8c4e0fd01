"""Real machines are read as hwloc reads them."""

import os
import shutil
import subprocess
from functools import lru_cache
from xml.etree import ElementTree

import pytest

from support.bundles.bundle import open_bundle
from support.cpu.cpulist import parse_mask
from support.node.hardware import HARDWARE
from support.node.inspector import TOPOLOGY
from support.node.interrupts import INTERRUPTS
from support.node.parts import Part
from tests.bundles.public import capture

HWLOC = """128arm-2pa2n8cluster4co nvidia-dgx-gb10 48amd64-4pa2n6c-sparse nvidiagpunumanodes memorysidecaches
offline-cpu0-node0 8em64t-2s2ca2c-buggynuma 256ppc-8n8s4t 40intel64-2g2n4c+pcilocality 32intel64-2p8co2t+8ve
32em64t-2n8c+dax+nvme+mic+dimms"""
GHW = """amd64-accel-nvidia amd64-accel amd64-amd-ryzen-1600 amd64-intel-i7-1270P amd64-intel-xeon-L5640
amd64-offlineCPUs arm64-c288e0776090cd558ef793b2a4e61939 s390x-snapshot"""
MACHINES = [
    *((f"hwloc/{name}.tar.bz2", None) for name in HWLOC.split()),
    *((f"ghw/linux-{name}.tar.gz", None) for name in GHW.split()),
    *(("nri-plugins/sysfs.tar.bz2", name) for name in ("desktop", "server", "4-socket-server-nosnc")),
    *(("must-gather/must-gather.bare-metal", f"{name}.internal") for name in ("master", "worker1", "worker2")),
    ("must-gather/must-gather.sno", "sno"),
]
# The NUMA nodes that hwloc leaves out: one that is offline and still has CPUs, and those that repeat another's CPUs.
UNLISTED = {"hwloc/offline-cpu0-node0.tar.bz2": {0}, "hwloc/8em64t-2s2ca2c-buggynuma.tar.bz2": set(range(1, 8))}
BRIDGE = 0x06
# These are most of a capture's files, and say nothing of cores, sockets, NUMA nodes or PCI devices.
UNREAD = """cache cpufreq cpuidle power thermal_throttle hotplug microcode memory[0-9]* queues statistics msi_irqs
proc/irq LNXSYSTM:* usb[0-9]*""".split()  # noqa: SIM905
opened = lru_cache(maxsize=1)(open_bundle)


def hwloc_of(path, name, folder):
    if not shutil.which("lstopo-no-graphics"):
        pytest.skip("hwloc is not installed")
    archive = next(path.glob(f"*/nodes/{name}/sysinfo.tgz")) if path.is_dir() else path
    only = ["--wildcards", f"*/{name}/sys"] if name and path.is_file() else []
    subprocess.run(["tar", "-xf", archive, "-C", folder, *(f"--exclude={it}" for it in UNREAD), *only], check=True)
    roots = [each.parents[1] for each in (it for depth in range(3) for it in folder.glob("*/" * depth + "sys/devices"))]
    (root,) = [each for each in roots if each.name == name] or roots
    variables = {"HWLOC_FSROOT": str(root), "HWLOC_COMPONENTS": "linux,stop", "HWLOC_KEEP_NVIDIA_GPU_NUMA_NODES": "1"}
    command = ["lstopo-no-graphics", "--disallowed", "--whole-io", "--of", "xml", "-"]
    return ElementTree.fromstring(subprocess.check_output(command, env=os.environ | variables))


def objects(tree, kind):
    return tree.findall(f".//object[@type='{kind}']")


def cpus_of(obj):
    return parse_mask("".join(f"{int(word or '0', 16):08x}" for word in obj.get("cpuset").split(",")))


@pytest.mark.parametrize(("file", "name"), MACHINES)
def test_a_machine_has_what_hwloc_finds(file, name, tmp_path):
    nodes = opened(capture(file)).nodes
    (source,) = [nodes[name]] if name else nodes.values()
    files, theirs = source.files(), hwloc_of(capture(file), name, tmp_path)
    topology = TOPOLOGY.of(files)
    assert topology.online == {int(each.get("os_index")) for each in objects(theirs, "PU")}
    assert {core.cpus for core in topology.cores} == set(map(cpus_of, objects(theirs, "Core")))
    sockets = {core.socket for core in topology.cores}
    assert {
        frozenset(cpu for core in topology.cores if core.socket == socket for cpu in core.cpus) for socket in sockets
    } == set(map(cpus_of, objects(theirs, "Package")))
    numa_nodes = {int(each.get("os_index")): cpus_of(each) for each in objects(theirs, "NUMANode")}
    assert set(topology.numa_nodes) == numa_nodes.keys() | UNLISTED.get(file, set())
    for number in numa_nodes.keys() & topology.cpus_by_numa_node.keys():
        assert topology.cpus_by_numa_node[number] == numa_nodes[number]
    devices = {each.get("pci_busid"): each.get("pci_type") for each in objects(theirs, "PCIDev")}
    devices = {address: kind for address, kind in devices.items() if not kind.startswith(f"{BRIDGE:02x}")}
    if Part.PCI in source.lacks:
        assert not devices
    else:
        ours = [each for each in HARDWARE.of(files).devices if each.base_class != BRIDGE]
        assert {each.address for each in ours} == devices.keys()
        for each in ours:
            assert devices[each.address].startswith(f"{each.base_class:02x}")
            assert f"[{each.id or '0000:0000'}]" in devices[each.address]


def test_the_interrupts_of_each_arm_cpu_are_no_devices(tmp_path):
    (tmp_path / "proc").mkdir()
    shutil.copy(capture("node_exporter/interrupts_aarch64"), tmp_path / "proc/interrupts")
    (source,) = open_bundle(tmp_path).nodes.values()
    of_a_device = {each.name: each.of_a_device for each in INTERRUPTS.of(source.files())}
    assert (of_a_device["arch_timer"], of_a_device["arm-pmu"], of_a_device["nvme0q1"]) == (False, False, True)
