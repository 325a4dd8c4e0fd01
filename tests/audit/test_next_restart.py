import json

import pytest
import yaml

from support.checks.base import Cause
from support.checks.checkpointed_cpus import AS_CHECKPOINTED
from support.checks.checkpoints import CHECKPOINTS_FIT
from support.checks.kubelet_files import FILES_SAY_WHAT_RUNS
from support.checks.pinning import PINNED
from support.checks.readmission import ADMITTED_AGAIN
from support.kube.selectors import unmet
from support.node.kubelet_install import DEFAULT_ROOT
from tests.audit.nodes import CONFIG, GIB, HEAD, MIB, Node, causes, gaps, observed
from tests.standin import builders
from tests.standin.inspector import SYSTEM

FILES, CHECKPOINTS, PODS = FILES_SAY_WHAT_RUNS, CHECKPOINTS_FIT, ADMITTED_AGAIN
STRICT = {"strict-cpu-reservation": "true"}


@pytest.mark.parametrize(
    ("changes", "told"),
    [
        ({"maxPods": 50}, "the setting maxPods is 50 on disk, and not set in the running kubelet"),
        ({"topologyManagerPolicy": None}, 'the setting topologyManagerPolicy is not set on disk, and "single-numa'),
        ({"cpuManagerPolicyOptions": {}}, "the setting cpuManagerPolicyOptions.full-pcpus-only is not set on disk"),
        ({"reservedMemory": [{"numaNode": 1, "limits": {"memory": "100Mi"}}]}, "the setting reservedMemory is ["),
        ({"kubeReservd": {"cpu": "1"}}, f"the key kubeReservd in {CONFIG} is unknown, so the kubelet ignores it (did"),
        ({"logging": {"verbose": 2}}, "the key logging.verbose in"),
        ({"reservedSystemCPUs": 0}, f"{CONFIG} has a reservedSystemCPUs that is not text in quotes"),
        ({"cpuManagerPolicyOptions": {"full-pcpus-only": True}}, f"{CONFIG} has a cpuManagerPolicyOptions.full-pcpus"),
        ({"syncFrequency": "5x"}, f"{CONFIG} has a syncFrequency that is not a duration"),
        ({"maxPods": 2**31}, f"{CONFIG} has a maxPods that is not a whole number"),
        ({"kind": None}, f"{CONFIG} lacks its apiVersion"),
    ],
)
def test_a_file_that_does_not_say_what_runs(changes, told):
    node = Node()
    node.on_disk(**changes)
    (found,) = causes(FILES, node)
    assert found.startswith(told)


@pytest.mark.parametrize(
    ("written", "shown", "flags"),
    [
        ({"syncFrequency": "60s"}, {"syncFrequency": "1m0s"}, {}),
        ({"syncFrequency": "0s", "logging": {"flushFrequency": 0}}, {"syncFrequency": "1m0s"}, {}),
        ({"logging": {"flushFrequency": 5000000000}}, {"logging": {"flushFrequency": "5s"}}, {}),
        ({"serverTLSBootstrap": False, "clusterDNS": []}, {}, {}),
        ({"reservedMemory": [{"numaNode": 0, "limits": {"memory": 104857600}}]}, {}, {}),
        ({"staticPodPath": "manifests"}, {"staticPodPath": "/var/lib/kubelet/manifests"}, {}),
        ({"staticPodURLHeader": {"Token": ["secret"]}}, {"staticPodURLHeader": {"Token": ["****"]}}, {}),
        ({"maxPods": 50}, {"maxPods": 17}, {"max-pods": "17"}),
        ({"reservedSystemCPUs": None}, {}, {"reserved-cpus": "0-1"}),
        ({}, {"featureGates": {"A": True}}, {"feature-gates": "A=true"}),
        ({"systemReserved": {"cpu": "500m"}}, {"systemReserved": {"cpu": "2"}}, {}),
        ({"fromTheFuture": 1}, {"fromTheFuture": 1}, {}),
    ],
)
def test_another_way_to_say_the_same_is_no_finding(written, shown, flags):
    node = Node()
    node.on_disk(**written)
    node.running |= shown
    node.flags |= flags
    assert causes(FILES, node) + gaps(FILES, node) == []


@pytest.mark.parametrize(
    ("change", "remedies"),
    [
        ({"containerLogMaxFiles": 7}, ["this setting harms no running pod"]),
        ({"topologyManagerScope": "pod"}, ["once `nodespec forecast` finds that safe"]),
        ({"topologyManagerPolicy": "single-numa"}, ["draining the node will not help", "put the file back as it was"]),
    ],
)
def test_the_remedy_tells_a_harmless_change_from_a_fatal_one(change, remedies):
    node = Node()
    node.on_disk(**change)
    for found, remedy in zip(observed(FILES, node, Cause), remedies, strict=True):
        assert found.remedy.endswith(remedy)


def test_the_last_drop_in_counts_and_any_way_of_saving_it_reads_alike():
    node = Node()
    node.config_files["/etc/kubelet.d/20.conf"] = "\ufeff" + yaml.safe_dump(HEAD | {"maxPods": 9}).replace("\n", "\r\n")
    node.config_files["/etc/kubelet.d/10.conf"] = json.dumps(HEAD | {"maxPods": 5}, indent="\t")
    assert causes(FILES, node) == ["the setting maxPods is 9 on disk, and not set in the running kubelet"]


def test_an_anchor_that_is_defined_twice_stops_no_kubelet():
    node = Node()
    text = yaml.safe_dump(yaml.safe_load(node.config_files[CONFIG]))
    node.config_files[CONFIG] = text.replace("kind: ", "kind: &a ").replace("apiVersion: ", "apiVersion: &a ")
    assert causes(FILES, node) == []


def test_a_broken_file_is_not_quoted():
    node = Node()
    node.config_files[CONFIG] = "a: 1\nsecret: [\n"
    assert causes(FILES, node) == [f"{CONFIG} is not valid YAML at line 3, so the kubelet would not start"]


def test_a_file_that_is_gone_is_a_finding_only_where_it_must_be_on_the_host():
    node = Node()
    node.config_files = {}
    assert causes(FILES, node) == [f"{CONFIG} is gone, so the kubelet would not start"]
    node.unit = None
    assert (causes(FILES, node), len(gaps(FILES, node))) == ([], 1)


def test_a_unit_that_is_newer_than_the_kubelet_is_not_clean():
    node = Node()
    node.files["unit-file"] = "500 /etc/default/kubelet"
    assert gaps(FILES, node)[0].startswith("/etc/default/kubelet was written after the kubelet started")


@pytest.mark.parametrize(
    ("changes", "files", "told"),
    [
        ({"cpuManagerPolicy": "none"}, {}, "is of the policy static, and the next one is none"),
        ({"reservedSystemCPUs": "0-2"}, {}, "has the reserved CPU 2 pinned to a container"),
        ({"cpuManagerPolicyOptions": STRICT}, {}, "has the reserved CPUs 0-1, which strict-cpu-reservation forbids"),
        ({}, {f"{SYSTEM}/cpu/online": "0-10"}, "counts on the offline CPU 11"),
        ({}, {f"{DEFAULT_ROOT}/cpu_manager_state": '{"policyName": "sta'}, "is not valid JSON"),
        ({}, {f"{DEFAULT_ROOT}/cpu_manager_state": "\n"}, "is empty, so the kubelet would exit"),
        ({}, {f"{DEFAULT_ROOT}/memory_manager_state": "\n"}, "is empty, so the kubelet would exit"),
        ({}, {f"{DEFAULT_ROOT}/cpu_manager_state": "[]"}, "is not a JSON object, so the kubelet would exit"),
        (
            {},
            {f"{DEFAULT_ROOT}/cpu_manager_state": '{"policyName": "static", "defaultCpuSet": "0-9"}'},
            "lacks the onl",
        ),
        ({"memoryManagerPolicy": "None"}, {}, "is of the policy Static, and the next one is None"),
        ({"reservedMemory": [{"limits": {"memory": "1Gi"}}]}, {}, "reserves 100 MiB of memory on NUMA node 0, where"),
        ({}, {f"{SYSTEM}/node/node1/meminfo": "MemTotal: 2097148 kB\nMemFree: 0 kB"}, "machine now has 4 KiB less"),
        ({}, {f"{SYSTEM}/node/node1/hugepages/hugepages-2048kB/nr_hugepages": 16}, "machine now has 32 MiB more"),
    ],
)
def test_a_checkpoint_that_the_kubelet_would_refuse(changes, files, told):
    node = Node()
    node.on_disk(**changes)
    node.files |= files
    (found,) = causes(CHECKPOINTS, node)
    assert told in found


@pytest.mark.parametrize("reservation", [{}, {"reservedSystemCPUs": "", "kubeReserved": {"cpu": "2"}}])
def test_a_strict_reservation_is_missing_from_a_healthy_checkpoint(reservation):
    node = Node(empty=True, cpuManagerPolicyOptions=STRICT, **reservation)
    node.files[f"{DEFAULT_ROOT}/cpu_manager_state"] = '{"policyName": "static", "defaultCpuSet": "2-11"}'
    assert causes(CHECKPOINTS, node) == []


@pytest.mark.parametrize(("version", "count"), [("v1.31.4", 1), ("v1.32.0", 0)])
def test_an_old_kubelet_refuses_memory_that_a_deleted_pod_has_left_uneven(version, count):
    node = Node(version=version)
    node.memory["entries"] = {"uid": {"app": [{"numaAffinity": [0, 1], "type": "memory", "size": 3 * GIB}]}}
    for number, reserved in (("0", GIB + 500 * MIB), ("1", 2 * GIB - 500 * MIB)):
        node.memory["machineState"][number]["memoryMap"]["memory"]["reserved"] = reserved
    assert len(causes(CHECKPOINTS, node)) == count


@pytest.mark.parametrize("check", [CHECKPOINTS, PODS, PINNED, AS_CHECKPOINTED])
@pytest.mark.parametrize("entries", [{"container-id": "2-3"}, {"uid": {"app": {"cpus": "2-3"}}}, {"uid": {"a": "x"}}])
def test_no_check_draws_on_a_cpu_checkpoint_in_an_unknown_form(check, entries):
    node = Node()
    path = f"{DEFAULT_ROOT}/cpu_manager_state"
    node.files[path] = json.dumps({"policyName": "static", "defaultCpuSet": "0-1", "entries": entries})
    assert causes(check, node) == []
    assert gaps(check, node) == [f"{path} has other 'entries', and is in a form that is not known"]


def test_a_checkpoint_in_an_unknown_form_is_not_clean():
    node = Node()
    del node.memory["machineState"]
    assert "has no 'machineState'" in gaps(CHECKPOINTS, node)[0]


@pytest.mark.parametrize(
    ("rule", "holds"),
    [
        (("pool", "In", ["a", "telco"]), True),
        (("pool", "NotIn", ["telco"]), False),
        (("absent", "NotIn", ["x"]), True),
        (("absent", "Exists", []), False),
        (("pool", "DoesNotExist", []), False),
        (("cores", "Gt", ["7"]), True),
        (("cores", "Lt", ["8"]), False),
        (("pool", "Gt", ["7"]), False),
    ],
)
def test_a_required_affinity_is_judged_as_the_kubelet_would(rule, holds):
    terms = [{}, {"matchExpressions": [dict(zip(("key", "operator", "values"), rule, strict=True))]}]
    affinity = {"nodeAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": terms}}}
    node = builders.node("a", labels={"pool": "telco", "cores": "8"})
    assert (list(unmet(builders.pod("web", "a", affinity=affinity), node)) == []) == holds


def test_a_pod_whose_label_has_gone_would_be_rejected():
    node = Node()
    node.pod("web", nodeSelector={"pool": "telco"})
    assert causes(PODS, node)[0].startswith("default/web would be rejected with NodeAffinity: it selects pool=telco")


@pytest.mark.parametrize(("version", "count"), [("v1.34.3", 1), ("v1.37.0", 0)])
def test_a_pod_with_more_cores_than_are_free_would_be_rejected(version, count):
    node = Node(version=version)
    node.pod("wide", "6-11")
    assert [each.split(":")[0] for each in causes(PODS, node)] == [
        "default/wide would be rejected with SMTAlignmentError"
    ] * count


@pytest.mark.parametrize(("version", "count"), [("v1.36.0", 1), ("v1.37.0", 0)])
def test_a_running_container_with_half_a_core_would_be_rejected(version, count):
    node = Node(version=version)
    node.pod("half", "4")
    assert len(causes(PODS, node)) == count


def test_the_cores_of_a_deleted_pod_count_as_free():
    node = Node()
    node.entries["deleted"] = {"app": "4-11"}
    assert causes(PODS, node) == []


def test_the_youngest_pods_lose_when_the_room_shrinks():
    node = Node()
    node.pod("web")
    node.on_disk(maxPods=1)
    assert causes(PODS, node) == [
        "default/web would be rejected with OutOfpods: it needs 1, and older pods would leave 0"
    ]


@pytest.mark.parametrize(("free", "rejected"), [(800, ["one", "two"]), (1300, ["two"]), (2400, [])])
def test_a_finished_init_container_needs_its_memory_again(free, rejected):
    node = Node(empty=True)
    for name, state in zip(("one", "two"), node.memory["machineState"].values(), strict=True):
        init = {"name": "init", "resources": {"requests": {"cpu": "500m", "memory": "1200Mi"}}}
        pod = node.pod(name, cpu="500m", initContainers=[init])
        node.memory["entries"][pod["metadata"]["uid"]] = {"app": []}
        state["numberOfAssignments"], state["memoryMap"]["memory"]["free"] = 1, (free if name == "one" else 800) * MIB
    assert [each.split()[0] for each in causes(PODS, node)] == [f"default/{name}" for name in rejected]
