"""The node and its kubelet. The planner has met each of these before the first step runs."""

import support.workloads.phrases  # noqa: F401
from support.engine.needs import KubeletWith
from support.kubelet.requirement import KubeletRequirement
from support.vocabulary import precondition
from support.workloads import hardware
from support.workloads.feature_gates import feature_gate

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

precondition(
    "a kubelet with the {policy:CpuPolicy} CPU policy", lambda policy: [KubeletWith(KubeletRequirement(policy=policy))]
)
precondition(
    "a kubelet with the static CPU policy and any options",
    [KubeletWith(KubeletRequirement(policy="static", any_other_option=True))],
)
precondition(
    'the policy option "{option:Option}" is {on:Switch}',
    lambda option, on: [KubeletWith(KubeletRequirement(options={option: on}))],
)
precondition("CPUs are reserved by {way:Way}", lambda way: [KubeletWith(KubeletRequirement(reservation=way))])
precondition("the kubelet reserves {which:Reserved}", lambda which: [hardware.Reservation(which)])
precondition("the kubelet enforces CPU limits", [KubeletWith(KubeletRequirement(quotas=True))])
precondition('the feature gate "{name:w}" is {on:Switch}', lambda name, on: [feature_gate(name, on)])
precondition(
    'the kubelet setting "{key:w}" is "{value:S}"',
    lambda key, value: [KubeletWith(KubeletRequirement.stating(key, value))],
)
precondition("the CPU quota period is {ms:d} ms", lambda ms: [KubeletWith(KubeletRequirement(quota_period=ms * 1000))])
precondition(
    'the topology manager policy is "{policy:TopologyPolicy}"',
    lambda policy: [KubeletWith(KubeletRequirement(topology_policy=policy))],
)
precondition(
    'the topology manager scope is "{scope:TopologyScope}"',
    lambda scope: [KubeletWith(KubeletRequirement(topology_scope=scope))],
)
precondition("a topology manager policy that rejects no pod", [hardware.LenientTopologyPolicy()])
precondition("the static memory manager", [KubeletWith(KubeletRequirement(memory_policy="Static"))])
precondition(
    "the topology manager prefers the closest NUMA nodes", [KubeletWith(KubeletRequirement(prefers_closest=True))]
)
