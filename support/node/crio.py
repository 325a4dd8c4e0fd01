"""What a pod's annotations ask of CRI-O, which adds to what the kubelet has given a container or replaces it."""

import json
from dataclasses import replace

from support.cpu.allocation import RunningContainer
from support.cpu.cpulist import Cpus, parse_list
from support.cpu.topology import Topology
from support.kube.kinds import Object, annotations_of, statuses_of
from support.node.containers import spec_of
from support.node.files import NodeFiles
from support.node.grants import Grant, Pinner, cpuset_of, grant_of

QUOTA, LOAD_BALANCING = "cpu-quota.crio.io", "cpu-load-balancing.crio.io"
INTERRUPTS, SHARED = "irq-load-balancing.crio.io", "cpu-shared.crio.io"
# OpenShift's workload partitioning marks its own pods, and moves their CPU requests to an annotation.
MANAGEMENT, RESOURCES = "target.workload.openshift.io/management", "resources.workload.openshift.io"
ANNOTATIONS = (QUOTA, LOAD_BALANCING, INTERRUPTS, SHARED, MANAGEMENT, RESOURCES)
_MANAGEMENT_CORES = "management.workload.openshift.io/cores"
_PARTITIONING = Pinner("CRI-O", "workload partitioning")


def asked(pod: Object, container: RunningContainer) -> dict[str, str]:
    """Return the high-performance annotations that ask for something, with their values for this container."""
    annotations, name = annotations_of(pod), container.checkpoint_key[1]
    if not annotations or not statuses_of(pod).get(name, {}).get("containerID", "").startswith("cri-o://"):
        return {}
    found = {SHARED: "enable"} if annotations.get(f"{SHARED}/{name}") == "enable" else {}
    for key in (QUOTA, LOAD_BALANCING, INTERRUPTS):
        value = annotations.get(f"{key}/{name}", annotations.get(key, ""))
        if value in ("disable", "true") or (key, value) == (INTERRUPTS, "housekeeping"):
            found[key] = value
    return found


def housekeeping_cpus(pod: Object, container: RunningContainer, topology: Topology) -> Cpus:
    """Return the container's CPUs on which its pod accepts interrupts: those of its first core."""
    if asked(pod, container).get(INTERRUPTS) != "housekeeping":
        return Cpus()
    cpus = grant_of(container).cpuset or cpuset_of(container)
    return next((core.cpus & cpus for core in topology.cores if min(cpus) in core.cpus), Cpus())


def with_shared_cpus(grant: Grant, pod: Object, container: RunningContainer, files: NodeFiles, reserved: Cpus) -> Grant:
    if not grant.own or SHARED not in asked(pod, container):
        return grant
    if shared := parse_list((files.get("crio-shared") or "").rpartition("=")[2]):
        return replace(grant, shared=shared - grant.own)
    doubt = "it asks CRI-O for shared CPUs, and /etc/crio has no shared_cpuset"
    return replace(grant, shared=container.cgroup.cpus & reserved - grant.own, doubt=doubt)


def management_grant(pod: Object, container: RunningContainer, reserved: Cpus) -> Grant | None:
    """Return the grant of one of OpenShift's own containers, which has the reserved CPUs that are not for sharing."""
    annotations, requests = annotations_of(pod), spec_of(pod, container).get("resources", {}).get("requests", {})
    if MANAGEMENT not in annotations and _MANAGEMENT_CORES not in requests:
        return None
    try:
        resources = json.loads(annotations.get(f"{RESOURCES}/{container.checkpoint_key[1]}", "{}"))
        shares, limit = (int(resources.get(name, 0)) for name in ("cpushares", "cpulimit"))
    except (ValueError, TypeError, AttributeError):
        shares = limit = 0
    cpus = container.cgroup.cpus if container.cgroup.cpus <= reserved else reserved
    return Grant(_PARTITIONING, Cpus(), cpus, millicpus=-(-shares * 1000 // 1024) or None, milli_limit=limit or None)
