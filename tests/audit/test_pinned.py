import pytest

from support.checks.base import audited
from support.checks.cpu_contention import NOT_SQUEEZED
from support.checks.cpu_count import AS_MANY_AS_ALLOCATED
from support.checks.exclusive import EXCLUSIVE
from support.checks.locality import LOCAL_MEMORY_AND_DEVICES
from support.checks.pinning import PINNED
from support.matchers import cpus
from support.matchers.checks import Satisfy
from tests.audit.nodes import Node, causes, gaps, notes
from tests.node.readings import constructed_process

LOCAL = LOCAL_MEMORY_AND_DEVICES
ON_NODE_0 = "default/du/app has its CPUs on NUMA node 0, and"


def test_an_ephemeral_container_counts():
    node = Node()
    web = node.pod("web", cpus="0-11")
    web["spec"]["ephemeralContainers"] = [{"name": "debugger"}]
    web["status"]["ephemeralContainerStatuses"] = [web["status"]["containerStatuses"].pop() | {"name": "debugger"}]
    assert causes(EXCLUSIVE, node) == ["default/du/app has CPUs 2-3, and default/web/debugger may run on CPUs 2-3 too"]


def test_a_container_must_have_as_many_cpus_as_it_was_allocated():
    node = Node()
    node.pod("grown", "4-5", cpu=3)
    assert causes(AS_MANY_AS_ALLOCATED, node) == ["default/grown/app has CPUs 4-5, and it was allocated 3 CPUs"]


@pytest.mark.parametrize(
    ("policy", "qos", "spec", "why"),
    [
        ("none", "Guaranteed", {}, "the CPU policy is none"),
        ("static", "BestEffort", {"resources": {}}, "its pod has pod-level resources and is BestEffort"),
        (
            "static",
            "Burstable",
            {"initContainers": [{"name": "mesh"}]},
            "its pod is Burstable: the container mesh lacks",
        ),
        ("static", "Guaranteed", {}, "the kubelet's checkpoint gives it none"),
    ],
)
def test_a_container_that_is_not_pinned_is_told_why(policy, qos, spec, why):
    node = Node(empty=True, cpuManagerPolicy=policy)
    node.pod("db", cpu=2, cpus="0-11", **spec)["status"]["qosClass"] = qos
    node.pod("fraction", cpu="1500m")
    node.pod("burstable", cpu=2, guaranteed=False)
    (found,) = causes(PINNED, node)
    assert found.startswith(f"default/db/app asks for 2 CPUs and shares CPUs 0-11, because {why}")


@pytest.mark.parametrize(
    ("name", "text", "told"),
    [
        ("cpuset.mems.effective", "0-1", "may use the memory of NUMA node 0-1"),
        ("memory.numa_stat", "anon N0=1048576 N1=0\nshmem N0=0 N1=3145728", "75% of its resident pages (3 MiB) are"),
        ("memory.numa_stat", "hierarchical_anon=1024 N0=0 N1=1024", "100% of its resident pages (4 MiB) are"),
        ("hugetlb.2MB.numa_stat", "total=2097152 N0=0 N1=2097152", "2 MiB of its huge pages are elsewhere"),
    ],
)
def test_remote_memory_is_found(name, text, told):
    node = Node()
    node.cgroup_file(node.du, name, text)
    assert causes(LOCAL, node)[0].startswith(f"{ON_NODE_0} {told}")


@pytest.mark.parametrize("setting", [{"memoryManagerPolicy": "None"}, {"topologyManagerPolicy": "best-effort"}])
def test_without_a_promise_remote_pages_are_a_note_and_no_pass(setting):
    node = Node(**setting)
    node.pages(node.du, "anon N0=0 N1=4194304")
    assert notes(LOCAL, node) == [f"{ON_NODE_0} 100% of its resident pages (4 MiB) are elsewhere"]
    assert (causes(LOCAL, node), Satisfy(LOCAL).judge([node.reading()]).examined) == ([], ())


@pytest.mark.parametrize("device", ["0000:af:02.0", "GPU-5c1f"])
def test_a_device_is_where_the_kernel_has_it(device):
    node = Node()
    node.device(node.du, "0000:af:02.0", 1)
    node.devices[0]["DeviceIDs"] = {"0": [device]}
    node.files["/proc/driver/nvidia/gpus/0000:af:02.0/information"] = "GPU UUID: \t GPU-5c1f"
    assert causes(LOCAL, node) == [f"{ON_NODE_0} its example.com/vf {device} is on NUMA node 1"]


@pytest.mark.parametrize(("device", "noted"), [("0000:af:02.0", False), ("card-7", True)])
def test_a_device_that_only_its_plugin_has_placed_is_noted(device, noted):
    node = Node()
    node.device(node.du, "0000:af:02.0", 0)
    node.devices[0]["DeviceIDs"] = {"0": [device]}
    assert (
        causes(LOCAL, node),
        f"only its plugin says that the example.com/vf {device}" in str(notes(LOCAL, node)),
    ) == ([], noted)


def test_a_device_that_nobody_can_place_earns_no_pass():
    node = Node(memoryManagerPolicy="None")
    node.device(node.du, "0000:af:02.0", -1)
    assert Satisfy(LOCAL).judge([node.reading()]).examined == ()
    assert causes(LOCAL, node) == [] and "0000:af:02.0" in str(notes(LOCAL, node))


def test_a_remote_device_is_found_without_the_memory_manager():
    node = Node(memoryManagerPolicy="None")
    node.device(node.du, "0000:af:02.0", 1)
    assert causes(LOCAL, node) == [f"{ON_NODE_0} its example.com/vf 0000:af:02.0 is on NUMA node 1"]


def test_a_pod_that_is_aligned_whole_may_span_numa_nodes():
    node = Node(empty=True, topologyManagerPolicy="restricted", topologyManagerScope="pod")
    wide = node.pod("wide", "4-11")
    node.cgroup_file(wide, "cpuset.mems.effective", "0-1")
    assert causes(LOCAL, node) == []


@pytest.mark.parametrize(
    ("own", "memory", "is_local"),
    [("2-3", "0", True), ("2-3", "1", False), ("2-3", "0-1", False), ("2-3", "", False), ("4-7", "0-1", True)],
)
def test_the_step_and_the_audit_agree_on_local_memory(own, memory, is_local):
    node = Node(empty=True)
    node.cgroup_file(node.pod("db", own), "cpuset.mems.effective", memory)
    (found,) = audited(node.reading())
    assert cpus.has_only_memory_of(cpus.numa_nodes_of(found)).matches(found) == is_local
    assert (not causes(LOCAL, node) and not gaps(LOCAL, node)) == is_local


def test_memory_is_not_local_to_cpus_whose_numa_node_is_left_out():
    node = Node(empty=True)
    node.cgroup_file(node.pod("db", "4-7"), "cpuset.mems.effective", "0")
    (found,) = audited(node.reading())
    assert cpus.numa_nodes_of(found) == {0, 1}
    assert not cpus.has_only_memory_of(cpus.numa_nodes_of(found)).matches(found)


def test_pages_that_cannot_be_read_are_not_clean():
    node = Node()
    node.pages(node.du, None)
    node.du["spec"]["containers"][0]["resources"]["limits"]["hugepages-2Mi"] = "4Mi"
    assert len(gaps(LOCAL, node)) == 2


@pytest.mark.parametrize(("leaving", "named"), [(True, []), (False, ["default/passing/app"])])
def test_a_container_that_ends_while_it_is_read_is_not_examined(leaving, named):
    node = Node()
    passing = node.pod("passing", "4-5")
    if leaving:
        passing["metadata"]["deletionTimestamp"] = "2026-01-01T00:00:00Z"
    node.stop(passing)
    node.pages(passing, None)
    node.files |= constructed_process(999, f"0::{node.cgroups['passing']}", "4-5")
    assert gaps(LOCAL, node) == []
    assert [each.name for each in node.reading().victims] == ["default/du/app"]
    assert [each.name for each in node.reading().unexamined] == named


def test_a_container_has_ended_though_its_monitor_lives_on():
    node = Node()
    passing = node.pod("passing", "4-5")
    node.stop(passing)
    node.files |= constructed_process(999, f"0::{node.cgroups['passing']}", "4-5")
    node.thread("conmon", "0-1", node.cgroups["passing"].replace("cri-containerd", "crio-conmon"))
    assert [each.name for each in node.reading().victims] == ["default/du/app"]


def test_threads_that_queue_beside_an_idle_cpu_are_squeezed():
    node = Node()
    for _ in range(2):
        node.thread("worker", "2", node.du, ran=0.5, waited=0.5)
    assert causes(NOT_SQUEEZED, node) == [
        "default/du/app has 2 threads, such as worker (thread 5), on CPU 2. "
        "They waited to run for 2.0 s in 2.0 s, with its CPU 3 idle"
    ]


def test_threads_that_the_kernel_does_not_balance_are_squeezed():
    node = Node()
    for _ in range(2):
        node.thread("worker", "2-3", node.du, ran=0.5, waited=0.5)
    assert "isolcpus=domain" in Satisfy(NOT_SQUEEZED).judge([node.sampled()]).findings[0].remedy


@pytest.mark.parametrize(
    "threads",
    [
        [("2", 1, 0), ("3", 1, 0)],
        [("2", 1, 0)],
        [("2", 0.5, 0.5)],
        [("2", 0.7, 0.3), ("2", 0.3, 0.3), ("3", 1, 0)],
        [("2", 0.99, 0.01), ("2", 0.01, 0.02)],
    ],
    ids=["a CPU each", "one thread", "held up by a stranger", "every CPU busy", "a quiet control thread"],
)
def test_a_program_may_pin_its_own_threads(threads):
    node = Node(empty=True)
    du = node.pod("du", "2-3", affinity="2")
    node.thread("containerd", "0-1", "/system.slice/containerd.service")
    for affinity, ran, waited in threads:
        node.thread("worker", affinity, du, ran=ran, waited=waited)
    assert causes(NOT_SQUEEZED, node) == []


def test_an_affinity_from_the_runtime_is_found_in_an_idle_container():
    node = Node(empty=True)
    node.pod("du", "2-3", affinity="2")
    node.thread("containerd", "0-2", "/system.slice/containerd.service")
    assert causes(NOT_SQUEEZED, node) == [
        "containerd may use CPUs 0-2, and has passed that on: every thread has only CPU 2 of CPUs 2-3"
    ]
