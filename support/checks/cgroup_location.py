"""Checks that each container's cgroup is in its pod's, and that in its QoS class's."""

from collections.abc import Iterator

from support.checks.base import Cause, Check, cause, examined_names, symptoms
from support.checks.cgroup_levels import is_misplaced
from support.node.reading import Reading

DRIVERS = (
    "give the runtime the kubelet's cgroup driver, which for containerd is SystemdCgroup = true, restart it, "
    "and recreate the pods"
)


def _misplaced(node: Reading) -> Iterator[Cause]:
    misplaced = {each.name: node.cgroup_of(each) for each in node.examined if is_misplaced(node, each)}
    # Under the systemd driver the kubelet asks for slice:prefix:name, which the other driver takes for one name.
    if unparsed := [name for name, path in misplaced.items() if ".slice:" in path]:
        evidence = (
            f"has put {unparsed[0]} outside its pod's cgroup, in {misplaced[unparsed[0]].partition('kubepods')[0]}, "
            "since it has the cgroupfs driver and the kubelet has systemd"
        )
        yield cause(node, "cgroup-driver", "the runtime", unparsed, evidence, DRIVERS, explains=symptoms(of=unparsed))
    for name in (name for name in misplaced if name not in unparsed):
        evidence = f"is in {misplaced[name]}, which is not in the cgroup of its pod and QoS class"
        remedy = "recreate the pod, and find what chose that cgroup, such as an NRI plugin"
        yield cause(node, "misplaced-cgroup", name, [name], evidence, remedy, explains=symptoms(of=[name]))


IN_PLACE = Check(
    id="AUDIT-09",
    then="each container's cgroup is in its pod's, and that in its QoS class's",
    expected="containers that are in their pods' cgroups",
    kinds={"cgroup-driver": 1, "misplaced-cgroup": 2},
    observe=_misplaced,
    examines=examined_names,
    about="pods",
    explaining=True,
    drawn=False,
)
