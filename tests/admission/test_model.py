"""The model on constructed nodes: the rejections that users have reported, and all that it must not guess at."""

import time
from dataclasses import replace

import pytest

from support.kubelet.model.copies import copies_of
from support.kubelet.model.hints import Group
from support.kubelet.model.prediction import NEW, predict
from support.kubelet.model.remedies import remedies
from tests.admission.machines import VF, BookedNode, applicant, container
from tests.cpu.machines import HYBRID, server

ANY_CPUS = {"cpuManagerPolicyOptions": {}}
FOUR = server(cores=2, numa_nodes=(0, 1, 2, 3))


def said(node, *containers, **more):
    found = node.predict(applicant(*containers, **more))
    return f"{found.outcome}: {found.why}"


def test_free_cpus_on_two_numa_nodes_are_no_room_for_one_container():
    node = BookedNode()
    node.pinned("du", "6-7")
    assert said(node, container("app", 6)) == (
        "TopologyAffinityError: container app needs 6 CPUs on one NUMA node, and none has more than 4 free"
    )
    assert said(node, container("a", 4), container("b", 4)) == "admitted: "
    node.running["topologyManagerScope"] = "pod"
    assert "the pod needs 8 CPUs on one NUMA node" in said(node, container("a", 4), container("b", 4))


def test_an_init_container_holds_the_pod_to_its_numa_node_and_a_sidecar_does_not():
    node, setup = BookedNode(), container("setup", 2)
    assert "is held to NUMA node 0 by what an init container had" in said(node, container("app", 6), init=[setup])
    assert said(node, container("app", 6), init=[setup | {"restartPolicy": "Always"}]) == "admitted: "


@pytest.mark.parametrize(("version", "outcome"), [("v1.31.4", "admitted"), ("v1.32.0", "UnexpectedAdmissionError")])
def test_memory_that_is_in_use_alone_joins_no_group_from_1_32(version, outcome):
    node = BookedNode(topologyManagerPolicy="restricted", version=version)
    node.pinned("small", "2-3")
    assert node.predict(applicant(container("app", 8, "3Gi"))).outcome == outcome


def test_with_the_scope_of_a_pod_an_init_containers_huge_pages_are_overlooked():
    node, setup = BookedNode(pages=16, topologyManagerScope="pod"), container("setup", 2, pages="32Mi")
    (state,) = node.predict(first := applicant(container("app", 2, pages="32Mi"))).states
    assert predict(state, first).outcome == "admitted"
    assert predict(state, applicant(container("app", 2), init=[setup])).why == (
        "init container setup needs 100Mi of memory and 32Mi of hugepages-2Mi, and is sent to NUMA node 0, "
        "with only 0 of hugepages-2Mi free"
    )


def test_restricted_rejects_many_cpus_with_little_memory():
    why = said(BookedNode(topologyManagerPolicy="restricted"), container("app", 8))
    assert "needs 2 NUMA nodes for 8 CPUs and one NUMA node for 100Mi of memory" in why


def test_cpus_and_a_device_on_different_numa_nodes():
    node, pod = BookedNode(), applicant(container("app", 6, vf=1))
    (address,) = node.plugin(0)
    assert node.predict(pod, reported={VF: {address: Group({0})}}).why == (
        f"container app finds room for 6 CPUs only on NUMA node 1, and for 1 of {VF} only on NUMA node 0"
    )
    assert node.predict(pod, reported={VF: {address: Group()}}).outcome == "admitted"
    assert node.predict(pod).outcome == "unknown"
    assert "whether the plugin of example.com/vf tells the kubelet" in node.predict(pod).why


def test_a_device_that_is_assigned_shows_that_the_plugin_tells_numa_nodes():
    node = BookedNode()
    taken, _ = node.plugin(0, 0)
    node.device(node.pinned("du", "2-3"), taken, 0)
    assert said(node, container("app", 6, vf=1)).startswith("TopologyAffinityError")
    node.registered[VF][1] = "vf-7"
    assert said(node, container("app", 6, vf=1)) == (
        f"unknown: the id of the {VF} vf-7 does not tell on which NUMA node it is"
    )


def test_a_choice_of_devices_that_is_left_to_chance_is_followed_each_way():
    node = BookedNode(topologyManagerPolicy="restricted", memoryManagerPolicy="None")
    reported = {VF: dict(zip(node.plugin(0, 0, 1, 1), map(Group, ([0], [0], [1], [1])), strict=True))}
    pod = applicant(container("a", "100m", vf=3), container("b", 6, vf=1))
    found = node.predict(pod, reported=reported)
    assert (found.outcome, found.why.partition(". ")[0]) == (
        "unknown",
        f"it depends on which {VF} the kubelet or the plugin picks",
    )
    assert node.predict(applicant(container("a", "100m", vf=3), container("b", 2, vf=1)), reported=reported).states


def test_the_closest_numa_nodes_are_preferred_only_with_the_option():
    distances = {(a, b): 10 if a == b else 12 if {a, b} == {1, 3} else 32 for a in range(4) for b in range(4)}
    node = BookedNode(
        replace(FOUR, distances=distances), topologyManagerPolicy="restricted", memoryManagerPolicy="None"
    )

    def chosen():
        (state,) = node.predict(applicant(container("app", 8))).states
        return FOUR.numa_nodes_of(state.cpus.held[NEW]["app"])

    assert chosen() == {1, 2}
    node.running["topologyManagerPolicyOptions"] = {"prefer-closest-numa-nodes": "true"}
    assert chosen() == {1, 3}


def test_pod_level_resources_are_not_pinned_and_count_as_the_request():
    node, pod_level = BookedNode(), {"resources": {"limits": {"cpu": "7", "memory": "1Gi"}}}
    assert said(node, container("app", 7), **pod_level) == "admitted: "
    bare = applicant({"name": "app"}, **pod_level)
    assert copies_of([bare], node.state(bare)).count == 1


def test_the_bookings_of_a_pod_that_has_gone_are_free():
    node = BookedNode()
    gone = node.pinned("du", "6-11")
    assert said(node, container("app", 6)) != "admitted: "
    gone["status"]["phase"] = "Failed"
    assert said(node, container("app", 6, "2Gi")) == "admitted: "


def test_copies_that_depend_on_when_init_containers_end_are_not_counted():
    node = BookedNode(memory=1024)
    pod = applicant(container("app", "100m"), init=[container("setup", "100m", "600Mi")])
    found = copies_of([pod], node.state(pod))
    assert (found.count, found.next.outcome) == (2, "unknown")
    assert "whether a copy's init containers have ended" in found.next.why


def with_another_pinner():
    node = BookedNode(cpuManagerPolicy="none", **ANY_CPUS)
    node.pod("du", cpu=2, cpus="4-5")
    return node


def with_an_undecided_pod():
    node = BookedNode()
    node.pod("du", cpu=2, phase="Pending")
    return node


def with_a_cpu_offline():
    node = BookedNode()
    node.entries["gone"] = {"app": "12"}
    return node


def with_a_broken_checkpoint():
    node = BookedNode()
    node.files["/var/lib/kubelet/memory_manager_state"] = "{"
    return node


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: BookedNode(version="v1.38.0"), "this is 1.38"),
        (lambda: BookedNode(version="v1.29.9"), "this is 1.29"),
        (lambda: BookedNode(HYBRID, version="v1.37.0", **ANY_CPUS), "on cores of different sizes"),
        (lambda: BookedNode(cpuManagerPolicyOptions={"new": "true"}), "the CPU policy option new"),
        (lambda: BookedNode(topologyManagerPolicyOptions={"new": "1"}), "the topology manager option new"),
        (lambda: BookedNode(topologyManagerPolicy="new"), "the topology manager policy new"),
        (with_another_pinner, "something other than the kubelet pins CPUs"),
        (with_an_undecided_pod, "has not booked the CPUs of default/du"),
        (with_a_cpu_offline, "disagree about CPU 12"),
        (with_a_broken_checkpoint, "is not valid JSON"),
    ],
)
def test_what_is_not_known_is_not_guessed_and_does_not_concern_a_burstable_pod(make, why):
    node = make()
    assert said(node, container("app", 2)).startswith("unknown") and why in said(node, container("app", 2))
    assert said(node, {"name": "app", "resources": {"requests": {"cpu": "2"}}}) == "admitted: "


def test_too_many_numa_nodes_are_unknown_at_once():
    node, pod = BookedNode(server(without_cpus=range(34))), applicant(container("app", 2))
    state, began = node.state(pod), time.process_time()
    assert copies_of([pod], state).next.why == "34 NUMA nodes are too many to search: the limit is 10"
    assert time.process_time() - began < 0.5


@pytest.mark.parametrize(
    ("pod", "amounts", "delete"),
    [
        (applicant(container("app", 3)), {("app", "cpu"): 2}, []),
        (applicant(container("app", 6)), {("app", "cpu"): 4}, ["b"]),
        (applicant(container("app", 2, "2000Mi")), {("app", "memory"): 1948 * 2**20}, ["b"]),
        (applicant(container("app", 8, "3Gi")), {("app", "cpu"): 4, ("app", "memory"): 1948 * 2**20}, []),
        (applicant(container("app", 4), init=[container("setup", 2)]), {("app", "cpu"): 2}, ["a"]),
    ],
)
def test_the_smallest_changes(pod, amounts, delete):
    node = BookedNode()
    names = {node.pinned(name, cpus)["metadata"]["uid"]: name for name, cpus in {"a": "2-3", "b": "6-7"}.items()}
    smaller, *fewer = remedies(node.state(pod), pod, names)
    assert (smaller.amounts, [names[uid] for each in fewer for uid in each.delete]) == (amounts, delete)
