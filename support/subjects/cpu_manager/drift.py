"""Alters the cpuset of one of the run's containers behind the kubelet's back."""

from support.errors import NotRun
from support.node.inspector import ON_NODE
from support.workloads.containers import Workloads


def narrow_cpuset(workloads: Workloads) -> None:
    """Leave the newest container only the lowest of its CPUs, which takes nothing from anybody else."""
    (container,) = workloads.containers("the container")
    container.workload.require_ours()
    cgroup = workloads.allocation(container).container.cgroup
    if len(cgroup.cpus) < 2:
        raise NotRun(f"container {container.name} has one CPU, so its cpuset cannot be narrowed")
    workloads.remember()
    workloads.cluster.before_write()
    write = ("sh", "-c", 'echo "$1" > "$2/cpuset.cpus"', "sh", str(min(cgroup.cpus)), cgroup.cpuset_folder)
    workloads.target.inspector.shell.run(*ON_NODE, *write)
