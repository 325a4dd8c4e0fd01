"""The audit and `nodespec show`, on a node that is set up for latency-sensitive work."""

import json
import os
import re
import threading
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import yaml

from lab.shape.like import read_shape
from lab.shape.model import regular
from support.subjects import audit
from tests.faults import causes
from tests.faults.accounts import FAULTS
from tests.faults.cases import locations
from tests.faults.causes import DU, NODE, container, running
from tests.faults.exam import CAUSES, CAUSES_WITHOUT_WHOLE_CORES
from tests.faults.restarts import restart
from tests.onlab import tools
from tests.onlab.runs import Command, only
from tests.onlab.strangers import guaranteed
from tests.onlab.tools import KUBELET_CONFIG, give_kubelet, kubectl, on_node

OPTIONS = ("--nodes=1", "--without=nfd,local-path", "--isolated", "--hugepages=2M=16", "--pci-devices=1")
KUBELET = Path(__file__).with_name("isolated-kubelet.yaml")
ROLE = Path(audit.__file__).with_name("rbac.yaml")
AUDIT = ("--tags=@audit and not @AUDIT-03", only(NODE), "-Dnamespace=nodespec-audit")
CASES = sorted(
    {entry.case for entry in CAUSES + CAUSES_WITHOUT_WHOLE_CORES + FAULTS if entry.case} | {"AUDIT-02/1", "AUDIT-02/2"}
)


@pytest.fixture(scope="module")
def auditor(tmp_path_factory):
    """The environment of a user who has the audit's role and nothing else."""
    with tools.lab(*OPTIONS, f"--kubelet-config={KUBELET}"):
        kubectl("apply", "-f", str(ROLE))
        kubectl("label", "--overwrite", "node", NODE, "pool=telco")
        config = yaml.safe_load(kubectl("config", "view", "--flatten"))
        config["users"][0]["user"] |= {"as": "auditor", "as-groups": ["nodespec-auditors"]}
        path = tmp_path_factory.mktemp("auditor") / "kubeconfig"
        path.write_text(yaml.safe_dump(config))
        yield os.environ | {"KUBECONFIG": str(path)}


@contextmanager
def workload():
    pinned = guaranteed("2")
    pinned["limits"]["hugepages-2Mi"] = "4Mi"
    with running("du", container(resources=pinned)), running("web", container(), nodeSelector={"pool": "telco"}):
        assert DU.cpus == "2-3"
        yield


def show(folder, env, *arguments):
    return Command(
        folder, "nodespec", "show", *arguments, "-Dnamespace=nodespec-audit", "-Disolated=all", env=env
    ).finish()


def json_of(run):
    assert "{" in run.output, run.output
    return run.output[run.output.index("{") :]


def together(stack, entries):
    for damage in dict.fromkeys(entry.damage for entry in entries):
        stack.enter_context(damage())


def assert_found(run, entry):
    result = run.results[entry.case]
    assert result["outcome"] == "failed", result
    assert re.search(entry.message, result["reason"]), result["reason"]
    assert "Remedy: " in result["reason"] and result["evidence"]


@pytest.fixture(scope="module")
def seen(auditor, tmp_path_factory):
    """Audits of one node: healthy, while pods come and go, and with every cause."""
    folder, found, stop, cycles = tmp_path_factory.mktemp("audit"), {}, threading.Event(), []

    def churn():
        while not stop.is_set():
            with running(f"passing-{len(cycles)}", container(resources=guaranteed("2"))):
                cycles.append(None)

    with workload(), ExitStack() as stack:
        kubectl(
            "exec", "du", "--", "sh", "-c", "for cpu in 2 3; do taskset -c $cpu sleep 36000 > /dev/null 2>&1 & done"
        )
        found["healthy"] = Command(folder / "healthy", "behave", *AUDIT, env=auditor).finish()
        found["node"] = show(folder / "node", auditor, "-o", "json", NODE)
        pods = threading.Thread(target=churn)
        pods.start()
        try:
            beside = Command(folder / "beside", "behave", *AUDIT, env=auditor)
            found["churning node"] = show(folder / "churning", auditor, "-o", "json", NODE)
            found["churning"] = beside.finish()
        finally:
            stop.set()
            pods.join()
        assert cycles[1:]
        together(stack, CAUSES)
        found["damaged"] = Command(folder / "damaged", "behave", *AUDIT, env=auditor).finish()
        found["pod"] = show(folder / "pod", auditor, "--pod", "default/du")
    return found


@pytest.mark.parametrize("moment", ["healthy", "churning"])
def test_a_healthy_isolated_node_passes(seen, moment):
    run = seen[moment]
    assert run.outcomes == dict.fromkeys(CASES, "passed"), run.output
    assert (run.code, run.report["verdict"]) == (0, "pass")


def test_show_finds_nothing_on_it_and_gives_its_shape_to_the_lab(seen, tmp_path):
    assert seen["node"].code == 0, seen["node"].output
    (view,) = json.loads(json_of(seen["node"]))["nodes"]
    assert (view["findings"], view["unread"]) == ([], [])
    assert view["cpu_map"]["holders"]["default/du/app"] == [2, 3]
    assert [each["huge_pages"]["hugepages-2Mi"]["total"] for each in view["numa_nodes"]] == [16, 16]
    assert [each["numa_node"] for each in view["devices"] if each["id"] == "8086:100e"] == [1]
    (tmp_path / "node.json").write_text(json_of(seen["node"]))
    assert str(read_shape(tmp_path / "node.json")) == str(regular(2, 3, 2, 2, 0, 1, split=False))


def test_while_pods_come_and_go_show_finds_nothing_and_misses_only_those(seen):
    run = seen["churning node"]
    (view,) = json.loads(json_of(run))["nodes"]
    assert view["findings"] == []
    assert [each for each in view["unread"] if not each.startswith("default/passing-")] == []
    assert run.code == (1 if view["unread"] else 0), run.output


@pytest.mark.parametrize("entry", CAUSES, ids=lambda entry: f"{entry.case} {entry.damage.__name__}")
def test_the_audit_finds(seen, entry):
    assert_found(seen["damaged"], entry)


def test_show_gives_a_pod_its_worst_cause_first(seen):
    output = seen["pod"].output
    assert seen["pod"].code == 0, output
    found = re.findall(r"^  (AUDIT-\d+|ISO-\d+)  ", output, re.MULTILINE)
    assert found == ["AUDIT-07", "ISO-01", "AUDIT-09", "ISO-02", "ISO-03"], output
    assert re.search(r"Who did run(?s:.*)\n  2 .* yes \(\d+\) +default/du/app", output)


def foreseen(folder, env, case):
    run = Command(folder, "behave", *locations([case]), *AUDIT[1:], env=env).finish()
    assert run.outcomes == {case: "failed"}, run.output
    return [each["text"] for each in run.results[case]["findings"]]


def rejections(texts):
    return dict(re.search(r"default/(\w+) would be rejected with (\w+)", text).groups() for text in texts)


def test_a_restart_rejects_the_pods_that_the_audit_named(auditor, tmp_path):
    with workload(), running("wide", container(resources=guaranteed("6"))), causes.label_removed():
        named = rejections(foreseen(tmp_path, auditor, "AUDIT-06/3"))
        assert named == restart().rejected == {"web": "NodeAffinity", "wide": "SMTAlignmentError"}


def test_a_restart_rejects_the_pods_with_init_containers_that_the_audit_named(auditor, tmp_path):
    def pod(name, memory):
        resources = {"limits": {"cpu": "500m", "memory": memory}}
        return running(name, container(resources=resources), initContainers=[container("init", resources, ["true"])])

    with pod("small", "100Mi"), pod("one", "1200Mi"), pod("two", "1200Mi"):
        named = rejections(foreseen(tmp_path, auditor, "AUDIT-06/3"))
        real = restart().rejected
        assert named == real == dict.fromkeys(["one", "two"], "UnexpectedAdmissionError")


@pytest.mark.parametrize(
    ("damage", "finding", "log"),
    [
        (causes.more_huge_pages, "memory_manager_state has 32 MiB", "expected machine state is different"),
        (causes.offline_cpu, "cpu_manager_state counts on the offline CPU 11", "match with CPUs in state"),
    ],
)
def test_a_kubelet_refuses_the_checkpoint_that_the_audit_named(auditor, tmp_path, damage, finding, log):
    with damage():
        (text,) = foreseen(tmp_path, auditor, "AUDIT-06/2")
        assert finding in text
        assert log in restart().log
    with running("witness", container()):
        pass


@pytest.fixture(scope="module")
def without_whole_cores(auditor, tmp_path_factory):
    original = on_node(NODE, 'cat "$1"', KUBELET_CONFIG)
    changes = {"cpuManagerPolicyOptions": {}, "reservedSystemCPUs": "0"}
    give_kubelet(NODE, yaml.safe_dump(yaml.safe_load(original) | changes))
    try:
        with ExitStack() as stack:
            together(stack, CAUSES_WITHOUT_WHOLE_CORES)
            places = locations([entry.case for entry in CAUSES_WITHOUT_WHOLE_CORES])
            return Command(tmp_path_factory.mktemp("threads"), "behave", *places, *AUDIT[1:], env=auditor).finish()
    finally:
        give_kubelet(NODE, original)


@pytest.mark.parametrize("entry", CAUSES_WITHOUT_WHOLE_CORES, ids=lambda entry: entry.case)
def test_without_whole_cores_the_audit_finds(without_whole_cores, entry):
    assert_found(without_whole_cores, entry)


def test_the_inspector_keeps_off_the_siblings_of_pinned_cpus(without_whole_cores):
    reading = without_whole_cores.results["ISO-04/1"]["evidence"][f"reading-{NODE}.txt"]
    inspector = re.findall(r"^process\t(\d+) .*besteffort", reading, re.MULTILINE)  # No other pod is best-effort.
    threads = re.findall(r"^thread\t(\d+) \d+ (\S+)", reading, re.MULTILINE)
    assert {affinity for pid, affinity in threads if pid in inspector} == {"6-11"}
