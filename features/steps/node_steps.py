"""The node and its kubelet. The planner has met each of these before the first step runs."""

from typing import Any

import support.workloads.phrases  # noqa: F401
from support.engine.needs import KubeletWith
from support.kubelet.requirement import KubeletRequirement
from support.vocabulary import precondition
from support.workloads import hardware
from support.workloads.feature_gates import feature_gate


def kubelet(**wanted: Any) -> list[KubeletWith]:
    return [KubeletWith(KubeletRequirement(**wanted))]


precondition("a node with simultaneous multithreading", [hardware.SMT])
precondition("a node with several NUMA nodes", [hardware.SEVERAL_NUMA_NODES])
precondition("a node with two NUMA nodes", [hardware.TWO_NUMA_NODES])
precondition("a node whose NUMA nodes are not all equally far apart", [hardware.UNEVEN_DISTANCES])
precondition("a node with several sockets of several NUMA nodes each", [hardware.SPLIT_SOCKETS])
precondition("a node whose cores differ in size", [hardware.UNEVEN_CORES])
precondition(
    "a node with several L3 caches in a NUMA node, one of them entirely free",
    [hardware.SEVERAL_L3_CACHES, hardware.A_FREE_L3_CACHE],
)
precondition("each NUMA node has more cores than there are NUMA nodes", [hardware.ROOM_TO_SPREAD])
precondition("one NUMA node is entirely free", [hardware.A_FREE_NUMA_NODE])

precondition("a kubelet with the {policy:CpuPolicy} CPU policy", lambda policy: kubelet(policy=policy))
precondition("a kubelet with the static CPU policy and any options", kubelet(policy="static", any_other_option=True))
precondition('the policy option "{option:Option}" is {on:Switch}', lambda option, on: kubelet(options={option: on}))
precondition("CPUs are reserved by {way:Way}", lambda way: kubelet(reservation=way))
precondition("the kubelet reserves {which:Reserved}", lambda which: [hardware.Reservation(which)])
precondition("the kubelet enforces CPU limits", kubelet(quotas=True))
precondition('the feature gate "{name:w}" is {on:Switch}', lambda name, on: [feature_gate(name, on)])
precondition(
    'the kubelet setting "{key:w}" is "{value:S}"',
    lambda key, value: [KubeletWith(KubeletRequirement.stating(key, value))],
)
precondition("the CPU quota period is {ms:d} ms", lambda ms: kubelet(quota_period=ms * 1000))
precondition('the topology manager policy is "{policy:TopologyPolicy}"', lambda policy: kubelet(topology_policy=policy))
precondition('the topology manager scope is "{scope:TopologyScope}"', lambda scope: kubelet(topology_scope=scope))
precondition("a topology manager policy that rejects no pod", [hardware.LenientTopologyPolicy()])
precondition("the static memory manager", kubelet(memory_policy="Static"))
precondition("the topology manager prefers the closest NUMA nodes", kubelet(prefers_closest=True))
