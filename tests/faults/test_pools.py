"""The examples pass on a node that fits them, and each of their criteria fails on one that does not."""

import re
import shutil
from contextlib import contextmanager

import pytest
import yaml

from tests.faults import causes
from tests.faults.causes import NODE, container, running
from tests.faults.exam_labs import EXAMPLE_SABOTAGE
from tests.faults.sabotage import written
from tests.faults.saboteur import SABOTEUR
from tests.onlab import tools
from tests.onlab.runs import ROOT, Command
from tests.onlab.strangers import Stranger, guaranteed
from tests.onlab.tools import KUBELET_CONFIG, give_kubelet, kubectl, objects, on_node, until

EXAMPLES = ROOT / "examples"
LEAN = ("--nodes=1", "--without=nfd,local-path")
TELCO_HARDWARE = (
    "--isolated",
    "--hugepages=2M=16",
    "--kernel-args=iommu=pt nohz=on transparent_hugepage=never",
    "--devices",
)
FITTING = (*LEAN, *TELCO_HARDWARE, f"--kubelet-config={EXAMPLES}/telco/kubelet.yaml")
UNFITTING = (*LEAN, "--hugepages=2M=8", "--devices")
RUNNING = """\
Feature: Running pods
  @OWN-01
  Scenario: They have their CPUs to themselves
    Given the pods that already run with "app=du" in "default"
    Then each pinned container has whole cores
    And their CPUs, memory, huge pages and devices are each on one NUMA node
    And nothing else may run on their CPUs
"""


def accept(folder, pool, *arguments):
    settings = f"-Dsettings={EXAMPLES / pool}/settings.yaml"
    run = Command(folder, "nodespec", "run", settings, *arguments, str(EXAMPLES / pool)).finish()
    assert objects("pods,configmaps", "-A", "-l", tools.RUN_LABEL) == []
    return run


def assert_failed(run, messages):
    for behaviour, message in messages.items():
        result = run.results[f"{behaviour}/1"]
        assert result["outcome"] == "failed" and re.search(message, result["reason"]), run.output
    assert run.code == 1


def assert_criteria_fail(folder, pool, messages):
    tags = " or ".join(f"@{behaviour}" for behaviour in messages)
    assert_failed(accept(folder, pool, f"--tags={tags}"), messages)


def restart_kubelet(config):
    """Returns once the new kubelet reports the plugin's devices."""

    def reported():
        status = objects(f"node/{NODE}")[0]["status"]
        ready = next(each for each in status["conditions"] if each["type"] == "Ready")
        has_devices = ready["status"] == "True" and status["allocatable"]["nodespec.test/nic"] != "0"
        return has_devices and ready["lastHeartbeatTime"]

    before = reported()
    give_kubelet(NODE, config)
    until(lambda: reported() not in (False, before), "the plugin's devices")


@contextmanager
def kubelet_with(changes):
    original = on_node(NODE, 'cat "$1"', KUBELET_CONFIG)
    restart_kubelet(yaml.safe_dump(yaml.safe_load(original) | changes))
    try:
        yield
    finally:
        restart_kubelet(original)


def kubelet_of(pool):
    return yaml.safe_load((EXAMPLES / pool / "kubelet.yaml").read_text())


def profile_in(folder):
    kubectl("label", "--overwrite", "node", NODE, "pool=telco")
    printed = Command(folder, "nodespec", "profile", NODE).finish().output
    (folder / "standard.feature").write_text(re.search(r"(?ms)^Feature:.*\|$", printed)[0])
    return folder / "standard.feature"


@pytest.fixture(scope="class")
def fitting_lab():
    with tools.lab(*FITTING):
        yield


@pytest.fixture(scope="class")
def unfitting_lab():
    with tools.lab(*UNFITTING):
        yield


@pytest.mark.usefixtures("fitting_lab")
class TestOnANodeThatFits:
    def test_the_telco_pool_passes(self, tmp_path):
        kubectl("label", "--overwrite", "node", NODE, "pool=telco")
        run = accept(tmp_path, "telco", "--tags=not @tuning and not @measured")
        assert (run.code, run.report["verdict"], len(run.results)) == (0, "pass", 12), run.output

    def test_a_node_that_holds_one_more_fails(self, tmp_path):
        copy = shutil.copytree(EXAMPLES / "telco", tmp_path / "telco") / "telco.feature"
        copy.write_text(copy.read_text().replace("4 replicas", "1 replicas"))
        run = Command(tmp_path, "nodespec", "run", str(copy), "--tags=@TELCO-20").finish()
        assert_failed(run, {"TELCO-20": "the node has admitted it"})

    def test_the_way_from_a_performance_profile_to_the_report(self, tmp_path):
        kubectl("label", "--overwrite", "node", NODE, "pool=telco")
        given = ("nodespec", "run", "-Dnodes=pool=telco", "-Das_is=yes", "--each-node")
        health = Command(tmp_path / "health", *given, "--tags=@health").finish()
        assert health.report["verdict"] == "pass", health.output

        (pool := tmp_path / "pool").mkdir()
        profile = str(EXAMPLES / "telco/performance-profile.yaml")
        imported = Command(tmp_path / "import", "nodespec", "profile", "--import", profile).finish()
        (pool / "standard.feature").write_text(imported.output)
        own = re.search("(?s)Feature: Our radio pool.*?(?=  @RAN-02)", (ROOT / "docs/pools.md").read_text())[0]
        (pool / "own.feature").write_text(own)
        shutil.copy(EXAMPLES / "telco/du.yaml", pool)
        run = Command(tmp_path / "run", *given, str(pool)).finish()
        assert run.report["verdict"] == "pass" and len(run.results) == 8, run.output
        assert run.report["provenance"]["operator"]["user"] == "admin"
        assert all(each["observed"] for each in run.results.values())

    def test_the_nodes_profile_passes(self, tmp_path):
        run = Command(tmp_path / "run", "nodespec", "run", str(profile_in(tmp_path))).finish()
        assert run.report["verdict"] == "pass" and len(run.results) > 6, run.output

    def test_running_pods_pass_until_something_else_may_run_on_their_cpus(self, tmp_path):
        (tmp_path / "own.feature").write_text(RUNNING)
        with running("du", container(resources=guaranteed("2"))):
            kubectl("label", "pod", "du", "app=du")
            run = Command(tmp_path / "a", "nodespec", "run", str(tmp_path / "own.feature")).finish()
            assert run.outcomes == {"OWN-01/1": "passed"}, run.output
            with causes.real_time_process():
                run = Command(tmp_path / "b", "nodespec", "run", str(tmp_path / "own.feature")).finish()
        assert_failed(run, {"OWN-01": r"rogue\.service"})

    def test_the_audit_judges_a_pods_device(self, tmp_path):
        audit = ("nodespec", "run", "--tags=@AUDIT-05")
        resources = guaranteed("2")
        with running("nic", container(resources={"limits": resources["limits"] | {"nodespec.test/nic": 1}})):
            assert Command(tmp_path / "a", *audit).finish().outcomes == {"AUDIT-05/1": "passed"}
            cgroup = Stranger("nic", NODE).cgroup
            with written(NODE, f"{cgroup}/cpuset.cpus", "8-9"):
                run = Command(tmp_path / "b", *audit).finish()
        assert_failed(run, {"AUDIT-05": r"its nodespec.test/nic 0000:\S+ is on NUMA node 0"})

    def test_the_gpu_pool_passes(self, tmp_path):
        kubectl("label", "--overwrite", "node", NODE, "pool=gpu")
        with kubelet_with(kubelet_of("gpu")):
            run = accept(tmp_path, "gpu")
        assert (run.code, run.report["verdict"], len(run.results)) == (0, "pass", 9), run.output


@pytest.mark.usefixtures("unfitting_lab")
class TestOnANodeThatDoesNot:
    def test_each_criterion_of_the_telco_pool_fails(self, tmp_path):
        messages = {
            "TELCO-01": "may use the memory of NUMA node 0-1",
            "TELCO-02": r"interrupt \d+ .* goes to CPU 3",
            "TELCO-03": r"kubelet\.service has .* may run on CPUs 2-3",
            "TELCO-04": "has topologyManagerPolicy none, not single-numa-node",
            "TELCO-05": "lacks the kernel argument nohz_full",
            "TELCO-06": "has 8 huge pages of 2Mi on NUMA node 0, not at least 16",
            "TELCO-07": "lacks the label pool",
            "TELCO-19": "may use the memory of NUMA node 0-1",
        }
        with causes.network_interrupt():
            assert_criteria_fail(tmp_path, "telco", messages)

    def test_each_criterion_of_the_gpu_pool_fails(self, tmp_path):
        messages = {
            "GPU-01": "CPUs of NUMA node . alone",
            "GPU-02": "has a quota of 200000",
            "GPU-03": "has topologyManagerScope container, not pod",
            "GPU-04": "lacks the kernel argument iommu=pt",
            "GPU-05": "lacks the label pool",
        }
        with kubelet_with({"reservedSystemCPUs": "0-3", "featureGates": {"DisableCPUQuotaWithExclusiveCPUs": False}}):
            assert_criteria_fail(tmp_path, "gpu", messages)

    @pytest.mark.parametrize("entry", EXAMPLE_SABOTAGE, ids=lambda entry: entry.case)
    def test_each_criterion_about_events_resizes_and_devices_fails(self, tmp_path, entry, monkeypatch):
        monkeypatch.setenv("SABOTAGED_NODE", NODE)
        behaviour = entry.case.partition("/")[0]
        run = accept(tmp_path, behaviour.partition("-")[0].lower(), *SABOTEUR, f"--tags=@{behaviour}")
        assert_failed(run, {behaviour: entry.message})

    def test_a_split_core_and_a_shared_one_fail(self, tmp_path):
        spreading = {"distribute-cpus-across-cores": "true"}
        with kubelet_with(
            {"cpuManagerPolicyOptions": spreading, "featureGates": {"CPUManagerPolicyAlphaOptions": True}}
        ):
            assert_criteria_fail(tmp_path / "a", "telco", {"TELCO-01": "it shares a core"})
        with kubelet_with({"cpuManagerPolicy": "none"}):
            assert_criteria_fail(tmp_path / "b", "telco", {"TELCO-01": r"that is 1\d CPUs"})


def test_the_profile_of_a_node_that_fits_fails_on_one_that_does_not(tmp_path):
    with tools.lab(*FITTING):
        profile = profile_in(tmp_path)
    with tools.lab(*UNFITTING):
        run = Command(tmp_path / "run", "nodespec", "run", str(profile)).finish()
    messages = {"PROFILE-01": "reservedSystemCPUs 0, not 0-1", "PROFILE-02": "nohz_full", "PROFILE-03": "not 16"}
    assert_failed(run, messages | {"PROFILE-04": "lacks the label pool"})
