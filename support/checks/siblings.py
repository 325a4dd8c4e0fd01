"""Checks that nobody else has the other threads of a pinned CPU's core."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, cause, victim_names
from support.cpu.cpulist import named, union
from support.node.grants import grant_of
from support.node.parts import Basis, Part
from support.node.reading import Reading

REMEDY = "ask for whole cores, and turn on the policy option full-pcpus-only"


def _shared_cores(node: Reading) -> Iterator[Cause]:
    holders = {each.name: each.cgroup.cpus | grant_of(each).kept for each in node.containers if each.pinned}
    holders["the system's reservation"] = node.reserved
    rest = "the rest of the node" if Part.KUBELET in node.files.lacks else "the shared pool"
    holders[rest] = node.topology.online - union(holders.values())
    for victim in node.victims:
        own = holders[victim.name]
        cores = node.topology.split_cores(own)
        for holder, held in holders.items() if cores else ():
            if shared := [core.cpus for core in cores if held & (core.cpus - own)]:
                evidence = (
                    f"has {named(union(shared) & held - own)}, on a core with the pinned {named(union(shared) & own)}"
                )
                yield cause(node, "shared-core", holder, [victim.name], evidence, REMEDY)


NO_SHARED_CORE = Check(
    id="ISO-04",
    then="nobody else has the sibling of a pinned CPU",
    expected="pinned containers that share a core with nobody",
    kinds={"shared-core": 120},
    observe=_shared_cores,
    examines=victim_names,
    isolation=True,
    basis=Basis(),
)
