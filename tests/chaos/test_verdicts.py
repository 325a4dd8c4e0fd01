"""Among other people's pods, a pass is earned and a healthy node raises no alarm."""

import pytest

from tests.chaos.aftermath import await_recovery
from tests.faults import sabotage
from tests.onlab.runs import Command, only
from tests.onlab.strangers import guaranteed, stranger
from tests.onlab.tools import kubectl, objects, on_node

pytestmark = pytest.mark.usefixtures("nothing_changes")
NODE = "worker-1"
OWN_FEATURE = """Feature: A user's own actions
  @OWN-01
  Scenario: Moved
    Given a guaranteed pod runs with 2 CPUs
    When I write "10-11" to its "cpuset.cpus"
    Then the container has the same CPUs as before

  @OWN-02
  Scenario: Left in place
    Given a guaranteed pod runs with 2 CPUs
    When I write "max 100000" to its "cpu.max"
    Then the container has the same CPUs as before

  @OWN-03
  Scenario: Skipped
    When I skip
    Then the container has the same CPUs as before
"""
OWN_STEPS = """
from behave import when

from tests.faults import sabotage

@when('I write "{value}" to its "{name}"')
def write(context, value, name):
    with sabotage.cgroup(name, value)(context.world.target.name):
        pass

@when("I skip")
def skip(context):
    context.scenario.skip("not today")
"""
LINKED_ROOT = """
    ln -s /var/lib/kubelet /var/lib/linked
    cp /etc/default/kubelet /run/kubelet-flags
    sed -i 's|$| --root-dir=/var/lib/linked|' /etc/default/kubelet
    systemctl restart kubelet
"""


def test_a_users_own_steps_earn_no_false_pass(tmp_path):
    (tmp_path / "own/steps").mkdir(parents=True)
    (tmp_path / "own/own.feature").write_text(OWN_FEATURE)
    (tmp_path / "own/steps/own_steps.py").write_text(OWN_STEPS)
    run = Command(tmp_path, "nodespec", "run", str(tmp_path / "own"), only(NODE)).finish()
    assert run.outcomes == {"OWN-01/1": "failed", "OWN-02/1": "passed", "OWN-03/1": "not-run"}, run.output
    assert "has CPUs 10-11" in run.results["OWN-01/1"]["reason"]
    assert run.results["OWN-03/1"]["reason"] == 'the scenario was skipped at "When I skip": not today'


def test_a_scenario_about_every_free_cpu_is_not_run_while_fewer_can_be_admitted(tmp_path):
    with stranger("modest", NODE, {"requests": {"cpu": "100m"}}):
        result = Command(tmp_path, "behave", "--tags=@CPU-25", only(NODE)).finish().results["CPU-25/1"]
    assert result["outcome"] == "not-run", result["reason"]
    assert "leave room for 10 of its 11 free CPUs" in result["reason"]


def test_the_audit_goes_by_what_is_allocated_and_says_what_it_examined(tmp_path):
    with stranger("shared", NODE, guaranteed("500m")) as shared, stranger("pinned", NODE, guaranteed("2")) as pinned:
        shared.resize_in_vain("1")
        pinned.resize_in_vain("1500m")
        kubectl("taint", "node", NODE, "dedicated=telco:NoSchedule")
        try:
            result = Command(tmp_path, "behave", "--tags=@AUDIT-01").finish().results["AUDIT-01/1"]
        finally:
            kubectl("taint", "node", NODE, "dedicated-")
    assert result["outcome"] == "passed", result["reason"]
    both = ["bystander/router/router on worker-2", "default/pinned/app on worker-1"]
    assert [sorted(check["names"]) for check in result["examined"]] == [both] * 4


def test_the_checkpoint_is_read_behind_an_absolute_link(tmp_path):
    on_node(NODE, LINKED_ROOT)
    try:
        with stranger("pinned", NODE, guaranteed("2")):
            run = Command(tmp_path, "behave", "--tags=@AUDIT-01", only(NODE)).finish()
    finally:
        on_node(NODE, "mv /run/kubelet-flags /etc/default/kubelet; systemctl restart kubelet; rm /var/lib/linked")
        await_recovery(NODE)
    assert run.outcomes == {"AUDIT-01/1": "passed"}, run.output


def test_an_audit_names_the_nodes_that_it_leaves_out(tmp_path):
    run = Command(tmp_path, "behave", "--tags=@AUDIT-01").finish()
    assert run.results["AUDIT-01/1"]["left_out"] == ["worker-1 runs no pinned pod, so there is nothing to audit"]
    assert "Left out (1)" in run.output


def test_a_failed_audit_is_filed_under_the_node_that_offends(tmp_path):
    router = sabotage.cgroup_of("worker-2", objects("-n", "bystander", "pod/router")[0], "router")
    with stranger("pinned", NODE, guaranteed("2")), sabotage.written("worker-2", f"{router}/cpu.max", "200000 100000"):
        run = Command(tmp_path, "behave", "--tags=@AUDIT-02 and @case.1", "-Dtimeout_scale=0.5").finish()
    result = run.results["AUDIT-02/1"]
    assert (result["outcome"], result["node"]) == ("failed", "worker-2"), run.output
    assert list(result["cpu_map"]["holders"]) == ["bystander/router/router"]
    assert result["kubelet"]["CPU policy options"] == "full-pcpus-only"
