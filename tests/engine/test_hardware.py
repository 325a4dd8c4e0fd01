"""The planner on nodes that differ from the lab's."""

from contextlib import contextmanager
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from support.cpu.capacity import CpuCapacity
from support.engine.needs import KubeletWith
from support.engine.planner import Planner, stated_requirement
from support.errors import NotRun
from support.kubelet.requirement import KubeletRequirement
from support.workloads.hardware import LenientTopologyPolicy
from support.workloads.request import PodRequest
from tests.cpu.machines import LAB, machine, server, servers
from tests.engine.kubelet_rules import SOCKET, STAGES, WHOLE, objections
from tests.engine.specification import needs_by_scenario
from tests.standin.builders import STATIC_KUBELET, STOCK_KUBELET, api_server, node, run_on
from tests.standin.inspector import SYSTEM, Inspectors, sysfs

CAPACITY = CpuCapacity(LAB, frozenset({0}))
GPU_SERVER = server(without_cpus=range(34))
pytestmark = pytest.mark.usefixtures("needs")


@contextmanager
def disposable_node(topology=LAB, kubelet=STOCK_KUBELET, memoryless=(), minor=34, files=()):
    """Yields a run that was given it. Planning changes nothing on it, so one run serves many scenarios."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        Inspectors(monkeypatch).machines["a"] = sysfs(topology, memoryless) | dict(files)
        run = run_on(api_server(node("a", disposable=True, kubeletVersion=f"v1.{minor}.0"), kubelet=kubelet))
        try:
            yield run
        finally:
            run.workspace.leases.release()


def offer(run, needs):
    (candidate,) = Planner(run, needs).place().candidates
    assert candidate.capacity
    return candidate


def place(needs, *arguments, **named):
    with disposable_node(*arguments, **named) as run:
        return offer(run, needs)


def test_a_topology_policy_is_not_given_to_a_kubelet_with_over_eight_numa_nodes(needs):
    with pytest.raises(NotRun, match=r"a has 34 NUMA nodes.* at most 8.*max-allowable-numa-nodes"):
        place(needs["NUMA-01/1"], GPU_SERVER)
    assert place(needs["NUMA-01/1"], server(without_cpus=range(8))).settings.topology_policy == "single-numa-node"
    assert place(needs["CPU-03/2"], GPU_SERVER).settings.policy == "static"


def test_the_owner_may_allow_more_numa_nodes_but_they_get_no_memory_manager(needs):
    allowing = STOCK_KUBELET | {"topologyManagerPolicyOptions": {"max-allowable-numa-nodes": "34"}}
    assert place(needs["NUMA-01/1"], GPU_SERVER, allowing).settings.topology_policy == "single-numa-node"
    with pytest.raises(NotRun, match=r"a has 34 NUMA nodes.*memory manager"):
        place(needs["NUMA-04/1"], GPU_SERVER, allowing)


@pytest.mark.parametrize(("offline", "reserved"), [((), "0"), ((0,), "1"), ((0, 1), "2")])
def test_the_lowest_online_cpu_is_reserved(needs, offline, reserved):
    assert place(needs["CPU-03/2"], server(offline=offline)).changes["reservedSystemCPUs"] == reserved


@pytest.mark.parametrize(
    ("topology", "memoryless", "numa_node"),
    [(server(numa_nodes=(1, 3)), (), 1), (LAB, (0,), 1), (server(numa_nodes=(2, 3), without_cpus=(0,)), (), 2)],
)
def test_memory_is_reserved_on_the_lowest_numa_node_with_memory_and_cpus(needs, topology, memoryless, numa_node):
    (reserved,) = place(needs["NUMA-04/1"], topology, memoryless=memoryless).changes["reservedMemory"]
    assert reserved["numaNode"] == numa_node


def test_a_fraction_of_a_byte_is_rounded_up_where_it_is_set_and_in_the_sum(needs):
    config = place(needs["NUMA-04/1"], kubelet=STOCK_KUBELET | {"systemReserved": {"memory": "1.1Gi"}}).settings.config
    assert config["systemReserved"] == {"memory": "1181116007"}
    assert config["reservedMemory"] == [{"numaNode": 0, "limits": {"memory": str(1181116007 + 100 * 2**20)}}]


def test_a_cpu_in_no_numa_node_is_a_reason(needs):
    with pytest.raises(NotRun, match="a has CPUs 10-11 in no NUMA node"):
        place(needs["CPU-03/2"], files={f"{SYSTEM}/node/node1/cpulist": "6-9"})


def test_an_amount_that_comes_to_no_cpu_is_a_reason(needs):
    with pytest.raises(NotRun, match='a is too small for "half the CPUs of a NUMA node"'):
        place(needs["NUMA-03/1"], server(threads=1, cores=1))


def test_two_cores_cannot_be_reserved_on_a_node_with_one(needs):
    with pytest.raises(NotRun, match="too few cores"):
        place(needs["CPU-27/1"], server(threads=8, cores=1, numa_nodes=(0,)))


@pytest.mark.parametrize("case", ["CPU-25/1", "CPU-25/2", "CPU-25/3", "CPU-27/1"])
@pytest.mark.parametrize(
    ("has", "gets"),
    [("single-numa-node", "none"), ("restricted", "none"), ("best-effort", "best-effort"), ("none", "none")],
)
def test_a_pod_that_the_cpu_manager_is_to_judge_gets_past_the_topology_manager(needs, case, has, gets):
    assert place(needs[case], kubelet=STATIC_KUBELET | {"topologyManagerPolicy": has}).settings.topology_policy == gets


def test_a_scenario_whose_pod_may_be_rejected_says_what_the_topology_policy_is(needs):
    """Otherwise it would inherit one from the node or an earlier scenario, which may reject the pod first."""
    silent = {
        case
        for case, its in needs.items()
        if any(isinstance(need, PodRequest) and not need.must_run and need.pins(CAPACITY) for need in its)
        and not stated_requirement(its).topology_policy
        and not any(isinstance(need, LenientTopologyPolicy) for need in its)
    }
    # One CPU fits a NUMA node under any policy, and a resize pins no further CPU.
    assert silent == {"CPU-08/1", "CPU-08/2", "RSZ-02/1", "RSZ-03/1"}


def test_cores_of_different_sizes_cannot_be_left_free_one_to_a_numa_node(needs):
    """The CPUs of two cores would come to 2 here, which one core holds, and the pod would rightly be admitted."""
    with pytest.raises(NotRun, match="cores of different sizes"):
        place(needs["NUMA-02/1"], server(offline=(3,)))


def test_a_strict_reservation_of_the_only_cpu_would_leave_other_pods_none():
    with pytest.raises(NotRun, match="no CPU for pods"):
        place(
            [KubeletWith(KubeletRequirement(policy="static", options={"strict-cpu-reservation": True}))],
            machine([(0,)]),
        )


def test_sockets_are_not_aligned_where_they_outnumber_numa_nodes():
    second_socket = {f"{SYSTEM}/cpu/cpu{cpu}/topology/physical_package_id": 1 for cpu in range(4, 8)}
    with pytest.raises(NotRun, match="more sockets than NUMA nodes"):
        place(
            [KubeletWith(KubeletRequirement(policy="static", options={SOCKET: True}))],
            server(numa_nodes=(0,)),
            files=second_socket,
        )


def one_of(*values):
    return st.sampled_from(values)


@st.composite
def nodes(draw):
    """The arguments of `disposable_node` for a node whose kubelet runs with what it has."""
    topology = draw(servers())
    lowest = str(min(topology.online))
    choices = (
        one_of(
            STOCK_KUBELET,
            STATIC_KUBELET | {"reservedSystemCPUs": lowest},
            STATIC_KUBELET | {"reservedSystemCPUs": lowest, "cpuManagerPolicyOptions": {WHOLE: "true"}},
            STOCK_KUBELET | {"kubeReservedCgroup": "/runtime", "enforceNodeAllocatable": ["pods", "kube-reserved"]},
        ),
        one_of({}, {"kubeReserved": {"cpu": "80m", "memory": "0.3Gi"}}, {"systemReserved": {"memory": "1.1Gi"}}),
        one_of({}, *({"evictionHard": {"memory.available": each}} for each in ("5%", "0.1Gi", "0"))),
        one_of({}, {"topologyManagerPolicyOptions": {"max-allowable-numa-nodes": "16"}}),
        one_of({}, {"featureGates": {"CPUManagerPolicyAlphaOptions": False}}),
    )
    kubelet = {key: value for choice in choices for key, value in draw(choice).items()}
    if "cpuManagerPolicyOptions" not in kubelet and draw(st.booleans()):
        kubelet["featureGates"] = {"CPUManagerPolicyBetaOptions": False}
    if max(topology.numa_nodes) < 8 and draw(st.booleans()):
        kubelet["topologyManagerPolicy"] = "single-numa-node"
    memoryless = draw(one_of((), topology.numa_nodes[:-1][:1]))
    return {"topology": topology, "kubelet": kubelet, "memoryless": memoryless, "minor": draw(one_of(*range(30, 38)))}


def offer_or_none(run, needs, arguments):
    try:
        candidate = offer(run, needs)
    except NotRun as reason:
        assert str(reason).startswith("a ")
        return None
    assert objections(candidate.settings, arguments["topology"], arguments["memoryless"]) == []
    return candidate


@settings(max_examples=40)
@given(nodes())
def test_each_scenario_gets_a_reason_or_a_kubelet_that_starts_and_room_for_its_pods(arguments):
    about_cpus = {name: needs for name, needs in needs_by_scenario().items() if name.startswith(("CPU-", "NUMA-"))}
    with disposable_node(**arguments) as run:
        offers = {name: offer_or_none(run, needs, arguments) for name, needs in about_cpus.items()}
    for name, candidate in offers.items():
        if candidate:
            capacity, pods = candidate.capacity, candidate.all(PodRequest)
            assert capacity.reserved <= capacity.topology.online
            assert all(
                each.millicpus(capacity).request > 0 for pod in pods for each in pod.containers if each.amount
            ), name
            if candidate.settings.policy == "static":
                assert sum(sum(pod.pins(capacity)) for pod in pods if pod.must_run) <= len(capacity.pinnable), name


OPTION_SETS = [dict.fromkeys(names, True) for size in (0, 1, 2) for names in combinations(STAGES, size)]
WISHES = st.builds(
    KubeletRequirement,
    policy=one_of("static", None, "none"),
    options=one_of(*OPTION_SETS, *({name: False} for name in STAGES)),
    any_other_option=one_of(None, True),
    reservation=one_of(None, "list", "amount"),
    quotas=one_of(None, True),
    quota_period=one_of(None, None, 50_000, 100_000, 0, 2_000_000),
    quota_gate=one_of(None, True, False),
    topology_policy=one_of(None, "none", "restricted", "single-numa-node"),
    topology_scope=one_of(None, "pod"),
    memory_policy=one_of(None, "Static"),
)


@settings(max_examples=500)
@given(WISHES, nodes())
def test_whatever_givens_a_user_combines_get_a_reason_or_a_kubelet_that_starts_and_has_them(requirement, arguments):
    with disposable_node(**arguments) as run:
        candidate = offer_or_none(run, [KubeletWith(requirement)], arguments)
    if candidate:
        assert requirement.changes(candidate.settings) == {}
        assert {name: name in candidate.settings.options for name in requirement.options} == requirement.options
