"""What a sosreport, a must-gather and a plain copy tell, and that nothing passes on what they lack."""

import pytest

from support.bundles.bundle import open_bundle
from support.checks.base import Cause, Gap
from support.checks.checkpoints import CHECKPOINTS_FIT
from support.checks.gaps import observations_of
from support.checks.registry import CHECKS, DECLARED_PROBES
from support.errors import NotCaptured
from tests.audit.nodes import KERNEL, Node
from tests.bundles.archives import write
from tests.bundles.public import capture
from tests.bundles.sources import machine_files, must_gather, sos_files, sosreport
from tests.node.readings import constructed_v2

ISOLATED = "-Disolated=all"
CRITERIA = """\
Feature: Mine
  @MINE-01
  Scenario: It is there
    Then every given node has these kubelet settings:
      | setting          | value  |
      | cpuManagerPolicy | static |
  @MINE-02
  Scenario: A label is absent
    Then every given node has these labels:
      | label | value   |
      | spot  | (not set) |
  @MINE-03
  Scenario: One row cannot be told, and another is wrong
    Then every given node has these kubelet settings:
      | setting            | value   |
      | podPidsLimit       | (not set) |
      | reservedSystemCPUs | 0       |
  @MINE-04
  Scenario: Pods
    Given the pods that already run with "app=du" in "default"
    Then no movable interrupt goes to their CPUs
"""


def damaged():
    node = Node()
    node.cgroup_file(node.du, "cpu.max", "1000 100000")
    node.cgroup_file(node.du, "cpuset.mems.effective", "1")
    node.pod("web", cpus="0-11")
    node.pod("half", "4")
    node.thread("ptp4l", "3", "/system.slice/ptp.service")
    node.thread("kworker/u24:0", "0-11", "/", flags=KERNEL)
    node.interrupt(30, "eth0-rx-1", "2")
    node.receive_queue("eth1", 0, "004")
    node.huge_pages(1, 16)
    node.files["/proc/cmdline"] = "ro isolcpus=managed_irq,3-N"
    return node


def kinds(view):
    return {each["kind"] for each in view["findings"]}


def test_a_sosreport_gets_its_findings(tmp_path, show):
    view = show(sosreport(tmp_path / "sos.tar.xz", damaged()), ISOLATED)
    assert kinds(view) == {
        *("not-exclusive", "wrong-quota", "split-core", "remote-memory", "stale-checkpoint"),
        *("host-thread", "interrupt", "shared-core", "kernel-argument", "packet-steering"),
    }
    assert "the pods' specs" in view["unread"][0] and "a sample of time" in view["unread"][0]


def test_the_audit_of_a_healthy_sosreport_passes_only_what_it_can_tell(tmp_path, judge):
    code, results = judge(sosreport(tmp_path / "sos", Node()), ISOLATED)
    passed = {case for case, each in results.items() if each["outcome"] == "passed"}
    assert passed == {"AUDIT-02/1", "AUDIT-02/2", "ISO-02/1", "ISO-04/1", "ISO-05/1", "ISO-06/1"}
    assert {each["outcome"] for each in results.values()} == {"passed", "not-run"}
    assert results["AUDIT-04/1"]["reason"] == "worker-1 was captured without the pods' specs"
    assert results["ISO-01/1"]["reason"].endswith("the bundle lacks each thread's affinity and policy")
    assert code == 1


def reading_of(path):
    (source,) = open_bundle(path).nodes.values()
    return source.reading(*DECLARED_PROBES)


def test_whatever_a_sosreport_loses_no_check_turns_from_a_finding_to_a_pass(tmp_path):
    def seen(node, kind):
        return {check for check in CHECKS if any(isinstance(each, kind) for each in observations_of(check, node))}

    failing = seen(reading_of(sosreport(tmp_path / "whole.zip", node := damaged())), Cause)
    losses = """cpu.max cpuset.cpus cpuset.mems sys/fs manager_state memory_manager config.yaml proc/irq proc/irq/30
        proc/interrupts proc/cmdline proc/[0-9] status$ /cgroup$ rps_cpus class/net hugepages meminfo node/node
        possible installed ps_aux cri-containerd"""
    for number, loss in enumerate(losses.split()):
        partial = reading_of(sosreport(tmp_path / f"{number}.zip", node, without=loss))
        assert [each.expected for each in failing - seen(partial, Cause | Gap)] == [], loss


@pytest.mark.parametrize(
    ("loss", "lack"), [("hugepages", "each NUMA node's huge pages"), ("memory_manager", "/memory_manager_state")]
)
def test_what_the_memory_managers_checkpoint_is_not_judged_for_is_named(tmp_path, loss, lack):
    node = Node()
    node.huge_pages(1, 16)
    node.memory["machineState"]["1"]["memoryMap"]["hugepages-2Mi"]["total"] = 32 * 2**20
    first, *others = observations_of(CHECKPOINTS_FIT, reading_of(sosreport(tmp_path / "sos.zip", node, without=loss)))
    assert first.text.endswith(lack) and "manager_state" not in str(others)
    assert {type(each) for each in (first, *others)} == {Gap}


def test_a_memory_checkpoint_of_another_policy_is_found_without_the_huge_pages(tmp_path):
    node = Node()
    node.memory["policyName"] = "None"
    found = observations_of(CHECKPOINTS_FIT, reading_of(sosreport(tmp_path / "sos.zip", node, without="hugepages")))
    assert "is of the policy None" in found[0].text


@pytest.mark.parametrize(
    ("flags", "policy"), [("", "static"), ("--cpu-manager-policy none", "none"), ("--config-dir=/gone", None)]
)
def test_the_kubelets_flags_count(tmp_path, flags, policy):
    settings = reading_of(sosreport(tmp_path / "sos.zip", Node(), flags=flags)).settings
    if policy:
        assert settings.policy == policy
    else:
        with pytest.raises(NotCaptured, match="the kubelet's /gone"):
            _ = settings.policy


def test_a_sandbox_that_does_not_run_pause_is_no_container(tmp_path, show):
    node = Node(empty=True)
    node.pod("du", "2-3", sandbox="0-11")
    (sandbox,) = (each for each in node.threads if each[0] == "pause")
    sandbox[0] = "sleep"
    node.files |= constructed_v2(sandbox[2])
    assert show(sosreport(tmp_path / "sos.zip", node))["findings"] == []


def test_crictl_names_the_containers(tmp_path, show):
    node = Node()
    labels = {"container.name": "phy", "pod.name": "du-0", "pod.namespace": "ran"}
    listing = f"ID: {node.du['status']['containerStatuses'][0]['containerID'].rpartition('/')[2]}\nLabels:\n"
    listing += "".join(f"\tio.kubernetes.{key} -> {value}\n" for key, value in labels.items())
    node.entries[node.du["metadata"]["uid"]] = {"phy": "2-3"}
    bundle = write(tmp_path / "sos", sos_files(node) | {"sos_commands/crio/crictl_ps_-v": listing})
    assert show(bundle)["cpu_map"]["holders"] == {"ran/du-0/phy": [2, 3]}


def test_a_users_criteria_pass_fail_or_are_not_run(tmp_path, judge):
    (tmp_path / "mine.feature").write_text(CRITERIA)
    code, results = judge(sosreport(tmp_path / "sos.zip", Node()), "mine.feature")
    assert (code, [each["outcome"] for each in results.values()]) == (1, ["passed", "not-run", "failed", "not-run"])
    assert results["MINE-02/1"]["reason"] == "the bundle lacks the Node object"


def test_a_must_gather_has_its_pinned_containers_from_pod_resources(tmp_path, show):
    view = show(must_gather(tmp_path / "mg", damaged()), ISOLATED)
    assert view["cpu_map"]["holders"] == {"default/du/app": [2, 3], "default/half/app": [4]}
    assert kinds(view) == {"interrupt", "shared-core", "kernel-argument", "packet-steering"}
    assert view["containers"] == []  # Or they would seem to have no quota.


def test_without_pods_the_isolated_cpus_are_judged_and_do_not_pass(tmp_path, judge):
    node = Node()
    node.interrupt(30, "eth0-rx-1", "7")
    _, results = judge(must_gather(tmp_path / "mg.zip", node, pod_resources=False))
    assert {case: each["outcome"] for case, each in results.items() if each["outcome"] != "not-run"} == {
        "ISO-02/1": "failed"
    }
    assert "interrupt 30 (eth0-rx-1) goes to CPU 7. That affects the isolated CPUs" in results["ISO-02/1"]["reason"]


def test_a_profile_names_what_it_leaves_out(tmp_path, command, judge):
    bundle = write(tmp_path / "copy.tar.gz", machine_files(Node()))
    code, said = command("profile", "--from", bundle)
    assert code == 0 and "# Labels left out: the bundle lacks the Node object." in said
    (tmp_path / "pool.feature").write_text(said[said.index("Feature") :])
    _, results = judge(bundle, "pool.feature")
    assert {case: each["reason"] for case, each in results.items()} == {
        "PROFILE-02/1": None,
        "PROFILE-03/1": "the bundle lacks what the kubelet advertises",
        "PROFILE-06/1": None,
    }


def test_a_damaged_file_is_an_error_of_its_node(tmp_path, command):
    files = machine_files(Node()) | {"sys/devices/system/cpu/online": "0-banana"}
    code, said = command("show", "--from", write(tmp_path / "copy.zip", files))
    assert code == 1 and "copy cannot be read" in said and "'0-banana' is not a CPU list" in said


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("show --from=gone", "cannot read gone: No such file"),
        ("show --from=mg --seconds=3", "need a live node"),
        ("show --from=mg wroker-1", "did you mean worker-1"),
        ("show --from=mg --pod=default/du", "the bundle lacks the pods' specs"),
        ("profile", "name a NODE, or a bundle"),
        ("lab up --like=gone.tgz", "cannot read gone.tgz"),
    ],
)
def test_bad_input_is_named(tmp_path, command, arguments, message):
    must_gather(tmp_path / "mg", Node())
    code, said = command(*arguments.split())
    assert code == 2 and message in said


def test_the_tuned_node_of_the_public_must_gather_gets_its_findings(show):
    view = show(capture("must-gather/must-gather.bare-metal"), "worker1.internal")
    core, *interrupts = view["findings"]
    assert core["evidence"] == "has CPUs 5-10, on a core with the pinned CPUs 45-50"
    assert [each["kind"] for each in interrupts] == ["interrupt"] * 355
