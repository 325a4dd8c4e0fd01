"""Constructed nodes whose checkpoints agree with their pods, and the pods that are to come."""

import json

import yaml

from support.cpu.cpulist import parse_list
from support.kubelet.model.applicant import Applicant
from support.kubelet.model.prediction import predict
from support.kubelet.settings import KubeletSettings
from support.subjects.admission.node_state import Sources, state_of
from support.workloads.stored_pod import as_stored
from tests.audit.nodes import MIB, Node

VF = "example.com/vf"


class BookedNode(Node):
    """By default the lab's machine, with CPUs 0-1 reserved, whole cores, single-numa-node and static memory."""

    def __init__(self, *arguments, memory=2048, pages=0, **more):
        super().__init__(*arguments, empty=True, **more)
        self.registered = {}
        for state in self.memory["machineState"].values():
            for name, size in {"memory": memory * MIB, "hugepages-2Mi": pages * 2 * MIB}.items():
                table = state["memoryMap"][name] = dict(state["memoryMap"][name], total=size)
                table["allocatable"] = table["free"] = size - table["systemReserved"]
        count = len(self.topology.numa_nodes)
        self.offer("memory", f"{memory * count - 100}Mi")
        self.offer("hugepages-2Mi", f"{pages * 2 * count}Mi")
        self.offer("cpu", len(self.topology.online) - 2)

    def offer(self, resource, amount):
        for side in ("capacity", "allocatable"):
            self.object["status"][side][resource] = str(amount)

    def pinned(self, name, cpus, **more):
        """A pod with 100Mi on the NUMA nodes of its CPUs."""
        pod, group = self.pod(name, cpus, **more), sorted(self.topology.numa_nodes_of(parse_list(cpus)))
        block = {"numaAffinity": group, "type": "memory", "size": 100 * MIB}
        self.memory["entries"][pod["metadata"]["uid"]] = {"app": [block]}
        states = [self.memory["machineState"][str(number)] for number in group]
        states[0]["memoryMap"]["memory"]["free"] -= block["size"]
        for state in states:
            state |= {"numberOfAssignments": state["numberOfAssignments"] + 1, "cells": group}
        return pod

    def plugin(self, *numa_nodes):
        """A free device on each of these NUMA nodes. Returns their addresses."""
        addresses = self.registered[VF] = [f"0000:{number:02x}:00.0" for number in range(len(numa_nodes))]
        for address, numa_node in zip(addresses, numa_nodes, strict=True):
            self.files[f"/sys/bus/pci/devices/{address}/uevent"] = "PCI_CLASS=20000\nPCI_ID=8086:154C"
            self.files[f"/sys/bus/pci/devices/{address}/numa_node"] = numa_node
        self.offer(VF, len(addresses))
        return addresses

    def printed(self):
        data = {"PodDeviceEntries": self.devices, "RegisteredDevices": self.registered}
        self.files["devices"] = json.dumps({"Data": data})
        return super().printed()

    def state(self, *pods, reported=None):
        settings = KubeletSettings.of(self.object, self.running)
        sources = Sources(self.object, self.pods, settings, self.topology, self.printed(), reported or {})
        return state_of(sources, {name for each in pods for name in each.resources})

    def predict(self, pod, **more):
        return predict(self.state(pod, **more), pod)


def container(name, cpu, memory="100Mi", **more):
    names = {"pages": "hugepages-2Mi", "vf": VF}
    limits = {"cpu": cpu, "memory": memory} | {names[key]: amount for key, amount in more.items()}
    return {"name": name, "image": "app:1", "resources": {"limits": {key: str(it) for key, it in limits.items()}}}


def spec(*containers, init=(), **more):
    return {"containers": list(containers)} | ({"initContainers": list(init)} if init else {}) | more


def applicant(*containers, **more):
    return Applicant(as_stored({"spec": spec(*containers, **more)}))


def write_manifest(path, *containers, **more):
    metadata = {"name": path.stem, "labels": {"app": path.stem}}
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": metadata, "spec": spec(*containers, **more)}
    path.write_text(yaml.safe_dump(pod))
    return path
