"""Constructed nodes for the audit: healthy and isolated, until a test changes them."""

import copy
import hashlib
import json
import uuid
from collections import Counter, defaultdict
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

import yaml

from support.checks.base import Cause, Gap, Note
from support.cpu.cpulist import format_list, parse_list, union
from support.kubelet.settings import KubeletSettings
from support.node.cgroup_tree import upwards
from support.node.kubelet_install import DEFAULT_ROOT, KubeletInstall
from support.node.reading import reading_of
from support.quantities import millis
from tests.cpu.machines import LAB
from tests.node.readings import constructed, constructed_process, constructed_v2
from tests.standin import builders
from tests.standin.inspector import SYSTEM, sysfs

MIB, GIB = 2**20, 2**30
CONFIG = f"{DEFAULT_ROOT}/config.yaml"
HEAD = {"apiVersion": "kubelet.config.k8s.io/v1beta1", "kind": "KubeletConfiguration"}
PROGRAM = "/usr/bin/kubelet"
KERNEL_DEFAULTS = {
    "vm/overcommit_memory": 1,
    "vm/panic_on_oom": 0,
    "kernel/panic": 10,
    "kernel/panic_on_oops": 1,
    "kernel/keys/root_maxkeys": 1000000,
    "kernel/keys/root_maxbytes": 25000000,
}
BURSTABLE, BEST_EFFORT = (f"/kubepods.slice/kubepods-{qos}.slice" for qos in ("burstable", "besteffort"))
KERNEL, FIXED = 0x00200000, 0x04000000
POOL = "the shared pool"
TELCO = {
    "cpuManagerPolicy": "static",
    "cpuManagerPolicyOptions": {"full-pcpus-only": "true"},
    "reservedSystemCPUs": "0-1",
    "topologyManagerPolicy": "single-numa-node",
    "memoryManagerPolicy": "Static",
    "reservedMemory": [{"numaNode": 0, "limits": {"memory": "100Mi"}}],
}


class Node:
    """The pod default/du has CPUs 2-3, unless `empty`."""

    def __init__(self, topology=LAB, empty=False, version="v1.34.3", **settings):
        self.topology, self.uptime, self.isolated = topology, 1000.0, True
        self.object = builders.node("worker-1", cpus=len(topology.online), kubeletVersion=version)
        self.running = copy.deepcopy(TELCO) | settings
        self.config_files = {CONFIG: yaml.safe_dump(HEAD | self.running)}
        self.flags, self.unit = {"config": CONFIG}, "kubelet.service"
        self.pods, self.threads, self.cgroups, self.entries, self.interrupts, self.devices = [], [], {}, {}, {}, []
        self.busy, self.tree, self.mounts = {}, {}, []
        self.rates, self.spent = defaultdict(Counter), defaultdict(Counter)  # Of each cgroup, and of each CPU.
        self.parents, self.sessions = {}, {}  # Of processes, by name.
        self.softirqs, self.ready = defaultdict(dict), set()
        self.object["status"]["allocatable"] = dict(self.object["status"]["capacity"])
        self.level("/kubepods.slice", len(topology.online) * 1000, 16 * GIB)
        self.level(BURSTABLE, 0)
        self.level(BEST_EFFORT, 0)
        self.files = sysfs(topology) | {
            "/proc/cmdline": "ro isolcpus=managed_irq,2-N nohz_full=2-N rcu_nocbs=2-N",
            f"{SYSTEM}/cpu/nohz_full": format_list(topology.online - {0, 1}),
            f"{SYSTEM}/cpu/isolated": "",
            f"{SYSTEM}/cpu/possible": f"0-{max(topology.online)}",
            "/proc/meminfo": "MemAvailable: 67108864 kB",
            "page": "KernelPageSize: 4 kB",
            "unit-file": "50 /etc/systemd/system/kubelet.service",
            "start-sysctl": "\n".join(f"{name} {value}" for name, value in KERNEL_DEFAULTS.items()),
            "start-cgroups": "2",
            "start-state": 'allocated_pods_state {"":"","":0}',
            "start-program": PROGRAM,
            "start-present": PROGRAM,
        }
        self.memory = {"policyName": self.running["memoryManagerPolicy"], "machineState": {}, "entries": {}}
        for number in topology.numa_nodes:
            self.files[f"{SYSTEM}/node/node{number}/meminfo"] = "Node 0 MemTotal: 2097152 kB\nNode 0 MemFree: 1024 kB"
            self.huge_pages(number, 0)
            reserved = 0 if number else 100 * MIB
            table = {"total": 2 * GIB, "systemReserved": reserved, "reserved": 0}
            table |= dict.fromkeys(("allocatable", "free"), 2 * GIB - reserved)
            tables = {"memory": table, "hugepages-2Mi": dict.fromkeys(table, 0)}
            self.memory["machineState"][str(number)] = {
                "numberOfAssignments": 0,
                "memoryMap": tables,
                "cells": [number],
            }
        self.thread("rcuop/2", "0-1", "/", flags=KERNEL)
        self.thread("kubelet", "0-1", "/system.slice/kubelet.service")
        self.interrupt(24, "eth0-rx-0", "0")
        self.receive_queue("eth0", 0, "000")
        if not empty:
            self.du = self.pod("du", "2-3")

    def huge_pages(self, numa_node, count):
        for name in ("nr", "free"):
            self.files[f"{SYSTEM}/node/node{numa_node}/hugepages/hugepages-2048kB/{name}_hugepages"] = count

    def thread(
        self, name, affinity, cgroup, flags=0, policy=0, started=100, ran=0.0, waited=0.0, cpu=None, process=None
    ):
        """`ran` and `waited` are shares of the time. A pod stands for the cgroup of its container."""
        cgroup = self.cgroups[cgroup["metadata"]["name"]] if isinstance(cgroup, dict) else cgroup
        cpu = min(parse_list(affinity)) if cpu is None else cpu
        self.busy[cpu] = self.busy.get(cpu, 0) + ran
        self.threads.append([name, affinity, cgroup, flags, policy, started, ran, waited, cpu, process])

    def level(self, cgroup, millicpus, memory="max", **more):
        """Give a cgroup the files that the kubelet and runc would."""
        weight = 1 + (max(millicpus * 1024 // 1000, 2) - 2) * 9999 // 262142
        files = {"cpu.weight": weight, "cpu.max": "max 100000", "memory.max": memory, "pids.max": "max"}
        self.tree[cgroup] = files | {"cpuset.cpus": "", "cpuset.mems": "", "memory.current": 0} | more

    def short_lived(self, cgroup, shares):
        """Processes that no tally sees take these shares of some CPUs."""
        self.rates[cgroup]["cpu.stat:usage_usec"] += sum(shares.values()) * 1e6
        for cpu, share in shares.items():
            self.busy[cpu] = self.busy.get(cpu, 0) + share

    def interrupt(self, number, name, allowed, effective=None, mode="644", rate=0):
        self.interrupts[number] = (name, allowed, effective or allowed, mode, rate)

    def receive_queue(self, interface, number, mask):
        path = f"/sys/class/net/{interface}/queues/rx-{number}"
        self.files["receive-queue"] = f"{self.files.get('receive-queue', '')}\n{path}".strip()
        self.files[f"{path}/rps_cpus"] = mask

    def pod(self, name, pinned=None, cpus=None, affinity=None, sandbox="0-1", started=100, cpu=None, **more):
        """A pod whose container has the CPUs `pinned` in the checkpoint, and `cpus` in its cgroup."""
        pod = builders.pod(name, "worker-1", cpu=cpu or (pinned and len(parse_list(pinned))), **more)
        uid = pod["metadata"]["uid"] = str(uuid.uuid5(uuid.NAMESPACE_DNS, name))
        pod["metadata"]["creationTimestamp"] = f"{len(self.pods):06}"
        container_id = hashlib.sha256(name.encode()).hexdigest()
        pod["status"]["containerStatuses"][0]["containerID"] = f"containerd://{container_id}"
        above = {"Burstable": BURSTABLE, "BestEffort": BEST_EFFORT}.get(pod["status"]["qosClass"], "/kubepods.slice")
        parent = f"{above}/kubepods-pod{uid.replace('-', '_')}.slice"
        cgroup = self.cgroups[name] = f"{parent}/cri-containerd-{container_id}.scope"
        cpus = cpus or pinned or "0-1"
        self.files |= constructed_v2(parent) | constructed_v2(cgroup, cpus=cpus)
        self.pages(pod, "anon N0=8388608 N1=4096\nshmem N0=0 N1=0")
        resources, pause = pod["spec"]["containers"][0]["resources"], f"{parent}/cri-containerd-{'0' * 64}.scope"
        request, limit = (millis(resources.get(side, {}).get("cpu", 0)) for side in ("requests", "limits"))
        quota = {"cpu.max": f"{limit * 100} 100000"} if limit and not pinned else {}
        for level in (parent, cgroup):
            self.level(level, request, 100 * MIB if limit else "max", **quota)
        self.tree[cgroup] |= {"cpuset.cpus": pinned or POOL}
        self.level(pause, 0)
        if above == BURSTABLE:
            self.level(BURSTABLE, len(self.topology.online) * 1000)
        self.thread("pause", sandbox, pause, started=started)
        self.thread(name, affinity or cpus, cgroup, started=started)
        if pinned:
            self.entries[uid] = {"app": pinned}
        self.pods.append(pod)
        return pod

    def cgroup_file(self, pod, name, text):
        self.files[f"/sys/fs/cgroup{self.cgroups[pod['metadata']['name']]}/{name}"] = text

    def pages(self, pod, text, kind="memory"):
        self.cgroup_file(pod, f"{kind}.numa_stat", text)

    def stop(self, pod):
        self.threads = [each for each in self.threads if each[2] != self.cgroups[pod["metadata"]["name"]]]
        pod["status"]["containerStatuses"][0]["state"] = {"waiting": {"reason": "CrashLoopBackOff"}}

    def device(self, pod, address, numa_node, irq=None):
        ids = {str(numa_node): [address]}
        entry = {"ContainerName": "app", "ResourceName": "example.com/vf", "DeviceIDs": ids}
        self.devices.append(entry | {"PodUID": pod["metadata"]["uid"]})
        self.files[f"/sys/bus/pci/devices/{address}/uevent"] = "DRIVER=vfio-pci\nPCI_CLASS=20000\nPCI_ID=8086:154C"
        self.files[f"/sys/bus/pci/devices/{address}/numa_node"] = numa_node
        self.files["msi"] = f"sys/bus/pci/devices/{address}/msi_irqs/{irq}"

    def on_disk(self, **changes):
        settings = {key: value for key, value in (HEAD | self.running | changes).items() if value is not None}
        self.config_files[CONFIG] = yaml.safe_dump(settings)

    def printed(self):
        """What the probes would print now."""
        now, files, threads, processes = self.uptime, {}, [], []
        for tid, (name, affinity, cgroup, flags, policy, started, _, _, cpu, pid) in enumerate(self.threads, 1):
            threads.append(f"{pid or tid} {tid} {affinity} {flags} {int(started * 100)} {cpu} {policy} {name}")
            if not pid:
                processes.append(f"{tid} {cgroup}")
            if "pod" in cgroup and not pid:
                files |= constructed_process(tid, f"0::{cgroup}", affinity)
        lines = []
        for number, (name, allowed, effective, mode, rate) in self.interrupts.items():
            lines.append(f"{number}\t {min(parse_list(effective))}={int(rate * now)}\t IR-PCI-MSI 1-edge {name}")
            files[f"/proc/irq/{number}/smp_affinity_list"] = allowed
            files[f"/proc/irq/{number}/effective_affinity_list"] = effective
            files["mode"] = f"{files.get('mode', '')}\n/proc/irq/{number}/smp_affinity_list {mode}"
        pinned = union(parse_list(cpus) for each in self.entries.values() for cpus in each.values())
        checkpoint = {"policyName": self.running["cpuManagerPolicy"], "entries": self.entries}
        files |= {
            "thread": "\n".join(threads),
            "process": "\n".join(processes),
            "interrupt": "\n".join(lines),
            "/proc/uptime": f"{now} 0",
            "/proc/stat": "btime 0",
            "cgroup": "\n".join(self._tree()).replace(POOL, format_list(self.topology.online - pinned)),
            "container-of": "\n".join(self.mounts) or None,
            "devices": json.dumps({"Data": {"PodDeviceEntries": self.devices}}),
            f"{DEFAULT_ROOT}/memory_manager_state": json.dumps(self.memory),
            f"{DEFAULT_ROOT}/cpu_manager_state": json.dumps(
                checkpoint | {"defaultCpuSet": format_list(self.topology.online - pinned)}
            ),
        }
        if self.config_files:
            files["config-file"] = "\n".join(f"50 {path}" for path in self.config_files)
        files |= {f"config:{path}": text for path, text in self.config_files.items()}
        return constructed({path: text for path, text in (files | self.files).items() if text is not None})

    def _tree(self):
        yield "/sys/fs/cgroup\tcgroup.controllers=cpuset cpu io memory hugetlb pids"
        for cgroup, files in self.tree.items():
            yield "\t".join([f"/sys/fs/cgroup{cgroup}", *(f"{name}={value}" for name, value in files.items())])

    def tally(self):
        """What the counters would be now."""
        now, rates, lines = self.uptime, defaultdict(Counter), defaultdict(list)
        for tid, (name, _, cgroup, flags, policy, started, ran, waited, cpu, pid) in enumerate(self.threads, 1):
            times, state = f"{int(ran * now * 1e9) + 1} {int(waited * now * 1e9)}", "R" if name in self.ready else "S"
            lines[cgroup].append(f"T {tid} {int(started * 100)} {times} {cpu} {state} 0 0 {flags} {policy} {name}")
            if "kubepods" in cgroup and not pid:
                own = sum(each[6] for each in self.threads if each[2] == cgroup and each[9] == tid) + ran
                lines[cgroup].append(
                    f"P {tid} {self.parents.get(name, 1)} {self.sessions.get(name, tid)} {int(own * now * 100)}"
                )
            for level in (*upwards(cgroup), "/"):
                rates[level]["cpu.stat:usage_usec"] += ran * 1e6
        for cgroup, counters in self.rates.items():
            for name, rate in counters.items():
                for level in (*upwards(cgroup), "/") if name.endswith("usage_usec") else [cgroup]:
                    rates[level][name] += rate
        tally = []
        for cgroup, counters in rates.items():
            cpus = self.files.get(f"/sys/fs/cgroup{cgroup}/cpuset.cpus.effective", "") if "scope" in cgroup else ""
            pairs = " ".join(f"{name}={int(rate * now)}" for name, rate in counters.items())
            tally += [f"C {now}\t{cpus}\t{pairs}\t{cgroup}", *lines[cgroup]]
        stat = []
        for cpu in self.topology.online:
            spent = [self.spent[cpu][name] for name in ("iowait", "irq", "softirq", "steal")]
            shares = [max(1 - self.busy.get(cpu, 0) - sum(spent), 0), *spent]
            stat.append(f"cpu{cpu} 0 0 0 {' '.join(str(round(share * now * 100)) for share in shares)}")
        fired = [f"{n} {min(parse_list(each[2]))}={int(each[4] * now)}" for n, each in self.interrupts.items()]
        softirqs = [
            " ".join([kind, *(f"{cpu}={int(rate * now)}" for cpu, rate in by_cpu.items())])
            for kind, by_cpu in self.softirqs.items()
        ]
        found = {"tally": tally, "/proc/stat": stat, "fired": fired, "softirq": softirqs, "/proc/uptime": [f"{now} 0"]}
        return constructed({label: "\n".join(texts) for label, texts in found.items() if texts})

    def reading(self, before=None, files=None):
        self.uptime += 2
        install = self.flags and KubeletInstall(self.unit, self.flags, PurePosixPath("/"))
        settings = KubeletSettings.of(self.object, self.running)
        pods = self.pods if files else copy.deepcopy(self.pods)
        return reading_of(self.object, pods, files or self.printed(), settings, install, DEFAULT_ROOT, is_ours, before)

    def sampled(self):
        before, tallies = self.reading(), [self.tally()]
        for _ in range(2):
            self.uptime += 1
            tallies.append(self.tally())
        self.uptime -= 2
        return replace(self.reading(before), tallies=tuple(tallies), isolated=self.isolated)


def is_ours(pod):
    return pod["metadata"]["namespace"] == "ours"


def observed(check, node, kind):
    found = check.observations(node.sampled())
    for each in (each for each in found if isinstance(each, Cause)):
        assert any(fnmatchcase(each.kind, declared) for declared in check.kinds), f"{each.kind} is not declared"
    return [each for each in found if isinstance(each, kind)]


def causes(check, node):
    return [f"{each.offender} {each.evidence}" for each in observed(check, node, Cause)]


def notes(check, node):
    return [each.text for each in observed(check, node, Note)]


def gaps(check, node):
    return [each.text for each in observed(check, node, Gap)]
