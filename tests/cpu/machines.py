"""Constructed topologies, and containers on them."""

from hypothesis import strategies as st

from support.cpu.allocation import Allocation, CgroupState, NodeSnapshot, RunningContainer
from support.cpu.topology import Core, Topology
from support.kubelet.model.alignment import lack_of_numa_nodes
from support.kubelet.settings import KubeletSettings


def machine(*numa_nodes, sockets=None):
    """Each NUMA node is a list of cores, and is a socket too unless `sockets` says otherwise."""
    sockets = sockets or range(len(numa_nodes))
    cores = [Core(frozenset(cpus), n, sockets[n]) for n, node in enumerate(numa_nodes) for cpus in node]
    return Topology(tuple(sorted(cores, key=lambda core: min(core.cpus))), tuple(range(len(numa_nodes))))


LAB = machine([(0, 1), (2, 3), (4, 5)], [(6, 7), (8, 9), (10, 11)])
FAR_SIBLINGS = machine([(0, 4), (1, 5)], [(2, 6), (3, 7)])
ALTERNATING = machine([(0, 4), (2, 6)], [(1, 5), (3, 7)])
HYBRID = machine([(0, 1), (2, 3), (4,), (5,), (6,), (7,)])
NO_SMT = machine([(0,), (1,), (2,), (3,)])
MEMORY_ONLY_NODE = machine([(0, 1), (2, 3)], [], [(4, 5), (6, 7)])


def server(threads=2, cores=4, numa_nodes=(0, 1), without_cpus=(), offline=(), far_siblings=False):
    """A socket of so many cores for each of `numa_nodes`."""
    total = cores * len(numa_nodes)
    found = []
    for index in range(total):
        cpus = range(index, total * threads, total) if far_siblings else range(index * threads, (index + 1) * threads)
        found.append(Core(frozenset(cpus) - set(offline), numa_nodes[index // cores], index // cores))
    online = sorted((core for core in found if core.cpus), key=lambda core: min(core.cpus))
    return Topology(tuple(online), tuple(sorted({*numa_nodes, *without_cpus})))


@st.composite
def servers(draw):
    """Up to eight threads to a core, uneven cores, CPU 0 offline, sparse NUMA ids, and up to 34 NUMA nodes."""
    numa_nodes = draw(st.sampled_from([(0, 1), (0,), (0, 8), (1, 3), (0, 1, 2, 3), (0, 8, 252), tuple(range(9))]))
    shape = {
        "threads": draw(st.sampled_from([2, 1, 4, 8])),
        "cores": draw(st.sampled_from([5, 3, 2, 1])),
        "numa_nodes": numa_nodes,
        "without_cpus": draw(st.sampled_from([(), (), (0,), (2, 5), range(34)])),
        "far_siblings": draw(st.booleans()),
    }
    cpus = sorted(server(**shape).online)
    offline = draw(st.sampled_from([(), (0,), (0, 1)]) | st.sets(st.sampled_from(cpus), max_size=4))
    return server(**shape, offline=set(offline) - {cpus[-1]})


@st.composite
def machines(draw):
    """Any numbering, with holes, cores of mixed sizes and NUMA nodes without CPUs."""
    cpus = draw(st.lists(st.integers(0, 40), min_size=1, max_size=16, unique=True))
    numa_nodes = [[] for _ in range(draw(st.integers(1, 4)))]
    while cpus:
        threads = draw(st.sampled_from([1, 2, 4]))
        numa_nodes[draw(st.integers(0, len(numa_nodes) - 1))].append(cpus[:threads])
        cpus = cpus[threads:]
    return machine(*numa_nodes)


@st.composite
def machines_with_some_cpus(draw):
    topology = draw(machines())
    return topology, draw(st.frozensets(st.sampled_from(sorted(topology.online)), min_size=1))


def container(name, cpus, pinned=True, ours=True, checkpointed=None, affinity=None, **cgroup):
    granted = CgroupState(frozenset(cpus), frozenset(affinity or cpus), **cgroup)
    return RunningContainer(name, granted, pinned, ours, checkpointed and frozenset(checkpointed))


def node(*containers, name="worker-1", topology=LAB, reserved=(0,), **more):
    return NodeSnapshot(name, topology, frozenset(reserved), containers, **more)


def among(subject, *neighbours, **where):
    return Allocation(subject, node(subject, *neighbours, **where))


def app(*cpus, **where):
    return among(container("app", cpus), **where)


def unaligned(capacity, counts, policy="single-numa-node"):
    settings = KubeletSettings({"cpuManagerPolicy": "static", "topologyManagerPolicy": policy}, (1, 34, 0))
    return lack_of_numa_nodes(capacity, settings, counts)
