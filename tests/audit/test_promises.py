import pytest

from support.checks.cgroup_location import IN_PLACE
from support.checks.cgroup_values import AS_ALLOCATED
from support.checks.promised_devices import DEVICES_ARE_THERE
from support.checks.promised_memory import MEMORY_IS_THERE
from support.kubelet.cgroup_values import of_pod, pod_amount, weight
from support.subjects.audit.node_view import view_of
from tests.audit.nodes import BURSTABLE, MIB, Node, causes, gaps


@pytest.fixture
def node():
    node = Node()
    node.web = node.pod("web", cpu="500m")
    node.pod("agent", cpu="200m", guaranteed=False)
    node.pod("idle")
    return node


def pod_of(node, name):
    return node.cgroups[name].rpartition("/")[0]


@pytest.mark.parametrize("check", [IN_PLACE, AS_ALLOCATED, MEMORY_IS_THERE, DEVICES_ARE_THERE])
def test_a_healthy_node_keeps_them(node, check):
    assert causes(check, node) == gaps(check, node) == []


def test_a_finding_names_the_level_and_both_values(node):
    node.tree[pod_of(node, "web")]["memory.max"] = 24 * MIB
    assert causes(AS_ALLOCATED, node) == [
        "memory.max of the pod default/web is 25165824 (24 MiB), "
        "and what its containers are limited to makes it 104857600 (100 MiB)"
    ]


def test_a_cpuset_above_the_pods_is_one_finding_with_its_symptoms(node):
    node.tree["/kubepods.slice"]["cpuset.cpus"] = "0-2,4-11"
    node.cgroup_file(node.du, "cpuset.cpus.effective", "2")
    node.threads[3][1] = "2"
    (found,) = view_of(node.sampled()).findings
    assert found.offender == "cpuset.cpus of all pods" and found.symptoms
    assert found.remedy.endswith('write "0-11" to /sys/fs/cgroup/kubepods.slice/cpuset.cpus')


def test_a_controller_that_is_off_is_named_at_its_highest_level(node):
    for cgroup, files in node.tree.items():
        if cgroup.startswith(f"{BURSTABLE}/"):
            del files["cpu.max"], files["cpu.weight"]
    assert [each.partition(" is off")[0] for each in causes(AS_ALLOCATED, node)] == [
        f"the cpu controller in {BURSTABLE}"
    ]


def test_a_file_of_a_later_kernel_is_held_against_the_other_cgroups(node):
    for files in node.tree.values():
        files["cpu.novel"] = "0"
    node.tree[node.cgroups["web"]]["cpu.novel"] = "7"
    assert causes(AS_ALLOCATED, node) == ["cpu.novel of default/web/app is 7, and what 7 other cgroups have makes it 0"]


@pytest.mark.parametrize(("partition", "findings"), [("isolated", 0), ("member", 2)])
def test_exclusive_cpus_are_for_a_pinned_containers_own_partition(node, partition, findings):
    for cgroup in (node.cgroups["du"], pod_of(node, "du")):
        node.tree[cgroup]["cpuset.cpus.exclusive"] = "2-3"
    node.tree[node.cgroups["du"]]["cpuset.cpus.partition"] = partition
    assert len(causes(AS_ALLOCATED, node)) == findings


def test_a_pod_that_is_being_resized_is_not_judged_and_not_clean(node):
    node.web["status"]["conditions"] = [{"type": "PodResizeInProgress", "status": "True"}]
    node.tree[node.cgroups["web"]]["cpu.max"] = "90000 100000"
    assert causes(AS_ALLOCATED, node) == []
    assert "default/web is being resized" in gaps(AS_ALLOCATED, node)[0]


@pytest.mark.parametrize(("text", "accepted"), [("39", True), ("100", True), ("70", False)])
def test_either_formula_of_the_runtimes_gives_a_weight(text, accepted):
    assert weight("", 1000)["cpu.weight"].accepts(text) == accepted


def test_a_pod_is_limited_only_if_each_container_is():
    limited, init = ({"resources": {"limits": {"cpu": cpu}}} for cpu in ("300m", "1"))
    spec = {"containers": [limited, limited], "overhead": {"cpu": "10m"}}
    assert pod_amount(spec, "limits", "cpu") == 610
    assert pod_amount(spec | {"initContainers": [init]}, "limits", "cpu") == 1010
    assert pod_amount(spec | {"initContainers": [{}]}, "limits", "cpu") == 0


def test_a_device_is_one_pods_and_is_counted(node):
    for pod in (node.du, node.web):
        node.device(pod, "0000:3b:02.0", 0)
    node.du["spec"]["containers"][0]["resources"]["limits"] |= {"example.com/vf": "1"}
    assert causes(DEVICES_ARE_THERE, node) == [
        "default/web/app was allocated 0 of example.com/vf, and the kubelet's checkpoint gives it 1",
        "the example.com/vf 0000:3b:02.0 is given to 2 containers: default/du/app, default/web/app",
    ]


def test_a_container_needs_a_limit_on_huge_pages_where_the_others_have_one(node):
    node.object["status"]["capacity"]["hugepages-2Mi"] = "0"
    for cgroup in node.cgroups.values():
        node.tree[cgroup]["hugetlb.2MB.max"] = "max"
    assert causes(AS_ALLOCATED, node) == []
    for name in ("du", "agent", "idle"):
        node.tree[node.cgroups[name]]["hugetlb.2MB.max"] = "0"
    assert causes(AS_ALLOCATED, node)[0].startswith("hugetlb.2MB.max of default/web/app is max")


def test_a_best_effort_pod_has_no_limit_even_if_its_container_has(node):
    spec = {"containers": [{"resources": {"limits": {"cpu": "2", "memory": "50Mi"}}}], "resources": {}}
    promises = of_pod(node.reading().settings, spec, "BestEffort", False, [])
    assert (promises["cpu.max"].value, promises["memory.max"].value) == ("max 100000", "max")
